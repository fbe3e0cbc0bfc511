"""The findings as plain text: each result with its chart first, and the tables after them all."""

import textwrap
from collections.abc import Iterator, Sequence

from benchtui.cli.output import text_table, wrapped
from benchtui.present.document import Bars, Chart, Finding, Table
from benchtui.present.render.boxes import LEGEND, box_plots
from benchtui.text import one_line

CHART_WIDTH = 40
INDENT = "  "


def findings_text(found: Sequence[Finding], width: int) -> str:
    paragraphs = [paragraph for finding in found for paragraph in _headline(finding, width)]
    for finding in found:
        paragraphs += [_table(finding, table, width) for table in finding.tables]
    return "\n\n".join(paragraphs)


def _heading(title: str, rule: str) -> str:
    return f"{one_line(title)}\n{rule * len(title)}"


def _headline(finding: Finding, width: int) -> Iterator[str]:
    title = f"Warning: {finding.title}" if finding.warning else finding.title
    yield f"{_heading(title, '=')}\n{wrapped(finding.sentence, width)}"
    # Further bar charts repeat what the tables say; further distributions do not.
    for place, chart in enumerate(finding.charts):
        if not place or not isinstance(chart, Bars):
            yield textwrap.indent(_chart(chart), INDENT)
    if finding.caveat:
        yield wrapped(f"Caveat: {finding.caveat}", width)


def _chart(chart: Chart) -> str:
    if isinstance(chart, Bars):
        full = max(bar.value for bar in chart.bars) or 1
        rows = [(bar.label, bar.text, "#" * round(bar.value / full * CHART_WIDTH)) for bar in chart.bars]
        return f"{one_line(chart.title)}\n{text_table(rows[0], rows[1:], right=[1])}"
    boxes, scale = box_plots(chart, CHART_WIDTH)
    indent = max(map(len, boxes))
    lines = [f"{name:{indent}}  {box}".rstrip() for name, box in (*boxes.items(), ("", scale))]
    title = chart.title[0].upper() + chart.title[1:] + ", log scale" * chart.log
    return "\n".join([f"{title}  ({LEGEND})", *lines])


def _table(finding: Finding, table: Table, width: int) -> str:
    numbers = [place for place, column in enumerate(table.columns) if column.numeric]
    body = text_table([column.title for column in table.columns], table.cells(), numbers)
    title = table.title if finding.warning else f"{finding.title}: {table.title[0].lower()}{table.title[1:]}"
    return "\n".join(filter(None, [_heading(title, "-"), body, wrapped(table.note, width)]))
