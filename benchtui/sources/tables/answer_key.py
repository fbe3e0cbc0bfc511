"""Which option a response names, and whether it is the right answer."""

from collections.abc import Iterator
from string import ascii_uppercase

import numpy as np
import polars as pl

from benchtui import progress
from benchtui.sources.formats import cells
from benchtui.sources.formats.shelf import StoredColumn, as_json

_LETTER = r"^(?i:(?:the )?answer(?: is)?:? *)?[(*]*([A-Za-z])(?:[.):*]*$|[.):] )"
_LONGEST_OPTION = 4_000  # bytes
_LETTERS, _DIGITS = 26, 10  # how many options an item may have, where its choices are not known


def response_text(given: pl.Series) -> pl.Series:
    """Responses as text, null where empty. A list of one stands for its entry."""
    if isinstance(given.dtype, pl.List) and (given.list.len() <= 1).all():
        given = given.list.first()
    if given.dtype == pl.Binary:
        return pl.Series(given.name, dtype=pl.String).extend_constant(None, len(given))
    text = cells.as_text(given.fill_nan(None) if given.dtype.is_float() else as_json(given))
    if text.str.starts_with('{"output":').any():  # promptfoo wraps the text
        text = text.str.json_path_match("$.output").zip_with(text.str.starts_with('{"output":'), text)
    return text.set(~text.str.contains(r"\S").fill_null(False), None)


def _plain(text: pl.Expr) -> pl.Expr:
    """A hash that answers share if they differ only in case, spacing, a final stop or a number's form."""
    text = (
        text.str.strip_chars().str.strip_suffix(".").str.to_lowercase().str.replace_all(r"\s{2,}|[^\S ]", " ")
    )
    is_number = text.str.contains(r"^-?(?:[0-9]+|[0-9]{1,3}(?:,[0-9]{3})+)(?:\.[0-9]+)?$")
    number = text.str.replace_all(",", "", literal=True).str.replace(r"(\.[0-9]*[1-9])0+$|\.0+$", "${1}")
    return pl.when(is_number).then(number.hash()).when(text.is_not_null()).then(text.hash())


