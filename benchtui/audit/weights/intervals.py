"""95% intervals for the weights: where each might lie if the true costs and sigmas were known."""

import numpy as np

from benchtui import progress
from benchtui.analysis.slope_tests import LEVEL
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.rank_intervals import beyond_bootstrap
from benchtui.audit.measures.slope_tests import cost_p
from benchtui.audit.measures.uncertainty import gain_estimates, gain_samplers, moderated_variance
from benchtui.audit.weights.reweigh import Reweigher
from benchtui.audit.weights.weights import pins, weights
from benchtui.benchmark.dataset import Floats, Rows

DRAWS = 200


def _uncertain(audit: AuditContext) -> tuple[Rows, Rows]:
    """Gives the places, among the weighted rows, of the items whose sigma and whose gains have an error."""
    result, variances, gains = weights(audit), moderated_variance(audit), gain_estimates(audit)
    rows, own = result.rows, result.measured
    noisy = sloped = np.empty(0, np.intp)
    if variances and "sigma" in result.uses:
        noisy = np.flatnonzero(own["sigma"][rows] & (variances.variance[rows] > 0))
    if gains and "cost" in result.uses:
        sloped = np.flatnonzero(own["cost"][rows] & (gains.error[rows] > 0).any(axis=1))
    return noisy, sloped


@derived
def weight_intervals(audit: AuditContext) -> tuple[Floats, Floats] | None:
    """Gives the low and high ends by row, or None if no weight rests on an estimate with a known error.

    They are NaN for a pinned item, and for one whose cost and sigma both lack an error.
    """
    result = weights(audit)
    if not {"cost", "sigma"} & set(result.uses):
        return None
    if beyond_bootstrap(audit, "cost") or beyond_bootstrap(audit, "sigma"):
        return None
    rows, (noisy, sloped) = result.rows, _uncertain(audit)
    free, shown = np.isnan(pins(audit)[rows]), result.values[rows]
    places = np.intersect1d(np.union1d(noisy, sloped), np.flatnonzero(free))
    if not len(places):
        return None
    random, rule = np.random.default_rng(audit.policy.seed), Reweigher(audit)
    samplers, variances = gain_samplers(audit, random) if len(sloped) else [], moderated_variance(audit)
    priors = max(len(samplers), 1)
    drawn = np.empty((priors, len(places), DRAWS // priors), np.float32)
    for index in range(DRAWS):
        progress.report("Drawing the weights' intervals", index, DRAWS)
        turn, prior = divmod(index, priors)
        variance = rule.variance
        if variances and len(noisy):
            variance = rule.with_variances(noisy, variances.draw(random, rows[noisy], 1)[0])
        m = rule.with_gains(sloped, next(samplers[prior])[rows[sloped]]) if samplers else None
        v = rule.weigh(variance, m)
        drawn[prior, :, turn] = v[places] * (shown[free].sum() / (v[free].sum() or 1))
    low, high = np.full((2, len(result.values)), np.nan)
    lows, highs = np.quantile(drawn, [0.025, 0.975], axis=2, method="weibull")
    low[rows[places]], high[rows[places]] = lows.min(axis=0), highs.max(axis=0)
    if samplers:  # An item with no clear rise may not improve at all.
        low[(cost_p(audit) > LEVEL) & ~np.isnan(low)] = 0
    # An average over the draws can lie outside their middle 95%.
    return np.minimum(low, result.values), np.maximum(high, result.values)
