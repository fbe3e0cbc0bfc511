"""An item's cost curves: score gained against dollars or effort, for every axis of effort on one scale."""

import math
from collections.abc import Sequence

import numpy as np
from rich.text import Text

from benchtui.audit.measures.cost import UNSURE_COST, CostFormat, Curve
from benchtui.benchmark.dataset import Floats
from benchtui.text import one_line
from benchtui.ui import look
from benchtui.ui.item import cards
from benchtui.ui.widgets.charts import Axis, Plot, short, short_dollars
from benchtui.ui.widgets.layout import flow, heading, wrap
from benchtui.ui.widgets.table import Record

GAIN = 0.1
_MOST = 12
_UNEVEN = 12  # when one axis's observations reach this many times further than another's, the scale is a log


def _spans(curves: Sequence[Curve]) -> list[float]:
    return [float(curve.dollars[-1] - curve.dollars[0]) for curve in curves if len(curve.line)]


def drawable(curves: list[Curve]) -> list[Curve]:
    """Keep all the curves, or the cheapest if there are too many to tell apart."""
    return curves if len(curves) <= _MOST else sorted(curves, key=lambda curve: curve.cost)[:_MOST]


def cheapest_index(curves: Sequence[Curve]) -> int:
    return min(range(len(curves)), key=lambda index: curves[index].cost, default=0)


def suits_log(curves: Sequence[Curve]) -> bool:
    spans = _spans(curves)
    return bool(spans) and max(spans) > _UNEVEN * min(spans)


def _spending_axis(curves: Sequence[Curve], unit: str, log: bool) -> Axis:
    label, ticks = f"{one_line(unit)} spent", short_dollars if unit == CostFormat().unit else short
    spans, costs = _spans(curves), sorted(curve.cost for curve in curves if math.isfinite(curve.cost))
    if log:
        reach = [*spans, *(costs[:1] if spans else costs)] or [1000]
        return Axis(0, 1.3 * max(reach), f"{label}, log scale", True, ticks, min(reach) / 30)
    if spans:
        high = max(*spans, *(cost for cost in costs[:1] if cost < 4 * max(spans)), 0)
    elif costs:
        high = max(1.3 * costs[0], *(cost for cost in costs if cost < 4 * costs[0]))
    else:
        high = GAIN / (max(abs(curve.gain) for curve in curves) or GAIN / 1000)
    return Axis(0, 1.06 * high, label, format=ticks)


def _gained(curve: Curve, scores: Floats) -> Floats:
    """Each axis starts at its fitted score for the least effort, so that one +0.10 line serves them all."""
    return scores - float(curve.line[0])


def _signed(gain: float) -> str:
    return "0" if not gain else f"{gain:+.2f}" if abs(gain) < 10 else short(gain)


