"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Literal

import polars as pl

from benchtui.errors import InputError
from benchtui.sources import columns, limits
from benchtui.sources.formats import grid
from benchtui.sources.formats.raw_table import LINE, RawTable, Unrecognised
from benchtui.text import counted

_SEPARATORS = ",;\t|"
_BATCH_CELLS, _BATCH_ROWS = 25_000, 200  # a batch has at least this many of each
csv.field_size_limit(limits.MAX_LINE_BYTES)


def read_delimited(path: Path, start: str, text: Callable[[], Iterable[str]]) -> RawTable:
    """`text` gives the file's text in whole lines, each time that it is called. `start` is its beginning."""
    sample = list(islice(_lines(start), 2 * grid.HEAD_ROWS))
    declared = re.match(r'"?sep=([,;\t|])', start)  # Excel's hint
    separator = declared[1] if declared else max(_SEPARATORS, key=lambda mark: _fit(sample, mark))
    head = _head(sample, separator)
    at = grid.header_row(head)
    if at is None:
        raise Unrecognised(path, "empty", "Give a table with a header row.")
    width = len(head[at])
    limits.check(path, "columns", width, limits.MAX_COLUMNS, "Save it long, with a row per score.")
    body = _Body(path, separator, width, csv.QUOTE_MINIMAL)
    try:
        cells = pl.concat(body.batches(text(), at + 1), rechunk=True)
    except csv.Error:
        if separator != "\t":
            raise InputError(
                f"{path}, line {body.line}: a quoted cell does not end properly. "
                "Close it, and double any quote in it."
            ) from None
        body = _Body(path, separator, width, csv.QUOTE_NONE)  # as tab-separated files are often written
        cells = pl.concat(body.batches(text(), at + 1), rechunk=True)
    table = grid.to_table(path, head[:at], head[at], cells)
    table.separator = separator
    if separator == "\t":
        _doubt_swallowed_rows(table, width)
    if body.short:
        table.warnings.append(
            f"{counted(len(body.short), 'row')} had fewer cells than the header, first on line "
            f"{body.short[0]}. The absent cells count as empty; check that the file is not cut short."
        )
    return table


@dataclass
class _Body:
    """Reads the rows under the header."""

    path: Path
    separator: str
    width: int
    quoting: Literal[0, 3]
    line: int = 1  # where the next row begins
    short: list[int] = field(default_factory=list)  # the lines of rows that lack cells

    def batches(self, text: Iterable[str], skipped: int) -> Iterator[pl.DataFrame]:
        lines, width = chain.from_iterable(map(_lines, text)), self.width
        above = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        list(islice(above, skipped))
        reader = csv.reader(lines, above.dialect, strict=True, quoting=self.quoting)
        cells: list[str] = []
        done, most = 0, max(_BATCH_CELLS, _BATCH_ROWS * width)
        try:
            for row in reader:
                cells += row if len(row) == width else self._fitted(row, above.line_num + done + 1)
                done = reader.line_num
                if len(cells) >= most:
                    yield _frame(cells, width)
                    cells = []
        finally:
            self.line = above.line_num + done + 1
        yield _frame(cells, width)

    def _fitted(self, row: list[str], line: int) -> list[str]:
        if any(cell.strip() for cell in row[self.width :]):
            raise InputError(
                f"{self.path}, line {line}: {len(row)} cells under a header of {self.width}. Put quotes "
                f"around any cell that holds a {self.separator!r}, or name the extra column."
            )
        if len(row) < self.width and any(cell.strip() for cell in row):
            self.short.append(line)
        return row[: self.width] + [""] * (self.width - len(row))


def _frame(cells: list[str], width: int) -> pl.DataFrame:
    """A frame from its cells, row after row. An empty cell is null."""
    flat = pl.Series(cells, dtype=pl.String)
    flat = flat.set(flat == "", None)
    return pl.DataFrame({str(at): flat.gather_every(width, at) for at in range(width)})


def _lines(text: str) -> io.StringIO:
    # Python's csv module writes two carriage returns on Windows.
    return io.StringIO(text.replace("\r\r\n", "\n") if "\n" in text else text.replace("\r", "\n"), newline="")


def _doubt_swallowed_rows(table: RawTable, width: int) -> None:
    """In a file written with no quoting, a cell that begins with a quote runs on to the next quote."""
    cells = pl.col(pl.String)
    holds_row = cells.str.contains("\n") & (cells.str.count_matches("\t") >= max(width - 1, 1))
    if found := table.collect(table.frame.filter(pl.any_horizontal(holds_row)).select(LINE))[LINE].to_list():
        table.warnings.append(
            f"In {counted(len(found), 'row')}, first row {found[0]}, a quoted cell spans lines that look "
            "like rows. If they are rows, the quote belongs to the text: save the table as CSV or Parquet."
        )


def _head(sample: list[str], separator: str) -> list[list[str]]:
    return list(islice(csv.reader(sample, delimiter=separator, skipinitialspace=True), grid.HEAD_ROWS))


def _fit(sample: list[str], separator: str) -> tuple[bool, int, int]:
    """How well a separator explains the file: known names in the header, then rows as wide as it."""
    rows = _head(sample, separator) if any(separator in line for line in sample) else []
    at = grid.header_row(rows)
    if at is None or len(rows[at]) < 2:
        return False, 0, 0
    widths = Counter(map(len, rows[at:]))
    return any(map(columns.is_known, rows[at])), widths[len(rows[at])], len(rows[at])
