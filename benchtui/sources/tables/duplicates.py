"""Rows that share a key: dropped if they agree, and explained if they do not."""

import shlex
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from benchtui import progress
from benchtui.errors import InputError
from benchtui.sources import columns
from benchtui.sources.formats.raw_table import LINE, quoted
from benchtui.sources.read_options import FILE
from benchtui.sources.tables import grades
from benchtui.sources.tables.keyed_table import ALL, BATCH_ROWS, KeyedTable, key_hash
from benchtui.text import counted, one_line

PART = "__part__"
_FIRST_LOOK = 10_000


def stacked(frames: Sequence[pl.LazyFrame]) -> pl.LazyFrame:
    """The parts' frames as one, each row knowing which part it came from."""
    return pl.concat(frame.with_columns(pl.lit(at, pl.UInt32).alias(PART)) for at, frame in enumerate(frames))


def repeated_hashes(frame: pl.LazyFrame, key: Sequence[str], parts: Sequence[KeyedTable]) -> pl.Series:
    """One hash for each row whose key may have come before. Sorting them takes 8 bytes a row, where
    grouping by the key would take many times that."""
    query, chunks = frame.select(key_hash(key)), []
    lazy = any(part.table.lazy for part in parts)
    for batch in (
        query.collect_batches(chunk_size=BATCH_ROWS) if lazy else [query.collect(engine="streaming")]
    ):
        chunks += batch.to_series().get_chunks()
        progress.report("Checking keys", sum(map(len, chunks)), sum(part.table.height for part in parts))
    hashes = np.empty(sum(map(len, chunks)), np.uint64)
    end = len(hashes)
    while chunks:
        chunk = chunks.pop()
        hashes[end - len(chunk) : end] = chunk.to_numpy()
        end -= len(chunk)
    hashes.sort()
    return pl.Series(hashes[1:][hashes[1:] == hashes[:-1]])


def settle(
    frame: pl.LazyFrame,
    key: Sequence[str],
    fields: Sequence[str],
    parts: Sequence[KeyedTable],
    index: pl.DataFrame,
) -> pl.LazyFrame:
    """`frame`, from `stacked`, with one row to a key. Raises if two rows of a key differ in `fields`."""
    repeated = repeated_hashes(frame, key, parts)
    if repeated.is_empty():
        return frame
    # A table that holds two conditions repeats every key; a few of them are enough to say so.
    for suspects in [repeated.head(_FIRST_LOOK), repeated] if len(repeated) > _FIRST_LOOK else [repeated]:
        rows = (
            frame.filter(key_hash(key).is_in(suspects.implode())).collect(engine="streaming").sort(PART, LINE)
        )
        refuse_conflicts(rows, key, fields, parts, index)
    copies = rows.filter(~pl.struct(key).is_first_distinct())
    for at, count, line in copies.group_by(PART).agg(pl.len(), pl.col(LINE).min()).iter_rows():
        table = parts[at].table
        table.warnings.append(
            f"{counted(count, 'row')} gave the same key and values as an earlier one, first {table.unit} "
            f"{line}; each counts once."
        )
    place = [PART, LINE, *key]
    return frame.join(copies.select(place).lazy(), on=place, how="anti", maintain_order="left")


def refuse_conflicts(
    rows: pl.DataFrame,
    key: Sequence[str],
    fields: Sequence[str],
    parts: Sequence[KeyedTable],
    index: pl.DataFrame,
) -> None:
    """Raise if two of the rows, from `stacked`, have one key and differ in `fields`."""
    versions = rows.unique([*key, *fields], keep="first", maintain_order=True)
    clashes = versions.filter(pl.struct(key).is_duplicated())
    if clashes.height:
        first = clashes.head(1).select(key)
        same_key = [table.join(first, on=key, maintain_order="left") for table in (clashes, rows)]
        raise _conflict(same_key[0], same_key[1], key, fields, parts, index)


def _conflict(
    versions: pl.DataFrame,
    rows: pl.DataFrame,
    key: Sequence[str],
    fields: Sequence[str],
    parts: Sequence[KeyedTable],
    index: pl.DataFrame,
) -> InputError:
    one, other = versions.head(2).rows(named=True)
    part, other_part = parts[one[PART]], parts[other[PART]]
    differing = next(name for name in fields if one[name] != other[name])
    stated = [name for name in key if name != "row" and (name in part.roles or part.wide)]
    what = ", ".join([item_name(index, one["row"]), *(f"{name} {quoted(one[name])}" for name in stated)])
    clash = f"{what} has two values of {differing}, {quoted(one[differing])} and {quoted(other[differing])}"
    if part is not other_part:
        places = f"{part.table.at(one[LINE])} and {other_part.table.at(other[LINE])}"
        absent = [role for role in ("task", "model") if role not in part.roles][:1]
        column = f"a {absent[0]} column" if absent else "different task or model names"
        by_name = (
            f" If each file is a task, add --map task={FILE}."
            if absent == ["task"] and part.kind != "items"
            else ""
        )
        return InputError(f"{places}: {clash}. Open one of the two files, or give them {column}.{by_name}")
    lines = rows.filter(pl.col(PART) == one[PART])[LINE]
    return InputError(
        f"{part.table.name}, {part.table.unit}s {one[LINE]} and {other[LINE]}: duplicate key: {clash}. "
        f"{_remedy(part, lines)}"
    )