def _chart(curves: Sequence[Curve], unit: str, focus: int, log: bool, width: int, height: int) -> list[Text]:
    x, heights = _spending_axis(curves, unit, log), [0.0, 1.25 * GAIN]
    for curve in curves:
        if len(curve.line):
            gains = _gained(curve, curve.scores)
            heights += [gains.min(), gains.max()]
        elif curve.gain < 0:
            heights.append(max(curve.gain * x.high, -GAIN / 2))
    y = Axis.around(heights, "score gained", format=_signed)
    plot = Plot(width, height, x, y, snap=True)
    y = plot.y
    plot.hline(GAIN)
    grid = np.geomspace(x.offset, x.high + x.offset, 80) - x.offset if log else np.linspace(0, x.high, 80)
    for index in sorted(range(len(curves)), key=lambda index: index == focus):
        curve, style = curves[index], look.series(index).style
        reach = curve.line_dollars[-1] - curve.line_dollars[0] if len(curve.line) else x.high
        within = np.append(grid[grid < reach], reach)
        plot.line(within, within * curve.gain, style)
        if len(curve.line) and index == focus:
            along = curve.line_dollars - curve.line_dollars[0]
            for edge in (curve.band_low, curve.band_high):
                plot.line(
                    within, np.interp(within, along, _gained(curve, edge)), style + look.DIM, dotted=True
                )
            if reach < curve.cost < math.inf:
                beyond = np.geomspace(reach, curve.cost, 40)
                plot.line(beyond, beyond * curve.gain, look.DIM, dotted=True)
    for index, curve in enumerate(curves):
        badge = look.series(index)
        if len(curve.line):
            plot.marks(
                curve.dollars - curve.dollars[0], _gained(curve, curve.scores), badge.symbol, badge.style
            )
        else:  # no symbol, which would pass for an observation
            end = min(x.high, (y.high if curve.gain > 0 else y.low) / curve.gain if curve.gain else x.high)
            plot.text(
                0.97 * end,
                0.97 * end * curve.gain,
                curve.axis.upper(),
                badge.style + look.BOLD,
                shift=1,
                dodge=True,
            )
    if not np.isclose(plot.y_ticks, GAIN).any():
        plot.text(x.high, GAIN, "+0.10", look.DIM, dodge=True)
    if math.isfinite(cheapest := min(curve.cost for curve in curves)):
        plot.marks(cheapest, GAIN, "★", look.BOLD)
    return plot.lines()


def section(
    record: Record,
    curves: Sequence[Curve],
    written: CostFormat,
    width: int,
    height: int,
    *,
    focus: int,
    log: bool,
) -> list[Text]:
    """Draw the cost section in about `height` lines, with the band of the curve at `focus`."""
    cost = written(record["cost"], record[cards.COST_P])
    axis = f" by {record['cheapest_axis']}" if record["cheapest_axis"] else ""
    said = "∞: no training improves it" if math.isinf(record["cost"]) else f"{cost} for +0.10{axis}"
    # What qualifies the chart comes before it, so that it cannot fall out of view.
    lines = [heading(f"Cost {said}", width)]
    if failure := record.get("cost_filter"):
        anchor = f" (it is {record['anchor_score']:.3f})" if failure.startswith("anchor") else ""
        lines += wrap(f"⚠ Set aside: {failure}{anchor}.", width, look.WARN)
    if cards.cost_may_be_noise(record):
        lines += wrap(UNSURE_COST, width, look.WARN)
    if not curves:
        return lines + wrap("The source states a cost and no slopes, so there is no curve.", width, look.DIM)
    lines += wrap(" ".join(_provenance(curves, focus)), width, look.DIM)
    entries = (_entry(index, curve, written, record["cheapest_axis"]) for index, curve in enumerate(curves))
    lines += flow(entries, width)
    return lines + _chart(curves, written.unit, focus, log, width, max(height - len(lines), 9))


def _entry(index: int, curve: Curve, written: CostFormat, cheapest: str | None) -> Text:
    badge, name = look.series(index), curve.axis.upper()
    symbol = f"{badge.symbol} " if len(curve.line) else ""
    entry = Text.assemble(
        (symbol + one_line(name), badge.style + look.BOLD), f" {written(curve.cost, curve.p)}"
    )
    return entry.append(" ★", look.BOLD) if name == cheapest else entry


def _provenance(curves: Sequence[Curve], focus: int) -> list[str]:
    if not _spans(curves):
        return ["Fitted lines only: the source has no points."]
    curve = curves[focus]
    notes, name = ["Symbols are observed."], curve.axis.upper()
    if not len(curve.line):
        notes.append(f"{name} has a stated slope only.")
    elif np.isnan(curve.band_low).all():
        notes.append(f"{name} has too few points for a band.")
    else:
        notes.append(f"Dotted: {name}'s 95% band.")
    cheapest = min(curves, key=lambda curve: curve.cost)
    if len(cheapest.line) and _spans([cheapest])[0] < cheapest.cost < math.inf:
        notes.append("The cost is extrapolated beyond the observed effort.")
    return notes
