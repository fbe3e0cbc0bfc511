"""What a report is made of. All text is plain: each renderer escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from benchtui.present.document import Bars, Distributions


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    label: str = ""
    style: str = ""  # "", "note" or "warning"


class Bullets(NamedTuple):
    items: Sequence[str]


class Listing(NamedTuple):
    """Text whose layout matters, folded away where the format can."""

    title: str
    text: str


class Grid(NamedTuple):
    header: Sequence[str]
    numeric: Sequence[bool]
    rows: Sequence[Sequence[str]]
    #: What was left out, and where to find it.
    rest: str = ""


class Range(NamedTuple):
    label: str
    value: float
    span: tuple[float, float] | None
    other: float | None = None


@dataclass(frozen=True)
class Ranges:
    """A dot per row, with a range and a hollow dot to compare it with."""

    title: str
    rows: Sequence[Range]
    legend: str
    whole: bool = False  # ranks


@dataclass(frozen=True)
class Slopes:
    """Each model's place under two orders."""

    title: str
    rows: Sequence[tuple[str, int, int]]


Chart = Bars | Distributions | Ranges | Slopes
Block = Heading | Paragraph | Bullets | Listing | Grid | Chart


class Chapter(NamedTuple):
    anchor: str
    title: str
    blocks: Sequence[Block]


class Report(NamedTuple):
    title: str
    subtitle: str
    simulated: bool
    chapters: Sequence[Chapter]
