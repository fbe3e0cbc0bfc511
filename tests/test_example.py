"""The shipped example agrees with its recipe, with the harness's logs and with its page."""

import json
import re
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import benchtui

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "data" / "example"
RECIPE = ROOT / "data" / "recipe"
LOGS = ROOT / "tests" / "fixtures" / "lm-eval"
PAGE = (ROOT / "docs/method/example.md").read_text(encoding="utf-8")


def table(name, folder=EXAMPLE):
    return pl.read_parquet(folder / f"{name}.parquet")


@pytest.fixture(scope="module")
def dataset():
    return benchtui.load().dataset


def test_no_source_opens_measurements_with_their_labels(dataset):
    assert dataset.sources == (str(EXAMPLE.resolve()),)
    assert not dataset.about.simulated
    assert "nothing about frontier models" in dataset.about.caveats["general"]
    assert set(dataset.about.prices) == set(dataset.about.effort_units) == {"pt", "sft", "rl"}
    assert [note for note in dataset.notes if note.status != "read"] == []
    assert dataset.rankings["labelled_by"].unique().to_list() == ["model"]
    assert dataset.rankings["row"].null_count() == dataset.rankings["rationale"].null_count() == 0
    assert dataset.rankings.height == 2 * 240


@pytest.mark.parametrize(
    ("name", "levels", "conditions"),
    [
        ("scores", ["model"], 11),
        ("seed_panel", ["seed", "checkpoint"], 5 * 4),
        ("effort_panel", ["axis", "effort"], 3 * 5),
    ],
)
def test_every_item_is_scored_in_every_condition(name, levels, conditions):
    frame = table(name)
    counts = frame.group_by(levels).agg(items=pl.struct("task", "item").n_unique())
    assert counts["items"].to_list() == [240] * conditions
    assert frame["score"].is_between(0, 1).sum() == 240 * conditions


def test_the_responses_give_the_scores():
    rows = table("scores").join(table("items"), ["task", "item"])
    chosen = rows["option_probs"].list.arg_max()
    assert rows["response"].to_list() == ["ABCD"[option] for option in chosen]
    assert (chosen == rows["answer"]).to_list() == (rows["score"] == 1).to_list()


def test_the_items_and_rankings_are_the_recipes():
    written = pl.concat(
        pl.read_ndjson(path).select(
            pl.lit(path.stem).alias("task"),
            pl.int_range(pl.len()).cast(pl.String).alias("item"),
            pl.col("question").alias("text"),
            "choices",
            "answer",
        )
        for path in (RECIPE / "items").glob("*.jsonl")
    )
    shipped = table("items").select(written.columns)
    assert_frame_equal(shipped.sort("text"), written.sort("text"), check_dtypes=False)
    assert_frame_equal(table("rankings"), pl.read_ndjson(RECIPE / "rankings.jsonl"))


def test_it_is_small_and_names_no_machine():
    assert sum(path.stat().st_size for path in EXAMPLE.iterdir()) < 3_000_000
    for path in [*EXAMPLE.iterdir(), *LOGS.rglob("*.json*")]:
        if path.suffix == ".parquet":
            text = pl.read_parquet(path).write_ndjson() + json.dumps(pl.read_parquet_metadata(path))
        else:
            text = path.read_text(encoding="utf-8")
        assert not re.search(r"""["'=,\s]/(home|root|tmp|work|Users)/|pretty_env_info""", text), path


def test_the_guides_import_of_the_real_logs_gives_the_shipped_scores(run, tmp_path):
    guide = (ROOT / "docs/guides/own-benchmark.md").read_text(encoding="utf-8")
    runs, folder = tmp_path / "runs.csv", tmp_path / "my-audit"
    runs.write_text(re.search(r"```csv\n(.*?)```", guide, re.DOTALL)[1])
    outcome = run(
        "import", LOGS, "-o", folder, "--runs", runs, "--metric", "acc", "--panel-metric", "gold_prob"
    )
    assert outcome.status == 0
    assert "warning" not in outcome.err
    for name, conditions in {"scores": 2, "seed_panel": 2, "effort_panel": 3}.items():
        imported = table(name, folder)
        both = imported.join(
            table(name), on=imported.drop("score", "option_probs", "extracted", strict=False).columns
        )
        assert both.height == imported.height == 30 * conditions
        assert both["score"].to_list() == pytest.approx(both["score_right"].to_list())

    manifest = folder / "benchtui.json"
    added = json.loads(re.findall(r"```json\n(.*?)```", guide, re.DOTALL)[-1])
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | added))
    assert benchtui.load(folder).dataset.about.prices == {"sft": 0.2}


def test_the_pages_tables_are_the_datas(dataset):
    for model, accuracy in table("scores").group_by("model").agg(pl.mean("score")).iter_rows():
        assert re.search(rf"\| `{model}` \| \w+ \| {accuracy:.3f} \|", PAGE)
    curves = table("effort_panel").group_by("axis", "effort").agg(pl.mean("score")).sort("effort")
    for axis, price in dataset.about.prices.items():
        means = " | ".join(f"{score:.3f}" for score in curves.filter(axis=axis)["score"])
        assert f"| `{axis}` | {means} |" in PAGE
        assert re.search(rf"\| `{axis}` \|.*\| \${price:g} \|", PAGE)


def test_the_pages_findings_are_the_audits(run):
    findings = run("audit").out
    for figure in ("9.23%", "38.6%", "36.4%", "25.0%", "$29.71", "0.094", "0.245"):
        assert figure in findings
        assert figure in PAGE
    items = pl.read_csv(run("items", "--format", "csv").out.encode())
    comparable, dominated = items["dominated_by"].count(), (items["dominated_by"] > 0).sum()
    assert f"| {comparable} of 240 |" in PAGE
    assert f"| {dominated}, of which {(items['verdict'] == 'robust').sum()} are robust |" in PAGE
