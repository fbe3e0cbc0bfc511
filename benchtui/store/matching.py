"""Finding the item that a saved id meant, when the benchmark may since have been edited or renumbered."""

import zlib

import polars as pl

from benchtui.benchmark.dataset import KEY

#: Why a saved id cannot be followed for sure, as the review queue says it.
EDITED = "the item with this id has been edited or replaced"
KEY_CHANGED = "the item's answer key has changed"
TWINS = "more than one item has had this content"

_NAMED = [*KEY, "text_hash"]
_MOST_TWINS = 5  # that one mark sends to review; thousands of picture questions can share their text
_FEW = 10_000
_HASHED_AT_ONCE = 100_000


def text_hashes(items: pl.DataFrame, rows: pl.Series) -> pl.Series:
    """Give the CRC-32 of each row's text, choices and answer, or null without text.

    Saved marks and exported lists hold these, so the recipe can never change.
    """
    if "text" not in items:
        return pl.repeat(None, len(rows), dtype=pl.UInt32, eager=True).alias("text_hash")
    choices = pl.col("choices").list.join("\x1e") if "choices" in items else pl.lit("")
    answers = [pl.col(name).cast(pl.String) for name in ("answer", "answer_text") if name in items]
    answer = pl.coalesce(*answers, pl.lit(""))
    content = pl.concat_str("text", choices.fill_null(""), answer, separator="\x1f").cast(pl.Binary)
    needed = items.select(name for name in ("text", "choices", "answer", "answer_text") if name in items)
    hashes: list[int | None] = []
    for start in range(0, len(rows), _HASHED_AT_ONCE):
        texts = needed.select(pl.all().gather(rows.slice(start, _HASHED_AT_ONCE))).select(content)
        hashes += [None if text is None else zlib.crc32(text) for text in texts.to_series().to_list()]
    return pl.Series("text_hash", hashes, pl.UInt32)


def with_rows(frame: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """Add each (task, item)'s `row` in `items`, or null where it is not there."""
    index = items.select(KEY).with_row_index("row")
    if frame.height < _FEW:
        index = index.filter(pl.col("item").is_in(frame["item"].implode()))
    return frame.join(index, on=KEY, how="left", maintain_order="left")


def with_current_keys(frame: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """Replace task and item with those of `row`, where there is one."""
    return frame.with_columns(items[name].gather(frame["row"]).fill_null(frame[name]) for name in KEY)


def placed(named: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """Find each (task, item, text_hash) among the items: by content where there is a hash, else by id.

    This adds `row` (null for an absent item), `moved` (its id is another now), `doubt` (null where the
    match is sure) and `text_changed` (null with nothing to compare). Each of several twins gets a line.
    """
    named = with_rows(named, items)
    named = named.with_columns(text_changed=pl.col("text_hash") != text_hashes(items, named["row"]))
    row, found = pl.col("row"), pl.col("found")
    lost = named.filter(pl.col("text_hash").is_not_null() & (row.is_null() | pl.col("text_changed")))
    if lost.is_empty() or "text" not in items:
        return named.with_columns(doubt=pl.lit(None, pl.String), moved=False)
    matches = _search(lost.select(*_NAMED, "row").unique(), items)
    edited = pl.when(found.is_null() & pl.col("text_changed")).then(pl.lit(EDITED))
    return (
        named.join(matches, on=_NAMED, how="left", maintain_order="left_right")
        .with_columns(
            row=pl.coalesce(found, row),
            moved=found.is_not_null() & found.ne_missing(row),
            doubt=pl.coalesce("doubt", edited),
            text_changed=pl.when(found.is_null())
            .then("text_changed")
            .otherwise(pl.col("doubt").is_not_null()),
        )
        .drop("found")
    )


def _search(lost: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """Give `found` and `doubt` for the lost ones whose content some item has."""
    tasks = items["task"].unique().implode()
    # Only a task that is gone can have been renamed. Otherwise a copy in another task is another item.
    renamed = lost.filter(~pl.col("task").is_in(tasks))
    near = items["task"].is_in(lost["task"].unique().implode()).arg_true()
    exact = _hashed(
        items, pl.int_range(items.height, dtype=pl.UInt32, eager=True) if renamed.height else near
    )
    matches = pl.concat(
        [lost.join(exact, on=["task", "text_hash"]), renamed.join(exact.drop("task"), on="text_hash")]
    )
    if (rest := lost.join(matches, on=_NAMED, how="anti")).height:
        near = items["task"].is_in(rest["task"].unique().implode()).arg_true()
        matches = pl.concat([matches, rest.join(_other_forms(items, near), on=["task", "text_hash"])])
    in_place = pl.col("found").eq_missing(pl.col("row"))
    return (
        matches.filter(in_place | ~in_place.any().over(_NAMED))
        .sort("found")
        .with_columns(doubt=pl.when(pl.len().over(_NAMED) > 1).then(pl.lit(TWINS)).otherwise("doubt"))
        .filter(pl.int_range(pl.len()).over(_NAMED) < _MOST_TWINS)
        .select(*_NAMED, "found", "doubt")
    )


def _hashed(items: pl.DataFrame, rows: pl.Series, doubt: str | None = None) -> pl.DataFrame:
    found = pl.DataFrame([items["task"].gather(rows), text_hashes(items, rows), rows.alias("found")])
    return found.with_columns(doubt=pl.lit(doubt, pl.String))


def _other_forms(items: pl.DataFrame, rows: pl.Series) -> pl.DataFrame:
    """Hash the rows as they were if marked before their key or choices were open, or under another key."""
    forms = [_hashed(items.select("task", "text"), rows)]
    if "choices" in items:
        keyless, options = items.select("task", "text", "choices"), items["choices"].list.len().gather(rows)
        forms.append(_hashed(keyless, rows))
        for key in range(max(options.drop_nulls().unique(), default=0)):
            forms.append(_hashed(keyless.with_columns(answer=key), rows.filter(options > key), KEY_CHANGED))
    return pl.concat(forms).unique(["text_hash", "found"], keep="first")
