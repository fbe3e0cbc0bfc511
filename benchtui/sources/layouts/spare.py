"""The columns that have no role, and what they hold."""

from collections.abc import Mapping, Sequence

import polars as pl

from benchtui.sources import names
from benchtui.sources.formats import cells
from benchtui.sources.formats.raw_table import RawTable
from benchtui.sources.layouts import coding


def spare(table: RawTable, roles: Mapping[str, str]) -> list[str]:
    """The columns that have no role."""
    taken = {*roles.values(), *table.stored}
    return [name for name in table.columns if name not in taken and not names.is_index(name)]


def first_cells(table: RawTable, name: str, rows: int = 100_000) -> pl.Series:
    if table.lazy:
        return table.collect(table.frame.select(name).head(rows)).to_series()
    return table.column(name).head(rows)


def number_range(table: RawTable, name: str, *, grades_too: bool = True) -> tuple[float, ...] | None:
    column = first_cells(table, name)
    found = cells.value_range(column)
    is_graded = found is None and grades_too and column.dtype == pl.String and coding.is_graded(column)
    return (0, 1) if is_graded else found


def numeric(table: RawTable, wanted: Sequence[str], *, grades_too: bool = True) -> list[str]:
    """Those of the columns that mostly hold numbers, or grades in words."""
    return [name for name in wanted if number_range(table, name, grades_too=grades_too)]


def fractions(table: RawTable, wanted: Sequence[str]) -> list[str]:
    """Those of the columns whose numbers lie from 0 to 1."""
    return [name for name in wanted if (ends := number_range(table, name)) and 0 <= ends[0] <= ends[1] <= 1]


def varies_within(table: RawTable, key: Sequence[str], column: str) -> bool:
    if any(table.schema[name].is_nested() for name in key):
        return False
    rows = table.collect(table.frame.select(*{*key, column}).head(1_000_000))
    return rows.n_unique() > (rows.n_unique(list(set(key))) if key else 1)


def repeats(table: RawTable, key: Sequence[str]) -> bool:
    """Whether two of the first rows agree in all these columns."""
    return table.collect(table.frame.select(*dict.fromkeys(key)).head(100_000)).is_duplicated().any()
