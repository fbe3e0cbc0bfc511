"""The themes, and the filter that turns everything drawn into ASCII."""

import os
import unicodedata
from dataclasses import replace
from functools import lru_cache

from rich.cells import cell_len
from rich.segment import Segment
from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.filter import LineFilter
from textual.theme import BUILTIN_THEMES, Theme

# Background, text, then red, green, yellow, blue, magenta and cyan.
_DARK = ("#14171c", "#d3d8e0", "#f0808a", "#8fce87", "#e6c176", "#7fa9f5", "#cc9bf0", "#6fc3d6")
_LIGHT = ("#fbfaf7", "#23272e", "#b82535", "#26722e", "#8a5c00", "#2456c4", "#8438b5", "#0b6c85")


def _palette(colours: tuple[str, ...]) -> TerminalTheme:
    background, text, *hues = (Color.parse(colour).rgb for colour in colours)
    return TerminalTheme(background, text, [background, *hues, text])


def _theme(name: str, colours: tuple[str, ...]) -> Theme:
    return Theme(name, primary=colours[-1], background=colours[0], foreground=colours[1], dark=name == "dark")


DARK_PALETTE, LIGHT_PALETTE = _palette(_DARK), _palette(_LIGHT)
THEMES = {
    "dark": _theme("dark", _DARK),
    "light": _theme("light", _LIGHT),
    "terminal": replace(BUILTIN_THEMES["ansi-dark"], name="terminal"),
}


def pick_theme(wanted: str) -> str:
    """Settle "auto". Our own colours need at least 256, and NO_COLOR keeps the terminal's background."""
    if os.environ.get("NO_COLOR"):
        return "terminal"
    if wanted != "auto":
        return wanted
    if "256" not in os.environ.get("TERM", "") and os.environ.get("COLORTERM") not in ("truecolor", "24bit"):
        return "terminal"
    return "light" if os.environ.get("COLORFGBG", "").endswith((";7", ";15")) else "dark"


_STAND_INS = {
    symbol: plain
    for plain, symbols in {
        "-": "─━╌┄┈−–—",
        "|": "│┃┆┊╎▕",
        "+": "┌┐└┘├┤┬┴┼╭╮╰╯±✓✔",
        "#": "█▉▊▋▌▐▇▆▅▓■",
        "=": "▄▃▒═≡",
        "_": "▂▁",
        ":": "▍▎▏",
        ".": "·░",
        "~": "…≈",
        "o": "●○◦",
        "*": "◆◇•★",
        "^": "▲△↑▴",
        "v": "▼▽↓▾",
        ">": "→▶▸›≥»⏎",
        "<": "←◀◂‹≤«",
        "x": "×✗✘╳",
        "F": "⚑",
        "n": "✎",
        "!": "⚠≠",
        "@": "◉◎",
        "I": "∞",
        "/": "╱↗√",
        "\\": "╲↘",
        "'": "‘’",
        '"': "“”",
        "s": "σ",
    }.items()
    for symbol in symbols
}


@lru_cache(4096)
def _stand_in(character: str) -> str:
    if character.isascii():
        return character
    if character in _STAND_INS:
        return _STAND_INS[character]
    if 0 <= (dots := ord(character) - 0x2800) <= 0xFF:
        return " '.:"[bool(dots & 0b00011011) + 2 * bool(dots & 0b11100100)]
    base = unicodedata.normalize("NFKD", character)[0]
    return (base if base.isascii() else "?") * cell_len(character)


class AsciiFilter(LineFilter):
    """Swaps each character for one of the same width, so that no layout needs to know."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            segment if segment.text.isascii() else Segment(_ascii(segment.text), segment.style)
            for segment in segments
        ]


def _ascii(text: str) -> str:
    width = cell_len(text)  # joined emoji are narrower than their parts
    return "".join(map(_stand_in, text))[:width].ljust(width)
