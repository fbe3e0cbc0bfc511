"""The report's charts, as inline SVG. ElementTree writes it, so every label is escaped."""

import math
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from benchtui.present.document import Bars, Chart, Distributions, Ranges, Scatter, Slopes
from benchtui.text import one_line

WIDTH, ROW, LETTER, LONGEST = 860, 22, 7.8, 44
SOFT, RULE = "var(--soft)", "var(--rule)"
DASHES = ("none", "7 3", "2 3", "9 3 2 3")  # so that colour is not all that tells curves apart


def draw(chart: Chart) -> str:
    match chart:
        case Bars():
            canvas = _bars(chart)
        case Distributions():
            canvas = _distributions(chart)
        case Ranges():
            canvas = _ranges(chart)
        case Slopes():
            canvas = _slopes(chart)
        case Scatter():
            canvas = _scatter(chart)
    canvas.root.set("aria-label", one_line(chart.title))
    return tostring(canvas.root, encoding="unicode")


def _colour(index: int) -> str:
    return f"var(--c{index % 6})"


def _short(label: str) -> str:
    """The label cut in the middle, since models' names tend to differ at both ends."""
    label = one_line(label)
    return label if len(label) <= LONGEST else f"{label[:14]}…{label[15 - LONGEST :]}"


def _margin(labels: Iterable[str]) -> float:
    return 14 + LETTER * max((len(_short(label)) for label in labels), default=0)


