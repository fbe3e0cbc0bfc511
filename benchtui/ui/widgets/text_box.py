"""Several lines of text being edited. Textual's TextArea would lose keys typed ahead, as its Input does."""

import re
from bisect import bisect_right
from collections.abc import Callable

from rich.cells import cell_len
from rich.text import Text

from benchtui.errors import InputError
from benchtui.text import one_line, printable
from benchtui.ui import look
from benchtui.ui.widgets.dialogs import Dialog, boxed
from benchtui.ui.widgets.editor import Editor
from benchtui.ui.widgets.layout import hints, wrap
from benchtui.ui.widgets.panel import scroll_thumb

_WIDEST = 100
_WORD = re.compile(r"[^ \n]*[ \n]|[^ \n]+")


class _Buffer(Editor):
    """Keeps tabs, line breaks and whatever else the text has, so that only what is typed changes."""

    @staticmethod
    def cleaned(text: str) -> str:
        return text


def _shown(text: str) -> str:
    """A cell or two for each character, so that the cursor's place is the same in both."""
    return printable(text.replace("\r", " ").replace("\n", " "))


def line_starts(text: str, width: int) -> list[int]:
    """Where each line begins once the text is wrapped. A line keeps the space or break that ends it."""
    starts, used = [0], 0
    for word in _WORD.finditer(text):
        fits_a_line = cell_len(_shown(word[0])) <= width
        pieces = [(word.start(), word[0])] if fits_a_line else enumerate(word[0], word.start())
        for at, piece in pieces:
            if used and used + cell_len(_shown(piece)) > width:
                starts.append(at)
                used = 0
            used += cell_len(_shown(piece))
        if word[0].endswith("\n"):
            starts.append(word.end())
            used = 0
    return starts


class TextBox(Dialog):
    """An InputError from `submit` or `elsewhere` is shown in the box, and the text stays.

    `elsewhere` opens the text in the user's own editor, and gives it back, or None if it was not saved.
    """

    def __init__(
        self, title: str, text: str, submit: Callable[[str], None], elsewhere: Callable[[str], str | None]
    ) -> None:
        self.title, self.error, self._submit, self._elsewhere = title, "", submit, elsewhere
        self._original, self._buffer = text, _Buffer(text)
        self._width, self._page, self._top = _WIDEST, 1, 0
        self._leaving = False

    def press(self, key: str, move: str | None) -> None:
        buffer, leaving = self._buffer, self._leaving
        self.error, self._leaving = "", False
        steps = {"up": -1, "down": 1, "pageup": -self._page, "pagedown": self._page}
        if key == "escape":
            self.closed = leaving or buffer.text == self._original
            self.error, self._leaving = "Esc again throws your changes away.", True
        elif key in ("enter", "tab"):
            self._finish(outside=key == "tab")
        elif key == "ctrl+n":
            buffer.insert("\n")
        elif key in steps or key in ("home", "end"):
            self._move(steps.get(key, 0), {"home": 0, "end": len(buffer.text)}.get(key))
        else:
            buffer.press(key)

    def _finish(self, outside: bool) -> None:
        try:
            if outside:
                if (text := self._elsewhere(self._buffer.text)) is None:
                    return
                self._buffer = _Buffer(text)
            self._submit(self._buffer.text)
            self.closed = True
        except InputError as error:
            self.error = str(error)

    def _move(self, lines: int, column: int | None) -> None:
        buffer, starts = self._buffer, line_starts(self._buffer.text, self._width)
        line = bisect_right(starts, buffer.at) - 1
        column = buffer.at - starts[line] if column is None else column
        line = max(0, min(line + lines, len(starts) - 1))
        last = starts[line + 1] - 1 if line + 1 < len(starts) else len(buffer.text)
        buffer.at = min(starts[line] + column, last)

    def paste(self, text: str) -> None:
        self._buffer.insert(text.replace("\r\n", "\n").replace("\r", "\n"))

    def draw(self, width: int, height: int) -> list[Text]:
        inner = max(min(width - 4, _WIDEST), 8)
        text, at, self._width = self._buffer.text, self._buffer.at, inner - 1  # with room for the cursor
        starts = line_starts(text, self._width)
        error = wrap(one_line(self.error), inner, look.BAD, 3) if self.error else []
        self._page = page = max(min(max(len(starts), 3), height - 6 - len(error)), 1)
        cursor = bisect_right(starts, at) - 1
        self._top = max(min(self._top, cursor, len(starts) - page), cursor - page + 1, 0)
        body, ends = [], [*starts[1:], len(text)]
        for line in range(self._top, min(self._top + page, len(starts))):
            body.append(Text(_shown(text[starts[line] : ends[line]]) + " "))
            if line == cursor:
                body[-1].stylize(look.CURSOR, at - starts[line], at - starts[line] + 1)
        body += [Text()] * (page - len(body))
        keys = hints(
            [("Enter", "done"), ("Ctrl+N", "new line"), ("Tab", "open in $EDITOR"), ("Esc", "cancel")]
        )
        return boxed(self.title, body + error, keys, inner, scroll_thumb(self._top, page, len(starts)))
