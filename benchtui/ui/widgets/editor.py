"""One line of text being typed."""

import re

from rich.cells import cell_len
from rich.text import Text

from benchtui.text import printable
from benchtui.ui import look

_LAST_WORD = re.compile(r"\S*\s*$")


class Editor:
    """A line editor. Textual's Input has its own queue of keys, so keys typed ahead could miss it."""

    def __init__(self, text: str = "", selected: bool = False) -> None:
        self.text = self.cleaned(text)
        self.at = len(self.text)
        self.selected = selected and bool(text)  # then typing replaces the text

    @staticmethod
    def cleaned(text: str) -> str:
        return printable(text).replace("\n", " ")

    def insert(self, text: str, replacing: int = 0) -> None:
        """Type at the cursor, over the `replacing` characters before it."""
        if self.selected:
            self.text, self.at, self.selected, replacing = "", 0, False, 0
        head = self.text[: self.at - replacing] + self.cleaned(text)
        self.text, self.at = head + self.text[self.at :], len(head)

    def press(self, key: str) -> None:
        before = self.text[: self.at]
        places = {"left": self.at - 1, "right": self.at + 1, "home": 0, "end": len(self.text)}
        places |= {"ctrl+a": 0, "ctrl+e": len(self.text)}
        kept = {"backspace": before[:-1], "ctrl+u": "", "ctrl+w": _LAST_WORD.sub("", before, count=1)}
        if key in places:
            self.at, self.selected = max(0, min(places[key], len(self.text))), False
        elif key in kept:
            self.insert("", len(before) - len(kept[key]))
        elif key in ("delete", "ctrl+k"):
            self.insert("")
            self.text = self.text[: self.at] + (self.text[self.at + 1 :] if key == "delete" else "")
        elif key == "space" or len(key) == 1:
            self.insert(" " if key == "space" else key)

    def draw(self, width: int) -> Text:
        start = max(0, self.at - width)
        while start < self.at and cell_len(self.text[start : self.at]) > width - 2:
            start += 1
        return Text.assemble(
            (self.text[start : self.at], look.CURSOR if self.selected else look.PLAIN),
            (self.text[self.at : self.at + 1] or " ", look.RANGE),
            self.text[self.at + 1 : self.at + width],
        )
