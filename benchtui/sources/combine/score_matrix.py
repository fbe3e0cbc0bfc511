"""Every table's scores in one matrix of items by models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from benchtui import progress
from benchtui.benchmark.dataset import KEY, Floats, Rows, Scores
from benchtui.errors import InputError
from benchtui.sources import limits
from benchtui.sources.combine import duplicates, runs
from benchtui.sources.formats import cells
from benchtui.sources.formats.raw_table import LINE, listed
from benchtui.sources.kinds import comparison
from benchtui.sources.kinds.keyed_table import BATCH_ROWS, KeyedTable, coded, label_type
from benchtui.sources.kinds.scores import Protocols, protocols_of
from benchtui.sources.layouts.advice import Refusal

_COLUMNS_AT_ONCE = 128


@dataclass(eq=False)
class NoScores(Refusal):
    """Responses that nothing grades."""

    source: str = ""


def combine_scores(
    items: pl.DataFrame,
    parts: Sequence[KeyedTable],
    variants: Sequence[KeyedTable],
    stated: Mapping[Path, Protocols],
) -> Scores | None:
    """`parts` are from `that_rank`."""
    if not parts or (scores := _leaderboard(items, parts, stated)) is None:
        return None
    others = {}
    for name in dict.fromkeys(part.variant or "" for part in variants):
        own = [_on_known_items(part, items.select(KEY)) for part in variants if part.variant == name]
        try:
            if other := _leaderboard(items, [_with_scores(part, items) for part in own], {}):
                others[name] = other
        except InputError as error:
            parts[0].table.warnings.append(f"The variant {name} was left out. {error}")
    if others:
        parts[0].table.remarks.append(f"other conditions kept as variants: {'; '.join(others)}")
    return replace(scores, variants=others)


def that_rank(items: pl.DataFrame, parts: Sequence[KeyedTable]) -> list[KeyedTable]:
    """The parts, with scores of our own making only where no table states any."""
    plain = [part for part in parts if part.yields_to is None]
    named = {name for part in plain for name in cells.as_text(part.labels["model"])}
    has_named_models = any(part.wide or "model" in part.roles for part in plain)
    kept = []
    for part in parts:
        if part.yields_to == "any scores" and plain:
            part.table.remarks.append("not ranked, because another table has the leaderboard")
        elif part.yields_to == "named models" and has_named_models:
            part.table.warnings.append(
                "It names no model, so it was not ranked with the others. To rank it, add --map model=@file."
            )
        elif part.yields_to and named.issuperset(cells.as_text(part.labels["model"])):
            part.table.remarks.append("its models' scores are taken from another table")
            kept.append(replace(part, frame=part.frame.with_columns(score=pl.lit(None, pl.Float64))))
        else:
            kept.append(
                _with_scores(part, items, needed=not plain and ("model" in part.roles or len(parts) > 1))
            )
    return kept


def _with_scores(part: KeyedTable, items: pl.DataFrame, *, needed: bool = False) -> KeyedTable:
    if part.wide or "score" in part.roles:
        return part
    if graded := comparison.with_items_key(part, items):
        return graded
    cause = "responses but no scores, and no source has answers that they can be compared with"
    remedy = "Add a table of the items with their answers, or name the score with --map score=COLUMN."
    if needed:
        raise NoScores(f"{part.table.name} has {cause}.", otherwise=remedy, source=part.table.name)
    part.table.warnings.append(f"It has {cause}. {remedy}")
    return part


def _on_known_items(part: KeyedTable, index: pl.DataFrame) -> KeyedTable:
    """A condition that was not chosen adds no items."""
    on = part.keys.columns
    known = index.with_row_index("row").unique(on, keep="none") if on != KEY else index.with_row_index("row")
    rows = part.text_keys().join(known, on=on, how="left", maintain_order="left")["row"]
    found = rows.is_not_null()
    frame = part.frame.filter(pl.lit(found)) if part.aligned else part.frame
    wide = [scores.filter(found) for scores in part.wide]
    return replace(
        part, frame=frame, keys=part.keys.filter(found), rows=rows.drop_nulls().to_numpy(), wide=wide
    )


def _leaderboard(
    items: pl.DataFrame, parts: Sequence[KeyedTable], stated: Mapping[Path, Protocols]
) -> Scores | None:
    dtype, first = label_type(parts, "model"), parts[0].table
    models = dtype.categories.to_list()
    first.warnings += cells.look_alikes(dtype.categories, "models")
    # A run with no verdict may yet count as failed, so its model and its item keep their places.
    ungraded = runs.ungraded_in(made := runs.runs_in(parts, dtype))
    named = np.zeros(items.height, np.bool_)
    named[ungraded["row"].to_numpy()] = True
    for part in parts:
        named[part.rows] = True
    rows, position = np.flatnonzero(named), np.cumsum(named) - 1
    size = len(rows) * len(models)
    limits.check(first.name, "models times items", size, limits.MAX_SCORE_CELLS, "Keep fewer with --select.")
    matrix = np.full((len(rows), len(models)), np.nan)
    written = sum(
        (_place_wide if part.wide else _place_long)(matrix, position, part, dtype) for part in parts
    )
    gaps = np.count_nonzero(np.isnan(matrix))
    if written != matrix.size - gaps:
        longs = duplicates.stacked([_long(part, dtype) for part in parts])
        settled = duplicates.settle(longs, ["row", "model"], ["score"], parts, items).collect()
        # An empty cell of a repeated wide row may have overwritten a score.
        _place(matrix, position, settled)
        runs.refuse_conflicts(items, parts, dtype)
    elif len(parts) > 1 and any(part.yields_to for part in parts):
        runs.refuse_conflicts(items, parts, dtype)
    highest = np.fmax.reduce(matrix, axis=0, initial=np.nan)
    has_model = ~np.isnan(highest) | dtype.categories.is_in(ungraded["model"].implode()).to_numpy()
    has_model &= gaps < matrix.size
    if not has_model.all():
        empty = [name for name, kept in zip(models, has_model, strict=True) if not kept]
        first.warnings.append(f"Left off the leaderboard for having no score at all: {listed(empty)}.")
        models = [name for name, kept in zip(models, has_model, strict=True) if kept]
        matrix, highest = matrix[:, has_model], highest[has_model]
    if not models:
        return None
    if gaps:
        has_row = ~np.isnan(np.fmax.reduce(matrix, axis=1)) | np.isin(rows, ungraded["row"].to_numpy())
    if gaps and not has_row.all():
        rows, matrix = rows[has_row], matrix[has_row]
    _check_scales(parts[0], models, highest)
    protocols = protocols_of(parts, stated)
    scores = Scores(
        tuple(models),
        rows,
        np.ascontiguousarray(matrix),
        {name: protocols[name] for name in models if name in protocols},
        per_item=not parts[0].per_task,
    )
    return runs.with_runs(scores, made, parts, items)


def _place(matrix: Floats, position: Rows, long: pl.DataFrame) -> None:
    matrix[position[long["row"].to_numpy()], long["model"].to_physical().to_numpy()] = long[
        "score"
    ].to_numpy()


def _place_long(matrix: Floats, position: Rows, part: KeyedTable, dtype: pl.Enum) -> int:
    """Write the part's scores into the matrix, and count them."""
    query, written = _long(part, dtype).drop(LINE), 0
    for batch in (
        query.collect_batches(chunk_size=BATCH_ROWS)
        if part.table.lazy
        else [query.collect(engine="streaming")]
    ):
        progress.report("Placing scores", written, part.table.height)
        _place(matrix, position, batch)
        written += batch.height
    return written