class _Canvas:
    def __init__(self, height: float) -> None:
        self.root = Element("svg", viewBox=f"0 0 {WIDTH} {height:.0f}", role="img")

    def add(self, tag: str, **attributes: float | str) -> Element:
        written = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{value:.1f}"
            for name, value in attributes.items()
        }
        return SubElement(self.root, tag, written)

    def text(self, x: float, y: float, text: str, anchor: str = "start", soft: bool = False) -> None:
        element = self.add("text", x=x, y=y + 4, text_anchor=anchor)
        element.text = text
        if soft:
            element.set("class", "soft")

    def line(self, x1: float, y1: float, x2: float, y2: float, stroke: str, **style: float | str) -> None:
        self.add("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke, **style)


class _Axis:
    """A horizontal scale with round ticks. A logarithmic one is given logarithms."""

    def __init__(self, values: Sequence[float], left: float, right: float, whole: bool = False) -> None:
        low, high = min(values, default=0.0), max(values, default=1.0)
        if high - low <= 1e-9 * max(abs(high), 1e-9):
            high = low + max(abs(low), 1.0)
        rough = (high - low) / 8
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        step = max(step, 1.0) if whole else step
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        self.ticks = [count * step for count in range(first, last + 1)]
        self._left, self._right = left, right

    def at(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return self._left + share * (self._right - self._left)

    def draw(self, canvas: _Canvas, top: float, bottom: float, log: bool = False) -> None:
        for tick in self.ticks:
            canvas.line(self.at(tick), top, self.at(tick), bottom, RULE)
            canvas.text(self.at(tick), bottom + 12, _tick_name(tick, log), "middle", soft=True)


def _tick_name(tick: float, log: bool) -> str:
    """A large power of ten is written short, or it would run into the next."""
    return f"1e{tick:.0f}" if log and tick >= 6 else f"{10**tick if log else tick:,.11g}"


def _bars(chart: Bars) -> _Canvas:
    top = 22 if chart.reference else 6
    bottom = top + ROW * len(chart.bars)
    canvas, left = _Canvas(bottom + 4), _margin(bar.label for bar in chart.bars)
    most = chart.full
    room = min(WIDTH - left - _margin(bar.text for bar in chart.bars), 480)
    if chart.reference:
        x = left + room * chart.reference[0] / most
        canvas.line(x, top - 4, x, bottom, _colour(1), stroke_dasharray="4 3")
        canvas.text(x, 8, _short(chart.reference[1]), "middle", soft=True)
    for row, bar in enumerate(chart.bars):
        y, length = top + ROW * (row + 0.5), room * bar.value / most
        canvas.text(left - 8, y, _short(bar.label), "end")
        canvas.add("rect", x=left, y=y - 7, width=length, height=14, fill=_colour(0), fill_opacity=0.85)
        canvas.text(left + length + 6, y, _short(bar.text))
    return canvas


def _distributions(chart: Distributions) -> _Canvas:
    curves = {
        name: [(math.log10(x) if x > 0 else -math.inf) if chart.log else x for x in values]
        for name, values in chart.curves.items()
    }
    left, right, top, bottom = 52, WIDTH - 70 - _margin(curves), 28, 228
    canvas = _Canvas(max(bottom + 24, top + ROW * len(curves)))
    axis = _Axis(
        [x for values in curves.values() for x in values if math.isfinite(x)], left, right, chart.log
    )
    axis.draw(canvas, top, bottom, chart.log)
    scale = ", on a log scale" if chart.log else ""
    canvas.text(left, 10, f"share of items at or below the value{scale}", soft=True)
    for share in (0, 0.25, 0.5, 0.75, 1):
        y = bottom - share * (bottom - top)
        canvas.line(left, y, right, y, RULE)
        canvas.text(left - 8, y, f"{share:.0%}", "end", soft=True)
    for index, (name, values) in enumerate(curves.items()):
        steps = [
            f"H{max(axis.at(x), left):.1f}V{bottom - count / len(values) * (bottom - top):.1f}"
            for count, x in enumerate(values, 1)
            if x < math.inf
        ]
        style = {"stroke_width": "2", "stroke_dasharray": DASHES[index % len(DASHES)]}
        canvas.add(
            "path", d=f"M{left} {bottom}{''.join(steps)}H{right}", fill="none", stroke=_colour(index), **style
        )
        y = top + ROW * index + 6
        canvas.line(right + 24, y, right + 54, y, _colour(index), **style)
        canvas.text(right + 62, y, _short(name))
    return canvas


def _ranges(chart: Ranges) -> _Canvas:
    bottom = 6 + ROW * len(chart.rows)
    canvas, left = _Canvas(bottom + 44), _margin(row.label for row in chart.rows) + 8
    values = [x for row in chart.rows for x in (row.value, row.other, *(row.span or ())) if x is not None]
    axis = _Axis(values, left, WIDTH - 30, chart.whole)
    if chart.whole and axis.ticks[0] == 0:
        axis.ticks[0] = 1  # there is no rank 0
    axis.draw(canvas, 4, bottom)
    for index, row in enumerate(chart.rows):
        y = 6 + ROW * (index + 0.5)
        canvas.text(left - 14, y, _short(row.label), "end")
        if row.span:
            canvas.line(axis.at(row.span[0]), y, axis.at(row.span[1]), y, _colour(0), stroke_width=2)
        if row.other is not None:
            canvas.add(
                "circle", cx=axis.at(row.other), cy=y, r=5, fill="none", stroke=_colour(1), stroke_width=1.5
            )
        canvas.add("circle", cx=axis.at(row.value), cy=y, r=4, fill=_colour(0))
    canvas.text(left, bottom + 34, chart.legend, soft=True)
    return canvas


def _scatter(chart: Scatter) -> _Canvas:
    left, right, top, bottom = 64, WIDTH - 30, 28, 328
    canvas = _Canvas(bottom + 44)

    def at(x: float, y: float) -> tuple[float, float]:
        return left + chart.across.share(x) * (right - left), bottom - chart.up.share(y) * (bottom - top)

    for tick, name in chart.across.ticks:
        x, _ = at(tick, 0)
        canvas.line(x, top, x, bottom, RULE)
        canvas.text(x, bottom + 12, name, "middle", soft=True)
    for tick, name in chart.up.ticks:
        _, y = at(0, tick)
        canvas.line(left, y, right, y, RULE)
        canvas.text(left - 8, y, name, "end", soft=True)
    canvas.text(left, 10, chart.up.title, soft=True)
    canvas.text(right, 10, f"● {chart.leading}", "end", soft=True)
    canvas.text((left + right) / 2, bottom + 34, chart.across.title, "middle", soft=True)
    corners = " ".join("{:.1f},{:.1f}".format(*at(*corner)) for corner in chart.staircase)
    canvas.add("polyline", points=corners, fill="none", stroke=_colour(0), stroke_width=1.5)
    for point in sorted(chart.points, key=lambda point: point.leads):
        x, y = at(point.x, point.y)
        style = {"fill": _colour(0)} if point.leads else {"fill": "none", "stroke": SOFT}
        dot = canvas.add("circle", cx=x, cy=y, r=4.5 if point.leads else 3.5, **style)
        SubElement(dot, "title").text = one_line(point.label)
    free = -math.inf  # Labels go from the top down, and one that would cover another is left out.
    for point in (point for point in reversed(chart.leaders) if point.label):
        (x, y), label = at(point.x, point.y), _short(point.label)
        if y >= free:
            fits = x - LETTER * len(label) > left
            canvas.text(
                x - 8 if fits else x + 8, y - 8 if fits else y + 10, label, "end" if fits else "start"
            )
            free = y + (14 if fits else 32)
    return canvas


def _slopes(chart: Slopes) -> _Canvas:
    canvas = _Canvas(30 + ROW * len(chart.rows))
    left = min(_margin(name for name, _, _ in chart.rows) + 30, WIDTH / 2 - 60)
    right = min(left + 200, WIDTH - left)
    canvas.text(left - 8, 10, chart.ends[0], "end", soft=True)
    canvas.text(right + 8, 10, chart.ends[1], soft=True)
    places = {row: place for place, row in enumerate(sorted(chart.rows, key=lambda row: row[1]))}
    for place, (name, before, after) in enumerate(chart.rows):
        start, end = (26 + ROW * (at + 0.5) for at in (places[name, before, after], place))
        colour = SOFT if before == after else _colour(0 if after < before else 1)
        canvas.line(left, start, right, end, colour, stroke_width=1 if before == after else 2.5)
        canvas.text(left - 8, start, f"{_short(name)}  {before}", "end")
        canvas.text(right + 8, end, f"{after}  {_short(name)}")
    return canvas
