"""An item's options, from a list however it is printed, and what its key's number could mean."""

import re
from collections import Counter
from collections.abc import Mapping

import polars as pl

from benchtui.sources.formats import cells, records
from benchtui.sources.formats.raw_table import RawTable
from benchtui.sources.layouts import json_paths

_TEXTS = pl.List(pl.String)
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NUMPY_LIST = re.compile(rf"\[(?:(?:{_STRING})\s*+)++\]")
#: A text as Python prints it, with no escape but that of a backslash.
_PLAIN_TEXT = r"""'(?:[^'\\]|\\\\)*'|"(?:[^"\\]|\\\\)*\""""


def read_choices(table: RawTable, roles: Mapping[str, str], role: str = "choices") -> pl.Series | None:
    """The role's column as lists of text, or None if it does not hold lists."""
    if role not in roles:
        return None
    series = table.column(roles[role]).alias(role)
    if isinstance(series.dtype, pl.List | pl.Array):
        return None if series.dtype.inner.is_nested() else _without_absent(series.cast(_TEXTS))
    if series.dtype not in (pl.String, pl.Null):
        return None
    series = series.cast(pl.String).str.strip_chars().replace(list(cells.MISSING), None)
    if not series.str.starts_with("[").all():
        mark = next((mark for mark in "|\n;" if series.str.contains(mark, literal=True).all()), None)
        is_split = mark and not series.str.starts_with("{").any()
        return series.str.split(mark or "").list.eval(pl.element().str.strip_chars()) if is_split else None
    if not series.str.starts_with("['").any():
        try:
            return series.str.json_decode(_TEXTS)
        except pl.exceptions.PolarsError:
            pass
    is_plain = series.str.contains(rf"^\[(?:{_PLAIN_TEXT})(?:, (?:{_PLAIN_TEXT}))+\]$").fill_null(True)
    unquoted = pl.element().str.slice(1).str.head(-1).str.replace_all("\\\\", "\\", literal=True)
    plain = series.str.extract_all(_PLAIN_TEXT).list.eval(unquoted)
    printed = series.filter(~is_plain).unique()
    lists = [_printed_list(cell) for cell in printed]
    if not lists or None in lists:
        return None if lists else plain
    places = series.replace_strict(printed, pl.int_range(len(printed), eager=True), default=None)
    return plain.zip_with(is_plain, records.column(lists).gather(places))


def _without_absent(lists: pl.Series) -> pl.Series:
    """Parquet gives every item the keys of the one with most options. An open question may have blanks."""
    if (lists.list.first() == "").any():
        lists = lists.zip_with(lists.list.join("") != "", pl.Series([None], dtype=_TEXTS))
    if not lists.explode().null_count() > lists.null_count():
        return lists
    return lists.list.eval(pl.element().filter(pl.element().is_not_null().cum_sum(reverse=True) > 0))


def _printed_list(cell: str) -> list[str] | None:
    if _NUMPY_LIST.fullmatch(cell):  # Python would read strings with no commas between them as one
        cell = f"[{', '.join(re.findall(_STRING, cell))}]"
    value = json_paths.parsed(cell)
    return [str(entry) for entry in value] if isinstance(value, list) and len(value) > 1 else None


def positions_of(text: pl.Series, choices: pl.Series) -> pl.Series:
    """Where each text stands among its item's choices."""
    pairs = pl.DataFrame({"text": text, "choice": choices}).with_row_index("at").drop_nulls()
    pairs = pairs.with_columns(position=pl.int_ranges(pl.col("choice").list.len())).explode(
        "choice", "position"
    )
    hits = pairs.filter(pl.col("choice").str.strip_chars() == pl.col("text")).unique("at", keep="first")
    return pl.repeat(None, len(text), dtype=pl.Int64, eager=True).scatter(hits["at"], hits["position"])


def readings_of_numbers(table: RawTable, roles: Mapping[str, str]) -> Counter[str]:
    """Of the keys that are numbers, how many name an option "from 0", "from 1", and by its "text"."""
    table = table.with_frame(table.collect(table.frame.head(100_000))).restored([roles["answer"]])
    given = table.column(roles["answer"])
    if given.dtype.is_nested() or given.dtype == pl.Binary or "labels" in roles:
        return Counter()
    text = cells.as_text(given).str.strip_chars()
    number = text.str.strip_suffix(".0").cast(pl.Int64, strict=False)
    if 2 * number.count() <= text.count() or (choices := read_choices(table, roles)) is None:
        return Counter()
    last = choices.list.len().cast(pl.Int64) - 1
    fits = {f"from {first}": int(((number >= first) & (number <= last + first)).sum()) for first in (0, 1)}
    return Counter({**fits, "text": positions_of(text, choices).count()})
