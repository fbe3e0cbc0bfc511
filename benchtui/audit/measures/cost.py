"""Each item's slopes, and its cost at the policy's prices."""

import numpy as np
import polars as pl
from msgspec import Struct

from benchtui.analysis.cost import PAPER_PRICES, Lines, axis_costs, cheapest, confidence_band, fit_lines
from benchtui.analysis.slope_tests import LEVEL, positive_slope_p
from benchtui.analysis.trend import MARGIN
from benchtui.audit.arrays import column, first_failure, labels, prefer
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures import panels
from benchtui.audit.measures.noise import late_checkpoints, noise
from benchtui.benchmark.dataset import CHECKPOINT, Floats, Mask
from benchtui.errors import InputError, suggest
from benchtui.text import dollars

UNSURE_COST = "? marks a cost that may be noise: the rise behind it cannot be told from zero."
_SUFFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))


class Slopes(Struct, frozen=True):
    axes: tuple[str, ...]  # lower case
    beta: Floats  # items by axes, as are the next two
    se: Floats  # NaN from a summary
    fitted: Mask  # the slope was fitted to a raw panel
    anchor: Floats
    lines: Lines | None = None  # of the raw panel


class Costs(Struct, frozen=True):
    by_axis: Floats  # dollars for +0.10, items by axes
    cost: Floats
    #: The cheapest axis in upper case; null where none improves or none is known.
    cheapest: pl.Series
    #: Why the item's cost is set aside; null if it is used.
    failed: pl.Series


@derived
def slopes(audit: AuditContext) -> Slopes:
    dataset, panel, items = audit.dataset, audit.dataset.effort_panel, audit.dataset.items.height
    stated = [name.removeprefix("beta_") for name in dataset.items.columns if name.startswith("beta_")]
    observed = panels.distinct(panel, "axis").to_list() if panel else []
    # The order breaks ties and deals the bootstrap's draws, so it must not follow that of the sources.
    named = {*stated, *observed}
    axes = (*(axis for axis in PAPER_PRICES if axis in named), *sorted(named - PAPER_PRICES.keys()))
    shape = (items, len(axes))
    panels.check_size("items by axes", *shape)
    beta = np.empty(shape, order="F")
    for index, axis in enumerate(axes):
        beta[:, index] = column(dataset, f"beta_{axis}")
    anchor = column(dataset, "anchor_score")
    if panel is None or not observed:
        return Slopes(axes, beta, np.broadcast_to(np.nan, shape), np.broadcast_to(False, shape), anchor)

    arrays = (
        (
            panels.codes(batch, "row") * len(axes) + panels.codes(batch, "axis"),
            batch["effort"].to_numpy(),
            batch["score"].to_numpy(),
        )
        for batch in panels.batches(panel, "Fitting slopes", axis=axes)
    )
    lines = fit_lines(arrays, *shape)
    # A run starts untrained, so its first score says nothing of the room that an item has.
    observed_anchor = lines.mean_score() if panel.repeat == CHECKPOINT else lines.starting_score()
    slope, fitted = prefer(lines.slope, beta), ~np.isnan(lines.slope)
    return Slopes(axes, slope, lines.slope_error(), fitted, prefer(anchor, observed_anchor), lines)


@derived
def slope_p(audit: AuditContext) -> Floats:
    """Gives the one-sided p-value of each slope as (items, axes). It is NaN without a standard error."""
    fit = slopes(audit)
    return fit.se if fit.lines is None else positive_slope_p(fit.beta, fit.se, fit.lines.points - 2)


@derived
def prices(audit: AuditContext) -> dict[str, float]:
    """Gives dollars per unit of effort, by axis: the policy's, else the source's, else the paper's.

    A lone axis needs no price. It gets 1, which leaves costs in its own units.
    """
    axes, asked = slopes(audit).axes, audit.policy.prices
    if asked and not axes:
        raise InputError(
            "Prices cannot be edited, because no source has slopes to price. "
            "Add beta_<axis> columns or an effort panel, or leave prices out."
        )
    for axis in asked.keys() - set(axes):
        raise InputError(f"There is a price for {axis!r}, which is not an axis here. {suggest(axis, axes)}")
    known = _known_prices(audit)
    if len(axes) > 1 and (unpriced := [axis for axis in axes if axis not in known]):
        options = " ".join(f"--price {axis}=USD" for axis in unpriced)
        raise InputError(
            f"No price is known for the effort axis {', '.join(map(repr, unpriced))}, so its cost cannot be "
            f"compared with the others'. Give dollars per unit of effort: {options}"
        )
    return {axis: known.get(axis, 1.0) for axis in axes}


def _known_prices(audit: AuditContext) -> dict[str, float]:
    return {**PAPER_PRICES, **audit.dataset.about.prices, **audit.policy.prices}


