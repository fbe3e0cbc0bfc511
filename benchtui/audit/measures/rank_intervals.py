"""Items' ranks by cost and by sigma, with 95% intervals: estimated from a panel, or as published."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
from msgspec import Struct

from benchtui.analysis.cost import PAPER_PRICES
from benchtui.analysis.rank_intervals import mid_ranks, rank_bounds
from benchtui.audit.arrays import column
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.cost import costs, prices, slopes
from benchtui.audit.measures.noise import noise, observed_noise
from benchtui.audit.measures.uncertainty import gain_estimates, moderated_variance
from benchtui.benchmark.dataset import Floats, Rows

#: The draws take minutes beyond this, so they are not started unasked.
BOOTSTRAPPED_ITEMS = 100_000


class RankIntervals(Struct, frozen=True):
    """Ranks ascend from 1, before any adjustment for answer position. An item with none has NaN."""

    rank: Floats
    low: Floats
    high: Floats
    among: int
    origin: Literal["estimated", "published"]


def beyond_bootstrap(audit: AuditContext, primitive: str) -> bool:
    """Says whether the panel for "cost" or "sigma" has too many items. Items outside it do not count."""
    if primitive == "cost":
        return int(slopes(audit).fitted.any(axis=1).sum()) > BOOTSTRAPPED_ITEMS
    panel = observed_noise(audit)
    return panel is not None and int((~np.isnan(panel.sigma)).sum()) > BOOTSTRAPPED_ITEMS


def rank_intervals(audit: AuditContext, primitive: str) -> RankIntervals | None:
    """Gives those for "cost" or "sigma", if there are any and they would not take minutes."""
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


def _estimated(
    audit: AuditContext,
    name: str,
    values: Floats,
    rows: Rows,
    draw: Callable[["np.random.Generator", int], Floats],
) -> RankIntervals:
    policy, spread = audit.policy, np.full((3, len(values)), np.nan)
    random = np.random.default_rng(policy.seed)
    low, high = rank_bounds(partial(draw, random), len(rows), policy.replicates, f"Ranking items by {name}")
    rank = mid_ranks(values[rows])
    # Moderation can move an item's draws off its raw rank, which is shown beside the interval.
    spread[:, rows] = rank, np.minimum(low, np.ceil(rank)), np.maximum(high, np.floor(rank))
    return RankIntervals(spread[0], spread[1], spread[2], len(rows), "estimated")


@derived
def sigma_intervals(audit: AuditContext) -> RankIntervals | None:
    variances, found = moderated_variance(audit), noise(audit)
    if variances is None:
        return _published(audit, "sigma")
    rows = np.flatnonzero(~np.isnan(variances.variance) & found.failed.is_null().to_numpy())
    if not len(rows):
        return None
    sigma = np.round(found.sigma, 12)  # Rounding error must not break ties.
    return _estimated(audit, "noise", sigma, rows, lambda random, count: variances.draw(random, rows, count))


@derived
def cost_intervals(audit: AuditContext) -> RankIntervals | None:
    """A summary has none once its prices are edited, since published intervals hold only at their prices."""
    if audit.dataset.effort_panel is None:
        return _published(audit, "cost") if _at_published_prices(audit) else None
    estimates, priced = gain_estimates(audit), costs(audit)
    rows = np.flatnonzero(slopes(audit).fitted.any(axis=1) & priced.failed.is_null().to_numpy())
    if estimates is None or not len(rows):
        return None

    shrunk = estimates.shrunk()

    def draw(random: np.random.Generator, count: int) -> Floats:
        return -shrunk.best(rows, shrunk.random_levels(random, count, len(rows)))

    found = _estimated(audit, "cost", priced.cost, rows, draw)
    # A slope with no error would give the interval a certainty that it lacks.
    unknown = (~np.isnan(estimates.gain) & np.isnan(estimates.error)).any(axis=1)
    found.low[unknown] = found.high[unknown] = np.nan
    return found
