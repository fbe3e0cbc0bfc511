import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import beta, hypergeom

from benchtui.analysis import fault_model as model
from benchtui.analysis.spot_check import faults_outside, faults_remaining

NONE = np.zeros(0, np.intp)


def world(items=600, tasks=12):
    rng = np.random.default_rng(0)
    task, doubt = rng.integers(tasks, size=items), rng.normal(-3, 1, items)
    faulty = rng.random(items) < expit(doubt + 1 + rng.normal(size=tasks)[task])
    return expit(doubt), task, faulty, rng


def chances(evidence, read, faulty):
    return model.chances(evidence, model.fit(evidence, read, faulty[read]))


@pytest.mark.parametrize("all_faulty", [False, True])
def test_the_fit_is_the_mode_that_a_general_optimiser_finds(all_faulty):
    suspicion, task, faulty, rng = world()
    faulty |= all_faulty
    sign, read = rng.random(600) < 0.1, np.arange(300)
    doubt = np.log(suspicion / (1 - suspicion)) + 2

    def log_odds(point):
        return point[0] + point[1] * doubt + point[2] * sign + point[3:][task]

    def cost(point):
        misfit = np.logaddexp(0, np.where(faulty, -1, 1) * log_odds(point))[read].sum()
        prior = (point - [-2.5, 0.8, 1, *[0] * 12]) / [1.5, 0.4, 1, *[1] * 12]
        return misfit + prior @ prior / 2

    expected = expit(log_odds(minimize(cost, np.zeros(15)).x))
    evidence = model.gather(suspicion, task, [(sign, model.MILD_SIGN)])
    assert chances(evidence, read, faulty) == pytest.approx(expected, abs=1e-4)


def test_a_hard_benchmark_is_not_taken_to_be_mostly_faulty():
    evidence = model.gather(np.linspace(0.6, 0.9, 50), np.zeros(50, np.intp))
    before = chances(evidence, NONE, np.zeros(50, bool))
    assert before.mean() == pytest.approx(0.1, abs=0.001)
    assert (np.diff(before) > 0).all()


def test_a_judge_counts_as_far_as_the_decisions_bear_it_out():
    suspicion, task, faulty, rng = world()

    def worth(said, read):
        evidence = model.gather(suspicion, task, verdicts=[said.astype(float)])
        return model.fit(evidence, read, faulty[read]).coefficients[-1]

    good, random = faulty ^ (rng.random(600) < 0.1), rng.random(600) < 0.5
    assert worth(good, NONE) == worth(random, NONE) == pytest.approx(1)
    assert worth(good, np.arange(300)) > 3
    assert abs(worth(random, np.arange(300))) < 0.1


@pytest.mark.parametrize(("population", "sampled"), [(900, 40), (200, 25), (30, 20)])
def test_the_interval_for_what_remains_covers_any_number_of_faults(population, sampled):
    counts = np.arange(sampled + 1)
    _, low, high = np.array([faults_outside(population, sampled, found) for found in counts]).T
    for faults in range(population // 3):
        covered = (low <= faults - counts) & (faults - counts <= high)
        assert hypergeom.pmf(counts, population, faults, sampled) @ covered >= 0.95


def test_in_a_large_benchmark_the_interval_is_clopper_and_pearsons():
    estimate, low, high = faults_outside(1_000_100, 100, 2)
    assert estimate == 20_000
    assert [low, high] == pytest.approx(1e6 * beta.ppf([0.025, 0.975], [2, 3], [99, 98]), rel=0.001)
    assert faults_outside(40, 40, 3) == (0, 0, 0)


def test_queue_reviews_during_and_after_a_spot_check_leave_it_unbiased():
    rng, errors, covered = np.random.default_rng(0), [], []
    at_random = np.repeat([False, True, False, True, False], [20, 50, 40, 50, 20])
    for _ in range(200):
        faulty, waiting, read = rng.random(1000) < np.linspace(0.8, 0, 1000) ** 3, list(range(1000)), []
        read += [waiting.pop(rng.integers(len(waiting)) if drawn else 0) for drawn in at_random]
        estimate, low, high = faults_remaining(faulty[read], at_random, len(waiting))
        errors.append(estimate - faulty[waiting].sum())
        covered.append(low <= faulty[waiting].sum() <= high)
    assert abs(np.mean(errors)) < 5
    assert np.mean(covered) >= 0.93
