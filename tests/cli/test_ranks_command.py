import io
import json
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

import benchtui
from benchtui.audit.fingerprint import fingerprint
from benchtui.audit.ranks.tables import table
from benchtui.sources.simulate import Simulation, simulate
from tests.audit.ranks.boards import TWO_TASKS, write_scores

GATED = """
[composite]
claim = "Which one to ship"
[composite.gates.safe]
component = "small"
at_least = 0.75
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scores(tmp_path / "scores.csv", TWO_TASKS)
    (tmp_path / "gated.toml").write_text(GATED)


def test_the_table_shows_best_and_eligible_apart(run):
    shown = " ".join(run("ranks", "scores.csv", "--policy", "gated.toml", "--rule", "uniform").out.split())
    assert "Claim: Which one to ship" in shown
    assert "Best score: A. Best eligible: B (1 of 3 models eligible)." in shown


def test_json_has_the_agreed_keys_and_matches_the_library(run):
    result = json.loads(run("ranks", "scores.csv", "--format", "json").out)
    assert {"items", "measured_share", "warnings", "models", "reversals", "fingerprint"} <= result.keys()
    assert list(result["models"][0])[:5] == ["model", "uniform", "weighted", "rank_uniform", "rank_weighted"]
    assert result == benchtui.load("scores.csv").ranks()


def test_json_is_whole_when_it_is_written_in_parts(run, monkeypatch, tmp_path):
    monkeypatch.setattr("benchtui.audit.ranks.tables.ROWS_AT_ONCE", 2)
    names = ['a "b"\nc', "é", "z"]
    tasks = {"big": dict(zip(names, ([1] * 9, [1] * 6 + [0] * 3, [1] * 3 + [0] * 6), strict=True))}
    write_scores(tmp_path / "odd.csv", {**tasks, "small": dict(zip(names, ([0], [0.5], [1]), strict=True))})
    found = json.loads(run("ranks", "odd.csv", "--rule", "macro", "--format", "json", "--show", "all").out)
    assert len(found["reversals"]) == 3
    assert (
        found["reversals"]
        == table(benchtui.load("odd.csv").with_policy(rule="macro"), "reversals").to_dicts()
    )


def test_exclusions_add_a_table_and_put_their_columns_last(run, tmp_path):
    (tmp_path / "fewer.toml").write_text("[excluded]\nbig = [1, 3]")
    options = ("ranks", "scores.csv", "--policy", "fewer.toml", "--rule", "uniform")
    assert "Excluding 2 items swaps 1 of 3 pairs" in run(*options).out
    assert run(*options, "--format", "csv").out.splitlines()[0].endswith("warnings,weighted_all,rank_all")


def test_csv_holds_one_table(run):
    frame = pl.read_csv(
        io.StringIO(run("ranks", "scores.csv", "--show", "components", "--format", "csv").out)
    )
    assert frame.filter(model="C")["numerator"].to_list() == [1, 1]
    refused = run("ranks", "scores.csv", "--show", "all", "--format", "csv")
    assert (refused.status, "holds one table" in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("models", "status", "words"),
    [
        (["B"], 0, "B passes every gate"),
        (["A"], 1, "fail, it has 0.5"),
        (["B", "C"], 1, "C does not pass the gate safe"),
        (["Z"], 2, "No model is named 'Z'"),
    ],
)
def test_require(run, models, status, words):
    outcome = run(
        "ranks", "scores.csv", "--policy", "gated.toml", *(f"--require={model}" for model in models)
    )
    assert (outcome.status, words in outcome.err) == (status, True)


def test_an_inconclusive_gate_does_not_pass(run, tmp_path):
    (tmp_path / "gated.toml").write_text(GATED + "min_items = 30")
    outcome = run("ranks", "scores.csv", "--policy", "gated.toml", "--require", "B")
    assert (outcome.status, "inconclusive, the slice has 2 items" in outcome.err) == (1, True)


def test_require_says_so_when_there_is_no_gate(run):
    assert "no gates, so nothing was required" in run("ranks", "scores.csv", "--require", "A").err


def test_without_scores(run, tmp_path):
    (tmp_path / "items.csv").write_text("item,sigma\n1,0.1\n")
    outcome = run("ranks", "items.csv")
    assert (outcome.status, "no model scores" in outcome.err) == (2, True)


def test_a_table_of_models_by_benchmarks(run, tmp_path):
    (tmp_path / "plain.csv").write_text("model,mmlu,gsm8k,latency\nA,85,60,900\nB,70,75,300\nC,55,,200\n")
    (tmp_path / "plain.toml").write_text(
        "[composite]\nreference = 100\n[composite.components]\nmmlu = {baseline = 25, weight = 6}\n"
        'latency = {direction = "lower", baseline = 1000, reference = 0}\n'
    )

    def result(*options):
        return json.loads(run("ranks", "plain.csv", "--format", "json", *options).out)

    found = result("--policy", "plain.toml")
    assert [row["weighted"] for row in found["models"]] == [approx(5.5 / 8), approx(5.05 / 8), None]
    assert found["models"][0]["weighted_lo"] is None
    assert [(row["verdict"], row["probability"]) for row in found["reversals"]] == [("untested", None)]
    assert any("no item-level intervals" in text for text in found["warnings"])
    assert not any("larger scale" in text for text in found["warnings"])
    assert any("latency are on a larger scale" in text for text in result()["warnings"])
    assert result("--policy", "plain.toml", "--resample", "task")["models"][0]["weighted_lo"] == approx(0.1)


@pytest.fixture
def simulated(tmp_path):
    simulate(tmp_path / "sim", Simulation(items=60, models=4))
    return tmp_path / "sim"


def test_simulated_data_is_labelled_in_every_format(run, simulated):
    assert "Leaderboard (simulated data)" in run("ranks", simulated).out
    assert json.loads(run("ranks", simulated, "--format", "json").out)["simulated"] is True
    assert pl.read_csv(io.StringIO(run("ranks", simulated, "--format", "csv").out))["simulated"].all()
    for format in ("html", "markdown"):
        assert "Simulated data." in run("report", simulated, "-o", "-", "--format", format).out


def test_the_fingerprint_ignores_paths_and_the_order_of_sources_and_rows(simulated, tmp_path):
    names = ["items", "rankings", "scores", "raw/seed_panel", "raw/effort_panel"]
    paths = [simulated / f"{name}.parquet" for name in names]
    moved = [tmp_path / f"other-{number}.parquet" for number in range(len(paths))]
    for path, copy in zip(paths, moved, strict=True):
        metadata = {"benchtui": pl.read_parquet_metadata(path)["benchtui"]}
        # Stable, so that the first rater stays the headline judge.
        frame = pl.read_parquet(path).sort("task", "item", descending=True, maintain_order=True)
        frame.write_parquet(copy, metadata=metadata)
    one, other = benchtui.load(*paths), benchtui.load(*reversed(moved))
    assert one.ranks()["provenance"] == other.ranks()["provenance"]
    assert fingerprint(one) == fingerprint(other)
    assert_frame_equal(*(pl.DataFrame(each.ranks()["models"]) for each in (one, other)), rel_tol=1e-12)

    panel = pl.read_parquet(moved[3])
    panel.with_columns(pl.col("score").reverse()).write_parquet(moved[3], metadata=metadata)
    assert fingerprint(benchtui.load(*moved)) != fingerprint(one)


def test_the_fingerprint_changes_with_a_score_the_policy_or_the_seed(tmp_path):
    audit = benchtui.load("scores.csv")
    write_scores(tmp_path / "other.csv", {**TWO_TASKS, "small": {**TWO_TASKS["small"], "C": [1, 0]}})
    others = [benchtui.load("other.csv"), audit.with_policy(seed=1), audit.with_policy(risk=2)]
    assert len({fingerprint(each) for each in (audit, *others)}) == 4
    assert fingerprint(benchtui.load(shutil.copy("scores.csv", "copy.csv"))) == fingerprint(audit)


def test_the_fingerprint_follows_the_judge_in_use_and_not_its_file_name(tmp_path):
    for name, activity in (("a", "analyzing_data"), ("b", "scheduling_work"), ("renamed", "analyzing_data")):
        row = {"task": "big", "item": 0, "perspective": "automation", "ranked_gwa_ids": [activity]}
        (tmp_path / f"{name}.jsonl").write_text(json.dumps(row))

    def of(*names):
        return fingerprint(benchtui.load("scores.csv", *(f"{name}.jsonl" for name in names)))

    assert of("a", "b") == of("renamed", "b") != of("b", "a")


def test_scores_that_differ_in_shots_are_offered_a_selection(run, tmp_path):
    (tmp_path / "shots.csv").write_text("model,shots,item,score\nA,0,1,1\nA,5,1,0\n")
    assert "--select shots=0" in run("ranks", tmp_path / "shots.csv").err


def test_the_items_behind_a_reversal_show_their_question(run, tmp_path):
    (tmp_path / "items.csv").write_text("task,item,question\nsmall,1,What is <b>it</b>?\n")
    (tmp_path / "small.toml").write_text("[task_multipliers]\nsmall = 9")
    assert (
        "What is <b>it</b>?"
        in run("ranks", "scores.csv", "items.csv", "--policy", "small.toml", "--show", "drivers").out
    )
