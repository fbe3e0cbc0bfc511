"""Cost and sigma as weights and dominance use them: filtered, and adjusted for answer position if asked."""

from dataclasses import dataclass

import numpy as np

from benchtui.analysis.position import WARN_ITEMS, WARN_SHARE, explained_share, remove_position
from benchtui.audit.arrays import column
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.cost import costs, gains
from benchtui.audit.measures.noise import noise
from benchtui.audit.scope import groups
from benchtui.dataset import Floats, Rows


@dataclass(frozen=True)
class Primitives:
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
        cells[known] = np.unique(pairs, return_inverse=True)[1]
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
def primitives(audit: AuditContext) -> Primitives:
    raw = filtered(audit)
    if not audit.policy.adjust_position:
        return raw
    grouped = groups(audit)
    warned = np.zeros(len(grouped.families), dtype=bool)
    for values in (raw.sigma, np.log(raw.cost)):
        share, items = position_shares(audit, values)
        warned |= (share >= WARN_SHARE) & (items >= WARN_ITEMS)
    cells = np.where(warned[grouped.family], position_cells(audit), -1)
    cost, sigma = (remove_position(values, grouped.family, cells) for values in (raw.cost, raw.sigma))
    families = tuple(grouped.families[code] for code in np.flatnonzero(warned))
    return Primitives(cost, sigma, families)


def usable_gains(audit: AuditContext) -> Floats:
    """Gives gains as (items, axes), filtered and adjusted so that the best one still gives the cost."""
    values = gains(audit)
    values[costs(audit).failed.is_not_null().to_numpy()] = np.nan
    if audit.policy.adjust_position:
        raw, cost = filtered(audit).cost, primitives(audit).cost
        values *= np.divide(raw, cost, out=np.ones(len(cost)), where=np.isfinite(cost))[:, None]
    return values
