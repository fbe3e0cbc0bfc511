"""Other rules, ungraded runs and dollars, in Ranks, Weights and Models."""

import polars as pl

import benchtui
from tests.audit.ranks.boards import TWO_TASKS, write_scores
from tests.audit.ranks.test_agent_runs import write_runs


def test_another_rule_is_shown_in_both_panes_and_models_follows_it(workbench, tmp_path):
    ui = workbench(benchtui.load(write_scores(tmp_path / "scores.csv", TWO_TASKS)))
    for pane in "56":
        assert "macro no swaps, new best A and B 0.7500" in ui.press(pane).prose
    ui.choose("W", "macro")
    assert ui.session.policy.rule == "macro"
    assert "uniform no swaps, new best A 0.8333" in ui.prose
    assert "A 0.7500" in ui.press("8").prose
    assert "A − B is +0.0000" in ui.press("space", "j", "space").prose


def test_who_is_hurt_by_ungraded_runs(workbench, tmp_path):
    ui = workbench(benchtui.load(write_runs(tmp_path / "runs.parquet"))).press("6")
    assert "flaky goes from #2 to #1" in ui.prose and "Ungraded runs swap 1 pair" in ui.prose
    assert "flaky 50.0% 0.3750 #2 0.8333 #1 SetupError" in ui.press("N").prose
    assert (
        "A's lead over B goes from -0.208 (graded only) to +0.25"
        in ui.press("escape", "enter", "enter").prose
    )
    ui.call(ui.session.edit_policy, ui.session.policy.replace(ungraded="omit"))
    assert "Counted as failed, 2 ranks change" in ui.settle().press("escape", "escape").prose


def test_a_model_with_no_graded_run_breaks_no_pane(workbench, tmp_path):
    runs, broke = pl.read_parquet(write_runs(tmp_path / "runs.parquet", None)), pl.col("model") == "flaky"
    runs = runs.with_columns(pl.when(~broke).then("score"), graded=~broke)
    runs.write_parquet(tmp_path / "runs.parquet")
    ui = workbench(benchtui.load(tmp_path / "runs.parquet"))
    assert "flaky" in ui.press(*"1234576").prose and "not ranked" in ui.prose
    assert "flaky" in ui.press("8", "j", "j", "enter").prose


def test_score_against_dollars(workbench, tmp_path):
    ui = workbench(benchtui.load(write_runs(tmp_path / "runs.parquet"))).press("6", "$")
    assert (ui.text.count("●"), ui.text.count("○")) == (3, 1)  # The legend has one.
    assert "dollars for one pass, log scale" in ui.text and "costs $2.00 to $12.00" in ui.prose


def test_without_runs_each_key_says_what_is_missing(workbench, tmp_path):
    ui = workbench(benchtui.load(write_scores(tmp_path / "scores.csv", TWO_TASKS))).press("6")
    assert "No source says which runs were graded" in ui.press("N").prose
    assert "No model has a price" in ui.press("escape", "$").prose