def _place_wide(matrix: Floats, position: Rows, part: KeyedTable, dtype: pl.Enum) -> int:
    rows, places, written = position[part.rows], part.labels["model"].cast(dtype).to_physical().to_numpy(), 0
    for start in range(0, len(places), _COLUMNS_AT_ONCE):
        progress.report("Placing scores", start, len(places))
        own = slice(start, start + _COLUMNS_AT_ONCE)
        block = np.array([scores.to_numpy() for scores in part.wide[own]], np.float64)
        matrix[np.ix_(rows, places[own])] = block.T
        written += block.size - int(np.count_nonzero(np.isnan(block)))
    return written


def _long(part: KeyedTable, dtype: pl.Enum) -> pl.LazyFrame:
    frame = part.placed()
    if part.wide:
        places = frame.select("row", LINE).collect()
        frame = pl.concat(
            places.with_columns(model=pl.lit(scores.name), score=scores.cast(pl.Float64).fill_nan(None))
            for scores in part.wide
        ).lazy()
    return frame.select("row", LINE, coded(part, "model", dtype), "score").drop_nulls("score")


def _check_scales(part: KeyedTable, models: Sequence[str], highest: Floats) -> None:
    """One model in percentages would beat any number of others in fractions."""
    fractions, larger = (highest > 0) & (highest <= 1), highest > (10 if (highest > 10).any() else 2)
    if not (fractions.any() and larger.any()):
        return
    low, high = (listed(np.array(models)[which], 4) for which in (fractions, larger))
    doubt = f"The scores of {high} run to {highest.max():g}, and those of {low} only to 1."
    if part.per_task or highest.max() <= 10 or part.table.recoded:
        part.table.warnings.append(f"{doubt} If they are on different scales, rescale them to one.")
    else:
        raise InputError(
            f"{doubt} Put them on one scale: divide percentages by 100, or write them with a % sign. "
            "If they are on one already, add --recode 1=1."
        )
