"""Excel workbooks: a table for each visible sheet."""

import io
import re
import zipfile
import zlib
from pathlib import Path

import polars as pl

from benchtui.errors import InputError
from benchtui.sources import limits
from benchtui.sources.formats import grid
from benchtui.sources.formats.raw_table import RawTable, Unrecognised, listed

_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_DOUBTFUL = {
    "The workbook has cells with errors, such as {}. They count as empty.": re.compile(
        rb' t="e"[^>]*>(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)?<v>(#[^<]{1,20})<'
    ),
    "The workbook holds {} as text. As a number, its point marks decimals and not thousands.": re.compile(
        rb"<t[^>]*>([1-9]\d{0,2}\.\d{3})</t>"
    ),
    "The workbook has formulas with no saved value, such as ={}. They count as empty: open it in a "
    "spreadsheet and save it.": re.compile(
        rb"<c (?![^>]*t=.str)[^>]*><f>([^<]{1,60})[^<]*</f>(?:<v ?/>|<v></v>|</c>)"
    ),
    "The workbook shows numbers padded with zeros, by the format {}. They are read without the zeros: "
    "store ids as text.": re.compile(rb'formatCode="(00+)"'),
}
_SMALLER = "Save the table as CSV or Parquet."


def read_workbook(path: Path, data: bytes, *, header: bool = True) -> list[RawTable]:
    import fastexcel

    tables, hidden = [], []
    try:
        _check_size(path, data)
        warnings = _doubtful_cells(data)
        book = fastexcel.read_excel(data)
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if not sheet.height:
                continue
            if sheet.visible != "visible":
                hidden.append(name)
                continue
            numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float")
            cells = pl.DataFrame(list(map(_in_full, sheet.to_polars(), numbers.to_polars())))
            if head := grid.split_head(cells.head(grid.HEAD_ROWS).rows(), header=header):
                tables.append(grid.to_table(path, *head, cells.slice(len(head[0]))))
                tables[-1].sheet, tables[-1].accented = name, True
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"{path} is a damaged workbook ({reason}). Save it again, or as CSV.") from None
    if not tables:
        raise Unrecognised(path, "an empty workbook", "Give a sheet with a header row.")
    tables[0].warnings += warnings
    if hidden:
        tables[0].remarks.append(f"hidden sheets not read: {listed(hidden)}")
    if len(tables) == 1:
        tables[0].sheet = None
    return tables


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """The reader rounds a number that it gives as text; put the lost digits back."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, text).alias(text.name)


def _doubtful_cells(data: bytes) -> list[str]:
    """Warnings about cells that the reader passes on without saying what they were."""
    found: dict[str, bytes] = {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            if name.startswith(("xl/worksheets/sheet", "xl/sharedStrings", "xl/styles")):
                with archive.open(name) as xml:
                    while block := xml.read(1 << 24):
                        for warning, pattern in _DOUBTFUL.items():
                            if warning not in found and (match := pattern.search(block)):
                                found[warning] = match[1]
    return [warning.format(cell.decode(errors="replace")) for warning, cell in found.items()]


def _check_size(path: Path, data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise Unrecognised(
                path, "an archive, not a table", "Unpack it; for harness logs, run `benchtui import`."
            )
        allowed = limits.expansion_limit(len(data), limits.MAX_DOCUMENT_BYTES)
        unpacked = sum(entry.file_size for entry in archive.infolist())
        limits.check(path, "bytes once unpacked", unpacked, allowed, _SMALLER)
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as sheet:
                    extent = _EXTENT.search(sheet.read(4096))
                if extent:  # one stray cell far away makes the reader allocate all the cells up to it
                    width = sum((letter - 64) * 26**at for at, letter in enumerate(reversed(extent[1])))
                    cells = width * int(extent[2])
                    limits.check(path, "cells in a sheet", cells, limits.MAX_SHEET_CELLS, _SMALLER)
