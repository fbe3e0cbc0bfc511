"""The cost and sigma that weights are computed from, before gaps are imputed.

They can differ from the measurements in two ways: an item that a filter sets aside may keep its own
estimates, and estimates may be averaged over their uncertainty.
"""

import numpy as np
from msgspec import Struct

from benchtui import progress
from benchtui.analysis.cost import axis_costs
from benchtui.analysis.gain_draws import GainEstimates
from benchtui.audit.arrays import prefer
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.cost import costs, gains
from benchtui.audit.measures.noise import noise, too_quiet
from benchtui.audit.measures.primitives import adjustment, filtered
from benchtui.audit.measures.uncertainty import gain_estimates, moderated_variance
from benchtui.benchmark.dataset import Floats, Rows

BLOCK_ITEMS = 512  # The draws of this many items stay in the processor's cache.


class WeightInputs(Struct, frozen=True):
    """Both arrays are by row, with NaN where the item has nothing of its own to use."""

    cost: Floats
    sigma: Floats


def averaged_gains(audit: AuditContext) -> GainEstimates | None:
    """Gives the estimates that the weights average over, if the policy asks and the data has errors."""
    return gain_estimates(audit) if audit.policy.estimates == "averaged" else None


@derived
def _averaged_cost(audit: AuditContext) -> Floats:
    """Gives the cost at which an item would have the mean improvability of its draws."""
    estimates, cost = gain_estimates(audit), costs(audit).cost.copy()
    assert estimates is not None
    uncertain, levels = (
        np.flatnonzero((estimates.error > 0).any(axis=1)),
        estimates.even_levels(audit.policy.seed),
    )
    for start in range(0, len(uncertain), BLOCK_ITEMS):
        progress.report("Averaging over the costs' errors", start, len(uncertain))
        rows = uncertain[start : start + BLOCK_ITEMS]
        best = estimates.best(rows, levels)
        cost[rows] = axis_costs(np.sqrt(np.einsum("ij,ij->j", best, best) / len(best)))
    return cost


@derived
def weight_inputs(audit: AuditContext) -> WeightInputs:
    cost, sigma, policy = costs(audit).cost, noise(audit).sigma, audit.policy
    # A variance of about 0 would dominate the weights, so it is used only once it is moderated.
    if (quiet := too_quiet(audit, sigma)).any():
        sigma = np.where(quiet, np.nan, sigma)
    if averaged_gains(audit):
        cost = _averaged_cost(audit)
    if policy.estimates == "averaged" and (moderated := moderated_variance(audit)):
        sigma = prefer(np.sqrt(moderated.variance), sigma)
    if policy.filtered == "impute":
        passing = filtered(audit)
        cost, sigma = (
            np.where(np.isnan(passing.cost), np.nan, cost),
            np.where(np.isnan(passing.sigma), np.nan, sigma),
        )
    if factors := adjustment(audit):
        cost, sigma = cost * factors.cost, sigma * factors.sigma
    return WeightInputs(cost, sigma)


def gain_factors(audit: AuditContext) -> Floats:
    """Gives what each row's gains are multiplied by: NaN if they are set aside, or the adjustment."""
    cost, factors = weight_inputs(audit).cost, adjustment(audit)
    adjusted = np.where(np.isfinite(cost), 1 / factors.cost, 1.0) if factors else 1.0
    return np.where(np.isnan(cost), np.nan, adjusted)


def usable_gains(audit: AuditContext) -> Floats:
    """Gives gains as (items, axes), filtered and adjusted as the cost is."""
    values = gains(audit)
    values *= gain_factors(audit)[:, None]
    return values


def gain_variances(audit: AuditContext, rows: Rows) -> Floats:
    """Gives what averaging adds to the diagonal of GG': each row's squared errors, summed over axes."""
    if (estimates := averaged_gains(audit)) is None:
        return np.zeros(len(rows))
    return np.asarray(np.nansum((estimates.error[rows] * gain_factors(audit)[rows, None]) ** 2, axis=1))


def drawn_improvability(audit: AuditContext, rows: Rows, levels: Rows, m: Floats) -> Floats:
    """Draws m as (draws, rows). A row whose gains have no error keeps the `m` that is given for it."""
    estimates = gain_estimates(audit)
    assert estimates is not None
    factors = gain_factors(audit)[rows]
    uncertain = (estimates.error[rows] > 0).any(axis=1) & ~np.isnan(factors)
    return np.where(uncertain, (estimates.best(rows, levels) * factors) ** 2, m)
