"""Questions put to the user. Open one with `session.ask`; it takes every key until it closes."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from benchtui.errors import InputError
from benchtui.text import one_line
from benchtui.ui import look
from benchtui.ui.actions import key_label
from benchtui.ui.widgets.editor import Editor
from benchtui.ui.widgets.layout import clip, fit, flow, hanging, hints, wrap
from benchtui.ui.widgets.panel import moved, scroll_thumb

#: Given the text before the cursor, how many of its last characters to replace, and with what.
Completer = Callable[[str], tuple[int, Sequence[str]]]
_ARROWS = {"down": "down", "up": "up", "pagedown": "page_down", "pageup": "page_up"}
_ARROWS |= {"home": "first", "end": "last", "tab": "down", "shift+tab": "up"}


class Dialog:
    at_foot = False  # else it is a box in the middle
    closed = False

    def press(self, key: str, move: str | None) -> None:
        """Take a key. `move` is the `move.*` action that the key has outside dialogs, if any."""
        raise NotImplementedError

    def paste(self, text: str) -> None:
        pass

    def draw(self, width: int, height: int) -> list[Text]:
        """Draw the dialog's lines, given the screen's size."""
        raise NotImplementedError


def boxed(title: str, body: Sequence[Text], keys: Text, inner: int, thumb: range = range(0)) -> list[Text]:
    def edge(left: str, words: Text, right: str) -> Text:
        words = clip(words, inner - 2)
        rule = "─" * (inner - words.cell_len - 1)
        return Text.assemble((f"{left}─ ", look.DIM), words, (f" {rule}{right}", look.DIM))

    def side(y: int) -> tuple[str, Style]:
        return (" ┃", look.ACCENT) if y in thumb else (" │", look.DIM)

    rows = [Text.assemble(("│ ", look.DIM), clip(x, inner, pad=True), side(y)) for y, x in enumerate(body)]
    return [edge("╭", Text(one_line(title), look.HEADING), "╮"), *rows, edge("╰", keys, "╯")]


class Prompt(Dialog):
    """A line to type, at the foot of the screen. An InputError from `submit` is shown in it."""

    at_foot = True

    def __init__(
        self,
        label: str,
        submit: Callable[[str], None],
        value: str = "",
        *,
        hint: str = "",
        selected: bool = False,
        changed: Callable[[str], None] | None = None,
        cancelled: Callable[[], None] | None = None,
        complete: Completer | None = None,
    ) -> None:
        self.label, self.hint, self.error = label, hint, ""
        self.editor = Editor(value, selected)
        self._submit, self._changed, self._cancelled, self._complete = submit, changed, cancelled, complete

    def press(self, key: str, move: str | None) -> None:
        if key == "escape":
            self.closed = True
            if self._cancelled:
                self._cancelled()
        elif key == "enter":
            try:
                self._submit(self.editor.text.strip())
                self.closed = True
            except InputError as error:
                self.error = str(error)
        else:
            self._edit(self._take_completion if key == "tab" else lambda: self.editor.press(key))

    def paste(self, text: str) -> None:
        self._edit(lambda: self.editor.insert(text))

    def _edit(self, change: Callable[[], None]) -> None:
        before = self.editor.text
        change()
        if self.editor.text != before:
            self.error = ""
            if self._changed:
                self._changed(self.editor.text.strip())

    def _completions(self) -> tuple[int, Sequence[str]]:
        return self._complete(self.editor.text[: self.editor.at]) if self._complete else (0, ())

    def _take_completion(self) -> None:
        typed, words = self._completions()
        if words:
            shared = os.path.commonprefix(list(words))  # noqa: RUF071 (words, not paths)
            self.editor.selected = False
            self.editor.insert(shared if len(shared) > max(typed, 1) else words[0], typed)

    def draw(self, width: int, height: int) -> list[Text]:
        lead = Text().append(f" {fit(self.label, width // 2).rstrip()} › ", look.HEADING)
        line = lead + self.editor.draw(width - lead.cell_len)
        if words := self._completions()[1]:
            return [Text.assemble(" ", ("Tab ", look.KEY), one_line(" · ".join(words[:30]))), line]
        if self.error:
            return [
                *hanging(Text(" ✗ ", look.BAD), Text(one_line(self.error), look.BAD), width, most=4),
                line,
            ]
        hint = Text(one_line(self.hint or "Enter accepts, Esc cancels."), look.DIM)
        return [*hanging(Text(" "), hint, width, most=3), line]


class Option(NamedTuple):
    value: Any
    label: str
    detail: str = ""
    key: str = ""  # shown beside it


class Choice(Dialog):
    """A menu. Typing narrows a long one; in a short one, j and k move and a digit picks."""

    def __init__(
        self,
        title: str,
        options: Iterable[Option],
        chosen: Callable[[Any], None],
        *,
        current: object = None,
        text: str = "",
        search: bool | None = None,
    ) -> None:
        self.title, self.text, self.options, self._chosen = title, text, list(options), chosen
        self._search = Editor() if (len(self.options) > 9 if search is None else search) else None
        self._shown = self.options
        values = [option.value for option in self.options]
        self._cursor = values.index(current) if current is not None and current in values else 0
        self._top = 0
        self._label_width = max((cell_len(option.label) for option in self.options), default=0)
        self._detail_width = max((cell_len(option.detail) for option in self.options), default=0)
        self._key_width = max((cell_len(option.key) for option in self.options), default=0)

    def press(self, key: str, move: str | None) -> None:
        move = _ARROWS.get(key, None if self._search else move)
        if key == "escape" or (key == "q" and not self._search):
            self.closed = True
        elif key == "enter":
            self._accept()
        elif move:
            self._cursor = moved(self._cursor, move, len(self._shown), 10)
        elif self._search:
            self._search.press(key)
            self._narrow(self._search.text)
        elif key in tuple("123456789")[: len(self._shown)]:
            self._cursor = int(key) - 1
            self._accept()

    def _accept(self) -> None:
        if self._shown:
            self.closed = True
            self._chosen(self._shown[self._cursor].value)

    def _narrow(self, text: str) -> None:
        def misfit(option: Option) -> tuple[bool, ...]:
            label = option.label.lower()
            return label != wanted, not label.startswith(wanted), not all(word in label for word in words)

        wanted, words = text.strip().lower(), text.lower().split()
        found = [o for o in self.options if all(word in f"{o.label} {o.detail}".lower() for word in words)]
        self._shown, self._cursor = sorted(found, key=misfit), 0

    def _lead(self, position: int, option: Option) -> str:
        return "" if self._search else f"{position + 1 if position < 9 else ' '} "

    def _keys(self) -> Text:
        return hints([("↑↓", "move"), ("Enter", "choose"), ("Esc", "cancel")])

    def _head(self, inner: int) -> list[Text]:
        head = [*wrap(self.text, inner, most=8), Text()] if self.text else []
        if self._search:
            tip = "" if self._search.text else "type to narrow"
            head.append(Text.assemble(("› ", look.KEY), self._search.draw(inner - 2), (tip, look.DIM)))
        return head

    def draw(self, width: int, height: int) -> list[Text]:
        wanted = self._label_width + self._detail_width + self._key_width + 10
        inner = max(min(max(wanted, 64 if self.text else 48), width - 4, 110), 4)
        head = self._head(inner)
        page = max(min(len(self.options), height - 4 - len(head), 30), 1)
        self._top = max(min(self._top, self._cursor), self._cursor - page + 1)
        body = [] if self._shown else [Text("Nothing matches.", look.DIM)]
        for position, option in enumerate(self._shown[self._top : self._top + page], self._top):
            lead = self._lead(position, option)
            line = Text.assemble(
                (lead, look.KEY),
                fit(
                    option.label,
                    min(self._label_width, inner * 3 // 4 if self._detail_width else inner - len(lead)),
                ),
                (f"  {fit(option.key, self._key_width)}" if self._key_width else "", look.KEY),
                (f"  {one_line(option.detail)}" if option.detail else "", look.DIM),
            )
            line = clip(line, inner, pad=True)
            body.append(Text(line.plain, look.CURSOR) if position == self._cursor else line)
        body += [Text()] * (page - len(body))
        thumb = scroll_thumb(self._top, page, len(self._shown))
        thumb = range(thumb.start + len(head), thumb.stop + len(head))
        return boxed(self.title, head + body, self._keys(), inner, thumb)


class Checklist(Choice):
    """A menu of which several are picked, in order: Space adds or removes one. `chosen` is given the list."""

    def __init__(
        self,
        title: str,
        options: Iterable[Option],
        chosen: Callable[[list[Any]], None],
        *,
        picked: Iterable[Any] = (),
        most: int | None = None,
        text: str = "",
    ) -> None:
        self.picked, self._most = list(picked), most
        place = {value: at for at, value in enumerate(self.picked)}
        in_order = sorted(options, key=lambda option: place.get(option.value, len(place)))
        super().__init__(title, in_order, chosen, text=text, search=True)

    def press(self, key: str, move: str | None) -> None:
        value = self._shown[self._cursor].value if self._shown else None
        if key == "delete":
            self.picked = []
        elif key in ("left", "right"):
            if value in self.picked:
                at = self.picked.index(value)
                self.picked.insert(max(at + (1 if key == "right" else -1), 0), self.picked.pop(at))
        elif key != "space":
            super().press(key, move)
        elif self._shown:
            if value in self.picked:
                self.picked.remove(value)
            elif self._most is None or len(self.picked) < self._most:
                self.picked.append(value)
            self._cursor = self.options.index(self._shown[self._cursor])
            self._search, self._shown = Editor(), self.options

    def _accept(self) -> None:
        self.closed = True
        self._chosen(self.picked)

    def _lead(self, position: int, option: Option) -> str:
        return f"{self.picked.index(option.value) + 1:>2} " if option.value in self.picked else " · "

    def _keys(self) -> Text:
        return hints([("Space", "pick"), ("←→", "reorder"), ("Del", "none"), ("Enter", "done")])


class KeyMenu(Dialog):
    """A menu at the foot of the screen, which leaves the rest in view. Each option's `key` picks it."""

    at_foot = True

    def __init__(self, label: str, options: Iterable[Option], chosen: Callable[[Any], None]) -> None:
        self.label, self.options, self._chosen = label, list(options), chosen

    def press(self, key: str, move: str | None) -> None:
        picked = [option for option in self.options if option.key.lower() == key_label(key).lower()]
        self.closed = bool(picked) or key == "escape"
        if picked:
            self._chosen(picked[0].value)

    def draw(self, width: int, height: int) -> list[Text]:
        """Draw the label, and the options that have one."""
        pairs = [(option.key, one_line(option.label)) for option in self.options if option.label]
        entries = flow((hints([pair]) for pair in [*pairs, ("Esc", "cancel")]), width - 1)
        return [Text(" ") + line for line in (Text(one_line(self.label), look.HEADING), *entries)]


