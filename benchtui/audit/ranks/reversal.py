"""Why one model leads another: the items that move the gap, its tipping point and its fragility."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import polars as pl

from benchtui.analysis.ranks import WeightedGap, explain_gap
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.ranks.leaderboard import Leaderboard, leaderboard
from benchtui.dataset import KEY, Floats
from benchtui.progress import report

_DRIVERS = {"row": pl.UInt32, "task": pl.String, "item": pl.String, "component": pl.String} | dict.fromkeys(
    ("weight", "first", "second", "driver"), pl.Float64
)
_AGGREGATES = {"geometric": "The geometric mean", "minimum": "The minimum", "win-rate": "Mean win rate"}


@dataclass(frozen=True, eq=False)
class Explanation:
    """Gaps and drivers are `first` minus `second`, where `first` is the one ahead under uniform."""

    first: str
    second: str
    gap_uniform: float
    gap_weighted: float
    #: Why there are no drivers, tipping point or fragility, as a sentence; else empty.
    undefined: str
    #: row, task, item, component, weight (mean 1), first and second (their scores) and driver, for the items
    #: that move the gap. Those that move it furthest in the direction it went come first.
    drivers: pl.DataFrame
    #: component and driver, in the same order.
    components: pl.DataFrame
    tipping_point: float | None  # None unless the pair is reversed
    fragility: float | None  # infinite if the other model wins no item; None for a tie on every item


@derived
def explain_reversal(audit: AuditContext, a: str | int, b: str | int) -> Explanation:
    """Explains the gap between any two models, given by name or by index, in either order."""
    board = leaderboard(audit)
    first, second = board.index(a), board.index(b)
    if board.rank_uniform[second] < board.rank_uniform[first]:
        first, second = second, first
    undefined = _why_undefined(board, first) or _why_undefined(board, second)
    gap, drivers = None, pl.DataFrame(schema=_DRIVERS)
    if not undefined:
        gap, drivers = _drivers(audit, board, first, second)
    rising = gap is not None and gap.weighted > gap.uniform
    components = drivers.group_by("component", maintain_order=True).agg(pl.col("driver").sum())
    return Explanation(
        first=board.models[first],
        second=board.models[second],
        gap_uniform=float(board.uniform[first] - board.uniform[second]),
        gap_weighted=float(board.weighted[first] - board.weighted[second]),
        undefined=undefined,
        drivers=drivers.sort("driver", descending=rising, maintain_order=True),
        components=components.sort("driver", descending=rising, maintain_order=True),
        tipping_point=gap.tipping_point if gap else None,
        fragility=gap.fragility if gap else None,
    )


def _drivers(
    audit: AuditContext, board: Leaderboard, first: int, second: int
) -> tuple[WeightedGap, pl.DataFrame]:
    pipeline, arrangement = board.pipeline, board.pipeline.layout
    one, other = arrangement.matrix.column(first), arrangement.matrix.column(second)
    difference = _normalised(board, first) - _normalised(board, second)
    gap = explain_gap(difference, pipeline.used / board.items, pipeline.weights)
    moving = np.flatnonzero(np.abs(gap.drivers) > 1e-18)
    keys = audit.dataset.items.select(KEY)[arrangement.rows[moving]]
    columns = [
        arrangement.rows[moving],
        *keys,
        pl.Series(arrangement.components).gather(arrangement.component_of[moving]),
        *(values[moving] for values in (pipeline.weights * board.items, one, other, gap.drivers)),
    ]
    return gap, pl.DataFrame(dict(zip(_DRIVERS, columns, strict=True)), schema=_DRIVERS).fill_nan(None)


def _why_undefined(board: Leaderboard, model: int) -> str:
    """The three measures all need the gap to be a weighted sum over items."""
    pipeline, recipe = board.pipeline, board.pipeline.recipe
    ending = "so drivers, tipping point and fragility are not defined."
    if not board.rank_weighted[model]:
        return f"{board.models[model]} is not ranked, {ending}"
    if board.items_scored[model] < board.items and not recipe.missing_at_baseline:
        return f"{board.models[model]} is scored on its own subset of the items, {ending}"
    if recipe.aggregate != "mean":
        return f"{_AGGREGATES[recipe.aggregate]} is not a sum over items, {ending}"
    for totals in (pipeline.uniform, pipeline.weighted):
        observed = recipe.observed(totals)[:, [model]]
        if (np.abs(recipe.normalised(observed) - recipe.unclamped(observed)) > 0).any():
            return f"The clamp changes a score of {board.models[model]}, {ending}"
    return ""


@derived
def reversal_measures(audit: AuditContext) -> Floats:
    """The tipping point and the fragility of every reversal, a row each. NaN where they are not defined."""
    board = leaderboard(audit)
    pipeline, scaled = board.pipeline, cache(partial(_normalised, board))
    uniform = pipeline.used / board.items
    undefined = cache(partial(_why_undefined, board))
    measures = np.full((len(board.reversals), 2), np.nan)
    for done, (first, second) in enumerate(board.reversals.tolist()):
        report("Explaining reversals", done, len(measures))
        if not undefined(first) and not undefined(second):
            gap = explain_gap(scaled(first) - scaled(second), uniform, pipeline.weights)
            measures[done] = np.array([gap.tipping_point, gap.fragility], float)
    return measures


def _normalised(board: Leaderboard, model: int) -> Floats:
    """A model's item scores on the normalised scale, where a missing one, at the baseline, is 0."""
    recipe, component = board.pipeline.recipe, board.pipeline.layout.component_of
    scores = board.pipeline.layout.matrix.column(model)
    return np.nan_to_num(
        (scores - recipe.baseline[component]) / (recipe.reference - recipe.baseline)[component]
    )
