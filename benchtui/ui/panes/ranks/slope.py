"""The models' table, with a slope chart that scrolls with it."""

from collections.abc import Sequence

from msgspec import Struct
from rich.segment import Segment
from rich.text import Text

from benchtui.ui import look
from benchtui.ui.widgets.charts import Axis, Plot
from benchtui.ui.widgets.layout import fit
from benchtui.ui.widgets.panel import to_lines
from benchtui.ui.widgets.table import FrameTable

NAMED_FROM = 130  # columns; a narrower table has only ranks at the earlier end
CROWDED = 12  # more moving lines than this in view would be a tangle


class EarlierOrder(Struct, frozen=True):
    """The ranking that the lines start from: each ranked model's name, rank, and line in the table."""

    title: str = ""
    names: Sequence[str] = ()
    ranks: Sequence[int] = ()
    lines: Sequence[int] = ()


class SlopeTable(FrameTable):
    slopes = EarlierOrder()
    #: Lines of the table whose slopes stand out, beside the cursor's.
    lit: Sequence[int] = ()

    def paint(self, width: int, height: int) -> list[list[Segment]]:
        named = min(width // 5, 34) if width >= NAMED_FROM else 0
        ranks = len(str(len(self.slopes.ranks)))
        lines = 18 if named else max(9, len(self.slopes.title) - ranks)
        gutter = named + bool(named) + ranks + lines + 1
        if width < gutter + 40 or not self.count or len(self.slopes.ranks) < 2:
            return super().paint(width, height)
        table = super().paint(width - gutter, height)
        in_view = range(self._top, self._top + len(table) - 1)
        left = [Text(fit(f"rank, {self.slopes.title}" if named else self.slopes.title, gutter), look.BOLD)]
        for place, chart in zip(in_view, self._chart(in_view, lines), strict=True):
            label = Text(" " * (gutter - lines - 1))
            if place < len(self.slopes.ranks):
                name = f"{fit(self.slopes.names[place], named)} " if named else ""
                style = look.BOLD if self.slopes.lines[place] in (self.lit or [self.cursor]) else look.DIM
                label = Text(f"{name}{self.slopes.ranks[place]:>{ranks}}", style)
            left.append(Text.assemble(label, chart, " "))
        return [[*start, *rest] for start, rest in zip(to_lines(left, gutter), table, strict=True)]

    def _chart(self, in_view: range, width: int) -> list[Text]:
        down = Axis(-(in_view.stop - 0.5), -(in_view.start - 0.5), format=lambda _: "")
        plot, lit = Plot(width, len(in_view) + 2, Axis(0, 1), down), self.lit or [self.cursor]
        ends = [(a, b) for a, b in enumerate(self.slopes.lines) if a in in_view or b in in_view]
        crowded = sum(abs(a - b) > 1 for a, b in ends) > CROWDED
        for a, b in sorted(ends, key=lambda pair: (pair[1] in lit, pair[0] != pair[1])):
            if crowded and a != b and b not in lit:
                continue
            style = look.DIM if a == b else look.GOOD if b < a else look.BAD
            plot.line([0, 1], [-a - 0.1, -b - 0.1], style + look.BOLD if b in lit else style)
        return plot.lines()[: len(in_view)]
