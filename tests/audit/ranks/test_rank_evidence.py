"""Intervals, tests, explanations and the sweep, against independent computations."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from benchtui.analysis import rank_bootstrap, ranks
from benchtui.analysis.components import mean_errors, mean_intervals
from benchtui.analysis.ranks import rank
from benchtui.audit.ranks.components import component_scores, coverage, pareto, redundancy
from benchtui.audit.ranks.differences import gaps
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.ranks.names import TABLES
from benchtui.audit.ranks.reversal import explain_reversal
from benchtui.audit.ranks.sweep import also_excluding, sweep
from benchtui.audit.ranks.tables import table
from benchtui.audit.ranks.uncertainty import uncertainty
from benchtui.errors import InputError
from benchtui.export.report import report_text
from benchtui.present.ranks.sections import section
from benchtui.present.ranks.sentences import why_unexplained
from benchtui.progress import Cancelled, listening
from tests.audit.ranks.boards import TWO_TASKS, WITH_A_GAP, audit_of, scores_of

SMALL_FIRST = {"components": {"small": {"weight": 3}}}


def random_tasks(sizes, models="ABCD", seed=0):
    random = np.random.default_rng(seed)
    return {
        f"t{task}": {model: (random.random(size) < random.uniform(0.4, 0.8)).tolist() for model in models}
        for task, size in enumerate(sizes)
    }


@given(st.lists(st.sampled_from([0.0, 0.3, 0.1 + 0.2, 0.5, 1.0, math.nan]), min_size=1, max_size=8))
def test_a_rank_counts_the_models_clearly_ahead(scores):
    expected = [0 if math.isnan(own) else 1 + sum(other > own + 1e-12 for other in scores) for own in scores]
    assert rank(np.array(scores)).tolist() == expected


@pytest.mark.parametrize(
    ("aggregate", "combine"),
    [("mean", np.mean), ("geometric", stats.gmean), ("minimum", np.min)],
)
def test_each_resample_goes_through_the_whole_pipeline(aggregate, combine, monkeypatch):
    monkeypatch.setattr(ranks, "CELLS", 700)  # several steps, the last one short
    composite = {"aggregate": aggregate, "weight": 1, "baseline": 0.1, "reference": 0.7, "clamp": "both"}
    audit = audit_of(random_tasks([40, 60]), composite=composite, replicates=20, seed=3)
    values, random = audit.dataset.scores.values, np.random.default_rng(3)
    for found in uncertainty(audit).spread.resampled:
        drawn = random.integers(100, size=100)
        means = np.array([values[drawn[drawn < 40]].mean(axis=0), values[drawn[drawn >= 40]].mean(axis=0)])
        assert found == approx(combine(np.clip((means - 0.1) / 0.6, 0, 1), axis=0))


def test_a_task_that_is_drawn_twice_counts_twice():
    tasks = random_tasks([5, 9, 14])
    means = np.array([[np.mean(scores) for scores in by.values()] for by in tasks.values()])
    random = np.random.default_rng(0)
    expected = np.array([means[random.integers(3, size=3)].mean(axis=0) for _ in range(20)])
    for policy in ({"composite": {"weight": 1}}, {"rule": "macro"}):
        found = uncertainty(audit_of(tasks, resample="task", replicates=20, **policy))
        assert found.spread.resampled == approx(expected)
        assert [notice.code for notice in found.notices] == ["few-units"]


def test_copies_of_an_item_in_one_cluster_add_no_certainty():
    once = random_tasks([100])
    repeated = {"t0": {model: np.repeat(scores, 4).tolist() for model, scores in once["t0"].items()}}
    clusters = {"passage": [f"{n // 4:03}" for n in range(400)]}
    audit = audit_of(repeated, clusters, resample="passage")
    assert uncertainty(audit).weighted == approx(uncertainty(audit_of(once)).weighted, abs=0.005)
    assert uncertainty(audit).spread.resampled == approx(uncertainty(audit_of(once)).spread.resampled)
    ends = ["observed_lo", "observed_hi"]
    expected = component_scores(audit_of(once))[ends].to_numpy()
    assert component_scores(audit)[ends].to_numpy() == approx(expected, abs=1e-3)


@pytest.mark.parametrize(("column", "words"), [("pasage", "Did you mean 'passage'"), ("passage", "small 1")])
def test_a_wrong_cluster_column_is_refused(column, words):
    with pytest.raises(InputError, match=words):
        uncertainty(audit_of(TWO_TASKS, {"passage": [*"aabbc", None]}, resample=column))


def test_intervals_and_tests_agree_with_the_paired_t_test():
    audit = audit_of(random_tasks([400], seed=5), replicates=4000)
    values, found = audit.dataset.scores.values, uncertainty(audit)
    reach = 1.96 * stats.sem(values)
    assert approx(np.array([values.mean(0) - reach, values.mean(0) + reach]), abs=0.005) == found.weighted.T
    assert table(audit, "frequencies").group_by("model").sum()["share"].to_list() == approx([1] * 4)
    first, second = np.triu_indices(4, 1)
    expected = stats.ttest_rel(values[:, first], values[:, second]).statistic
    assert stats.t.isf(gaps(audit, first, second).p / 2, 399) == approx(abs(expected), rel=0.04)


def test_a_constant_gap_on_three_items_is_not_significant():
    assert table(audit_of({"t": {"A": [1, 1, 1], "B": [0, 0, 0]}}), "tests")["p"].item() == approx(0.25)


def test_rank_intervals_leave_out_the_rare_ranks():
    counts = [[0, 975, 25, 0], [0, 25, 949, 26], [0, 0, 26, 974], [1000, 0, 0, 0], [900, 2, 95, 3]]
    drawn = np.array([np.repeat(np.arange(4), row) for row in counts])
    assert rank_bootstrap.rank_intervals(drawn).tolist() == [[1, 1], [2, 3], [2, 3], [0, 0], [2, 3]]


def test_verdicts():
    tasks = {"big": {"A": [1] * 300, "B": [1, 0] * 150}, "small": {"A": [0] * 60, "B": [1] * 60}}
    assert uncertainty(audit_of(tasks, rule="macro")).verdicts == ("firm",)
    assert uncertainty(audit_of(TWO_TASKS, composite=SMALL_FIRST)).verdicts == ("within noise",)
    sigma = [0.3] * 300 + [0.05] * 60
    assert uncertainty(audit_of(tasks, {"sigma": sigma}, rule="precision")).verdicts == ("firm",)
    sparse = [value if row % 3 == 0 else None for row, value in enumerate(sigma)]
    assert uncertainty(audit_of(tasks, {"sigma": sparse}, rule="precision")).verdicts == (
        "rests on imputed values",
    )


def test_one_task_cannot_be_resampled_by_task():
    found = uncertainty(audit_of(random_tasks([30]), resample="task"))
    assert (found.replicates, found.notices[0].code) == (0, "not-resampled")
    assert np.isnan(found.weighted).all()


def test_resampling_can_be_cancelled():
    def cancel(label, done, total):
        if label.startswith("Resampling") and done:
            raise Cancelled

    with listening(cancel), pytest.raises(Cancelled):
        uncertainty(audit_of(TWO_TASKS))


def test_a_reversal_explained_on_paper():
    """A minus B is 0 1 0 1, 0 -1. The weights are 1/16 on big and 3/8 on small, against 1/6."""
    audit = audit_of(TWO_TASKS, composite=SMALL_FIRST)
    why = explain_reversal(audit, "B", "A")
    assert (why.first, why.gap_before, why.gap_after) == ("A", approx(1 / 6), approx(-1 / 4))
    assert why.drivers["driver"].to_list() == approx([-(3 / 8 - 1 / 6), 1 / 16 - 1 / 6, 1 / 16 - 1 / 6])
    assert why.drivers.select("task", "item").row(0) == ("small", "1")
    assert (why.tipping_point, why.fragility) == (approx(0.4), approx(math.sqrt(3)))
    assert table(audit, "reversals").select("tipping_point", "fragility").row(0) == approx(
        (0.4, math.sqrt(3))
    )


def test_fragility_is_where_the_worst_reweighting_ties():
    lead, weights = np.random.default_rng(1).normal(0.3, 1, 50), np.random.default_rng(2).random(50)
    tasks = {"t": {"A": lead.tolist(), "B": [0] * 50, "C": np.abs(lead).tolist(), "D": [0] * 50}}
    audit = audit_of(tasks, {"welfare": weights}, rule="welfare")
    factor = explain_reversal(audit, "A", "B").fragility
    assert weights * np.where(lead > 0, 1 / factor, factor) @ lead == approx(0, abs=1e-12)
    assert explain_reversal(audit, "B", "C").fragility == math.inf
    assert explain_reversal(audit, "B", "D").fragility is None


def test_drivers_sum_to_the_change_under_any_linear_policy():
    components = {"small": {"direction": "lower", "baseline": 2, "weight": 3}}
    audit = audit_of(WITH_A_GAP, composite={"missing": "baseline", "baseline": 0.2, "components": components})
    why = explain_reversal(audit, "B", "D")
    assert why.drivers["driver"].sum() == approx(why.gap_after - why.gap_before)


@pytest.mark.parametrize(
    ("composite", "cause"),
    [
        ({"aggregate": "minimum", "missing": "baseline"}, "The minimum"),
        ({"reference": 0.5, "clamp": "above", "missing": "baseline"}, "The clamp"),
        ({"missing": "renormalize"}, "its own subset"),
        ({}, "not ranked"),
    ],
)
def test_no_number_is_shown_where_the_gap_is_no_sum_over_items(composite, cause):
    audit = audit_of(WITH_A_GAP, composite=composite)
    why = explain_reversal(audit, "A", "D")
    assert cause in why_unexplained(audit, why)
    assert (why.drivers.height, why.tipping_point, why.fragility) == (0, None, None)


def test_components_give_counts_and_wilson_intervals():
    row = (
        component_scores(audit_of(TWO_TASKS, rule="macro"))
        .filter(component="big", model="C")
        .row(0, named=True)
    )
    assert (row["numerator"], row["denominator"], row["share"]) == (1, 4, 0.5)
    assert (row["observed_lo"], row["observed_hi"]) == approx(proportion_confint(1, 4, method="wilson"))


def test_graded_scores_get_students_interval():
    scores = np.array([0.2, 0.9, 0.4, 0.7, 0.5])
    expected = stats.t.interval(0.95, 4, scores.mean(), stats.sem(scores))
    assert mean_intervals(mean_errors(np.append(scores, np.nan)[:, None], np.ones(6)), False)[0] == approx(
        expected
    )


def test_redundancy():
    found = redundancy(audit_of(TWO_TASKS))
    assert found.correlations["r"].to_list() == approx([stats.pearsonr([1, 0.5, 0.25], [0.5, 1, 0.5])[0]])
    assert found.left_out.rows() == [("big", ["B"], True, 3), ("small", ["A"], False, 0)]
    assert [notice.code for notice in found.notices] == ["few-models"]


def test_correlation_intervals_agree_with_scipy():
    tasks = random_tasks([30, 30], models=[f"m{n}" for n in range(20)])
    expected = stats.pearsonr(*([np.mean(scores) for scores in by.values()] for by in tasks.values()))
    found = redundancy(audit_of(tasks))
    assert found.correlations.row(0)[2:] == approx((expected[0], *expected.confidence_interval(), 20))
    assert found.notices == ()


def test_coverage_shows_the_gaps():
    capabilities = {"reading": ["big"], "coding": []}
    found = coverage(audit_of(TWO_TASKS, composite={"capabilities": capabilities}))
    assert found.cells.rows() == [("reading", "big", 4, approx(2 / 3))]
    assert (found.gaps, found.unclaimed) == (("coding",), ("small",))
    left_out = audit_of(TWO_TASKS, exclude_where="task = 'big'", composite={"capabilities": capabilities})
    assert coverage(left_out).gaps == ("coding", "reading")


def test_the_pareto_set():
    assert pareto(audit_of(WITH_A_GAP)).rows() == [
        ("A", True, 0, None, ["big"], 0, 0),
        ("B", True, 0, None, ["small"], 1, 1),
        ("C", False, 2, "A", [], 0, 1),
    ]


def test_the_sweep_finds_which_pairs_flip_where():
    """Without small 0, A and B have 1 and 1/2 on big, 0 and 1 on small, and C has 1/4 and 1."""
    reworded = {task: {**by, "A": by["B"], "B": by["A"]} for task, by in TWO_TASKS.items()}
    variants = {"variants": {"prompt=second": scores_of(reworded)}}
    audit = audit_of(TWO_TASKS, scores=variants, excluded={"small": ["0"]})
    found, flips = (
        sweep(audit),
        {(ahead, behind): where for ahead, behind, where in table(audit, "flips").rows()},
    )
    assert found.flipped == len(flips)
    assert {"rule: macro", "aggregate: minimum", "variant: prompt=second"} <= set(flips["A", "B"])
    assert "exclusions: none" in {scenario.label for scenario in found.tried} - set(flips["A", "B"])
    assert (found.best.tolist(), found.worst.tolist()) == ([1, 1, 2], [3, 2, 3])


def test_a_setting_that_changes_nothing_is_not_counted_as_evidence():
    audit = audit_of({"only": TWO_TASKS["big"]})
    assert sweep(audit).tried == []
    assert not sweep(audit).holds.any()
    assert "nothing was varied" in section(audit, "stability").lead


def test_a_clear_order_holds_everywhere():
    tasks = {"big": {"A": [1, 1, 1], "B": [1, 0, 0]}, "small": {"A": [1, 1], "B": [0, 1]}}
    assert sweep(audit_of(tasks)).holds.tolist() == [True, True]


def test_excluding_more_items():
    assert also_excluding(audit_of(TWO_TASKS), [("big", "1"), ("big", "3")]).winners == ("B",)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("aggregate", ["mean", "geometric", "minimum", "win-rate"])
@pytest.mark.parametrize(
    ("tasks", "missing"),
    [
        ({"t": {"A": [1], "B": [1]}}, "no-rank"),
        ({"t": {"A": [1, None], "B": [None, 0]}, "u": {"A": [1], "B": [1]}}, "common"),
        (
            {"t": {"A": [1], "B": [None]}, "u": {"A": [None], "B": [0]}, "v": {"A": [1], "B": [0]}},
            "renormalize",
        ),
        (WITH_A_GAP, "baseline"),
    ],
)
def test_every_section_copes_with_thin_data(tasks, missing, aggregate):
    audit = audit_of(tasks, replicates=20, composite={"missing": missing, "aggregate": aggregate})
    for name in TABLES:
        part = section(audit, name)
        assert part.lead and "nan" not in [cell for row in part.cells() for cell in row]
    assert "nan" not in report_text(audit, "html").replace("-", " ").replace('"', " ").split()


def test_one_model_is_a_leaderboard_but_has_no_win_rate():
    alone = {"t": {"A": [1, 0]}, "u": {"A": [1, 1]}}
    assert "Only A has scores" in report_text(audit_of(alone), "markdown")
    with pytest.raises(InputError, match="two ranked models"):
        leaderboard(audit_of(alone, composite={"aggregate": "win-rate"}))


@pytest.mark.parametrize("name", ["reversals", "components", "flips", "tests", "frequencies"])
def test_a_table_cut_short_agrees_with_the_whole_one(name):
    tasks = random_tasks([300, 20, 60], models=[f"m{n}" for n in range(12)])
    audit = audit_of(tasks, rule="macro", replicates=50)
    whole, cut = section(audit, name), section(audit, name, 6)
    assert (cut.frame.height, cut.rest) == (6, whole.frame.height - 6)
    assert cut.lead.startswith(whole.lead)
    assert [row for row in whole.cells() if row in cut.cells()] == cut.cells()
