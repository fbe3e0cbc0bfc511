"""What the models said, read from disk when it is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from msgspec import Struct
from numpy.typing import NDArray

from benchtui.benchmark.dataset import NO_OPTION, NO_RESPONSE, Mask, Rows, Scores
from benchtui.sources.formats.raw_table import LINE
from benchtui.sources.formats.shelf import StoredColumn
from benchtui.sources.tables import duplicates
from benchtui.sources.tables.answer_key import AnswerKey, response_text
from benchtui.sources.tables.keyed_table import KeyedTable, coded, key_hash
from benchtui.sources.tables.scores import SAID

_TYPES = {"response": pl.String(), "option_probs": pl.List(pl.Float64)}


class _Source(Struct, frozen=True):
    """One table's responses."""

    #: row, model, LINE, and for each role in `columns` the position of its cell.
    where: pl.LazyFrame
    columns: dict[str, StoredColumn]

    def fetch(self, where: pl.DataFrame) -> pl.DataFrame:
        readers = {"response": response_text, "option_probs": _probabilities}
        return where.with_columns(
            readers[role](cells.take(where[role])) for role, cells in self.columns.items()
        )


def _probabilities(given: pl.Series) -> pl.Series:
    if given.dtype == pl.String:
        given = given.str.extract_all(r"[^\s,;|\[\]()]+")
    if not isinstance(given.dtype, pl.List | pl.Array) or given.dtype.inner.is_nested():
        return pl.Series(given.name, [None] * len(given), _TYPES["option_probs"])
    return given.cast(_TYPES["option_probs"], strict=False)


def _source(part: KeyedTable, models: pl.Enum) -> _Source | None:
    columns = {role: part.table.stored[part.roles[role]] for role in SAID if role in part.fields}
    if not columns:
        return None
    where = part.placed().select("row", LINE, coded(part, "model", models), *columns)
    return _Source(where if part.table.lazy else where.collect().lazy(), columns)


def refuse_conflicts(index: pl.DataFrame, parts: Sequence[KeyedTable], models: pl.Enum) -> None:
    """Raise if one model has two different responses to one item."""
    sources = {
        part: source for part in parts if (source := _source(part, models)) and "response" in source.columns
    }
    if not sources:
        return
    key, own = ["row", "model"], list(sources)
    everyone = duplicates.stacked(
        [source.where.select(*key, LINE, "response") for source in sources.values()]
    )
    repeated = duplicates.repeated_hashes(everyone, key, own)
    if len(repeated):
        twice = key_hash(key).is_in(repeated.implode())
        texts = [source.fetch(source.where.filter(twice).collect()) for source in sources.values()]
        said = [
            frame.lazy().select(*key, LINE, pl.col("response").str.strip_chars()).drop_nulls()
            for frame in texts
        ]
        duplicates.refuse_conflicts(duplicates.stacked(said).collect(), key, ["response"], own, index)


def stored_responses(
    parts: Sequence[KeyedTable], models: pl.Enum, scores: Scores, items: pl.DataFrame
) -> "StoredResponses | None":
    sources = [source for part in parts if (source := _source(part, models))]
    return StoredResponses(sources, models, scores, items) if sources else None


@dataclass(frozen=True, eq=False)
class StoredResponses:
    """The `Responses` of score tables."""

    sources: Sequence[_Source]
    models: pl.Enum  # the type of their `model`, which may have more than the leaderboard does
    scores: Scores
    items: pl.DataFrame

    def of_item(self, row: int) -> pl.DataFrame:
        wanted = pl.DataFrame({"model": self.scores.models})
        return self._fetch(wanted, pl.col("row") == row)

    def of_model(self, model: str, rows: Sequence[int] | Rows) -> pl.DataFrame:
        wanted = pl.DataFrame({"row": np.asarray(rows, np.uint32)})
        is_model = pl.col("model").cast(pl.String) == model
        return self._fetch(wanted, pl.col("row").is_in(wanted["row"].implode()) & is_model)

    def _fetch(self, wanted: pl.DataFrame, holds: pl.Expr) -> pl.DataFrame:
        (by,) = wanted.columns
        found = [pl.DataFrame(schema={**wanted.schema, **_TYPES})]
        for source in self.sources:
            if (where := source.where.filter(holds).collect()).height:
                found.append(source.fetch(where).select(pl.col(by).cast(wanted[by].dtype), *source.columns))
        firsts = pl.concat(found, how="diagonal").group_by(by).agg(pl.all().drop_nulls().first())
        return wanted.join(firsts, on=by, how="left", maintain_order="left")

    @property
    def chosen(self) -> NDArray[np.int16]:
        return self._choices[0]

    @property
    def has_options(self) -> Mask:
        return self._choices[1]

    @cached_property
    def _choices(self) -> tuple[NDArray[np.int16], Mask]:
        scores = self.scores
        chosen = np.full(scores.values.shape, NO_RESPONSE, np.int16)
        items = self.items[scores.rows]
        key = AnswerKey(items)
        has_options = key.items.select(
            pl.col("count").is_not_null() | pl.col("answer").is_not_null()
        ).to_series()
        readings = [
            key.read(source.columns["response"], self._on_the_leaderboard(source))
            for source in self.sources
            if "response" in source.columns
        ]
        if not readings:
            return chosen, has_options.to_numpy()
        frame = key.with_options(pl.concat(readings).drop_nulls("plain"))
        if not has_options.all():
            # With no choices and no key to go by, a task whose responses are mostly letters has options.
            by_task = frame.group_by(task=pl.lit(items["task"].gather(frame["row"])))
            lettered = by_task.agg(pl.col("letter").is_not_null().mean()).filter(pl.col("letter") > 0.7)
            has_options |= items["task"].is_in(lettered["task"].implode()) & key.items["gold"].is_null()
        frame = frame.select("row", "model", "option", "plain")
        is_option = has_options.gather(frame["row"])
        options, free = frame.filter(is_option), frame.filter(~is_option)
        ids = free.select(pl.col("plain").rank("dense").over("row") - 1).to_series()
        for own, values in ((options, options["option"].fill_null(NO_OPTION)), (free, ids)):
            chosen[own["row"].to_numpy(), own["model"].to_numpy()] = values.to_numpy()
        return chosen, has_options.to_numpy()

    def _on_the_leaderboard(self, source: _Source) -> pl.DataFrame:
        """The source's responses by their row and column in the score matrix, each with its score."""
        scores, where = self.scores, source.where.select("row", "model", "response").collect()
        places = {name: at for at, name in enumerate(scores.models)}
        column_of = np.array([places.get(name, -1) for name in self.models.categories])
        row_of = np.full(self.items.height, -1)
        row_of[scores.rows] = np.arange(len(scores.rows))
        rows, columns = row_of[where["row"].to_numpy()], column_of[where["model"].to_physical().to_numpy()]
        where = where.with_columns(
            row=rows, model=columns, score=pl.Series(scores.values[rows, columns], nan_to_null=True)
        )
        return where.filter((rows >= 0) & (columns >= 0)).cast({"row": pl.UInt32, "model": pl.UInt32})
