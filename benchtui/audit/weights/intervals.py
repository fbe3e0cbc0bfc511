"""95% intervals for the weights: where each might lie if the true costs and sigmas were known."""

import numpy as np

from benchtui import progress
from benchtui.analysis.weights import VARIANCE_FLOOR, LowRank, kept_share, shared_optimum
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.primitives import adjustment
from benchtui.audit.measures.rank_intervals import beyond_bootstrap
from benchtui.audit.measures.uncertainty import gain_estimates, moderated_variance
from benchtui.audit.weights.imputed import filled
from benchtui.audit.weights.inputs import gain_factors
from benchtui.audit.weights.rules import covariance, problem
from benchtui.audit.weights.weights import multipliers, pins, weights
from benchtui.benchmark.dataset import Floats, Rows

DRAWS = 200


class _Truths:
    """Draws the weights that the rule would give to true values. Those with no known error stay fixed."""

    def __init__(self, audit: AuditContext) -> None:
        self.audit, self.result, self.random = audit, weights(audit), np.random.default_rng(audit.policy.seed)
        estimates = gain_estimates(audit)
        self.variances, self.gains = moderated_variance(audit), estimates.shrunk() if estimates else None
        rows, own, factors = self.result.rows, self.result.measured, adjustment(audit)
        #: These are the places, among the weighted rows, of the items whose sigma and whose gains are drawn.
        self.noisy = self.sloped = np.empty(0, np.intp)
        if self.variances and "sigma" in self.result.uses:
            self.noisy = np.flatnonzero(own["sigma"][rows] & (self.variances.variance[rows] > 0))
        if self.gains and "cost" in self.result.uses:
            self.sloped = np.flatnonzero(own["cost"][rows] & (self.gains.error[rows] > 0).any(axis=1))
        self.variance_factors = factors.sigma[rows[self.noisy]] ** 2 if factors else 1.0
        self.gain_factors = gain_factors(audit)[rows[self.sloped], None]
        self.variance = filled(audit).variance[np.searchsorted(filled(audit).rows, rows)]

    def _variance(self) -> Floats:
        variance = self.variance.copy()
        if self.variances:
            drawn = self.variances.draw(self.random, self.result.rows[self.noisy], 1)[0]
            variance[self.noisy] = np.maximum(drawn * self.variance_factors, VARIANCE_FLOOR)
        return variance

    def _gains(self, rows: Rows) -> Floats:
        if not self.gains:
            return np.empty((0, 1))
        levels = self.gains.random_levels(self.random, 1, len(rows))
        drawn = [self.gains.at(rows, axis, picks)[0] for axis, picks in enumerate(levels)]
        return np.asarray(np.nan_to_num(np.column_stack(drawn)) * self.gain_factors)

    def draw(self) -> Floats:
        variance, shared = self._variance(), self.result.rule == "optimal-shared"
        if self.result.rule == "precision":
            return 1 / variance
        design = problem(self.audit, shared)
        gains = self._gains(design.rows[self.sloped])
        if shared:
            every_gain = design.m.factor.copy()
            every_gain[self.sloped] = gains
            noise = covariance(self.audit, design.rows, variance)
            return shared_optimum(design.w, LowRank.of(factor=every_gain), noise, design.r)
        m = design.m.diagonal.copy()
        m[self.sloped] = gains.max(axis=1, initial=0) ** 2
        return design.w * kept_share(m, variance, design.r)


@derived
def weight_intervals(audit: AuditContext) -> tuple[Floats, Floats] | None:
    """Gives the low and high ends by row, or None if no weight rests on an estimate with a known error.

    They are NaN for a pinned item, and for one whose cost and sigma both lack an error.
    """
    result = weights(audit)
    if result.rule not in ("precision", "optimal", "optimal-shared"):
        return None
    if beyond_bootstrap(audit, "cost") or beyond_bootstrap(audit, "sigma"):
        return None
    truths, rows = _Truths(audit), result.rows
    free, shown = np.isnan(pins(audit)[rows]), result.values[rows]
    places = np.intersect1d(np.union1d(truths.noisy, truths.sloped), np.flatnonzero(free))
    if not len(places):
        return None
    drawn, factors = np.empty((len(places), DRAWS), np.float32), multipliers(audit)[rows]
    for index in range(DRAWS):
        progress.report("Drawing the weights' intervals", index, DRAWS)
        v = truths.draw() * factors
        drawn[:, index] = v[places] * (shown[free].sum() / (v[free].sum() or 1))
    low, high = np.full((2, len(result.values)), np.nan)
    low[rows[places]], high[rows[places]] = np.quantile(drawn, [0.025, 0.975], axis=1, method="weibull")
    # An average over the draws can lie outside their middle 95%.
    return np.minimum(low, result.values), np.maximum(high, result.values)
