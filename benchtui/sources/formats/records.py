"""JSON Lines, and the usual ways of putting a table in one JSON document."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from benchtui import progress
from benchtui.errors import InputError
from benchtui.sources import columns, limits
from benchtui.sources.formats import grid
from benchtui.sources.formats.raw_table import LINE, RawTable, Unrecognised, listed

_PLAIN = bytes(set(range(256)) - set(b'[]{}"'))
_STEP = np.zeros(256, np.int8)
_STEP[list(b"[{")], _STEP[list(b"]}")] = 1, -1
_WIDE = "Give every record the same few keys."


def check_nesting(path: Path, data: bytes) -> None:
    """Parsers recurse, so the depth is measured before one sees the text."""
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _PLAIN).replace(b'""', b"")
    depth, in_text = 0, False
    for start in range(0, len(marks), 1 << 22):
        block = np.frombuffer(marks[start : start + (1 << 22)], np.uint8)
        quoted = np.logical_xor.accumulate(block == ord('"')) ^ in_text
        depths = depth + np.cumsum(np.where(quoted, 0, _STEP[block]))
        limits.check(path, "levels of nesting", int(depths.max()), limits.MAX_NESTING, "Flatten it.")
        depth, in_text = int(depths[-1]), bool(quoted[-1])


def read_json_lines(path: Path, data: bytes) -> RawTable:
    check_nesting(path, data)
    frame = _read_quickly(path, data)
    if frame is not None and frame.height == data.count(b"\n") + (not data.endswith(b"\n")):
        return _table(path, frame, "line")
    records: list[dict[str, Any]] = []
    lines, warnings = [], []
    for line, text in enumerate(data.splitlines(), 1):
        if line % 50_000 == 0:
            progress.report(f"Reading {path.name}")
        if not text.strip():
            continue
        try:
            record = json.loads(text.decode().lstrip("\ufeff"))
        except ValueError as error:
            # A judge that was killed leaves half a line, and its other rankings are sound.
            if line > data.count(b"\n") and records and "ranked_gwa_ids" in records[-1]:
                warnings.append(f"Line {line} is cut short, and was skipped.")
                break
            reason = getattr(error, "msg", error)
            raise InputError(
                f"{path}, line {line}: not valid JSON ({reason}). Correct or remove the line."
            ) from None
        if not isinstance(record, dict):
            raise InputError(f'{path}, line {line}: not a JSON object. Write each row as {{"item": ...}}.')
        records.append(record)
        lines.append(line)
    table = _table(path, _frame(path, records), "line")
    table.frame = table.frame.with_columns(pl.Series(LINE, lines, pl.UInt32))
    table.warnings += warnings
    return table


def _read_quickly(path: Path, data: bytes) -> pl.DataFrame | None:
    try:
        schema = pl.scan_ndjson(data, infer_schema_length=None).collect_schema()
        limits.check(path, "keys", _count_keys(pl.Struct(schema)), limits.MAX_COLUMNS, _WIDE)
        # Polars shuffles the keys of a wide record, and the order of the axes breaks ties.
        first = json.loads(data[: data.find(b"\n") + 1 or None])
        frame = pl.read_ndjson(data, schema={name: schema[name] for name in (*first, *schema)})
        # Beside one fraction, Polars makes floats of long whole numbers too, and rounds them.
        floats = (cells for cells in frame if cells.dtype.is_float())
        return None if any((cells.abs() >= 2**53).any() for cells in floats) else frame
    except (ValueError, KeyError, TypeError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None


def _count_keys(dtype: object) -> int:
    if isinstance(dtype, pl.Struct):
        return sum(_count_keys(field.dtype) for field in dtype.fields)
    return _count_keys(dtype.inner) if isinstance(dtype, pl.List) else 1


def starts_as_lines(data: bytes) -> bool:
    first, _, rest = data[: limits.MAX_LINE_BYTES].lstrip().partition(b"\n")
    return first.startswith(b"{") and first.rstrip().endswith(b"}") and rest.lstrip().startswith(b"{")


def check_document(path: Path, size: int) -> None:
    limits.check(path, "bytes", size, limits.MAX_DOCUMENT_BYTES, "Save it as JSON Lines or Parquet.")


def read_json(path: Path, data: bytes) -> RawTable:
    check_nesting(path, data)
    check_document(path, len(data))
    try:
        document = json.loads(data)
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}. Correct it, or save it again.") from None
    records, remark = _records(document)
    if not records:
        raise Unrecognised(path, "JSON that holds no table", "Give a list of objects, one for each row.")
    table = _table(path, _frame(path, records), "record")
    table.remarks += filter(None, [remark])
    return table


def _is_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def _records(document: Any) -> tuple[list[dict[str, Any]], str]:
    """The rows of a document, and a remark if there was a choice to make."""
    if _is_records(document):
        return document, ""
    if not isinstance(document, dict) or not document:
        return [], ""
    values = list(document.values())
    names, rows = document.get("columns"), document.get("data")
    if (  # pandas' "split"
        isinstance(names, list)
        and isinstance(rows, list)
        and all(isinstance(row, list) and len(row) == len(names) for row in rows)
    ):
        return [dict(zip(map(str, names), row, strict=True)) for row in rows], ""
    if len(lists := [key for key, value in document.items() if _is_records(value)]) == 1:
        others = [key for key in document if key != lists[0]]
        return document[lists[0]], f"rows from {lists[0]!r}, without {listed(others)}" if others else ""
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)], ""
    if all(isinstance(value, dict) for value in values):
        if columns.find(document, "item") and all(value.keys() == values[0].keys() for value in values):
            return [{name: cells[at] for name, cells in document.items()} for at in values[0]], ""  # pandas
        if columns.find(values[0], "item"):
            return values, ""
    return [], ""


def _frame(path: Path, records: list[dict[str, Any]]) -> pl.DataFrame:
    names = list(dict.fromkeys(name for record in records for name in record))
    limits.check(path, "keys", len(names), limits.MAX_COLUMNS, _WIDE)
    try:
        return pl.DataFrame({name: _column([record.get(name) for record in records]) for name in names})
    except UnicodeError:
        raise InputError(
            f"{path} holds half of a \\u escape pair, which is not text. Save it again."
        ) from None


def _column(values: list[Any]) -> pl.Series:
    """A column of one type keeps it. Any other becomes text, so that no value is coerced or lost."""
    values = [None if value != value else value for value in values]  # pandas writes NaN for missing
    kinds = {type(value) for value in values} - {type(None)}
    if kinds <= {int, float} and all(abs(value) < 2**53 for value in values if type(value) is int):
        return pl.Series(values, dtype=pl.Float64 if float in kinds else pl.Int64)
    if kinds == {bool}:
        return pl.Series(values, dtype=pl.Boolean)
    if kinds == {list}:
        lists = [value and [_as_text(entry) for entry in value] for value in values]
        return pl.Series(lists, dtype=pl.List(pl.String))
    return pl.Series([_as_text(value) for value in values], dtype=pl.String)


def _as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _table(path: Path, frame: pl.DataFrame, unit: str) -> RawTable:
    if not frame.width:
        raise Unrecognised(path, "empty", "Give one JSON object on each line.")
    frame.columns = grid.checked_names([name.strip() for name in frame.columns], path)
    return RawTable.of(path, frame, unit=unit)
