"""Any frame as CSV, TSV, JSON, JSON Lines, Parquet or Markdown, at full precision."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import polars as pl

from benchtui import progress
from benchtui.export.formats import format_of
from benchtui.files import atomic_write
from benchtui.notice import Notice
from benchtui.present.render.escapes import markdown_text
from benchtui.sources.formats.formulas import guarded

#: JSON has no infinite number, and null means not measured. Python's float() and JavaScript's Number()
#: both read this text.
INFINITY = "Infinity"
_ROWS_AT_ONCE = 50_000


def save_table(
    frame: pl.DataFrame, path: Path, format: str | None = None, notices: Sequence[Notice] = ()
) -> None:
    """Write atomically, in the format that the extension names. The caller asks before overwriting."""
    format = format or format_of(path)
    with atomic_write(path) as scratch, scratch.open("wb") as file:
        write_table(frame, file, format, notices)


def table_text(frame: pl.DataFrame, format: str = "tsv", notices: Sequence[Notice] = ()) -> str:
    """Give the table as text, for the clipboard."""
    write_table(frame, held := BytesIO(), format, notices)
    return held.getvalue().decode()


def write_table(frame: pl.DataFrame, file: BinaryIO, format: str, notices: Sequence[Notice] = ()) -> None:
    frame = frame.with_columns(pl.selectors.float().fill_nan(None))
    if format == "parquet":
        metadata = {"benchtui.warnings": json.dumps([notice.text for notice in notices])}
        if any(notice.code == "simulated" for notice in notices):
            metadata["benchtui"] = json.dumps({"simulated": True})
        plain = frame.with_columns((pl.selectors.enum() | pl.selectors.categorical()).cast(pl.String))
        # Through memory, so that a full disk is an OSError of ours, not an error inside Polars.
        plain.write_parquet(held := BytesIO(), metadata=metadata)
        file.write(held.getbuffer())
        return
    if format == "markdown":
        pieces = _markdown(frame, notices)
    elif format in ("json", "jsonl"):
        pieces = _json(frame, as_array=format == "json")
    else:
        pieces = _delimited(frame, {"csv": ",", "tsv": "\t"}[format])
    for piece in pieces:
        file.write(piece.encode())


def _parts(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for start in range(0, frame.height, _ROWS_AT_ONCE):
        progress.report("Writing", start, frame.height)
        yield frame.slice(start, _ROWS_AT_ONCE).with_columns(
            pl.selectors.binary().bin.encode("hex"), pl.selectors.duration().dt.to_string("iso")
        )


def flattened(frame: pl.DataFrame) -> pl.DataFrame:
    """Turn lists and structs into JSON text, and categories into text."""
    columns = []
    for position, (name, dtype) in enumerate(frame.schema.items()):
        cell = pl.nth(position)  # pl.col would take a name such as "*" for a pattern
        if dtype.is_nested():
            encoded = pl.struct(v=cell).struct.json_encode().str.strip_prefix('{"v":').str.strip_suffix("}")
            columns.append(pl.when(cell.is_not_null()).then(encoded).alias(name))
        elif isinstance(dtype, pl.Enum | pl.Categorical):
            columns.append(cell.cast(pl.String))
    return frame.with_columns(columns)


def _delimited(frame: pl.DataFrame, separator: str) -> Iterator[str]:
    def lines(part: pl.DataFrame) -> str:
        texts = [(at, name) for at, (name, dtype) in enumerate(part.schema.items()) if dtype == pl.String]
        safe = part.with_columns(guarded(pl.nth(at)).alias(name) for at, name in texts)
        return safe.write_csv(separator=separator, include_header=False)

    yield lines(pl.DataFrame([frame.columns], orient="row"))
    yield from (lines(flattened(part)) for part in _parts(frame))


def _json(frame: pl.DataFrame, as_array: bool) -> Iterator[str]:
    before, between = ("[\n", ",\n") if as_array else ("", "\n")
    for part in _parts(frame):
        yield before + part.select(_records(part).str.join(between)).item()
        before = between
    if frame.is_empty():
        yield "[]\n" if as_array else ""
    else:
        yield "\n]\n" if as_array else "\n"


def _records(part: pl.DataFrame) -> pl.Expr:
    """Each row as a JSON object. Polars would write an infinite value as null."""

    def members(*positions: int) -> pl.Expr:
        return pl.struct(pl.nth(positions)).struct.json_encode().str.strip_prefix("{").str.strip_suffix("}")

    def unbounded(position: int) -> bool:
        column = part.to_series(position)
        return column.dtype.is_float() and column.is_infinite().any()

    pieces = []
    for special, run in groupby(range(part.width), unbounded):
        if not special:
            pieces.append(members(*run))
            continue
        for at in run:
            name = json.dumps(part.columns[at], ensure_ascii=False)
            above = pl.when(pl.nth(at) == math.inf).then(pl.lit(f'{name}:"{INFINITY}"'))
            below = above.when(pl.nth(at) == -math.inf).then(pl.lit(f'{name}:"-{INFINITY}"'))
            pieces.append(below.otherwise(members(at)))
    return pl.concat_str(pl.lit("{"), pl.concat_str(pieces, separator=","), pl.lit("}"))


def _markdown(frame: pl.DataFrame, notices: Sequence[Notice]) -> Iterator[str]:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |\n"

    def cells(column: pl.Series) -> list[str]:
        texts: list[str] = column.cast(pl.String).fill_null("").to_list()
        if column.dtype != pl.String:
            return texts
        escaped = {text: markdown_text(text) for text in set(texts)}
        return [escaped[text] for text in texts]

    yield from (f"> Warning: {markdown_text(notice.text)}\n\n" for notice in notices)
    yield line([markdown_text(name) for name in frame.columns])
    yield line(["---:" if dtype.is_numeric() else "---" for dtype in frame.dtypes])
    for part in _parts(frame):
        yield "".join(map(line, zip(*map(cells, flattened(part)), strict=True)))


def json_text(data: object) -> str:
    """Strictly valid JSON: NaN becomes null, and an infinite number "Infinity"."""

    def valid(value: object) -> object:
        if isinstance(value, float) and not math.isfinite(value):
            return None if math.isnan(value) else INFINITY if value > 0 else f"-{INFINITY}"
        if isinstance(value, Mapping):
            return {key: valid(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [valid(each) for each in value]
        return valid(value.tolist()) if hasattr(value, "tolist") else value

    return json.dumps(valid(data), indent=2, ensure_ascii=False, allow_nan=False)
