"""Leaderboards: long or wide, item by item or one score to a benchmark."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from benchtui import progress
from benchtui.dataset import KEY, Scores
from benchtui.errors import InputError
from benchtui.sources import columns, limits
from benchtui.sources.formats import cells
from benchtui.sources.formats.raw_table import LINE, RawTable, listed
from benchtui.sources.tables import duplicates
from benchtui.sources.tables.keyed_table import KeyedTable, Roles, coded, label_type, make_part
from benchtui.text import counted

Protocols = dict[str, dict[str, str]]
_PROTOCOL_COLUMNS = {
    "source": ("source", "harness"),
    "metric": ("metric",),
    "shots": ("shots", "num_fewshot", "n_shot", "fewshot"),
    "revision": ("revision",),
}


def score_of(table: RawTable, column: str, *, per_item: bool = True) -> pl.Expr:
    """A column of scores, checked in one pass."""
    value = cells.numbers(table, column)
    low, high, missing = table.select(low=value.min(), high=value.max(), missing=value.null_count()).row(0)
    if low is not None and not np.isfinite([low, high]).all():
        cells.finite(table, column)
    if missing:
        table.remarks.append(f"{counted(missing, 'score')} missing in {column}")
    if per_item and low is not None and not 0 <= low <= high <= 1:
        if "%" in column and 0 <= low <= high <= 100:
            table.remarks.append(f"{column} divided by 100")
            return value / 100
        table.warnings.append(
            f"{column!r} runs from {low:g} to {high:g}, and was read as it stands. Costs, z and the filters "
            "assume scores from 0 to 1."
        )
    return value


def read_long(table: RawTable, roles: Roles) -> KeyedTable:
    score = score_of(table, roles["score"], per_item="item" in roles)
    if "model" in roles:
        model, models = cells.label(table, roles["model"]), cells.distinct(table, roles["model"], "model")
    else:
        model, models = pl.lit(table.title), pl.Series([table.title])
        table.remarks.append(f"no model column, so the model is called {table.title}")
    part = make_part(table, "scores", roles, {"model": model, "score": score})
    part.labels["model"] = models
    part.used.update(_protocol_columns(table).values())
    return _summarised(part)


def read_wide(table: RawTable, roles: Roles, models: Sequence[str]) -> KeyedTable:
    """A row to an item (or to a benchmark), and a column to a model."""
    per_item, roles = "item" in roles, {role: name for role, name in roles.items() if name not in models}
    scratch = replace(table, remarks=[], warnings=[])  # one line on all the columns is enough
    fields = {str(at): score_of(scratch, name, per_item=per_item) for at, name in enumerate(models)}
    table.remarks += [f"wide, with the models {listed(models, 4)}", *scratch.remarks[:3]]
    table.warnings += scratch.warnings[:1]
    part = make_part(table, "scores", roles, fields, aligned=True)
    part.wide, part.labels["model"] = tuple(models), pl.Series(models)
    part.used.update(models)
    return _summarised(part)


def read_by_benchmark(table: RawTable, roles: Roles, benchmarks: Sequence[str]) -> KeyedTable:
    """A row to a model, and a column to a benchmark."""
    table.remarks.append(f"the benchmarks are {listed(benchmarks)}")
    cells.require(table, roles["model"], "model")
    protocol = _protocol_columns(table)
    rest = [
        cells.label(table, roles["model"]).alias("model"),
        *(pl.col(c).alias(n) for n, c in protocol.items()),
    ]
    long = pl.concat(
        table.select(LINE, *rest, task=pl.lit(name), score=score_of(table, name, per_item=False))
        for name in benchmarks
    )
    roles = {name: name for name in ("model", "task", "score")}
    part = read_long(replace(table, frame=long.lazy(), height=long.height, remarks=[], lazy=False), roles)
    part.used |= {*benchmarks, *protocol.values(), columns.find(table.columns, "model") or ""}
    part.table.remarks = table.remarks
    return part


def _summarised(part: KeyedTable) -> KeyedTable:
    across = counted(len(part.keys), "benchmark" if part.per_task else "item")
    part.summary = f"scores: {counted(len(part.labels['model']), 'model')} by {across}"
    return part


def _protocol_columns(table: RawTable) -> dict[str, str]:
    found = {
        name: next(filter(None, (columns.named(table.columns, alias) for alias in aliases)), None)
        for name, aliases in _PROTOCOL_COLUMNS.items()
    }
    return {name: column for name, column in found.items() if column and not table.schema[column].is_nested()}


def protocols_of(parts: Sequence[KeyedTable], stated: Mapping[Path, Protocols]) -> Protocols:
    """How each model was scored, by its folder's manifest, else by its tables' columns and names."""
    seen: dict[str, dict[str, set[str]]] = {}
    for part in parts:
        table, common = part.table, dict(part.condition)
        if part.wide or "model" in part.roles:  # files of one model each say nothing by being apart
            common.setdefault("source", table.path.name)
        if not part.wide and columns.squash(part.roles["score"]) != "score":
            common.setdefault("metric", part.roles["score"])
        known = {
            model: {name: {text} for name, text in common.items()}
            for model in cells.as_text(part.labels["model"])
        }
        for name, column in {} if part.wide else _protocol_columns(table).items():
            model = (
                cells.label(table, part.roles["model"])
                if "model" in part.roles
                else pl.lit(next(iter(known)))
            )
            pairs = table.frame.select(model=model, value=cells.label(table, column)).drop_nulls().unique()
            pairs_as_text = pl.DataFrame([cells.as_text(series) for series in table.collect(pairs)])
            for who, texts in pairs_as_text.group_by("model").agg("value").iter_rows():
                known[who][name] = set(texts)
        for who, protocol in known.items():
            protocol |= {name: {text} for name, text in stated.get(table.path, {}).get(who, {}).items()}
            for name, texts in protocol.items():
                seen.setdefault(who, {}).setdefault(name, set()).update(texts)
    return {
        who: {name: listed(sorted(texts), 20) for name, texts in facts.items()} for who, facts in seen.items()
    }


def combine_scores(
    index: pl.DataFrame,
    parts: Sequence[KeyedTable],
    variants: Sequence[KeyedTable],
    stated: Mapping[Path, Protocols],
) -> Scores | None:
    if not parts or (scores := _leaderboard(index, parts, stated)) is None:
        return None
    others = {}
    for name in dict.fromkeys(part.variant or "" for part in variants):
        own = [_on_known_items(part, index) for part in variants if part.variant == name]
        try:
            if other := _leaderboard(index, own, {}):
                others[name] = other
        except InputError as error:
            parts[0].table.warnings.append(f"The variant {name} was left out. {error}")
    if others:
        parts[0].table.remarks.append(f"other conditions kept as variants: {'; '.join(others)}")
    return replace(scores, variants=others)


def _on_known_items(part: KeyedTable, index: pl.DataFrame) -> KeyedTable:
    """A condition that was not chosen adds no items."""
    on = part.keys.columns
    known = index.with_row_index("row").unique(on, keep="none") if on != KEY else index.with_row_index("row")
    rows = part.text_keys().join(known, on=on, how="left", maintain_order="left")["row"]
    found = rows.is_not_null()
    frame = part.frame.filter(pl.lit(found)) if part.aligned else part.frame
    return replace(part, frame=frame, keys=part.keys.filter(found), rows=rows.drop_nulls().to_numpy())


def _leaderboard(
    index: pl.DataFrame, parts: Sequence[KeyedTable], stated: Mapping[Path, Protocols]
) -> Scores | None:
    dtype = label_type(parts, "model")
    models = dtype.categories.to_list()
    parts[0].table.warnings += cells.look_alikes(dtype.categories, "models")
    named = np.zeros(index.height, np.bool_)
    for part in parts:
        named[part.rows] = True
    rows, position = np.flatnonzero(named), np.cumsum(named) - 1
    remedy = "Keep fewer with --select."
    limits.check(
        parts[0].table.name, "models times items", len(rows) * len(models), limits.MAX_SCORE_CELLS, remedy
    )
    matrix = np.full((len(rows), len(models)), np.nan)
    longs = [_long(part, dtype) for part in parts]
    written = 0
    for part, long in zip(parts, longs, strict=True):
        if part.wide:
            series = part.table.collect(part.frame.drop(LINE, *part.keys.columns))
            if len(parts) == 1:
                for name, scores in zip(part.wide, series, strict=True):
                    matrix[position[part.rows], models.index(name)] = scores.to_numpy()
                    written += scores.count()
                continue
        query = long.select("row", pl.col("model").to_physical(), "score")
        for batch in (
            query.collect_batches(chunk_size=1 << 20) if part.table.lazy else [part.table.collect(query)]
        ):
            progress.report("Placing scores", written, sum(part.table.height for part in parts))
            matrix[position[batch["row"].to_numpy()], batch["model"].to_numpy()] = batch["score"].to_numpy()
            written += batch.height
    scored = ~np.isnan(matrix)
    if written != np.count_nonzero(scored):
        settled = duplicates.settle(
            duplicates.stacked(longs), ["row", "model"], ["score"], parts, index
        ).collect()
        # An empty cell of a repeated wide row may have overwritten a score.
        matrix[position[settled["row"].to_numpy()], settled["model"].to_physical().to_numpy()] = settled[
            "score"
        ].to_numpy()
        scored = ~np.isnan(matrix)
    has_row, has_model = scored.any(axis=1), scored.any(axis=0)
    if not has_model.all():
        empty = [name for name, kept in zip(models, has_model, strict=True) if not kept]
        parts[0].table.warnings.append(
            f"Left off the leaderboard for having no score at all: {listed(empty)}."
        )
        models, matrix = [name for name in models if name not in empty], matrix[:, has_model]
    if not has_row.all():
        rows, matrix = rows[has_row], matrix[has_row]
    if not models:
        return None
    protocols = protocols_of(parts, stated)
    return Scores(
        tuple(models),
        rows,
        np.ascontiguousarray(matrix),
        {name: protocols[name] for name in models if name in protocols},
        per_item=not parts[0].per_task,
    )


def _long(part: KeyedTable, dtype: pl.Enum) -> pl.LazyFrame:
    frame = part.placed()
    if part.wide:
        names = {str(at): name for at, name in enumerate(part.wide)}
        frame = frame.unpivot(list(names), index=["row", LINE], variable_name="model", value_name="score")
        model = pl.col("model").replace_strict(names, return_dtype=dtype)
    else:
        model = coded(part, "model", dtype)
    return frame.select("row", LINE, model, "score").drop_nulls("score")
