"""Each item's slopes, and its cost at the policy's prices."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from benchtui.analysis.cost import PAPER_PRICES, axis_costs, cheapest, confidence_band, fit_lines
from benchtui.audit.arrays import column, first_failure, labels, prefer
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures import panels
from benchtui.audit.measures.noise import noise
from benchtui.dataset import Floats, Mask
from benchtui.errors import InputError, suggest


@dataclass(frozen=True)
class Slopes:
    axes: tuple[str, ...]  # lower case
    beta: Floats  # items by axes, as are the next two
    se: Floats  # NaN from a summary
    fitted: Mask  # the slope was fitted to a raw panel
    anchor: Floats


@dataclass(frozen=True)
class Costs:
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
    observed = panels.levels(panel, "axis") if panel else ()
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
    lines = fit_lines(arrays, items * len(axes))
    fitted = lines.slope.reshape(shape)
    with np.errstate(invalid="ignore"):
        lowest = lines.lowest_sum.reshape(shape).sum(axis=1) / lines.lowest_count.reshape(shape).sum(axis=1)
    errors = lines.slope_error.reshape(shape)
    return Slopes(axes, prefer(fitted, beta), errors, ~np.isnan(fitted), prefer(anchor, lowest))


@derived
def prices(audit: AuditContext) -> dict[str, float]:
    """Gives dollars per unit of effort, by axis: the policy's, else the source's, else the paper's."""
    axes, asked = slopes(audit).axes, audit.policy.prices
    if asked and not axes:
        raise InputError(
            "Prices cannot be edited, because no source has slopes to price. "
            "Add beta_<axis> columns or an effort panel, or leave prices out."
        )
    for axis in asked.keys() - set(axes):
        raise InputError(f"There is a price for {axis!r}, which is not an axis here. {suggest(axis, axes)}")
    known = {**PAPER_PRICES, **audit.dataset.about.prices, **asked}
    if unpriced := [axis for axis in axes if axis not in known]:
        options = " ".join(f"--price {axis}=USD" for axis in unpriced)
        raise InputError(
            f"No price is known for the effort axis {', '.join(map(repr, unpriced))}, so its cost cannot be "
            f"computed. Give dollars per unit of effort: {options}"
        )
    return {axis: known[axis] for axis in axes}


def borrowed_prices(audit: AuditContext) -> list[str]:
    """Lists the axes that fall back on the paper's price, which may not suit their units."""
    given = {*audit.dataset.about.prices, *audit.policy.prices}
    return [axis for axis in slopes(audit).axes if axis not in given]


def gains(audit: AuditContext, rows: int | slice = slice(None)) -> Floats:
    """Gives score per dollar as (items, axes). It is too quick to be worth caching."""
    per_dollar: Floats = slopes(audit).beta[rows] / np.array(list(prices(audit).values()))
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


@dataclass(frozen=True)
class Curve:
    """Score against dollars on one axis, as far as the source holds it."""

    axis: str
    price: float
    gain: float  # score per dollar
    cost: float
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
    curves = []
    for index, (axis, price) in enumerate(prices(audit).items()):
        if np.isnan(fit.beta[row, index]):
            continue
        dollars = scores = grid = line = low = high = np.empty(0)
        if points is not None and fit.fitted[row, index]:
            on_axis = points.filter(pl.col("axis").cast(pl.String) == axis).sort("effort")
            dollars, scores = on_axis["effort"].to_numpy() * price, on_axis["score"].to_numpy()
            grid = np.linspace(dollars[0], dollars[-1], 60)
            line, low, high = confidence_band(dollars, scores, grid)
        gain, cost = float(gains(audit, row)[index]), float(priced.by_axis[row, index])
        curves.append(Curve(axis, price, gain, cost, dollars, scores, grid, line, low, high))
    return curves
