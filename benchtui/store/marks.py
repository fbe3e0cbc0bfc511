"""Each item's status, reason and note, as they follow from the log."""

from collections.abc import Collection, Sequence
from typing import cast

import numpy as np
import polars as pl

from benchtui.benchmark.columns import MARK_COLUMNS, REVIEW_COLUMNS
from benchtui.benchmark.dataset import KEY
from benchtui.store.changes import DECISION, decode
from benchtui.store.database import Edit
from benchtui.store.fold import fold_decisions, fold_marks, split_by_doubt
from benchtui.store.matching import EDITED, TWINS, placed, with_current_keys

FLAGGED, KEPT = "flagged", "kept"
DUPLICATE = "duplicate"
#: What can be wrong with a flagged item.
FAULTS = ("wrong key", "several right", "none right", "unclear", DUPLICATE, "other")


def place_marks(changes: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """Do as `matching.placed`, with the doubts that only marks can raise. One `session` saw one numbering."""
    changes = placed(changes, items)
    doubt = pl.coalesce("doubt", pl.when(pl.col("text_changed").is_null()).then("doubted"))
    if changes["moved"].any():
        # If the marked copy of a question was removed, its content now leads to the copy that was spared.
        had_twin = (pl.col("item").n_unique().over("session", "task", "text_hash") > 1) | (
            (pl.col("fault") == DUPLICATE).any().over(*KEY, "text_hash")
        )
        doubt = pl.coalesce(doubt, pl.when(pl.col("moved") & had_twin).then(pl.lit(TWINS)))
    return changes.with_columns(doubt=pl.when(pl.col("row").is_not_null()).then(doubt)).drop("session")


class MarkLog:
    """Every change that was made to marks, placed among the open items, and the marks that result."""

    def __init__(self, items: pl.DataFrame) -> None:
        self.items = items
        self._absent: dict[tuple[str, str], int] = {}
        self.changes = self._slotted(decode([]))
        #: One row per marked item, in the items' order; those that the sources lack come last, with no row.
        self.current = fold_marks(self.changes)
        self._undone: list[int] = []

    def _slotted(self, changes: pl.DataFrame) -> pl.DataFrame:
        """Give each item a number, `slot`, since matching numbers is much faster than matching text."""
        changes = place_marks(changes, self.items)
        if changes["moved"].any():
            changes = _following_rulings(changes)
        slots = changes["row"].cast(pl.Int64)
        if len(lost := slots.is_null().arg_true()):
            keys, first = changes[lost].select(KEY).iter_rows(), self.items.height
            slots = slots.scatter(
                lost, [self._absent.setdefault(key, first + len(self._absent)) for key in keys]
            )
        return changes.with_columns(slot=slots)

    def update(
        self, new: list[tuple[Edit, bytes]], touched: Collection[int], undone: Collection[int]
    ) -> None:
        """Take in new edits, and work out again only the items that the `touched` edits name."""
        if new:
            self.changes = _stacked(self.changes, self._slotted(decode(new)))
        self._undone = list(undone)
        slots = self.changes["slot"].filter(self.changes["edit"].is_in(list(touched)))
        affected = pl.col("slot").is_in(slots.implode())
        fresh = with_current_keys(fold_marks(self.in_effect().filter(affected)), self.items)
        # Only the stretch that holds these items is copied, so one edit is quick among a million marks.
        start = self.current["slot"].search_sorted(cast(int, slots.min()), "left")
        stop = self.current["slot"].search_sorted(cast(int, slots.max()), "right")
        stretch = self.current[start:stop].filter(~affected).merge_sorted(fresh, "slot")
        self.current = _stacked(self.current[:start], stretch, self.current[stop:])

    def in_effect(self) -> pl.DataFrame:
        """Give the changes that are not undone."""
        return self.changes.filter(~pl.col("edit").is_in(self._undone)) if self._undone else self.changes

    def decisions(self) -> pl.DataFrame:
        """Give a row for each item and each author who decided it. Doubtful marks are left out."""
        applied, _ = split_by_doubt(self.in_effect())
        decided = with_current_keys(fold_decisions(applied), self.items)
        return decided.select("row", *KEY, "marked_by", *DECISION, "marked_at", "text_hash")


def _following_rulings(changes: pl.DataFrame) -> pl.DataFrame:
    """Keep the mark of an edited item with the later status that ruled on it, when that item moves."""
    sure = pl.col("doubt").is_null() & pl.col("row").is_not_null()
    ruled_at = pl.when(sure & pl.col("flag").is_not_null()).then("row").backward_fill().over(KEY)
    follows = ((pl.col("doubt") == EDITED) | pl.col("row").is_null()) & ruled_at.is_not_null()
    return changes.with_columns(
        row=pl.when(follows).then(ruled_at).otherwise("row"),
        doubt=pl.when(follows).then(pl.lit(EDITED)).otherwise("doubt"),
    )


def _stacked(*frames: pl.DataFrame) -> pl.DataFrame:
    stacked = pl.concat(frames)
    return stacked.rechunk() if stacked.n_chunks() > 64 else stacked


def with_marks(
    table: pl.DataFrame, marks: pl.DataFrame, names: Sequence[str] = (*MARK_COLUMNS, *REVIEW_COLUMNS)
) -> pl.DataFrame:
    """Fill the named columns, by the table's `row`. They are null for an item with no mark."""
    if marks["row"].has_nulls():
        marks = marks.drop_nulls("row")
    columns = marks.select(names)
    if marks.is_empty() or table.is_empty():
        return table.with_columns(pl.lit(None, dtype).alias(name) for name, dtype in columns.schema.items())
    rows, marked = table["row"].to_numpy(), marks["row"].to_numpy()
    place = np.full(int(max(rows.max(), marked.max())) + 1, marks.height, np.uint32)
    place[marked] = np.arange(marks.height)
    return table.with_columns(pl.concat([columns, columns.clear(1)], rechunk=True)[place[rows]])
