"""Sentences and labels say what their figures rest on."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchtui import Audit
from benchtui.analysis.activities import builtin_activities
from benchtui.audit.ranks.sweep import sweep
from benchtui.benchmark.dataset import Dataset, Panel, Scores
from benchtui.export.report import report_text
from benchtui.policy.composite import Composite
from benchtui.present.ranks.sections import section
from benchtui.present.ranks.summary import exported_table
from tests.audit.partial_data import benchmark

SCORES = [[1, 0], [0, 1], [1, 1], [1, 0]]
POINTS = {"row": pl.Series([0, 0, 1, 1], dtype=pl.UInt32), "seed": list("1212"), "checkpoint": ["0"] * 4}
TWO_ITEMS = Panel(pl.LazyFrame(POINTS | {"score": [0.2, 0.8, 0.3, 0.7]}))


def audit_of(scores=SCORES, seed_panel=None, **columns):
    ids = {"task": list("aabb"), "item": list("1234"), "family": list("aabb")}
    board = Scores(("x", "y"), np.arange(4), np.array(scores, float))
    return Audit(Dataset(pl.DataFrame(ids | columns, strict=False), board, seed_panel=seed_panel))


def finding(audit, key):
    return audit.findings()["findings"][key]


def test_a_sweep_is_run_again_when_the_cause_of_a_refusal_is_gone():
    audit = audit_of(welfare=[1.0, 2, 3, 4], beta_pt=[0.1, 0.2, 0.3, 0.1], sigma=[0.1, 0.2, 0.1, 0.3])

    def refusal(audit):
        return next(each.skipped for each in sweep(audit).scenarios if each.value == "optimal-shared")

    assert "covariance needs a raw seed panel" in refusal(audit.with_policy(rule="welfare", covariance=0.5))
    assert refusal(audit.with_policy(rule="welfare")) == ""


@pytest.mark.parametrize("order", [("rl", "sft"), ("sft", "rl")])
def test_a_tie_between_axes_does_not_follow_the_order_of_columns(order):
    audit = audit_of(**{f"beta_{axis}": [0.1] * 4 for axis in order}).with_policy(prices={"rl": 1, "sft": 1})
    assert audit.items()["cheapest_axis"].to_list() == ["SFT"] * 4


def test_costs_from_only_some_axes_are_said_to_be():
    audit = audit_of(beta_pt=[0.1, 0.1, 0.1, -0.1], beta_rl=[0.1, 0.1, None, None])
    assert any("missing on some axes for 2 items" in warning for warning in audit.warnings())
    assert (
        "RL is the cheapest axis for 66.7% of the 3 items with one"
        in (finding(audit, "cheapest-axis")["sentence"])
    )


def test_a_median_z_counts_only_the_items_that_have_one():
    found = finding(audit_of(sigma=[0.1] * 4, mean_score=[0.5, None, None, None]), "noise-by-family")
    assert found["sentence"] == "The median z is 0.200, over 1 item."
    assert "leaves out 3 items" in found["caveat"]


def test_intervals_from_a_panel_of_some_items_are_not_passed_off_as_ranks_among_all():
    text = report_text(audit_of(seed_panel=TWO_ITEMS, sigma=[None, None, 0.01, 0.02]), "markdown", None)
    assert "among 4. " in text
    assert "among another set of items, 2 in all" in text


def test_a_leaderboard_says_what_is_imputed_even_without_a_warning():
    audit = audit_of(welfare=[1.0, 1, 1, None])
    assert "imputed value: welfare 25.0%" in section(audit, "models").note
    mostly = audit_of(welfare=[1.0, None, None, None])
    assert "ranks rest on imputed values" in exported_table(mostly, "models")["warnings"][0]


def test_a_winner_on_a_subset_is_named_with_its_coverage():
    audit = audit_of([[1, 1], [0, 1], [1, np.nan], [1, np.nan]])
    lead = section(audit.with_policy(composite=Composite(missing="renormalize")), "models").lead
    assert lead.endswith("Best score: y. y has results for only 50.0% of the weight.")


def test_the_report_describes_the_weights_in_use():
    text = report_text(
        audit_of(sigma=[0.1, 0.2, 0.1, 0.3]).with_policy(rule="optimal-partial", pins={"a": {"1": 2}}),
        "markdown",
        None,
    )
    assert "Under the rule optimal, an item counts more if it is not noisy." in text
    assert "under the rule optimal with manual edits" in text


def test_a_setting_that_cannot_change_the_order_is_no_evidence():
    def tried(**composite):
        audit = audit_of().with_policy(composite=Composite(baseline=0.25, **composite))
        return {each.label for each in sweep(audit).tried}

    assert "baseline: 0" not in tried()
    assert "baseline: 0" in tried(clamp="below")
    assert "baseline: 0" in tried(components={"a": {"baseline": 0.4}})


def test_rank_weights_do_not_count_as_a_check_of_the_green_share():
    found = finding(benchmark(raters={"a": 60}), "robustness")
    checked = {r["variant"] for r in found["tables"]["scorings"] if r.get("green_survives") is not None}
    assert checked == {"top 3", "top 4"}
    assert "the green share in 2 of 2" in found["sentence"]


def test_results_say_when_the_activity_scores_are_not_the_papers():
    def warned(table):
        audit = Audit(replace(benchmark(raters={"a": 60}).dataset, activities={"share": table}))
        return [warning for warning in audit.findings()["warnings"] if "activity scores" in warning]

    assert warned(builtin_activities().with_columns(pl.col("auto", "aug").round(4))) == []
    assert "cover 24 of the 27" in warned(builtin_activities().with_columns(aug=pl.col("auto")))[0]


def test_items_with_only_text_do_not_count_against_the_bootstrap(monkeypatch):
    monkeypatch.setattr("benchtui.audit.measures.rank_intervals.BOOTSTRAPPED_ITEMS", 2)
    assert audit_of(seed_panel=TWO_ITEMS).items()["sigma_rank_lo"].count() == 2


def test_exported_cost_intervals_hold_only_at_the_prices_of_the_export():
    ranks = {"cost_rank_lo": [1.0, 2, 3, 4], "cost_rank_hi": [1.0, 2, 3, 4]}
    at_twenty = audit_of(beta_sft=[0.4, 0.2, 0.1, 0.05], cost=[5.0, 10, 20, 40], **ranks)
    assert "cost_rank_lo" not in at_twenty.items().columns
    assert at_twenty.with_policy(prices={"sft": 20}).items()["cost_rank_lo"].to_list() == [1, 2, 3, 4]
