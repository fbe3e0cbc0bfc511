"""The plot of activities and items, and moving among its points."""

import numpy as np
from rich.style import Style

from benchtui.analysis.welfare import QUADRANTS, TOLERANCE
from benchtui.benchmark.dataset import Floats, Rows
from benchtui.ui import look
from benchtui.ui.panes.welfare.view import WelfareView
from benchtui.ui.widgets.charts import Axis, Plot

FRONTIER = look.Badge("◉", look.WARN, "frontier")
#: Up to this share of the canvas, items get their quadrant's symbol. More would hide the shape of the cloud.
SYMBOLS_UP_TO = 0.12
Cells = set[tuple[int, int]]  # column and row
_WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


def activity_plot(view: WelfareView, width: int, height: int, cursor: int) -> Plot:
    """Activities as symbols over the items' dots, on the whole scale."""
    xs, ys = activity_places(view)
    axes = [
        Axis.around([1, 5, *places, *([near.low, near.high] if view.scored else [])], near.label)
        for places, near in zip((xs, ys), view.close_up, strict=True)
    ]
    plot = _base(view, width, height, *axes)
    plot.points(view.auto[view.points], view.aug[view.points])
    plot.marks(view.auto[view.frontier_points], view.aug[view.frontier_points], *FRONTIER[:2])
    taken = _cells(plot, xs, ys)
    _corners(view, plot, taken)
    for place in reversed(range(len(xs))):
        badge = look.QUADRANTS[view.activities[place]["quadrant"]]
        plot.marks(xs[place], ys[place], badge.symbol, badge.style)
    if view.activities:
        chosen = view.activities[cursor]
        _cursor(plot, xs[cursor], ys[cursor], look.QUADRANTS[chosen["quadrant"]].symbol)
        _label(plot, xs[cursor], ys[cursor], chosen["id"], look.ACCENT + look.BOLD, taken)
    # Names that would cover the items' cloud are left to the cursor.
    taken |= _cells(plot, view.auto[view.points], view.aug[view.points])
    for place, each in enumerate(view.activities):
        if place != cursor and plot.columns >= 70:
            _label(plot, xs[place], ys[place], each["id"], look.DIM, taken)
    return plot


def item_plot(view: WelfareView, width: int, height: int, row: int | None) -> Plot:
    """A close-up of the items, with their frontier."""
    plot = _base(view, width, height, *view.close_up)
    plot.points(view.auto[view.filtered_out], view.aug[view.filtered_out], look.DIM)
    best_x, best_y = view.auto[view.frontier_points], view.aug[view.frontier_points]
    plot.line(np.repeat(best_x, 2)[:-1], np.repeat(best_y, 2)[1:], FRONTIER.style)
    xs, ys = view.auto[view.points], view.aug[view.points]
    low_x, low_y = (values < view.threshold - TOLERANCE for values in (xs, ys))
    as_symbols = len(xs) <= SYMBOLS_UP_TO * plot.columns * plot.rows
    _corners(view, plot, _cells(plot, xs, ys) | _cells(plot, best_x, best_y))
    for code, name in enumerate(QUADRANTS):
        badge, here = look.QUADRANTS[name], 2 * low_x + low_y == code
        if as_symbols:
            plot.marks(xs[here], ys[here], badge.symbol, badge.style)
        else:
            plot.points(xs[here], ys[here], badge.style)
    plot.marks(best_x, best_y, FRONTIER.symbol, FRONTIER.style)
    if row is not None:
        badge = FRONTIER if view.on_frontier[row] else look.QUADRANTS[view.table["quadrant"][row]]
        _cursor(plot, view.auto[row], view.aug[row], badge.symbol)
    return plot


def activity_places(view: WelfareView) -> tuple[Floats, Floats]:
    xs, ys = (np.array([each[name] for each in view.activities], float) for name in ("auto", "aug"))
    return xs, ys


def neighbour(cells: tuple[Rows, Rows], column: int, row: int, move: str) -> int | None:
    """The nearest point in another cell in that direction; one straight ahead is preferred."""
    across, down = cells[0] - column, 2 * (cells[1] - row)  # a cell is twice as tall as it is wide
    right, below = _WAYS[move]
    ahead, aside = across * right + down * below, np.abs(across * below + down * right)
    if not (ahead > 0).any():
        return None
    return int(np.where(ahead > 0, ahead + 2 * aside, np.inf).argmin())


def _base(view: WelfareView, width: int, height: int, x: Axis, y: Axis) -> Plot:
    plot = Plot(width, height, x, y)
    # Solid, because a dotted line would pass for items.
    plot.line([x.low, x.high], [view.threshold] * 2, look.DIM)
    plot.line([view.threshold] * 2, [y.low, y.high], look.DIM)
    return plot


def _cursor(plot: Plot, x: float, y: float, symbol: str) -> None:
    plot.marks(x, y, symbol, look.CURSOR)


def _cells(plot: Plot, xs: Floats, ys: Floats) -> Cells:
    return set(zip(*(part.tolist() for part in plot.cells(xs, ys)), strict=True))


def _corners(view: WelfareView, plot: Plot, taken: Cells) -> None:
    """Name each quadrant at its outer edge, on the outermost line that has the room."""
    column, row = (int(part[0]) for part in plot.cells(view.threshold, view.threshold))
    for code, name in enumerate(QUADRANTS):
        left, low = divmod(code, 2)
        start = 1 if left else plot.columns - 1 - len(name)
        if (column if left else plot.columns - column - 1) <= len(name) + 1:
            continue
        for line in range(plot.rows - 1, row, -1) if low else range(row):
            cells = {(start + offset, line) for offset in range(-1, len(name) + 1)}
            if not cells & taken:
                y = plot.y.high - (line + 0.5) / plot.rows * (plot.y.high - plot.y.low)
                plot.text(plot.x.low, y, name, look.QUADRANTS[name].style, shift=start)
                taken |= cells
                break


def _label(plot: Plot, x: float, y: float, name: str, style: Style, taken: Cells) -> None:
    """Write a name beside its point, unless it would cover something."""
    column, row = (int(part[0]) for part in plot.cells(x, y))
    for start in (column + 2, column - 1 - len(name)):
        cells = {(start + offset, row) for offset in range(-1, len(name) + 1)}
        if start >= 0 and start + len(name) <= plot.columns and not cells & taken:
            plot.text(x, y, name, style, shift=start - column)
            taken |= cells
            return
