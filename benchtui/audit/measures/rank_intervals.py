"""Items' ranks by cost and by sigma, with 95% intervals: bootstrapped from a panel, or as published."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from benchtui.analysis.cost import PAPER_PRICES
from benchtui.analysis.rank_intervals import AxisPoints, cost_rank_bounds, mid_ranks, sigma_rank_bounds
from benchtui.audit.arrays import column
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.cost import costs, prices, slopes
from benchtui.audit.measures.noise import noise, pooled, seed_cube
from benchtui.dataset import Floats, Rows

#: The bootstrap takes minutes beyond this, so it is not started unasked.
BOOTSTRAPPED_ITEMS = 100_000


@dataclass(frozen=True)
class RankIntervals:
    """Ascending from 1, before any adjustment for answer position. NaN for an item that has none."""

    rank: Floats
    low: Floats
    high: Floats
    among: int
    origin: Literal["bootstrap", "published"]


def beyond_bootstrap(audit: AuditContext, primitive: str) -> bool:
    """Whether the panel for "cost" or "sigma" has too many items. Items outside it do not count."""
    if primitive == "cost":
        return int(slopes(audit).fitted.any(axis=1).sum()) > BOOTSTRAPPED_ITEMS
    panel = pooled(audit)
    return panel is not None and int((~np.isnan(panel.sigma)).sum()) > BOOTSTRAPPED_ITEMS


def rank_intervals(audit: AuditContext, primitive: str) -> RankIntervals | None:
    """Those for "cost" or "sigma", if there are any and they would not take minutes."""
    if beyond_bootstrap(audit, primitive):
        return None
    return cost_intervals(audit) if primitive == "cost" else sigma_intervals(audit)


def _published(audit: AuditContext, primitive: str) -> RankIntervals | None:
    rank, low, high = (column(audit.dataset, f"{primitive}_rank{end}") for end in ("", "_lo", "_hi"))
    known = ~np.isnan(low) & ~np.isnan(high)
    if not known.any():
        return None
    return RankIntervals(rank, low, high, int(max(known.sum(), high[known].max())), "published")


def _at_published_prices(audit: AuditContext) -> bool:
    published = {**PAPER_PRICES, **audit.dataset.about.prices}
    unedited = all(published.get(axis) == price for axis, price in prices(audit).items())
    stated = column(audit.dataset, "cost")
    known = ~np.isnan(stated)
    if not known.any():
        return unedited
    # An exported table does not name its prices, but its costs show whether they were these. Unedited
    # prices get room for a table that was rounded.
    return np.allclose(stated[known], costs(audit).cost[known], rtol=0.01 if unedited else 1e-9, atol=0)


def _bootstrapped(values: Floats, rows: Rows, bounds: Floats) -> RankIntervals:
    spread = np.full((3, len(values)), np.nan)
    spread[0, rows], spread[1:, rows] = mid_ranks(values[rows]), bounds
    return RankIntervals(spread[0], spread[1], spread[2], len(rows), "bootstrap")


@derived
def sigma_intervals(audit: AuditContext) -> RankIntervals | None:
    panel = pooled(audit)
    if panel is None:
        return _published(audit, "sigma")
    rows = np.flatnonzero(~np.isnan(panel.sigma) & noise(audit).failed.is_null().to_numpy())
    if not len(rows):
        return None
    bounds = sigma_rank_bounds(seed_cube(audit, rows), audit.policy.replicates, audit.policy.seed)
    return _bootstrapped(np.round(panel.sigma, 12), rows, bounds)


@derived
def cost_intervals(audit: AuditContext) -> RankIntervals | None:
    """None once a summary's prices are edited: a published interval holds only at its own prices."""
    fit, panel, priced = slopes(audit), audit.dataset.effort_panel, prices(audit)
    if panel is None:
        return _published(audit, "cost") if _at_published_prices(audit) else None
    rows = np.flatnonzero(fit.fitted.any(axis=1) & costs(audit).failed.is_null().to_numpy())
    if not len(rows):
        return None
    points = panel.frame.filter(pl.col("row").is_in(pl.Series(rows, dtype=pl.UInt32).implode())).collect()
    axes = []
    for index, (axis, price) in enumerate(priced.items()):
        on_axis = points.filter(pl.col("axis").cast(pl.String) == axis).sort("row", "effort", "score")
        item = np.searchsorted(rows, on_axis["row"].to_numpy())
        effort, score = on_axis["effort"].to_numpy(), on_axis["score"].to_numpy()
        axes.append(AxisPoints(item, effort, score, fit.beta[rows, index], price))
    bounds = cost_rank_bounds(axes, len(rows), audit.policy.replicates, audit.policy.seed)
    # A line through two points has no residuals, so its interval would claim a certainty it lacks.
    bounds[:, (~np.isnan(fit.beta[rows]) & np.isnan(fit.se[rows])).any(axis=1)] = np.nan
    return _bootstrapped(costs(audit).cost, rows, bounds)
