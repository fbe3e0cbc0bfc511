"""The screen's renderer: charts and tables as lines of text, or as a scrolling table's columns."""

from collections.abc import Mapping, Sequence

import numpy as np
from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from benchtui.present.document import Bars, Distributions, Record, Table, TableColumn, Tone
from benchtui.present.render.text import box_plots
from benchtui.ui import look
from benchtui.ui.widgets.charts import Axis, Plot, short, short_dollars
from benchtui.ui.widgets.layout import clip, fit
from benchtui.ui.widgets.table import Cell, Column

TONES: Mapping[Tone, Style] = {
    "plain": look.PLAIN,
    "note": look.DIM,
    "good": look.GOOD,
    "bad": look.BAD,
    "warning": look.WARN,
}
BAR = "▆"  # short of the full height, so that stacked bars stay apart
NARROWEST_TEXT = 8  # of a column of words, in a table that is drawn whole
NARROWEST_SCROLLED = 20  # the same, in a table that scrolls sideways
MEASURED_ROWS = 400  # of a scrolling table, for its columns' widths


def bar_lines(chart: Bars, width: int) -> list[Text]:
    """One line for each bar. The reference line shows beyond the bars that fall short of it."""
    line_at = chart.reference[0] if chart.reference else 0
    full = max(line_at, *(each.value for each in chart.bars)) or 1
    labels = min(max(cell_len(each.label) for each in chart.bars), width // 2)
    numbers = max(len(each.text) for each in chart.bars)
    room, lines = max(width - labels - numbers - 2, 1), []
    column = min(int(line_at / full * room), room - 1)
    for each in chart.bars:
        badge = look.QUADRANTS.get(each.quadrant)
        filled = BAR * round(each.value / full * room) or ("▏" if each.value else "")
        drawn = Text.assemble((filled.ljust(room), badge.style if badge else look.ACCENT))
        if chart.reference:
            drawn = Text.assemble(drawn[:column], ("┊", look.WARN), drawn[column + 1 :])
        lines.append(Text.assemble(f"{fit(each.label, labels)} {each.text:>{numbers}} ", drawn))
    return lines


def caption(chart: Bars | Distributions) -> str:
    if isinstance(chart, Distributions):
        return chart.caption
    if chart.reference:
        return f"{chart.title} (┊ {chart.reference[1]})"
    return chart.title


def small_chart(chart: Bars | Distributions, width: int, height: int) -> list[Text]:
    """The chart and its caption in at most `height` lines. Bars that do not fit go from the middle."""
    title = Text(fit(caption(chart), width), look.DIM)
    if isinstance(chart, Distributions):
        names = max(map(len, chart.curves))
        boxes, scale = box_plots(chart, width - names - 1)
        lines = [
            Text.assemble(
                f"{name:{names}} ", (box.replace("-", "─").replace("=", "━"), look.series(index).style)
            )
            for index, (name, box) in enumerate(boxes.items())
        ]
        return [title, *lines, Text(" " * (names + 1) + scale, look.DIM)]
    lines, room = bar_lines(chart, width), max(height - 1, 3)
    if len(lines) > room:
        head, tail = room // 2, (room - 1) // 2
        lines = [*lines[:head], Text(f"… {len(lines) - head - tail} more", look.DIM), *lines[-tail:]]
    return [title, *lines]


def small_charts(charts: Sequence[Bars | Distributions], width: int, height: int) -> list[Text]:
    """The first chart, and those after it that fit whole."""
    lines = small_chart(charts[0], width, height) if charts else []
    for chart in charts[1:]:
        more = small_chart(chart, width, 99)
        if len(lines) + len(more) > height:
            break
        lines += more
    return lines


def curve_lines(chart: Distributions, width: int, height: int) -> list[Text]:
    """Each group's cumulative distribution, with its symbol at the quartiles."""
    everything = np.concatenate(list(chart.curves.values()))
    across = Axis.around(everything, caption(chart), chart.log, short_dollars if chart.log else short)
    plot = Plot(width, height - 1, across, Axis(0, 1, format=lambda share: f"{share:.0%}"))
    legend = Text()
    for index, (name, curve) in enumerate(chart.curves.items()):
        badge, count = look.series(index), len(curve)
        plot.line(np.repeat(curve, 2), np.repeat(np.arange(count + 1) / count, 2)[1:-1], badge.style)
        shares = [0.25, 0.5, 0.75]
        plot.marks(np.quantile(curve, shares, method="inverted_cdf"), shares, badge.symbol, badge.style)
        legend.append(f"{badge.symbol} {name}  ", badge.style)
    return [clip(legend.append("share at or below", look.DIM), width), *plot.lines()]


def table_lines(table: Table, width: int) -> list[Text]:
    """The header, then a line a record. Columns of words give way; a number is never cut short."""
    rows = [[column.title for column in table.columns], *table.cells()]
    widths = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]
    words = [place for place, column in enumerate(table.columns) if not column.numeric]
    gap = 2 if sum(widths) + 2 * (len(widths) - 1) <= width else 1
    while words and sum(widths) + gap * (len(widths) - 1) > width:
        widest = max(words, key=lambda place: widths[place])
        if widths[widest] <= NARROWEST_TEXT:
            break
        widths[widest] -= 1
    shown = len(widths)
    while shown > 1 and sum(widths[:shown]) + gap * (shown - 1) + (2 if shown < len(widths) else 0) > width:
        shown -= 1
    styles = [[look.BOLD] * shown, *([TONES[c.tone(r)] for c in table.columns] for r in table.records)]
    lines = []
    for cells, tones in zip(rows, styles, strict=True):
        parts = (
            Text(fit(cells[at], widths[at], table.columns[at].numeric), tones[at]) for at in range(shown)
        )
        line = Text(" " * gap).join(parts).append(" …" if shown < len(widths) else "", look.DIM)
        lines.append(clip(line, width))
    return lines


def scrolling_columns(table: Table, width: int, names: Mapping[str, str] = {}) -> list[Column]:
    """The columns that show `table.frame` in a FrameTable of any length. `names` shortens models' names."""
    frame = table.frame
    sample = frame[np.linspace(0, frame.height - 1, min(frame.height, MEASURED_ROWS)).astype(int)].to_dicts()

    def scrolling(each: TableColumn) -> Column:
        def cell(record: Record) -> Cell:
            text = each.show(record)
            return names.get(text, text), TONES[each.tone(record)]

        natural = max((cell_len(cell(record)[0]) for record in sample), default=0)
        least = natural if each.numeric else min(natural, max(NARROWEST_SCROLLED, width // 5))
        return Column(each.title, each.title, least, right=each.numeric, widest=natural, cell=cell)

    return [scrolling(each) for each in table.columns]
