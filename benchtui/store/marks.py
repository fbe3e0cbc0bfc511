"""Each item's status, reason and note, as they follow from the log."""

import zlib
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import cast

import msgspec
import numpy as np
import polars as pl

from benchtui.dataset import KEY
from benchtui.store.database import Edit

FLAGGED, KEPT = "flagged", "kept"
#: What `with_marks` puts in the item table.
MARK_COLUMNS = ("flag", "note", "reason", "marked_by", "marked_at", "text_changed")
#: The fields of a change to an item. Null leaves one as it is, and "" clears it.
FIELDS = ("flag", "reason", "note", "marked_by", "marked_at")
_FEW = 10_000


class _Group(msgspec.Struct, omit_defaults=True):
    """Items of one task that got the same change. A bulk edit is a few long lists, so it loads quickly."""

    task: str
    items: list[str]
    hashes: list[int | None]
    flag: str | None = None
    reason: str | None = None
    note: str | None = None
    marked_by: str | None = None  # given only for a mark that came from a colleague's list
    marked_at: str | None = None


def encode(changes: pl.DataFrame) -> bytes:
    """`changes` has task, item, text_hash and FIELDS."""
    groups = changes.group_by("task", *FIELDS, maintain_order=True).agg("item", "text_hash")
    rows = groups.select("task", "item", "text_hash", *FIELDS).iter_rows()
    return msgspec.json.encode([_Group(*row) for row in rows])


def _decode(entries: Iterable[tuple[Edit, bytes]]) -> pl.DataFrame:
    decoder = msgspec.json.Decoder(list[_Group])
    groups = [(edit, group) for edit, body in entries for group in decoder.decode(body)]
    shared = pl.DataFrame(
        [
            (edit.id, g.task, g.flag, g.reason, g.note, g.marked_by or edit.author, g.marked_at or edit.time)
            for edit, g in groups
        ],
        schema={"edit": pl.Int64, **dict.fromkeys(("task", *FIELDS), pl.String)},
        orient="row",
    )
    sizes = np.array([len(group.items) for _, group in groups], np.intp)
    return shared[np.repeat(np.arange(len(groups)), sizes)].with_columns(
        item=pl.Series(list(chain.from_iterable(g.items for _, g in groups)), dtype=pl.String),
        text_hash=pl.Series(list(chain.from_iterable(g.hashes for _, g in groups)), dtype=pl.UInt32),
    )


def text_hashes(items: pl.DataFrame, rows: pl.Series) -> pl.Series:
    """CRC-32 of each row's text, choices and answer; null without text. Polars' own hash is not stable."""
    if "text" not in items:
        return pl.repeat(None, len(rows), dtype=pl.UInt32, eager=True).alias("text_hash")
    choices = pl.col("choices").list.join("\x1e") if "choices" in items else pl.lit("")
    answers = [pl.col(name).cast(pl.String) for name in ("answer", "answer_text") if name in items]
    answer = pl.coalesce(*answers, pl.lit(""))
    content = pl.concat_str("text", choices.fill_null(""), answer, separator="\x1f").cast(pl.Binary)
    needed = items.select(name for name in ("text", "choices", "answer", "answer_text") if name in items)
    hashes: list[int | None] = []
    for start in range(0, len(rows), 100_000):
        texts = needed.select(pl.all().gather(rows.slice(start, 100_000))).select(content).to_series()
        hashes += [None if text is None else zlib.crc32(text) for text in texts.to_list()]
    return pl.Series("text_hash", hashes, pl.UInt32)


