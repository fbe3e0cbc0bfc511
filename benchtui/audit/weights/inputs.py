"""The cost and sigma that weights are computed from, before gaps are imputed.

They can differ from the measurements in two ways: an item that a filter sets aside may keep its own
estimates, and estimates may be averaged over their uncertainty.
"""

import numpy as np
from msgspec import Struct

from benchtui import progress
from benchtui.analysis.cost import axis_costs
from benchtui.analysis.gain_draws import GainEstimates
from benchtui.analysis.position import position_centring, position_ratios
from benchtui.audit.arrays import prefer
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.groups import groups
from benchtui.audit.measures.cost import costs, gains, slopes
from benchtui.audit.measures.noise import noise, too_quiet
from benchtui.audit.measures.primitives import adjustment, filtered, position_cells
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
    """Gives what each row's best gain is multiplied by: NaN if it is set aside, or the adjustment."""
    cost, factors = weight_inputs(audit).cost, adjustment(audit)
    adjusted = np.where(np.isfinite(cost), 1 / factors.cost, 1.0) if factors else 1.0
    return np.where(np.isnan(cost), np.nan, adjusted)


@derived
def _adjusted_cells(audit: AuditContext) -> Rows | None:
    if (factors := adjustment(audit)) is None:
        return None
    grouped = groups(audit)
    return np.where(np.isin(grouped.families, factors.adjusted)[grouped.family], position_cells(audit), -1)


def evened_by_position(audit: AuditContext, rows: Rows, v: Floats) -> Floats:
    """Gives each answer position its family's mean weight, in the families that are adjusted.

    Centred gains do not ensure it, since the position can also decide which items have gains at all.
    """
    if (cells := _adjusted_cells(audit)) is None:
        return v
    return v * position_ratios(v, groups(audit).family[rows], cells[rows])


@derived
def shared_gain_adjustment(audit: AuditContext) -> tuple[Floats, Floats]:
    """Gives the scale and the shift, as (items, axes), that adjust signed gains for answer position.

    The scale is NaN for gains that are set aside.
    """
    shape, set_aside = slopes(audit).beta.shape, np.isnan(weight_inputs(audit).cost)
    scale = np.broadcast_to(np.where(set_aside, np.nan, 1.0)[:, None], shape)
    if (cells := _adjusted_cells(audit)) is None:
        return scale, np.broadcast_to(0.0, shape)
    scale, shift, cells = scale.copy(), np.zeros(shape), np.where(set_aside, -1, cells)
    for axis, values in enumerate(gains(audit).T):
        by, shift[:, axis] = position_centring(values, groups(audit).family, cells)
        scale[:, axis] *= by
    return scale, shift


def usable_gains(audit: AuditContext) -> Floats:
    """Gives gains as (items, axes), filtered and adjusted."""
    values, (scale, shift) = gains(audit), shared_gain_adjustment(audit)
    values *= scale
    values += shift
    return values


def gain_variances(audit: AuditContext, rows: Rows) -> Floats:
    """Gives what averaging adds to the diagonal of GG': each row's squared errors, summed over axes."""
    if (estimates := averaged_gains(audit)) is None:
        return np.zeros(len(rows))
    return np.asarray(
        np.nansum((estimates.error[rows] * shared_gain_adjustment(audit)[0][rows]) ** 2, axis=1)
    )


def drawn_improvability(audit: AuditContext, rows: Rows, levels: Rows, m: Floats) -> Floats:
    """Draws m as (draws, rows). A row whose gains have no error keeps the `m` that is given for it."""
    estimates = gain_estimates(audit)
    assert estimates is not None
    factors = gain_factors(audit)[rows]
    uncertain = (estimates.error[rows] > 0).any(axis=1) & ~np.isnan(factors)
    return np.where(uncertain, (estimates.best(rows, levels) * factors) ** 2, m)
