"""One transcript on screen: its folds, its cursor and its search. Only the turns in view are laid out."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice

from rich.cells import cell_len, chop_cells
from rich.text import Text

from benchtui.benchmark.transcript import Turn, readable
from benchtui.text import counted, one_line
from benchtui.ui import look
from benchtui.ui.widgets.layout import clip, fit

#: A turn, and a row of it. Row 0 is its heading.
Place = tuple[int, int]
#: By role, how many rows a folded turn shows under its heading. With none, the heading has its first words.
_FOLDED_ROWS = {"user": 6, "agent": 8, "end": 8}
_STYLES = {"user": look.HEADING, "agent": look.BOLD, "call": look.ACCENT, "end": look.HEADING}
_INDENT = 3


def _spans(text: str, width: int) -> Iterator[tuple[int, int]]:
    """Where each row starts and ends. Rich's wrapping takes seconds for a megabyte."""
    for row in re.finditer(f"(?m)^$|.{{1,{width}}}$|.{{{width // 2},{width - 1}}} |.{{{width}}}", text):
        start, line = row.start(), row[0]
        for piece in [line] if line.isascii() or cell_len(line) <= width else chop_cells(line, width):
            yield start, (start := start + len(piece))


class Page:
    def __init__(self, turns: Sequence[Turn]) -> None:
        self.turns = turns
        self.cursor: Place = (0, 0)
        self._top: Place = (0, 0)
        self._open = {at for at, turn in enumerate(turns) if turn.role == "log"}
        self._width, self._height = 76, 20
        self._laid_out: dict[int, tuple[str, list[tuple[int, int]], bool]] = {}
        self._wanted: re.Pattern[str] | None = None
        self._found = (0, -1)  # the turn, and the place in its text

    def resize(self, width: int, height: int) -> None:
        self._height = max(height, 1)
        if max(width - _INDENT, 4) != self._width:
            self._width, self._laid_out = max(width - _INDENT, 4), {}
            if self._found[0] == self.cursor[0] and self._found[1] >= 0:
                self._go_to(*self._found)

    def _layout(self, at: int) -> tuple[str, list[tuple[int, int]], bool]:
        """A turn's text, its rows, and whether folding hides any."""
        if at not in self._laid_out:
            turn = self.turns[at]
            if at in self._open:
                text = readable(turn.text)
                self._laid_out[at] = text, list(_spans(text, self._width)) if text else [], False
            else:
                most = _FOLDED_ROWS.get(turn.role, 0)
                text = readable(turn.text[: (room := (most + 2) * self._width * 8)])
                rows = list(islice(_spans(text, self._width), most + 1)) if text else []
                self._laid_out[at] = text, rows[:most], len(rows) > most or len(turn.text) > room
        return self._laid_out[at]

    def _rows(self, at: int) -> int:
        _, rows, hides = self._layout(at)
        return 1 + len(rows) + (hides and bool(rows))

    def _stepped(self, place: Place, steps: int) -> Place:
        at, row = place[0], min(place[1], self._rows(place[0]) - 1) + steps
        while row < 0 < at:
            at -= 1
            row += self._rows(at)
        while row >= self._rows(at) and at < len(self.turns) - 1:
            at, row = at + 1, row - self._rows(at)
        return at, max(0, min(row, self._rows(at) - 1))

    @property
    def _last(self) -> Place:
        return len(self.turns) - 1, self._rows(len(self.turns) - 1) - 1

    def move(self, move: str) -> None:
        page = max(self._height - 1, 1)
        if move in ("first", "last"):
            self.cursor = (0, 0) if move == "first" else self._last
        elif move in ("left", "right"):
            at, row = self.cursor
            self.cursor = (min(at + 1, len(self.turns) - 1) if move == "right" else max(at - (not row), 0), 0)
        elif steps := {"down": 1, "up": -1, "page_down": page, "page_up": -page}.get(move):
            self.cursor = self._stepped(self.cursor, steps)
            if move.startswith("page"):
                self._top = self._stepped(self._top, steps)

    def toggle(self) -> None:
        at = self.cursor[0]
        self._open ^= {at}
        self._laid_out.pop(at, None)
        self.cursor = at, 0
        # Show as much as fits of what was opened.
        end = at, min(self._rows(at), self._height) - 1
        self._top = max(min(self._top, self.cursor), self._stepped(end, 1 - self._height))

    @property
    def all_open(self) -> bool:
        return len(self._open) == len(self.turns)

    def open_all(self, is_open: bool) -> None:
        self._open, self._laid_out = set(range(len(self.turns))) if is_open else set(), {}
        self.cursor = self._top = self.cursor[0], 0

    def search(self, words: str) -> int:
        """Goes to the words' next occurrence, in any case, and gives how many there are."""
        self._wanted = re.compile(re.escape(words), re.IGNORECASE) if words else None
        self._found = self.cursor[0], -1
        self.next_match(1)
        return sum(readable(turn.text).lower().count(words.lower()) for turn in self.turns) if words else 0

    def next_match(self, step: int) -> None:
        """Goes round the ends, and opens the turn that it comes to."""
        start = self.cursor[0]
        after = self._found[1] if self._found[0] == start else -1
        for passed in range(len(self.turns) + 1) if self._wanted else ():
            assert self._wanted
            at = (start + passed * step) % len(self.turns)
            places = [found.start() for found in self._wanted.finditer(readable(self.turns[at].text))]
            if places := [place for place in places[::step] if passed or (place - after) * step > 0]:
                self._go_to(at, places[0])
                return

    def _go_to(self, at: int, place: int) -> None:
        if at not in self._open:
            self._open.add(at)
            self._laid_out.pop(at, None)
        row = bisect_right(self._layout(at)[1], place, key=lambda span: span[0])
        self._found, self.cursor = (at, place), (at, row)
        self._top = self._stepped(self.cursor, -(self._height // 3))

    def lines(self, has_focus: bool) -> list[Text]:
        self.cursor = self._stepped(self.cursor, 0)
        lowest = (
            min(self.cursor, self._stepped(self._last, 1 - self._height)) if self._near_end() else self.cursor
        )
        place = self._top = max(
            min(self._stepped(self._top, 0), lowest), self._stepped(self.cursor, 1 - self._height)
        )
        lines = []
        for _ in range(self._height):
            mark = ("▌", look.ACCENT) if place == self.cursor and has_focus else " "
            lines.append(Text.assemble(mark, self._line(*place)))
            if place == (place := self._stepped(place, 1)):
                break
        return lines

    def _near_end(self) -> bool:
        return len(self.turns) - self.cursor[0] <= self._height

    def _line(self, at: int, row: int) -> Text:
        turn, (text, rows, _) = self.turns[at], self._layout(at)
        if row == 0:
            return self._heading(at)
        if row > len(rows):
            return Text(f"  … Enter opens all {_size(turn, len(rows))}", look.DIM)
        start, end = rows[row - 1]
        line = Text(text[start:end], look.DIM if turn.role in ("system", "thinking") else look.PLAIN)
        if self._wanted:  # A match may run on from the row before, or into the next.
            reach = len(self._wanted.pattern)
            for found in self._wanted.finditer(text, max(start - reach, 0), end + reach):
                if found.end() > start:
                    line.stylize(look.WARN + look.RANGE, max(found.start() - start, 0), found.end() - start)
        return Text.assemble("  ", line)

    def _heading(self, at: int) -> Text:
        turn, (text, rows, hides) = self.turns[at], self._layout(at)
        title = (
            turn.name if turn.role in ("call", "end") else f"{turn.role} {turn.name}"
        ).strip() or turn.role
        style = look.BAD + look.BOLD if turn.failed else _STYLES.get(turn.role, look.DIM + look.BOLD)
        title = ("✗ " if turn.failed else "") + fit(title, self._width - 2).rstrip()
        line = Text.assemble(
            ("▸ " if hides else "▾ " if at in self._open else "  ", look.DIM), (title, style)
        )
        if hides and not rows:
            size = f" {_size(turn)}" if "\n" in text or len(text) > self._width else ""
            room = self._width + 1 - line.cell_len - len(size)
            words = fit(one_line(text), room), look.PLAIN if turn.role == "call" else look.DIM
            line = Text.assemble(line, " ", words, (size, look.DIM))
        return clip(line, self._width + 2)


def _size(turn: Turn, shown: int = 1) -> str:
    lines = turn.text.strip().count("\n") + 1
    return counted(lines, "line") if lines > shown else counted(len(turn.text), "character")
