"""Any table file as a frame. The format comes from the content, then from the name."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import polars as pl

from benchtui.errors import InputError
from benchtui.sources import limits
from benchtui.sources.formats import delimited, grid, records
from benchtui.sources.formats.encoding import read_bytes, to_utf8, unreadable
from benchtui.sources.formats.raw_table import EAGER_ROWS, LINE, RawTable, Unrecognised

#: What is looked at in a folder. A file that the user names is read whatever it is called.
SUFFIXES = (".csv", ".tsv", ".parquet", ".pq", ".jsonl", ".ndjson", ".json", ".xlsx")
_TALL = 500_000  # rows
_JSON = (".json", ".jsonl", ".ndjson")
_PARQUET, _ZIP, _OLD_EXCEL = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_tables(path: Path) -> list[RawTable]:
    # Polars opens only those paths that are text.
    if path.is_file() and str(path.absolute()).isprintable() and _starts_with(path, _PARQUET):
        return [_read_parquet(path, path.absolute())]
    data = read_bytes(path, check=_size_check(path))
    if data.startswith(_PARQUET):
        return [_read_parquet(path, data)]
    if data.startswith(_ZIP):
        from benchtui.sources.formats.workbook import read_workbook

        return read_workbook(path, data)
    if data.startswith(_OLD_EXCEL):
        raise Unrecognised(path, "an old or encrypted Excel file", "Save it as xlsx or CSV.")
    if data.startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is a Git LFS pointer, not the data. Run `git lfs pull`.")
    suffix = suffix_of(path)
    if suffix in (".parquet", ".pq", ".xlsx"):
        raise InputError(f"{path} is not the {suffix[1:]} file that its name says. Copy or save it again.")
    data, encoding = to_utf8(data, path)
    if data.startswith(b"```"):  # copied from a chat or a README
        data = b"\n" + data.partition(b"\n")[2].rstrip().removesuffix(b"```")
    if suffix in _JSON and not data[:4096].strip():
        raise Unrecognised(path, "empty", "Give a table with at least one row.")
    layout = _layout(suffix, data)
    if layout == "document":
        table = records.read_json(path, data)
    else:
        _check_lines(path, data)
        table = (records.read_json_lines if layout == "lines" else delimited.read_delimited)(path, data)
    table.accented = not data.isascii() or (layout != "delimited" and b"\\u03" in data)
    if encoding == "windows-1252":  # a guess, unlike the others
        table.remarks.append("read as Windows-1252")
    return [table]


def _layout(suffix: str, head: bytes) -> Literal["document", "lines", "delimited"]:
    start = head[:4096].lstrip()[:1]
    if suffix not in _JSON and (suffix in SUFFIXES or start not in (b"{", b"[")):
        return "delimited"
    named_lines = suffix in _JSON and suffix != ".json" and start != b"["
    return "lines" if named_lines or records.starts_as_lines(head) else "document"


def _size_check(path: Path) -> Callable[[bytes, int], None]:
    """The limits on a line and on a JSON document, for a file that is still arriving."""
    layout, line = "", 0

    def check(block: bytes, total: int) -> None:
        nonlocal layout, line
        if not layout:
            head = block.lstrip(b"\xef\xbb\xbf\xfe\xff\0").replace(b"\0", b"")  # in any encoding
            layout = "binary" if block.startswith((_PARQUET, _ZIP)) else _layout(suffix_of(path), head)
        if layout == "document":
            records.check_document(path, max(total, path.stat().st_size))
        elif layout != "binary":
            end = block.rfind(b"\n") + 1 or block.rfind(b"\r") + 1
            line = len(block) - end + (0 if end else line)
            _check_line(path, line)

    return check


def _check_line(path: Path, length: int) -> None:
    limits.check(
        path, "bytes on one line", length, limits.MAX_LINE_BYTES, "Put each row on a line of its own."
    )


def _starts_with(path: Path, mark: bytes) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(mark)) == mark
    except OSError as error:
        raise unreadable(path, error) from error


def _check_lines(path: Path, data: bytes) -> None:
    start, most = 0, limits.MAX_LINE_BYTES
    while len(data) - start > most:
        end = max(data.rfind(mark, start, start + most + 1) for mark in (b"\n", b"\r"))
        if end < 0:
            _check_line(path, most + 1)
        start = end + 1


def _read_parquet(path: Path, source: Path | bytes) -> RawTable:
    try:
        frame = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        given = frame.collect_schema().names()
        names = grid.checked_names(given, path)
        frame = frame.rename({old: new for old, new in zip(given, names, strict=True) if old != new})
        height = frame.select(pl.len()).collect().item()
        limits.check(path, "rows", height, limits.MAX_TABLE_ROWS, "Keep fewer items or runs.")
        if height <= EAGER_ROWS:
            return RawTable.of(path, _in_one_piece(frame, height))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise damaged(path, error) from None
    return RawTable(path, frame.with_row_index(LINE, 1), height, lazy=True)


def _in_one_piece(frame: pl.LazyFrame, height: int) -> pl.DataFrame:
    """Or later queries would each copy the pieces. A tall table goes by columns, which reuses memory."""

    def read(query: pl.LazyFrame) -> pl.DataFrame:
        return query.collect(engine="in-memory").rechunk()

    if height < _TALL:
        return read(frame)
    schema = frame.collect_schema()
    slowest_first = sorted(schema, key=lambda name: not schema[name].is_nested())
    with ThreadPoolExecutor(2) as pool:
        columns = {name: pool.submit(read, frame.select(name)) for name in slowest_first}
        return pl.DataFrame([columns[name].result().to_series() for name in schema])


def damaged(path: object, error: BaseException) -> InputError:
    reason = str(error).partition("\n")[0][:200]
    return InputError(f"{path} cannot be read ({reason}). If it is damaged, copy or save it again.")
