"""Any table file as a frame. The format comes from the content, then from the name."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import Literal

import polars as pl

from benchtui.errors import InputError
from benchtui.sources import limits
from benchtui.sources.formats import delimited, grid, records
from benchtui.sources.formats.encoding import Decoder, byte_blocks, unreadable, whole_lines
from benchtui.sources.formats.raw_table import EAGER_ROWS, LINE, RawTable, Unrecognised

#: What is looked at in a folder. A file that the user names is read whatever it is called.
SUFFIXES = (".csv", ".tsv", ".parquet", ".pq", ".jsonl", ".ndjson", ".json", ".xlsx")
_TALL = 500_000  # rows
_JSON = (".json", ".jsonl", ".ndjson")
_PARQUET, _ZIP, _OLD_EXCEL = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_tables(path: Path, encoding: str | None = None) -> list[RawTable]:
    # Polars opens only those paths that are text.
    if path.is_file() and str(path.absolute()).isprintable() and _starts_with(path, _PARQUET):
        return [_read_parquet(path, path.absolute())]
    # A file is measured before any of it is held. A pipe cannot be read twice, so it is held as it passes.
    is_file = path.is_file()
    held = [block for at, block in enumerate(_within_limits(path)) if at == 0 or not is_file]
    head, suffix = held[0] if held else b"", suffix_of(path)

    def blocks() -> Iterable[bytes]:
        return byte_blocks(path) if is_file else held

    if head.startswith(_PARQUET):
        return [_read_parquet(path, b"".join(blocks()))]
    if head.startswith(_ZIP):
        from benchtui.sources.formats.workbook import read_workbook

        return read_workbook(path, b"".join(blocks()))
    if head.startswith(_OLD_EXCEL):
        raise Unrecognised(path, "an old or encrypted Excel file", "Save it as xlsx or CSV.")
    if head.startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is a Git LFS pointer, not the data. Run `git lfs pull`.")
    if suffix in (".parquet", ".pq", ".xlsx"):
        raise InputError(f"{path} is not the {suffix[1:]} file that its name says. Copy or save it again.")
    return [_read_text_table(path, blocks, Decoder(path, encoding))]


def _read_text_table(path: Path, blocks: Callable[[], Iterable[bytes]], decoder: Decoder) -> RawTable:
    def text() -> Iterator[str]:
        pieces = whole_lines(decoder.text(blocks()))
        first = next(pieces)
        if first.startswith("```"):  # copied from a chat or a README
            whole = "".join([first, *pieces])
            first = "\n" + whole.partition("\n")[2].rstrip().removesuffix("```")
        return chain([first], pieces)

    start = "".join(islice(text(), 2))
    if not start.strip():
        raise Unrecognised(path, "empty", "Give a table with at least one row.")
    layout = _layout(suffix_of(path), start)
    if layout == "delimited":
        table = delimited.read_delimited(path, start, text)
    else:
        table = (records.read_json_lines if layout == "lines" else records.read_json)(path, text())
    table.accented = table.accented or not decoder.is_ascii
    table.warnings += decoder.warnings
    return table


def _layout(suffix: str, start: str) -> Literal["document", "lines", "delimited"]:
    first, _, rest = start.lstrip().partition("\n")
    if suffix not in _JSON and (suffix in SUFFIXES or not first.startswith(("{", "["))):
        return "delimited"
    named_lines = suffix in _JSON and suffix != ".json" and not first.startswith("[")
    shaped_as_lines = first.startswith("{") and first.rstrip().endswith("}") and rest.lstrip().startswith("{")
    return "lines" if named_lines or shaped_as_lines else "document"


def _within_limits(path: Path) -> Iterator[bytes]:
    """The file's blocks, refused as soon as a line or a JSON document is too long."""
    layout, total, line = "", 0, 0
    for block in byte_blocks(path):
        if not layout:
            letters = block.decode("ascii", "ignore").replace("\0", "")
            layout = "binary" if block.startswith((_PARQUET, _ZIP)) else _layout(suffix_of(path), letters)
        total += len(block)
        if layout == "document":
            limits.check(path, "bytes", total, limits.MAX_DOCUMENT_BYTES, "Save it as JSON Lines or Parquet.")
        elif layout != "binary":
            mark = b"\n" if b"\n" in block else b"\r"
            longest = line + len(block.partition(mark)[0])
            line = len(block.rpartition(mark)[2]) if mark in block else longest
            remedy = "Put each row on a line of its own."
            limits.check(path, "bytes on one line", max(longest, line), limits.MAX_LINE_BYTES, remedy)
        yield block


def _starts_with(path: Path, mark: bytes) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(mark)) == mark
    except OSError as error:
        raise unreadable(path, error) from error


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
    """Rechunk once, so that later queries do not each copy. A tall table goes by columns, to reuse memory."""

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
