"""Hashes that recognise an item without its text, and the matching of two lists of items by them."""

from hashlib import sha256

import polars as pl

from benchtui.benchmark.dataset import KEY

#: Spacing and the order of the options do not change these, since harnesses change both.
HASHES = ("question_hash", "choices_hash", "key_hash")
_CONTENT = ["question_hash", "choices_hash"]
SAME, RENUMBERED, EDITED = "same", "renumbered", "edited"


def _folded(text: pl.Expr) -> pl.Expr:
    return text.str.normalize("NFKC").str.replace_all(r"\s+", " ").str.strip_chars()


def _hashed(texts: pl.Series) -> pl.Series:
    hashes = [None if text is None else sha256(text.encode()).hexdigest()[:16] for text in texts]
    return pl.Series(texts.name, hashes, pl.String)


def content_hashes(items: pl.DataFrame) -> pl.DataFrame:
    """Give HASHES for each item. One is null where the sources lack that part."""
    types = {
        "text": pl.String(),
        "choices": pl.List(pl.String),
        "answer": pl.Int32(),
        "answer_text": pl.String(),
    }
    known = items.with_columns(
        pl.lit(None, kind).alias(name) for name, kind in types.items() if name not in items
    )
    question, options = (
        _folded(pl.col("text")),
        pl.col("choices").list.eval(_folded(pl.element().fill_null(""))),
    )
    key = (
        pl.when(options.is_null())
        .then(_folded(pl.col("answer_text")))
        .otherwise(options.list.get("answer", null_on_oob=True))
    )
    texts = known.select(
        question_hash=question,
        choices_hash=options.list.sort().list.join("\x1e"),
        # With the question in it, a hash does not give away a short answer.
        key_hash=pl.concat_str(question.fill_null(""), key, separator="\x1f"),
    )
    return pl.DataFrame([_hashed(column) for column in texts])


def match_items(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Find each old item among the new. Both have KEY and HASHES.

    The result has a row per old item: `position` in `new`, and `how`: SAME, RENUMBERED or EDITED. Both
    are null for an item that is gone. A changed key alone is no edit.
    """
    old = old.select(*KEY, *_CONTENT).with_row_index("index")
    new = new.select(*KEY, *_CONTENT).with_row_index("position")
    at_id = old.join(new, on=KEY)
    differs = pl.any_horizontal(pl.col(name) != pl.col(f"{name}_right") for name in _CONTENT).fill_null(False)
    pairs = at_id.filter(~differs).select("index", "position", how=pl.lit(SAME))
    # A copy in another task is another item, unless the tasks have been renamed.
    renamed = (
        ~pl.col("task").is_in(new["task"].unique().implode()),
        ~pl.col("task").is_in(old["task"].unique().implode()),
    )
    searches = [(["task", *_CONTENT], (pl.lit(True), pl.lit(True))), (_CONTENT, renamed)]
    for by, (old_among, new_among) in searches:
        left = _unpaired(old.filter(old_among), pairs, "index", by)
        right = _unpaired(new.filter(new_among), pairs, "position", by)
        found = left.join(right, on=[*by, "copy"], nulls_equal=True)
        pairs = pl.concat([pairs, found.select("index", "position", how=pl.lit(RENUMBERED))])
    edited = at_id.join(pairs, on="index", how="anti").join(pairs, on="position", how="anti")
    pairs = pl.concat([pairs, edited.select("index", "position", how=pl.lit(EDITED))])
    return old.join(pairs, on="index", how="left", maintain_order="left").select("position", "how")


def _unpaired(items: pl.DataFrame, pairs: pl.DataFrame, number: str, by: list[str]) -> pl.DataFrame:
    """Number the copies of each content, so that identical items pair off in order."""
    left = items.drop_nulls("question_hash").join(pairs, on=number, how="anti", maintain_order="left")
    return left.with_columns(copy=pl.int_range(pl.len()).over(by))