class CostFormat(Struct, frozen=True):
    """Writes costs the same way in every front end."""

    #: This is "dollars", or the unit of effort where there is no price.
    unit: str = "dollars"

    def __call__(self, cost: float | None, p: float | None = None) -> str:
        """Given the item's `cost_p`, it marks a cost that may be noise. `UNSURE_COST` explains the mark."""
        if cost is None or not np.isfinite(cost):
            return dollars(cost)
        amount = dollars(cost) if self.unit == "dollars" else f"{_rounded(cost)} {self.unit}"
        return f"{amount}?" if p is not None and p > LEVEL else amount


def _rounded(amount: float) -> str:
    amount = float(f"{amount:.3g}")
    size, suffix = next(((size, end) for size, end in _SUFFIXES if amount >= size), (1, ""))
    return f"{amount / size:g}{suffix}" if amount < 1e15 else f"{amount:.1e}"


def cost_format(audit: AuditContext) -> CostFormat:
    axes = slopes(audit).axes
    if len(axes) != 1 or axes[0] in _known_prices(audit):
        return CostFormat()
    return CostFormat(audit.dataset.about.effort_units.get(axes[0], f"units of {axes[0]}"))


def borrowed_prices(audit: AuditContext) -> list[str]:
    """Lists the axes that fall back on the paper's price, which may not suit their units."""
    given = {*audit.dataset.about.prices, *audit.policy.prices}
    return [axis for axis in slopes(audit).axes if axis in PAPER_PRICES and axis not in given]


@derived
def saturated(audit: AuditContext) -> Mask | None:
    """Marks the items that a training run has learned. However fast they rose, there is no more to buy."""
    panel = audit.dataset.effort_panel
    if panel is None or panel.repeat != CHECKPOINT:
        return None
    if not panel.frame.select(pl.col("score").is_between(0, 1).all()).collect(engine="streaming").item():
        return None
    return late_checkpoints(audit, panel)[0].mean_score() >= 1 - MARGIN - 1e-12


def gains(audit: AuditContext, rows: int | slice = slice(None)) -> Floats:
    """Gives score per dollar as (items, axes). It is too quick to be worth caching."""
    per_dollar: Floats = slopes(audit).beta[rows] / np.array(list(prices(audit).values()))
    if (full := saturated(audit)) is not None:
        return np.where(full[rows, None], np.minimum(per_dollar, 0), per_dollar)
    return per_dollar


@derived
def costs(audit: AuditContext) -> Costs:
    fit, policy = slopes(audit), audit.policy
    by_axis = axis_costs(gains(audit))
    cost, axis = cheapest(by_axis)
    cost = prefer(cost, column(audit.dataset, "cost"))
    known, anchor = ~np.isnan(cost), np.round(fit.anchor, 12)
    tests = {
        f"anchor score below {policy.anchor_min:g}": known & (anchor < policy.anchor_min),
        f"anchor score above {policy.anchor_max:g}": known & (anchor > policy.anchor_max),
        "fails the noise filter": known & noise(audit).failed.is_not_null().to_numpy(),
    }
    names = labels([name.upper() for name in fit.axes], axis)
    return Costs(by_axis, cost, names, first_failure(tests, len(cost)))


@derived
def partly_sloped(audit: AuditContext) -> int:
    """Counts the items that have a slope on some axes and not on others."""
    unknown = np.isnan(slopes(audit).beta)
    return int((unknown.any(axis=1) & ~unknown.all(axis=1)).sum())


class Curve(Struct, frozen=True):
    """Score against spending on one axis, in the unit of `cost_format`, as far as the source holds it."""

    axis: str
    price: float
    gain: float  # score per dollar
    cost: float
    p: float  # of a rise on this axis, times the number of axes tested
    #: The rest is empty when the source has only a slope. The band is NaN with under three points.
    dollars: Floats
    scores: Floats
    line_dollars: Floats
    line: Floats
    band_low: Floats
    band_high: Floats


@derived
def effort_curves(audit: AuditContext, row: int) -> list[Curve]:
    """Gives one curve for each axis on which the item has a slope."""
    fit, priced, panel = slopes(audit), costs(audit), audit.dataset.effort_panel
    points = panel.frame.filter(pl.col("row") == row).collect(engine="streaming") if panel else None
    curves, each_p = [], slope_p(audit)[row]
    for index, (axis, price) in enumerate(prices(audit).items()):
        if np.isnan(fit.beta[row, index]):
            continue
        spent = scores = grid = line = low = high = np.empty(0)
        if points is not None and fit.fitted[row, index]:
            on_axis = points.filter(pl.col("axis").cast(pl.String) == axis).sort("effort")
            spent, scores = on_axis["effort"].to_numpy() * price, on_axis["score"].to_numpy()
            grid = np.linspace(spent[0], spent[-1], 60)
            line, low, high = confidence_band(spent, scores, grid)
        gain, cost = float(gains(audit, row)[index]), float(priced.by_axis[row, index])
        p = float(np.minimum(each_p[index] * np.count_nonzero(~np.isnan(each_p)), 1))
        curves.append(Curve(axis, price, gain, cost, p, spent, scores, grid, line, low, high))
    return curves
