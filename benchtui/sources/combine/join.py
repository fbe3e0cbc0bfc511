"""Gives every part's keys their rows in one index, and says how well the sources matched."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from benchtui.errors import InputError
from benchtui.ids import index_keys
from benchtui.sources.formats import cells
from benchtui.sources.formats.raw_table import listed, quoted
from benchtui.sources.kinds.keyed_table import ALL, KeyedTable, check_items
from benchtui.text import counted


def join(parts: Sequence[KeyedTable]) -> tuple[pl.DataFrame, dict[KeyedTable, KeyedTable]]:
    """The index of items, and each part with its `rows` there."""
    for part in parts:
        check_items(part.table.name, len(part.keys))
    numbered = all("task" in part.keys and _counts_up(part.keys["item"]) for part in parts)
    keys = [_numbered_keys(part) if numbered else part.text_keys() for part in parts]
    keys = keys if numbered else _with_whole_numbers(parts, keys)
    with_tasks = [own for own in keys if "task" in own]
    if len(with_tasks) < len(keys):
        known = pl.concat(with_tasks).unique() if with_tasks else None
        keys = [
            own if "task" in own else _with_tasks(part, own, known)
            for part, own in zip(parts, keys, strict=True)
        ]
    index, rows = index_keys(keys)
    index = index.cast({"item": pl.String})
    check_items("The set of sources", index.height)
    tasks = index["task"].rle().struct.field("value")
    parts[0].table.warnings += cells.look_alikes(tasks, "tasks")
    return index, {part: replace(part, rows=own) for part, own in zip(parts, rows, strict=True)}


def _with_whole_numbers(parts: Sequence[KeyedTable], keys: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """pandas writes the id 1 as 1.0 once a cell is empty.

    Where the sources have both forms, they are one id.
    """
    if not any(own["item"].str.ends_with(".0").any() for own in keys):
        return keys
    ids = pl.concat([own["item"] for own in keys]).unique()
    pointed = ids.filter(ids.str.contains(r"^-?[0-9]+\.[0-9]+$"))
    whole = pointed.str.strip_suffix(".0")
    if not pointed.str.ends_with(".0").all() or not whole.is_in(ids.implode()).any():
        return keys
    for part, own in zip(parts, keys, strict=True):
        if len(found := own["item"].filter(own["item"].is_in(pointed.implode()))):
            part.table.remarks.append(f"ids such as {found[0]} read as {found[0].removesuffix('.0')}")
    return [own.with_columns(pl.col("item").replace(pointed, whole)) for own in keys]


def _counts_up(ids: pl.Series) -> bool:
    return ids.dtype.is_integer() and not ids.cast(pl.UInt32, strict=False).has_nulls()


def _numbered_keys(part: KeyedTable) -> pl.DataFrame:
    """Ids that are numbers are quicker to order as numbers."""
    return pl.DataFrame([cells.as_text(part.keys["task"]), part.keys["item"].cast(pl.UInt32)])


def _with_tasks(part: KeyedTable, keys: pl.DataFrame, known: pl.DataFrame | None) -> pl.DataFrame:
    """Keys that name no task take it from the other sources, where those leave no doubt."""
    if known is None or known.is_empty():
        return keys.select(task=pl.lit(ALL), item="item")
    tasks = known["task"].unique()
    if len(tasks) == 1:
        part.table.remarks.append(f"no task column, so its items are taken to be of {tasks[0]}")
        return keys.select(task=pl.lit(tasks[0]), item="item")
    candidates = known.join(keys, on="item", how="semi")
    if len(shared := candidates.filter(pl.col("item").is_duplicated())):
        item = shared["item"].min()
        raise InputError(
            f"{part.table.name} has no task column, and the other sources have an item {quoted(item)} in "
            f"several tasks: {listed(shared.filter(item=item)['task'].sort(), 3)}. Add a task column, or "
            "name yours with --map task=COLUMN."
        )
    part.table.remarks.append("no task column, so its ids were looked up in the other sources")
    found = keys.join(candidates, on="item", how="left", maintain_order="left")
    return found.select(pl.col("task").fill_null(ALL), "item")


def report_matches(index: pl.DataFrame, groups: Sequence[Sequence[KeyedTable]]) -> None:
    """Tell each table, given by its parts, how many of its items another table has too."""
    if len(groups) < 2:
        return
    tables_with = np.zeros(index.height, np.uint32)
    for parts in groups:
        tables_with[parts[0].rows] += 1  # once for each item, however many rows it has
    kinds = [{part.kind for part in parts} for parts in groups]
    for (first, *_), kind in zip(groups, kinds, strict=True):
        own = np.zeros(index.height, np.bool_)
        own[first.rows] = True
        total, matched = int(own.sum()), int((own & (tables_with > 1)).sum())
        share = "all keys" if matched == total > 0 else f"{matched:,} of {counted(total, 'key')}"
        # Tables of one kind often divide a benchmark between them, a task to a file.
        others = [
            parts[0] for parts, its in zip(groups, kinds, strict=True) if its != kind and len(parts[0].rows)
        ]
        others = others or [
            parts[0] for parts in groups if not set(parts[0].roles) <= set(first.roles) and len(parts[0].rows)
        ]
        if matched or others:
            first.table.remarks.append(f"{share} matched")
        if total and not matched and others:
            mine, theirs = (index.row(int(part.rows[0])) for part in (first, others[0]))
            first.table.warnings.append(
                f"None of its items is in another table. It has keys such as {mine}, and "
                f"{others[0].table.path.name} such as {theirs}. If they are the same items, give them the "
                "same task names and ids."
            )
