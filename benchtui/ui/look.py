"""What things look like, by meaning.

Styles name the 16 terminal colours only. A theme decides what those look like, so nothing that is drawn
depends on the theme. Colour never carries meaning alone: pair it with a symbol or a word.
"""

from typing import NamedTuple

from rich.style import Style

PLAIN = Style()
BOLD = Style(bold=True)
DIM = Style(dim=True)
GOOD = Style(color="green")
BAD = Style(color="red")
WARN = Style(color="yellow")
ACCENT = Style(color="cyan")
HEADING = ACCENT + BOLD
KEY = ACCENT + BOLD
CURSOR = Style(color="cyan", reverse=True)  # reversed, so that it survives NO_COLOR
RANGE = Style(reverse=True)
CHOSEN = Style(bold=True, underline=True)


class Badge(NamedTuple):
    symbol: str
    style: Style
    label: str = ""


UNJUDGED = "unjudged"
QUADRANTS = {
    "green": Badge("●", GOOD, "Green"),
    "automate": Badge("▲", Style(color="blue"), "Automate"),
    "augment": Badge("◆", Style(color="magenta"), "Augment"),
    "red": Badge("▼", BAD, "Red"),
    UNJUDGED: Badge("·", DIM, "Unjudged"),
}
STATUSES = {"flagged": Badge("⚑", BAD, "flagged"), "kept": Badge("✓", GOOD, "kept")}
CONFLICT, REVIEW = Badge("≠", WARN), Badge("?", WARN)
_SERIES = tuple(
    Badge(symbol, Style(color=colour))
    for symbol, colour in zip("●▲◆■▼○", ("blue", "yellow", "magenta", "green", "red", "cyan"), strict=True)
)


def series(index: int) -> Badge:
    """The look of one of several curves or groups."""
    return _SERIES[index % len(_SERIES)]
