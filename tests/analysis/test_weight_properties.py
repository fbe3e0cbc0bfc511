"""The low-rank solvers against dense linear algebra."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import nnls

from benchtui.analysis.impute import fill, leave_one_out_r2
from benchtui.analysis.weights import LowRank, kept_share, shared_optimum, welfare_loss


@st.composite
def problems(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    items, axes, runs = draw(st.integers(1, 40)), draw(st.integers(1, 4)), draw(st.sampled_from([0, 0, 3]))
    scale, risk = draw(st.sampled_from([1e-6, 1e-2, 1])), draw(st.sampled_from([1e-3, 1, 100]))
    gains = random.normal(size=(items, axes)) * scale * random.lognormal(size=axes)
    gains[random.random(items) < 0.1] = 0
    noise = LowRank(random.uniform(0.01, 0.4, items) ** 2, random.normal(size=(items, runs)) * 0.05)
    return random.uniform(0, 4, items), gains, noise, risk * scale**2 / 0.01


def dense(matrix):
    return np.diag(matrix.diagonal) + matrix.factor @ matrix.factor.T


@given(problems())
def test_the_diagonal_rule_is_the_dense_solve(problem):
    w, gains, s, r = problem
    m = (gains**2).sum(axis=1)
    expected = np.linalg.solve(np.diag(m + r * s.diagonal), m * w)
    np.testing.assert_allclose(w * kept_share(m, s.diagonal, r), expected)


@given(problems())
def test_shared_optimum_meets_the_optimality_conditions(problem):
    w, gains, s, r = problem
    v, m = shared_optimum(w, LowRank.of(factor=gains), s, r), gains @ gains.T
    gradient, tolerance = m @ w - (m + r * dense(s)) @ v, 1e-7 * np.abs(m @ w).max()
    assert (v >= 0).all()
    assert (gradient <= tolerance).all()
    assert (np.abs(gradient[v > 0]) <= tolerance).all()


@given(problems(), st.sampled_from([0, 0.01, 1]))
def test_shared_optimum_is_the_dense_constrained_solve(problem, share):
    w, gains, s, r = problem
    moved = LowRank(share * (gains**2).sum(axis=1), gains)
    m = dense(moved) / r
    root = np.linalg.cholesky(m + dense(s))
    expected, _ = nnls(root.T, np.linalg.solve(root, m @ w), maxiter=10_000)
    np.testing.assert_allclose(shared_optimum(w, moved, s, r), expected, rtol=1e-4, atol=1e-6)


@given(problems())
def test_loss_is_the_welfare_given_up_at_the_best_scale(problem):
    w, gains, s, r = problem
    m, v = LowRank.of((gains**2).sum(axis=1) + r * 1e-3), np.ones(len(w))
    whole = dense(m) + r * dense(s)
    best = np.linalg.solve(whole, dense(m) @ w)

    def welfare(x):
        return w @ dense(m) @ x - x @ whole @ x / 2

    scaled = v * (w @ dense(m) @ v) / (v @ whole @ v)
    assert welfare_loss(7 * v, best, w, m, s, r) == approx(1 - welfare(scaled) / welfare(best), abs=1e-8)


def test_imputation_shrinks_task_to_family_to_overall():
    values = np.array([1.0, 3.0, np.nan, np.nan, 8.0, np.inf])
    task, family = np.array([0, 0, 0, 1, 2, 2]), np.array([0, 0, 0, 0, 1, 1])
    family_mean = (4 + 5 * 4) / 7
    assert fill(values, task, family) == approx([1, 3, (4 + 5 * family_mean) / 7, family_mean, 8, np.inf])


def test_leave_one_out_is_a_refit_without_each_item():
    random = np.random.default_rng(1)
    task = random.integers(6, size=40)
    values = task + random.normal(size=40)
    refits = [fill(np.where(np.arange(40) == i, np.nan, values), task, task // 3)[i] for i in range(40)]
    assert leave_one_out_r2(values, task, task // 3) == approx(
        1 - np.mean((values - refits) ** 2) / values.var()
    )
