"""Optimal item weights. See "Weights" in docs/method/primitives.md for the model and its symbols.

No function here builds a matrix of items by items.
"""

import numpy as np
from msgspec import Struct

from benchtui.analysis.cost import GAIN
from benchtui.benchmark.dataset import Floats

VARIANCE_FLOOR = 1e-6
_NEWTON_STEPS = 200


class LowRank(Struct, frozen=True):
    """The symmetric matrix `diag(diagonal) + factor factor'`."""

    diagonal: Floats
    factor: Floats

    @classmethod
    def of(cls, diagonal: Floats | None = None, factor: Floats | None = None) -> "LowRank":
        if diagonal is None:
            assert factor is not None
            diagonal = np.zeros(len(factor))
        return cls(diagonal, np.empty((len(diagonal), 0)) if factor is None else factor)

    def __matmul__(self, vector: Floats) -> Floats:
        return self.diagonal * vector + self.factor @ (vector @ self.factor)

    def plus(self, other: "LowRank", times: float) -> "LowRank":
        factor = self.factor
        if other.factor.size:
            factor = np.hstack([factor, np.sqrt(times) * other.factor])
        return LowRank(self.diagonal + times * other.diagonal, factor)


def improvability(cost: Floats) -> Floats:
    """Gives m, which is the square of the gain per dollar, and 0 at infinite cost."""
    return (GAIN / cost) ** 2


def variance(sigma: Floats) -> Floats:
    return np.maximum(sigma**2, VARIANCE_FLOOR)


def risk_scale(m: Floats, noise: Floats) -> float | None:
    """Gives r at risk 1, where the median improvable item keeps half of its welfare weight."""
    ratios = (m / noise)[(m > 0) & ~np.isnan(noise)]
    return float(np.median(ratios, overwrite_input=True)) if len(ratios) else None


def kept_share(m: Floats, noise: Floats, r: float) -> Floats:
    """Gives the share of its welfare that an item keeps as weight when it improves on its own."""
    return m / (m + r * noise)


def optimum(w: Floats, m: LowRank, s: LowRank, r: float) -> Floats:
    """Maximises welfare over v >= 0. Items that share neither gains nor noise are weighed one by one."""
    if m.factor.size or s.factor.size:
        return shared_optimum(w, m, s, r)
    return w * kept_share(m.diagonal, s.diagonal, r)


def shared_optimum(w: Floats, m: LowRank, s: LowRank, r: float) -> Floats:
    """Maximise welfare over v >= 0 when `M = diag(d) + GG'`.

    With `M + rS = D + UU'`, the optimum is `v = max(0, Ut + dw) / D` where `t = (G'w, 0) - U'v`. That t
    minimises a convex, piecewise quadratic function of a few variables, so Newton's method ends as
    soon as a full step leaves the set of positive weights unchanged.
    """
    whole = m.plus(s, r)
    root = np.sqrt(whole.diagonal)
    u = np.divide(whole.factor.T, root, order="C")
    target = np.zeros(len(u))
    target[: m.factor.shape[1]] = w @ m.factor

    own = m.diagonal * w / root
    t, pull = np.zeros(len(u)), own.copy()
    active = own > 0 if own.any() else target @ u > 0
    for _ in range(_NEWTON_STEPS):
        masked = u * active
        step = np.linalg.solve(np.eye(len(u)) + masked @ u.T, target - masked @ own) - t
        change = step @ u
        if np.array_equal(pull + change > 0, active):
            pull += change
            break
        length = _step_length(t - target, step, pull, change)
        t += length * step
        pull += length * change
        active = pull > 0
        if length * np.linalg.norm(step) <= 1e-13 * np.linalg.norm(t):
            break
    else:
        raise ArithmeticError("optimal-shared did not converge")
    weights: Floats = np.maximum(pull, 0) / root
    return weights


def _step_length(offset: Floats, step: Floats, pull: Floats, change: Floats) -> float:
    """Finds the longest of 1, 1/2, 1/4... that lowers the function enough (Armijo's rule)."""
    before = np.maximum(pull, 0)

    def rise(length: float) -> float:
        after = np.maximum(pull + length * change, 0)
        return float(length * (offset + length * step / 2) @ step + (after - before) @ (after + before) / 2)

    length, descent = 1.0, offset @ step + before @ change
    while length > 1e-30 and rise(length) > 1e-4 * length * descent:
        length /= 2
    return length


def welfare_loss(v: Floats, best: Floats, w: Floats, m: LowRank, s: LowRank, r: float) -> float | None:
    """Gives the share of attainable welfare that `v` gives up, with each weighting at its best scale."""

    def attained(x: Floats) -> float:
        moved = m @ x
        spent = float(x @ moved + r * (x @ (s @ x)))
        return max(0.0, float(w @ moved)) ** 2 / spent if spent > 0 else 0.0

    most = attained(best)
    return max(0.0, 1 - attained(v) / most) if most > 0 else None


def effective_items(v: Floats) -> float:
    return float(v.sum() ** 2 / (v @ v))


def investment(v: Floats, gains: Floats) -> Floats:
    """Gives the signed shares, by axis, of what a lab paid by `v` would spend."""
    effort = v @ gains
    total = np.abs(effort).sum()
    return effort / total if total > 0 else effort