def with_rows(frame: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """Add each (task, item)'s `row` in `items`, or null where it is not there."""
    index = items.select(KEY).with_row_index("row")
    if frame.height < _FEW:
        index = index.filter(pl.col("item").is_in(frame["item"].implode()))
    return frame.join(index, on=KEY, how="left", maintain_order="left")


class MarkLog:
    def __init__(self, items: pl.DataFrame) -> None:
        self._items = items
        self._absent: dict[tuple[str, str], int] = {}
        self.changes = self._placed(_decode([]))
        #: One row per marked item, in the items' order; those that the sources lack come last, with no row.
        self.current = _fold(self.changes)

    def _placed(self, changes: pl.DataFrame) -> pl.DataFrame:
        """Give each item a number, `slot`, since matching numbers is much faster than matching text."""
        changes = with_rows(changes, self._items)
        slots = changes["row"].cast(pl.Int64)
        if len(lost := slots.is_null().arg_true()):
            keys, first = changes[lost].select(KEY).iter_rows(), self._items.height
            slots = slots.scatter(
                lost, [self._absent.setdefault(key, first + len(self._absent)) for key in keys]
            )
        differs = pl.col("text_hash") != text_hashes(self._items, changes["row"])
        return changes.with_columns(slot=slots, text_changed=differs)

    def update(
        self, new: list[tuple[Edit, bytes]], touched: Collection[int], undone: Collection[int]
    ) -> None:
        """Take in new edits, and work out again only the items that the `touched` edits name."""
        if new:
            self.changes = _stacked(self.changes, self._placed(_decode(new)))
        slots = self.changes["slot"].filter(self.changes["edit"].is_in(list(touched)))
        affected = pl.col("slot").is_in(slots.implode())
        fresh = _fold(self.changes.filter(affected, ~pl.col("edit").is_in(list(undone))))
        # Only the stretch that holds these items is copied, so one edit is quick among a million marks.
        start = self.current["slot"].search_sorted(cast(int, slots.min()), "left")
        stop = self.current["slot"].search_sorted(cast(int, slots.max()), "right")
        stretch = self.current[start:stop].filter(~affected).merge_sorted(fresh, "slot")
        self.current = _stacked(self.current[:start], stretch, self.current[stop:])


def _stacked(*frames: pl.DataFrame) -> pl.DataFrame:
    stacked = pl.concat(frames)
    return stacked.rechunk() if stacked.n_chunks() > 64 else stacked


def _fold(changes: pl.DataFrame) -> pl.DataFrame:
    """The latest value of each field. A note added later does not take over the status's author or time."""
    if changes["slot"].n_unique() < changes.height:
        latest = pl.all().last(ignore_nulls=True)
        of_status = changes.filter(pl.col("flag").is_not_null()).group_by("slot").last()
        signed = ("marked_by", "marked_at", "text_hash", "text_changed")
        changes = (
            changes.group_by("slot")
            .agg(latest)
            .join(of_status.filter(pl.col("flag") != "").select("slot", *signed), on="slot", how="left")
            .with_columns(pl.coalesce(f"{name}_right", name).alias(name) for name in signed)
        )
    return (
        changes.select("row", *KEY, *FIELDS, "text_hash", "text_changed", "edit", "slot")
        .with_columns(
            pl.when(pl.col(name) != "").then(name).alias(name) for name in ("flag", "reason", "note")
        )
        .filter(pl.col("flag").is_not_null() | pl.col("note").is_not_null())
        .sort("slot")
    )


def with_marks(table: pl.DataFrame, marks: pl.DataFrame, names: Sequence[str] = MARK_COLUMNS) -> pl.DataFrame:
    """Fill MARK_COLUMNS, by the table's `row`. They are null for an item with no mark.

    `text_changed` is also null where there is no text to compare.
    """
    if marks["row"].has_nulls():
        marks = marks.drop_nulls("row")
    if marks.is_empty() or table.is_empty():
        return table.with_columns(pl.lit(None, marks.schema[name]).alias(name) for name in names)
    rows, marked = table["row"].to_numpy(), marks["row"].to_numpy()
    place = np.full(int(max(rows.max(), marked.max())) + 1, marks.height, np.uint32)
    place[marked] = np.arange(marks.height)
    columns = marks.select(names)
    return table.with_columns(pl.concat([columns, columns.clear(1)], rechunk=True)[place[rows]])