def item_name(index: pl.DataFrame, row: int) -> str:
    task, item = index.row(row)[:2]
    return f"task {quoted(task)}" if item == ALL else f"item {quoted(item)} of task {quoted(task)}"


def is_condition(rows: pl.DataFrame, key: Sequence[str], column: str, score: str) -> bool:
    """Whether a column tells apart the rows of a key as a setting would, and not as a result does."""
    kinds, cell = rows[column].n_unique(), pl.col(column)
    per_key = rows.group_by(key).agg(__kinds__=cell.n_unique(), __rows__=pl.len())
    separates = (per_key["__kinds__"] == per_key["__rows__"]).all()
    crosses = kinds > 1 and 5 * (per_key["__kinds__"] == kinds).sum() >= 4 * len(per_key)
    if _is_outcome(rows, column, score):
        return bool(separates and crosses and len(per_key) > 1)
    return bool(crosses or (separates and 1 < kinds <= rows.height // 2))


def _is_outcome(rows: pl.DataFrame, column: str, score: str) -> bool:
    """A column such as `result` gives the score away, so picking one of its values would pick the score."""
    if rows[column].n_unique() == rows.height:  # too few rows to tell by
        return grades.is_graded(rows[column])
    return rows[score].n_unique() > 1 and rows.n_unique([column, score]) == rows[column].n_unique()


def _remedy(part: KeyedTable, lines: pl.Series) -> str:
    """Name the columns that tell the rows apart, and the option that would use them."""
    table = part.table
    rows = table.collect(table.frame.filter(pl.col(LINE).is_in(lines.implode())).drop(LINE))
    # An item's own columns and a score's protocol, such as shots, are read but can also name a condition.
    has_extras = part.kind == "items" or (part.kind in ("scores", "samples") and not part.wide)
    meant = set(part.roles.values()) & part.used if has_extras else part.used
    apart: dict[str, Any] = {
        cells.name: cells[0]
        for cells in rows
        if cells.name not in meant and not cells.dtype.is_nested() and cells.n_unique() > 1
    }
    apart = {name: value for name, value in apart.items() if name not in table.stored}
    if apart and "score" in part.roles and not part.per_task:
        key = list(
            dict.fromkeys(
                part.roles[role] for role in ("model", "task", "item", "seed") if role in part.roles
            )
        )
        everything = table.collect(table.frame.select(*{*key, *apart, part.roles["score"]}).head(BATCH_ROWS))
        repeated = everything.filter(pl.struct(key).is_duplicated())
        apart = {
            name: value
            for name, value in apart.items()
            if columns.find([name], "item")
            or _could_be_picked(everything, repeated, key, name, part.roles["score"])
        }
    if not apart:
        may_be_samples = part.kind == "scores" and not (part.wide or part.per_task)
        return "Remove or correct one of the rows" + (
            "; or if they are samples, add --samples mean." if may_be_samples else "."
        )
    kinds = table.select(*(pl.col(name).n_unique() for name in apart)).row(0, named=True)
    fewest = sorted(apart, key=kinds.__getitem__)
    if part.per_task:
        as_item = _option("map", "item", fewest[-1])
        return f"If {fewest[-1]!r} names the item, add {as_item}; or else {_pick(fewest[:1], apart)}."
    conditions = [name for name in fewest if kinds[name] <= max(table.height // 4, kinds[fewest[0]])][:3]
    remedy = f"The rows differ in {' and '.join(map(repr, conditions))}: {_pick(conditions, apart)}"
    if ids := [name for name in fewest if columns.find([name], "item")]:
        return f"{remedy}; or if {ids[0]!r} names the item, add {_option('map', 'item', ids[0])}."
    if "task" not in part.roles and conditions[0] not in part.roles.values():
        remedy += f", or name the task with {_option('map', 'task', conditions[0])}"
    if part.kind not in ("items", "rankings") and "seed" not in part.roles and len(conditions) == 1:
        remedy += f", or treat them as repeats with {_option('map', 'seed', conditions[0])}"
    return remedy + "."


def _could_be_picked(
    rows: pl.DataFrame, repeated: pl.DataFrame, key: Sequence[str], column: str, score: str
) -> bool:
    """No suggestion may keep only the rows with one score, or with one latency."""
    if _is_outcome(rows, column, score):
        return is_condition(repeated, key, column, score)
    return rows[column].n_unique() <= max(rows.height // 2, 2)


def _pick(names: Sequence[str], example: dict[str, Any]) -> str:
    return "pick one condition with " + " ".join(_option("select", name, example[name]) for name in names)


def _option(option: str, name: str, value: object) -> str:
    return f"--{option} " + shlex.quote(one_line(f"{name}={'' if value is None else value}"))
