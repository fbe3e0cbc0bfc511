"""The published leaderboards, against reference values and plain Polars."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

import benchtui
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.ranks.names import TABLES
from benchtui.audit.ranks.reversal import explain_reversal
from benchtui.audit.ranks.sweep import sweep
from benchtui.audit.ranks.tables import table
from benchtui.policy.composite import Composite
from benchtui.present.ranks.summary import ranks_summary
from tests.policy.first_format import FORMAT_1

OPUS = "anthropic/claude-3-opus-20240229"
GPT, GEMINI = "openai/gpt-4-1106-preview", "google/gemini-1.5-pro-preview-0409"


def by_model(summary):
    return {row["model"]: row for row in summary["models"]}


def test_macro(olmes):
    summary = olmes.with_policy(rule="macro").ranks()
    models = by_model(summary)
    expected = {OPUS: (0.850449, 0.845715), GPT: (0.810141, 0.795511), GEMINI: (0.808645, 0.809509)}
    for model, scores in expected.items():
        assert (models[model]["uniform"], models[model]["weighted"]) == approx(scores, abs=1e-6)
    assert len(summary["reversals"]) == 3
    first = summary["reversals"][0]
    assert (first["ahead_uniform"], first["ahead_weighted"], first["verdict"]) == (
        GPT,
        GEMINI,
        "within noise",
    )
    assert first["probability"] == approx(0.68, abs=0.04)


def test_the_defaults_of_format_1(olmes):
    olmes = olmes.with_policy(FORMAT_1)
    summary = olmes.ranks()
    assert by_model(summary)[OPUS]["weighted"] == approx(0.860948, abs=1e-6)
    assert (summary["items"], len(summary["reversals"])) == (14_042, 3)
    assert summary["measured_share"]["welfare"] < 0.02
    assert set(olmes.warnings()) < set(summary["warnings"])
    why = explain_reversal(olmes, GPT, GEMINI)
    assert why.drivers["driver"].sum() == approx(why.gap_after - why.gap_before)


def test_drop(olmes):
    summary = olmes.with_policy(missing="drop").ranks()
    assert (summary["items"], len(summary["reversals"])) == (116, 7)
    assert summary["measured_share"] == {"welfare": 1, "cost": 1, "sigma": 1}
    assert by_model(summary)[OPUS]["uniform_all"] == approx(0.850449, abs=1e-6)


def test_what_components_are_changes_no_number_by_default(olmes):
    by_task = olmes.with_policy(replicates=50)
    by_family = by_task.with_policy(composite=Composite(by="family"))
    assert_frame_equal(table(by_task, "models"), table(by_family, "models"))


def test_a_composite_on_mmlu_agrees_with_a_group_by(olmes, olmes_sources):
    gates = {"law": {"where": "task LIKE '%law'", "at_least": 0.7}}
    composite = Composite(baseline="chance", clamp="below", aggregate="geometric", weight=1, gates=gates)
    found = by_model(olmes.with_policy(rule="uniform", composite=composite, replicates=20).ranks())
    scores = pl.read_parquet(olmes_sources[2])
    normalised = ((pl.col("score").mean() - 0.25) / 0.75).clip(0)
    tasks = scores.group_by("model", "task").agg(normalised)
    expected = dict(tasks.group_by("model").agg(pl.col("score").log().mean().exp()).rows())
    assert {model: row["weighted"] for model, row in found.items()} == approx(expected)
    law = (
        scores.filter(pl.col("task").str.ends_with("law"))
        .group_by("model")
        .agg(pl.col("score").mean() >= 0.7)
    )
    assert {model: row["eligible"] for model, row in found.items()} == dict(law.rows())


def test_the_sweep_covers_every_kind_of_setting_and_matches_a_direct_run(olmes):
    olmes = olmes.with_policy(FORMAT_1)
    scenarios = {scenario.label: scenario for scenario in sweep(olmes).tried}
    kinds = {"rule", "risk", "mix", "price", "aggregate", "reference", "scale"}
    assert kinds <= {scenario.setting for scenario in scenarios.values()}
    assert "it would keep only 116 of 14,042 items" in [each.skipped for each in sweep(olmes).scenarios]
    direct = leaderboard(olmes.with_policy(prices={"sft": 2}))
    assert scenarios["price: sft at $2"].ranks.tolist() == direct.rank_weighted.tolist()
    assert direct.rank_weighted.tolist() != leaderboard(olmes).rank_weighted.tolist()


def test_arc_with_212_models(shared):
    path = shared / "leaderboards/arc-212-models.parquet"
    audit = benchtui.load(shared / "olmes-audit", path).with_policy(replicates=100)
    summary = ranks_summary(audit, TABLES)
    weights = audit.items().select("task", doc_id=pl.col("item").cast(pl.Int32), weight="weight")
    joined = pl.read_parquet(path).join(weights, on=["task", "doc_id"])
    mean = (pl.col("score") * pl.col("weight")).sum() / pl.col("weight").sum()
    expected = joined.group_by("model").agg(uniform=pl.col("score").sum(), weighted=mean)
    found = {model: row["weighted"] for model, row in by_model(summary).items()}
    assert found == approx(dict(expected.select("model", "weighted").rows()))
    pairs = expected.join(expected, how="cross").filter(
        pl.col("uniform") > pl.col("uniform_right"), pl.col("weighted") < pl.col("weighted_right")
    )
    reversals = {(row["ahead_uniform"], row["ahead_weighted"]) for row in summary["reversals"]}
    assert reversals == set(pairs.select("model", "model_right").rows())
    assert len(summary["tests"]) == 212 * 211 / 2


@pytest.fixture
def prompts(shared):
    path = shared / "leaderboards/prompt-repeats.parquet"
    return lambda prompt: benchtui.load(path, select={"prompt": prompt, "shots": 0})


def test_models_run_on_a_subset_are_not_ranked(prompts):
    board = leaderboard(prompts("first").with_policy(FORMAT_1))
    assert ((board.rank_weighted > 0) == (board.items_scored == board.items)).all()
    assert 0 < (board.rank_weighted > 0).sum() < len(board.models)


def test_the_sweep_tries_the_other_prompt(prompts):
    first, second = (
        prompts(p).with_policy(exclude_where="task <> 'arc_challenge'") for p in ("first", "second")
    )
    scenario = next(each for each in sweep(first).tried if each.label == "variant: prompt=second")
    direct = leaderboard(second)
    expected = dict(zip(direct.models, direct.rank_weighted.tolist(), strict=True))
    assert dict(zip(leaderboard(first).models, scenario.ranks.tolist(), strict=True)) == expected
