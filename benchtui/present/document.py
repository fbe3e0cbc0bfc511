"""What a finding is made of. All text is plain and may hold users' names, so front ends must escape it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from benchtui.dataset import Rows

Record = Mapping[str, Any]


class Evidence(NamedTuple):
    """The items behind a claim."""

    label: str  # such as "math items"
    rows: Rows


NO_ITEMS = Evidence("", np.empty(0, np.intp))


class Bar(NamedTuple):
    label: str
    value: float  # not negative
    text: str  # the value as it is shown
    behind: Evidence = NO_ITEMS


@dataclass(frozen=True, eq=False)
class Bars:
    """Horizontal bars from zero."""

    title: str  # what is measured, with its unit
    bars: tuple[Bar, ...]
    reference: tuple[float, str] | None = None  # a line across the bars, and its label


@dataclass(frozen=True, eq=False)
class Distributions:
    """Cumulative distributions of one quantity, a curve per group."""

    title: str  # the quantity, for the horizontal axis
    #: By group, ascending observed values. The share of the group at or below the k-th of n is k / n.
    #: A large group is thinned to evenly spaced order statistics.
    curves: Mapping[str, tuple[float, ...]]
    log: bool = False  # for dollars


Chart = Bars | Distributions


class Column(NamedTuple):
    title: str
    show: Callable[[Record], str]
    numeric: bool = True  # aligned right


@dataclass(frozen=True, eq=False)
class Table:
    key: str
    title: str
    columns: tuple[Column, ...]
    records: tuple[Record, ...]  # at full precision, for JSON
    note: str = ""
    behind: tuple[Evidence, ...] = ()  # one per record, or none

    def cells(self) -> list[list[str]]:
        return [[column.show(record) for column in self.columns] for record in self.records]


@dataclass(frozen=True, eq=False)
class Finding:
    key: str  # stable, such as "loading-mass"
    title: str
    #: The result. If `missing`, what table would give one.
    sentence: str
    caveat: str = ""
    charts: tuple[Chart, ...] = ()  # the first is the one to show where there is room for only one
    tables: tuple[Table, ...] = ()
    behind: Evidence = NO_ITEMS
    figures: Record = field(default_factory=dict)  # the numbers in the sentence, for JSON
    missing: bool = False
    warning: bool = False
    gist: str = ""  # the result in half a line, where the sentence's start would not do


def column(title: str, key: str, style: str | Callable[[Any], str] = "") -> Column:
    """A column that shows one field, by a format specification or a function. Without one, it is text."""

    def show(record: Record) -> str:
        value = record[key]
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return ""
        return style(value) if callable(style) else format(value, style)

    return Column(title, show, numeric=bool(style))
