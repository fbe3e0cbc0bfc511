"""Cost and sigma as items are compared by them: filtered, and adjusted for answer position."""

import numpy as np
from msgspec import Struct

from benchtui.analysis.position import WARN_ITEMS, WARN_SHARE, explained_share, position_factors
from benchtui.audit.arrays import column
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.groups import groups
from benchtui.audit.measures.cost import costs
from benchtui.audit.measures.noise import noise
from benchtui.benchmark.dataset import Floats, Rows


class Primitives(Struct, frozen=True):
    """A value is NaN where it is unmeasured, or set aside by a filter."""

    cost: Floats
    sigma: Floats
    #: Families whose values were adjusted for answer position.
    adjusted: tuple[str, ...] = ()


@derived
def position_cells(audit: AuditContext) -> Rows:
    """Numbers the pairs of family and gold position; -1 where the position is unknown."""
    answer = column(audit.dataset, "answer")
    known, cells = ~np.isnan(answer), np.full(len(answer), -1)
    if known.any():
        pairs = groups(audit).family[known] * (answer[known].max() + 1) + answer[known]
        compact = pairs.max() < len(answer)
        cells[known] = pairs if compact else np.unique(pairs, return_inverse=True)[1]
    return cells


def position_shares(audit: AuditContext, values: Floats) -> tuple[Floats, Rows]:
    """Gives, by family, the share of variance that the gold position explains, and the number of items."""
    grouped = groups(audit)
    return explained_share(values, grouped.family, position_cells(audit), len(grouped.families))


@derived
def filtered(audit: AuditContext) -> Primitives:
    priced, noisy = costs(audit), noise(audit)
    cost, sigma = priced.cost, noisy.sigma
    if (failed := priced.failed.is_not_null().to_numpy()).any():
        cost = np.where(failed, np.nan, cost)
    if (failed := noisy.failed.is_not_null().to_numpy()).any():
        sigma = np.where(failed, np.nan, sigma)
    return Primitives(cost, sigma)


@derived
def position_bias(audit: AuditContext) -> Primitives | None:
    """Gives the factors, by row, that would adjust cost and sigma. It is None if no family needs it."""
    if position_cells(audit).max(initial=-1) < 0:
        return None
    raw, grouped = filtered(audit), groups(audit)
    warned = np.zeros(len(grouped.families), dtype=bool)
    for values in (raw.sigma, np.log(raw.cost)):
        share, items = position_shares(audit, values)
        warned |= (share >= WARN_SHARE) & (items >= WARN_ITEMS)
    if not warned.any():
        return None
    cells = np.where(warned[grouped.family], position_cells(audit), -1)
    cost, sigma = (position_factors(values, grouped.family, cells) for values in (raw.cost, raw.sigma))
    return Primitives(cost, sigma, tuple(grouped.families[code] for code in np.flatnonzero(warned)))


def adjustment(audit: AuditContext) -> Primitives | None:
    """Gives the factors that are in force."""
    return position_bias(audit) if audit.policy.adjust_position else None


@derived
def primitives(audit: AuditContext) -> Primitives:
    raw, factors = filtered(audit), adjustment(audit)
    if factors is None:
        return raw
    return Primitives(raw.cost * factors.cost, raw.sigma * factors.sigma, factors.adjusted)
