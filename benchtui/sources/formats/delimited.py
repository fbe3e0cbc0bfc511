"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import polars as pl

from benchtui import progress
from benchtui.errors import InputError
from benchtui.sources import columns, limits
from benchtui.sources.formats import grid
from benchtui.sources.formats.raw_table import LINE, RawTable, Unrecognised
from benchtui.text import counted

_SEPARATORS = ",;\t|"
_SAMPLE_BYTES = 1 << 20
csv.field_size_limit(limits.MAX_LINE_BYTES)


def read_delimited(path: Path, data: bytes) -> RawTable:
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    elif data[: data.find(b"\n")].endswith(b"\r\r"):  # Python's csv module writes these on Windows
        data = data.replace(b"\r\r\n", b"\n")
    sample = _sample(data)
    declared = re.match(r'"?sep=([,;\t|])', sample)  # Excel's hint
    separator = declared[1] if declared else max(_SEPARATORS, key=lambda mark: _fit(sample, mark))
    head, ends = _head(sample, separator)
    at = grid.header_row(head)
    if at is None:
        raise Unrecognised(path, "empty", "Give a table with a header row.")
    width = len(head[at])
    limits.check(path, "columns", width, limits.MAX_COLUMNS, "Save it long, with a row per score.")
    start = len(sample[: ends[at - 1]].encode()) if at else 0
    body = _read_quickly(data[start:], separator, width)
    short: list[int] = []
    if body is None:
        body, short = _read_carefully(path, data, separator, at, width)
    table = grid.to_table(path, head[:at], head[at], body)
    table.separator = separator
    if separator == "\t" and b'"' in data:
        _doubt_swallowed_rows(table, width)
    if short:
        table.warnings.append(
            f"{counted(len(short), 'row')} had fewer cells than the header, first on line {short[0]}. "
            "The absent cells count as empty; check that the file is not cut short."
        )
    return table


def _doubt_swallowed_rows(table: RawTable, width: int) -> None:
    """In a file written with no quoting, a cell that begins with a quote runs on to the next quote."""
    cells = pl.col(pl.String)
    holds_row = cells.str.contains("\n") & (cells.str.count_matches("\t") >= max(width - 1, 1))
    if found := table.collect(table.frame.filter(pl.any_horizontal(holds_row)).select(LINE))[LINE].to_list():
        table.warnings.append(
            f"In {counted(len(found), 'row')}, first row {found[0]}, a quoted cell spans lines that look "
            "like rows. If they are rows, the quote belongs to the text: save the table as CSV or Parquet."
        )


def _sample(data: bytes) -> str:
    """The start of the file: enough whole lines to find the header in."""
    end = 0
    for _ in range(2 * grid.HEAD_ROWS):
        end = data.find(b"\n", end) + 1 or len(data)
        if end == len(data) or end > _SAMPLE_BYTES:
            break
    return data[:end].decode()


def _head(sample: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and where in the sample each one ends."""
    stream = io.StringIO(sample, newline="")
    rows, ends = [], []
    for row in islice(csv.reader(stream, delimiter=separator, skipinitialspace=True), grid.HEAD_ROWS):
        rows.append(row)
        ends.append(stream.tell())
    return rows, ends


def _fit(sample: str, separator: str) -> tuple[bool, int, int]:
    """How well a separator explains the file: known names in the header, then rows as wide as it."""
    rows = _head(sample, separator)[0] if separator in sample else []
    at = grid.header_row(rows)
    if at is None or len(rows[at]) < 2:
        return False, 0, 0
    widths = Counter(map(len, rows[at:]))
    return any(map(columns.is_known, rows[at])), widths[len(rows[at])], len(rows[at])


def _read_quickly(data: bytes, separator: str, width: int) -> pl.DataFrame | None:
    """The rows under the header, or None if they are not regular enough to trust Polars with."""
    mark = separator.encode()
    if re.search(re.escape(mark) + rb' +"[^"]', data[:_SAMPLE_BYTES]):  # Polars would keep these quotes
        return None
    schema = {str(at): pl.String for at in range(width)}
    try:
        body = pl.read_csv(data, separator=separator, has_header=False, schema=schema).slice(1)
    except pl.exceptions.PolarsError:
        return None
    if body[:, -1].has_nulls():
        filled = body.select(pl.any_horizontal(pl.all().is_not_null()).sum()).item()
        if data.count(mark) < (filled + 1) * (width - 1):
            return None
    return body


def _read_carefully(
    path: Path, data: bytes, separator: str, header: int, width: int
) -> tuple[pl.DataFrame, list[int]]:
    """The rows under the header, and the lines of those that are too short."""
    stream = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    for _ in islice(reader, header + 1):
        pass
    done = reader.line_num
    # Tab-separated files are often written with no quoting at all.
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE) if separator == "\t" else (csv.QUOTE_MINIMAL,):
        stream.seek(0)
        lines = islice(stream, done, None)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True, quoting=quoting)
        blocks: list[pl.DataFrame] = []
        rows: list[list[str | None]] = []
        short, line = [], done + 1
        try:
            for row in reader:
                if any(cell.strip() for cell in row[width:]):
                    raise InputError(
                        f"{path}, line {line}: {len(row)} cells under a header of {width}. Put quotes "
                        f"around any cell that holds a {separator!r}, or name the extra column."
                    )
                if len(row) < width and any(cell.strip() for cell in row):
                    short.append(line)
                rows.append([*(cell or None for cell in row[:width]), *[None] * (width - len(row))])
                line = done + reader.line_num + 1
                if len(rows) * width >= 500_000:
                    progress.report(f"Reading {path.name}")
                    blocks.append(_frame(rows, width))
                    rows = []
        except csv.Error:
            continue
        return pl.concat([*blocks, _frame(rows, width)]), short
    raise InputError(
        f"{path}, line {line}: a quoted cell does not end properly. Close it, and double any quote in it."
    )


def _frame(rows: list[list[str | None]], width: int) -> pl.DataFrame:
    return pl.DataFrame(rows, schema={str(at): pl.String for at in range(width)}, orient="row")
