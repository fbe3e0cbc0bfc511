"""The pane's two pages, each as lines and the places where the cursor stops."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from benchtui.present.document import NO_ITEMS, Bars, Distributions, Evidence
from benchtui.present.findings.finding import Finding
from benchtui.text import counted, one_line
from benchtui.ui import look
from benchtui.ui.render import bar_lines, caption, curve_lines, small_charts, table_lines
from benchtui.ui.widgets.layout import beside, clip, fit, heading, wrap

#: From this size, every finding is shown whole. Below it, a list is, with one finding under it.
CARDS_WIDTH, CARDS_HEIGHT = 120, 32
WIDEST_PROSE = 130


class Stop(NamedTuple):
    line: int  # the one that is highlighted
    first: int  # these two bound what should be in view with it
    last: int
    behind: Evidence = NO_ITEMS


@dataclass
class Page:
    lines: list[Text] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    #: Each table's lines, header first.
    tables: list[range] = field(default_factory=list)

    def add(self, lines: Sequence[Text], behind: Evidence = NO_ITEMS) -> None:
        """Lines that the cursor takes as one."""
        start = len(self.lines)
        self.lines += lines
        self.stops.append(Stop(start, start, len(self.lines) - 1, behind))

    def add_each(
        self, before: list[Text], lines: list[Text], behind: Sequence[Evidence], after: list[Text]
    ) -> None:
        """Lines that the cursor takes one by one, between a title and a note."""
        start, top = len(self.lines), len(self.lines) + len(before)
        self.lines += [*before, *lines, *after]
        for number in range(len(lines)):
            last = len(self.lines) - 1 if number == len(lines) - 1 else top + number + 1
            rows = behind[number] if behind else NO_ITEMS
            self.stops.append(Stop(top + number, top + number - 1 if number else start, last, rows))


def _title(finding: Finding) -> Text:
    if finding.warning:
        return Text.assemble((f"⚠ {one_line(finding.title)}", look.WARN + look.BOLD))
    return Text.assemble((one_line(finding.title), look.DIM if finding.missing else look.HEADING))


def _rule(finding: Finding, width: int) -> Text:
    line, rows = _title(finding), finding.behind.rows
    aside = f" {one_line(finding.behind.label)}: {counted(len(rows), 'item')}" if len(rows) else ""
    if line.cell_len + len(aside) + 4 > width:
        aside = ""
    return clip(
        line.append(f" {'─' * (width - line.cell_len - cell_len(aside) - 1)}{aside}", look.DIM), width
    )


def _prose(finding: Finding, width: int) -> tuple[list[Text], list[Text]]:
    width = min(width, WIDEST_PROSE)
    sentence = wrap(one_line(finding.sentence), width, look.DIM if finding.missing else look.PLAIN)
    return sentence, wrap(one_line(finding.caveat), width, look.DIM) if finding.caveat else []


def overview(found: Sequence[Finding], current: int, width: int, height: int) -> Page:
    if width >= CARDS_WIDTH and height >= CARDS_HEIGHT:
        return _cards(found, width, height)
    finding = found[current]
    sentence, caveat = _prose(finding, width)
    # The list gives way, down to three lines, so that the finding itself is whole.
    least_chart = min(len(small_charts(finding.charts[:1], width, 99)), 5)
    listed = min(len(found), max(3, height - 1 - len(sentence) - len(caveat) - least_chart))
    first = max(0, min(current - listed // 2, len(found) - listed))
    titles, page = min(max(_title(each).cell_len for each in found), 24), Page()
    for number, each in enumerate(found):
        line = min(max(number - first, 0), listed - 1)
        page.stops.append(Stop(line if first <= number < first + listed else -1, 0, 0, each.behind))
        if first <= number < first + listed:
            more = (number == first > 0, len(found) - 1 > number == first + listed - 1)
            edge = " ↑" if more[0] else " ↓" if more[1] else ""
            gist = Text(
                fit(each.gist or each.sentence, width - titles - 1 - len(edge)),
                look.DIM if each.missing else "",
            )
            page.lines.append(
                Text.assemble(clip(_title(each), titles, pad=True), " ", gist, (edge, look.DIM))
            )
    room = height - listed - 1 - len(sentence) - len(caveat)
    charts = small_charts(finding.charts, min(width, 90), room)
    space = [Text()] if charts and room - len(charts) >= 2 else []
    page.lines += [_rule(finding, width), *sentence, *space, *charts, *space, *caveat]
    return page


def _cards(found: Sequence[Finding], width: int, height: int) -> Page:
    right = min(width * 33 // 100, 70)
    left = width - right - 3
    # The roomiest layout that fits, or else the tightest: lines for charts, and whether to leave gaps.
    for chart_lines, roomy in ((12, True), (7, True), (7, False), (5, False)):
        page = Page()
        for finding in found:
            sentence, caveat = _prose(finding, left)
            words = [*sentence, *caveat]
            if not roomy and caveat:
                words = wrap(
                    Text.assemble(one_line(finding.sentence), " ", (one_line(finding.caveat), look.DIM)), left
                )
            chart = small_charts(finding.charts[: 2 if roomy else 1], right, 1 + max(chart_lines, len(words)))
            page.lines += [Text()] if roomy and page.lines else []
            page.add(beside([[_rule(finding, left), *words], chart], [left, right]), finding.behind)
        if len(page.lines) <= height:
            break
    return page


def evidence(finding: Finding, width: int, height: int) -> Page:
    page, (sentence, caveat) = Page(), _prose(finding, width)
    page.add([_rule(finding, width), *sentence, *caveat], finding.behind)
    curves = [chart for chart in finding.charts if isinstance(chart, Distributions)]
    for chart in finding.charts:
        if isinstance(chart, Bars):
            lines = bar_lines(chart, min(width, 100))
            page.add_each([Text(), heading(caption(chart), width)], lines, [b.behind for b in chart.bars], [])
    across = 2 if width >= 110 and len(curves) > 1 else 1
    each = min((width - 3 * (across - 1)) // across, 100)
    for start in range(0, len(curves), across):
        plots = [
            curve_lines(chart, each, max(12, min(height // 3, 18)))
            for chart in curves[start : start + across]
        ]
        page.lines.append(Text())
        page.add([heading("Distribution", width), *beside(plots, [each] * len(plots))], finding.behind)
    for table in finding.tables:
        header, *rows = table_lines(table, width)
        note = wrap(one_line(table.note), min(width, WIDEST_PROSE), look.DIM) if table.note else []
        page.tables.append(range(len(page.lines) + 2, len(page.lines) + 3 + len(rows)))
        page.add_each([Text(), heading(table.title, width), header], rows, table.behind, note)
    return page