class Confirm(Dialog):
    at_foot = True

    def __init__(self, question: str, yes: Callable[[], None], no: Callable[[], None] | None = None) -> None:
        self.question, self._yes, self._no = question, yes, no

    def press(self, key: str, move: str | None) -> None:
        if key.lower() in ("y", "n", "escape"):
            self.closed = True
            if answer := self._yes if key.lower() == "y" else self._no:
                answer()

    def draw(self, width: int, height: int) -> list[Text]:
        question = hanging(Text(" ? ", look.WARN), Text(one_line(self.question), look.BOLD), width, most=5)
        return [*question, Text("   ") + hints([("y", "yes"), ("n", "no")])]


class Reader(Dialog):
    """A box of text to read. `content` gives paragraphs for a width."""

    def __init__(self, title: str, content: Callable[[int], Iterable[Text]]) -> None:
        self.title, self._content = title, content
        self._lines: list[Text] = []
        self._inner = self._top = self._page = 0

    def press(self, key: str, move: str | None) -> None:
        if move := "page_down" if key == "space" else move:
            self._top = moved(self._top, move, len(self._lines) - self._page + 1, max(self._page - 1, 1))
        elif key in ("escape", "enter", "q", "?", "w"):
            self.closed = True

    def draw(self, width: int, height: int) -> list[Text]:
        if (inner := max(min(width - 4, 110), 4)) != self._inner:
            self._inner = inner
            self._lines = [line for part in self._content(inner) for line in wrap(part, inner)]
        self._page = page = max(min(len(self._lines), height - 4), 1)
        self._top = max(0, min(self._top, len(self._lines) - page))
        thumb = scroll_thumb(self._top, page, len(self._lines))
        keys = hints([("↑↓", "scroll"), ("Space", "page"), ("Esc", "close")] if thumb else [("Esc", "close")])
        return boxed(self.title, self._lines[self._top : self._top + page], keys, inner, thumb)
