"""Intervals cover, and equal models are seldom told apart. Each model in a matrix is one more trial."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from benchtui.analysis.composite import Recipe, ScoreMatrix
from benchtui.analysis.score_spread import score_spreads

FIRST, SECOND = np.array([0]), np.array([1])


def spread_of(scores, weights=None, units=None, replicates=400, baseline=0.0):
    items, models = scores.shape
    weights = np.ones(items) if weights is None else weights
    recipe = Recipe(np.array([baseline]), np.ones(1), None, np.ones(models, bool))
    matrix, units = ScoreMatrix.of(scores, np.array([0, items])), np.arange(items) if units is None else units
    return score_spreads(matrix, weights / weights.sum(), units, recipe, replicates, 0)[1]


def covered(low, high, truth):
    return ((low <= truth) & (truth <= high)).mean()


def paired_off(spread):
    return spread.tests.gaps(*np.arange(len(spread.scores)).reshape(2, -1))


def outcomes(won, lost, items):
    return np.repeat([[1.0, 0], [0, 1], [1, 1]], [won, lost, items - won - lost], axis=0)


def test_none_right_and_all_right_get_wilsons_interval():
    scores = np.tile([0.0, 1.0], (30, 1))
    wilson = np.array([proportion_confint(right, 30, method="wilson") for right in (0, 30)])
    assert spread_of(scores).intervals == approx(wilson)
    assert spread_of(scores, baseline=0.25).intervals == approx((wilson - 0.25) / 0.75)


@pytest.mark.parametrize(("items", "truth"), [(30, 0.02), (100, 0.02), (100, 0.5), (30, 0.98)])
def test_a_score_is_covered(items, truth):
    scores = (np.random.default_rng(0).random((items, 1000)) < truth).astype(float)
    low, high = spread_of(scores).intervals.T
    assert covered(low, high, truth) > 0.94
    if truth == 0.5:
        assert (high - low).mean() == approx(2 * 1.96 * 0.05, rel=0.03)


def test_a_pass_rate_over_trials_is_covered():
    rng = np.random.default_rng(0)
    scores = rng.binomial(5, rng.beta(0.06, 1.94, (40, 1000))) / 5
    assert covered(*spread_of(scores).intervals.T, 0.03) > 0.92


@pytest.mark.parametrize("tasks", [5, 20])
def test_other_tasks_are_covered_by_drawing_tasks_and_not_by_drawing_items(tasks):
    rng, units = np.random.default_rng(0), np.repeat(np.arange(tasks), 40)
    scores = (rng.random((len(units), 1000)) < rng.beta(3, 3, (tasks, 1000))[units]).astype(float)
    by_task = spread_of(scores, units=units)
    assert covered(*by_task.intervals.T, 0.5) > 0.93
    assert covered(*spread_of(scores).intervals.T, 0.5) < 0.7
    assert paired_off(by_task).differ.mean() < 0.075


@pytest.mark.parametrize("kind", ["right or wrong", "seldom right", "graded", "weighted"])
def test_equal_models_are_seldom_told_apart(kind):
    rng = np.random.default_rng(0)
    scores = rng.random((80, 4000))
    if kind != "graded":
        scores = (scores < (0.03 if kind == "seldom right" else 0.5)).astype(float)
    found = paired_off(spread_of(scores, rng.lognormal(size=80) if kind == "weighted" else None))
    assert 0.015 < found.differ.mean() < 0.065
    assert (found.differ == ((found.gap_lo > 0) | (found.gap_hi < 0))).all()


@pytest.mark.parametrize(("wins", "losses"), [(0.03, 0), (0.2, 0.1)])
def test_a_gap_is_covered(wins, losses):
    draws = np.random.default_rng(0).random((100, 1000))
    found = paired_off(spread_of(np.hstack([draws < wins, draws > 1 - losses]).astype(float)))
    assert covered(found.gap_lo, found.gap_hi, wins - losses) > 0.93


def test_under_equal_weights_it_is_the_paired_t_test():
    scores = np.random.default_rng(0).normal([0.2, 0], 0.5, (30, 2))
    found, expected = paired_off(spread_of(scores, replicates=20_000)), stats.ttest_rel(*scores.T)
    assert (found.gap_lo[0], found.gap_hi[0]) == approx(expected.confidence_interval(), abs=0.005)
    assert found.p[0] == approx(expected.pvalue, rel=0.1)


def test_clusters_get_the_cluster_robust_error():
    from statsmodels.regression.linear_model import OLS

    rng = np.random.default_rng(0)
    clusters = np.repeat(np.arange(40), rng.integers(10, 30, 40))
    gaps = rng.normal(size=40)[clusters] + rng.normal(size=len(clusters))
    fit = OLS(gaps, np.ones(len(gaps))).fit(cov_type="cluster", cov_kwds={"groups": clusters})
    spread = spread_of(np.column_stack([gaps, np.zeros(len(gaps))]), units=clusters, replicates=5000)
    assert paired_off(spread).error == approx(fit.bse, rel=0.03)


def test_models_that_never_or_always_disagree_still_get_an_interval():
    twins, opposites, few = (
        paired_off(spread_of(outcomes(*each))) for each in ((0, 0, 100), (30, 0, 30), (4, 0, 4))
    )
    assert (twins.p[0], twins.gap_hi[0]) == approx((1, proportion_confint(0, 100, method="wilson")[1]))
    assert 0 < opposites.gap_lo[0] < opposites.gap_hi[0] == 1
    assert (few.p[0], few.gap_lo[0]) == (0.125, 0)


def test_the_detectable_gap_is_found_four_times_in_five():
    rng = np.random.default_rng(0)
    tests = spread_of(outcomes(30, 30, 300), replicates=5000).tests
    error = tests.gaps(FIRST, SECOND).error[0]
    gap, draws = tests.detectable_gap(error), rng.random((300, 1500))
    scores = np.hstack([draws < 0.1 + gap / 2, draws > 0.9 + gap / 2]).astype(float)
    assert paired_off(spread_of(scores)).differ.mean() == approx(0.8, abs=0.05)
    assert tests.growth_needed(error, gap) == approx(1, abs=0.01)
    assert tests.growth_needed(error, gap / 2) == approx(4, abs=0.04)


def test_models_that_tie_share_a_tier():
    """Both have 6 fewer right than the leader, but only the last is never right where the leader is wrong."""
    right = [range(20), range(10, 24), range(14)]
    tests = spread_of(np.array([np.isin(np.arange(40), each) for each in right], float).T).tests
    assert tests.gaps(np.array([0, 0]), np.array([1, 2])).differ.tolist() == [False, True]
    assert tests.tiers(np.arange(3)).tolist() == [1, 2, 2]


def test_a_tier_starts_at_the_first_model_that_differs_from_the_leader(monkeypatch):
    """Each model gets two more items wrong than the last: no neighbours differ, but models two apart do."""
    monkeypatch.setattr("benchtui.analysis.gap_tests._TIER_STEP", 1)
    tests = spread_of((np.arange(40)[:, None] >= np.arange(0, 10, 2)).astype(float), replicates=2000).tests
    assert not tests.gaps(np.arange(4), np.arange(1, 5)).differ.any()
    assert tests.tiers(np.arange(5)).tolist() == [1, 1, 2, 2, 3]
    assert tests.tiers(np.arange(5), least_gap=0.12).tolist() == [1, 1, 1, 2, 2]