class AnswerKey:
    """The choices and right answers of items, from any of the columns choices, answer and answer_text."""

    def __init__(self, items: pl.DataFrame) -> None:
        types: dict[str, pl.DataType] = {
            "choices": pl.List(pl.String),
            "answer": pl.Int32(),
            "answer_text": pl.String(),
        }
        absent = (pl.lit(None, dtype).alias(name) for name, dtype in types.items() if name not in items)
        items, count = items.with_columns(absent), pl.col("choices").list.len()
        self._choices = items["choices"]
        #: By row: count (of choices), answer, and gold (the hash of the answer's text).
        self.items = items.select(
            "answer", count=pl.when(count > 0).then(count), gold=_plain(pl.col("answer_text"))
        )

    def read(self, column: StoredColumn, where: pl.DataFrame) -> pl.DataFrame:
        """What each response could mean, in place of its text. `where` has row, and response as a position.

        The result adds plain (a hash; null if the response is empty), size, and the option by each reading.
        """
        readings = [self._readings(batch) for batch in _with_text(column, where)]
        return pl.concat(readings or [self._readings(where.clear().cast({"response": pl.String}))])

    def _readings(self, batch: pl.DataFrame) -> pl.DataFrame:
        # Most responses are one of a few letters, so each distinct text is read once.
        text = pl.col("response").str.strip_chars()
        short = pl.when(text.str.len_bytes() <= _LONGEST_OPTION).then(text)
        letter = short.str.extract(_LETTER).str.to_uppercase()
        meanings = batch.select(pl.col("response").unique()).with_columns(
            size=text.str.len_bytes(),
            plain=_plain(text),
            exact=short.hash(),
            letter=letter.replace_strict(
                list(ascii_uppercase), range(26), default=None, return_dtype=pl.Int32
            ),
            number=short.str.strip_suffix(".0").cast(pl.Int32, strict=False),
        )
        found = batch.join(meanings, on="response", how="left", maintain_order="left").drop("response")
        count = pl.lit(self.items["count"].gather(found["row"]))
        is_bare_letter = ((pl.col("size") == 1) & (pl.col("letter") < count)).fill_null(False)
        rows = found.filter(pl.col("plain").is_not_null(), count > 0, ~is_bare_letter)["row"].unique()
        if rows.is_empty():
            return found.with_columns(text=pl.lit(None, pl.Int32)).drop("exact")
        option = pl.col("choices").str.strip_chars()
        options = (
            pl.DataFrame([rows, self._choices.gather(rows)])
            .with_columns(option=pl.int_ranges(pl.col("choices").list.len(), dtype=pl.Int32))
            .explode("choices", "option")
            .select("row", "option", exact=option.hash(), plain=_plain(option))
        )
        for by in ("exact", "plain"):
            firsts = options.select("row", by, pl.col("option").alias(f"by_{by}")).unique(
                ["row", by], keep="first"
            )
            found = found.join(firsts, on=["row", by], how="left", maintain_order="left")
        return found.with_columns(text=pl.coalesce("by_exact", "by_plain")).drop(
            "exact", "by_exact", "by_plain"
        )

    def with_options(self, readings: pl.DataFrame) -> pl.DataFrame:
        """`read`'s frame with the item's key, and option: the one that the response names, if any.

        A model's numbers may be positions from 0 or from 1, or the options' own text. The reading that fits
        most of its responses, and agrees best with its scores, is tried first.
        """
        frame = readings.hstack(self.items[readings["row"]])
        count, answer, number = pl.col("count"), pl.col("answer"), pl.col("number")
        limit = count.fill_null(pl.when(answer.is_not_null()).then(_DIGITS))
        ways = {
            "letter": pl.when(pl.col("letter") < count.fill_null(_LETTERS)).then("letter"),
            "text": pl.col("text"),
            "from 0": pl.when(number.is_between(0, limit - 1)).then(number),
            "from 1": pl.when(number.is_between(1, count)).then(number - 1),
        }
        if not (frame["number"].count() or frame["text"].count()):
            return frame.with_columns(option=ways["letter"]).drop("text", "number")
        frame = frame.with_columns(**ways)
        passed = pl.col("score") >= 0.5 if "score" in frame else pl.lit(None, pl.Boolean)

        def merit(way: pl.Expr) -> pl.Expr:
            right = way == answer
            return way.count() + (right == passed).sum() + right.mean().fill_null(0) / 2

        merits = frame.group_by("model").agg(merit(pl.col(way)).alias(way) for way in ways)
        best = pl.col("model").replace_strict(merits["model"], merits.select(*ways).to_numpy().argmax(axis=1))
        frame = frame.with_columns(best=best)
        firsts = (pl.when(pl.col("best") == at).then(pl.col(way)) for at, way in enumerate(ways))
        return frame.with_columns(option=pl.coalesce(*firsts, "text", "letter")).drop(
            "text", "from 0", "from 1", "number"
        )

    def grade(self, frame: pl.DataFrame) -> pl.Series:
        """1 or 0 for each row of `with_options`, and null where the item has no key."""
        choices = self._choices.gather(frame["row"])
        chosen, keyed = (
            choices.list.get(frame[at], null_on_oob=True).str.strip_chars() for at in ("option", "answer")
        )
        # Two options sometimes have the same text, and then both are right.
        same = (pl.col("option") == pl.col("answer")) | pl.lit(chosen == keyed)
        right = (
            pl.when(pl.col("answer").is_not_null())
            .then(same.fill_null(False))
            .when(pl.col("gold").is_not_null())
            .then(pl.col("plain").eq_missing(pl.col("gold")))
        )
        return frame.select(score=right.cast(pl.Float64)).to_series()


def _with_text(column: StoredColumn, where: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """`where` with text in place of positions, a page at a time and so in the order of the file."""
    where = where.drop_nulls("response").sort("response", maintain_order=True)
    positions, start = where["response"].to_numpy(), 0
    for page in column.pages():
        first, last = np.searchsorted(positions, [start, start + len(page)])
        progress.report("Reading the responses", int(last), len(positions))
        if last > first:
            text = response_text(page.gather(positions[first:last] - start))
            yield where[first:last].with_columns(text.alias("response"))
        start += len(page)
