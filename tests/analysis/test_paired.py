import math

import numpy as np
import pytest
from scipy import stats

from benchtui.analysis.paired import gaps_needed, paired_gap


def outcomes(won, lost, items):
    return np.repeat([1.0, -1.0, 0.0], [won, lost, items - won - lost])


def test_right_and_wrong_answers_get_the_exact_test():
    found = paired_gap(outcomes(40, 25, 500), binary=True)
    assert (found.gap, found.p) == pytest.approx((0.03, stats.binomtest(40, 65).pvalue))
    assert (found.gap_lo, found.gap_hi, found.detectable_gap) == pytest.approx(
        (-0.002, 0.062, 0.045), abs=6e-4
    )
    assert found.items_needed == pytest.approx(500 * (found.detectable_gap / 0.03) ** 2, rel=0.01)


def test_graded_scores_get_the_paired_t_test():
    differences = np.random.default_rng(0).normal(0.1, 0.5, 30)
    found, expected = paired_gap(differences, binary=False), stats.ttest_1samp(differences, 0)
    assert (found.p, found.gap_lo, found.gap_hi) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval())
    )


@pytest.mark.parametrize("items", [10, 200])
def test_the_detectable_gap_is_found_four_times_in_five(items):
    differences = np.random.default_rng(0).normal(size=items)
    shift = paired_gap(differences, binary=False).detectable_gap / differences.std(ddof=1) * math.sqrt(items)
    assert stats.nct.sf(stats.t.ppf(0.975, items - 1), items - 1, shift) == pytest.approx(0.8, abs=0.012)


def test_clusters_get_the_cluster_robust_error():
    from statsmodels.regression.linear_model import OLS

    rng = np.random.default_rng(0)
    clusters = np.repeat(np.arange(12), rng.integers(1, 30, 12))
    differences = rng.normal(size=12)[clusters] + rng.normal(size=len(clusters))
    fit = OLS(differences, np.ones(len(clusters))).fit(
        cov_type="cluster", cov_kwds={"groups": clusters}, use_t=True
    )
    found = paired_gap(differences, False, clusters)
    assert (found.p, found.gap_lo, found.gap_hi) == pytest.approx((fit.pvalues[0], *fit.conf_int()[0]))


def test_models_that_never_disagree_are_not_known_to_be_equal():
    found = paired_gap(outcomes(0, 0, 100), binary=True)
    assert (found.p, found.items_needed) == (1, None)
    assert found.gap_lo < 0 < found.gap_hi
    assert stats.binom.sf(5, 100, found.detectable_gap) >= 0.8  # six disagreements are the fewest that count


def test_too_little_gives_no_test():
    assert paired_gap(np.array([1.0]), binary=True).test is None
    constant = paired_gap(np.full(4, 0.25), binary=False)
    assert (constant.p, constant.items_needed) == (0.125, None)


@pytest.mark.parametrize("graded", [False, True])
def test_equal_models_are_seldom_told_apart(graded):
    scores = np.random.default_rng(0).random((2, 60, 4000))
    differences = np.subtract(*(scores if graded else scores.round()))
    assert 0.02 < (np.abs(differences.sum(axis=0)) > gaps_needed(differences)).mean() < 0.06
