"""Results in other shapes, rewritten as the long or wide tables that the kinds describe.

Each step takes a table and its roles, and gives them back unchanged unless the table has its shape.
"""

import json
import re
from collections.abc import Sequence

import polars as pl

from benchtui.sources import columns, names
from benchtui.sources.formats import cells, records
from benchtui.sources.formats.raw_table import LINE, RawTable, listed
from benchtui.sources.formats.shelf import as_json
from benchtui.sources.read_options import ReadOptions
from benchtui.sources.tables import answers, grades, implied_roles, items, recognise
from benchtui.sources.tables.implied_roles import Shaped
from benchtui.sources.tables.keyed_table import Roles
from benchtui.sources.tables.spare_columns import (
    is_summary,
    named_models,
    numeric,
    spare,
)

_LIST = r"^\s*\[[^\[\]{}]*\]\s*$"
_TRIAL = re.compile(r"(?:trial|sample|repeat|replicate|attempt|run|seed)[\W_]*(\d+)", re.IGNORECASE)


def standardise(table: RawTable, roles: Roles, options: ReadOptions) -> Shaped:
    is_ours = recognise.is_export(table) or recognise.is_leaderboard(table) or recognise.is_log(table)
    has_primitives = any(map(items.is_primitive, roles)) and bool(roles.keys() & {"item", "task", "text"})
    is_no_result = is_ours or "ranked_gwa_ids" in roles or has_primitives
    if not table.height or (is_no_result and "score" not in roles):
        return implied_roles.by_question(table, roles, options)
    for step in _STEPS:
        table, roles = step(table, roles, options)
    return table, roles


def _object_of_scores(table: RawTable, roles: Roles, options: ReadOptions) -> Shaped:
    """A row to a model, with an object from item to score, as py-irt reads."""
    model = roles.get("model") or columns.find(table.columns, "model", loosely=True)
    column = next(
        filter(None, (columns.named(table.columns, name) for name in ("responses", "scores", "results"))),
        None,
    )
    if not (model and column) or roles.keys() & {"item", "score"}:
        return table, roles
    whole = table.held().restored([column])
    try:
        objects = [json.loads(cell or "{}") for cell in as_json(whole.column(column))]
        rows = [(at, key, score) for at, scores in enumerate(objects) for key, score in scores.items()]
    except (ValueError, TypeError, AttributeError, RecursionError):
        return table, roles
    if not rows:
        return table, roles
    places, keys, scores = zip(*rows, strict=True)
    long = whole.select(LINE, *filter(None, [model, roles.get("task")]))[list(places)]
    long = long.with_columns(__key__=pl.Series(keys), score=records.column(list(scores)))
    role = "item" if "task" in roles or _are_items(list(dict.fromkeys(keys)), [long["score"]]) else "task"
    kept = {"task": roles["task"]} if "task" in roles else {}
    return whole.with_frame(long.rename({"__key__": role})), kept | {
        "model": model,
        role: role,
        "score": "score",
    }


def _are_items(labels: Sequence[str], scores: Sequence[pl.Series]) -> bool:
    """Whether a model's row has a score for each item, and not for each benchmark."""
    text = pl.concat(
        [column.head(300).cast(pl.String) for column in scores[:200] if not column.dtype.is_nested()]
        or [pl.Series([""])]
    )
    outcomes = {*cells.TRUTHS, *cells.MISSING, *grades.LETTER_GRADES, "0", "1", "0.0", "1.0"}
    is_binary = set(text.drop_nulls().str.strip_chars().str.to_lowercase()) <= outcomes
    return (
        (is_binary and len(labels) > 2)
        or (names.likeness_to_models(labels) < 0 and len(labels) >= 8)
        or len(labels) > 200
    )


def _row_per_model(table: RawTable, roles: Roles, options: ReadOptions) -> Shaped:
    """A matrix whose rows are models, and whose columns are items or benchmarks."""
    if (
        roles.keys() & {"score", "response", "text", "task", "seed", "axis"}
        or {"model", "item"} <= roles.keys()
    ):
        return table, roles
    label = roles.get("model") or roles.get("item") or columns.find(table.columns, "model", loosely=True)
    if (
        label is None
        or table.lazy
        or table.schema[label].is_nested()
        or options.mapping.keys() & {"item", columns.MODELS}
    ):
        return table, roles
    scored = numeric(table, [name for name in spare(table, roles) if name != label])
    scored = [name for name in scored if not is_summary(name)]
    if not scored:
        return table, roles
    if "model" not in roles:
        down = names.likeness_to_models(cells.as_text(table.column(label).head(1000)).fill_null("").to_list())
        across, is_short = names.likeness_to_models(scored), table.height < len(scored)
        if down <= across or not (down > 0 or is_short):
            if down == across and is_short and len(scored) > 8 and "item" in roles:
                table.warnings.append(
                    f"Its rows were taken for items. If they are models, add --map model={label}."
                )
            return table, roles
        table.warnings.append(f"Its rows were taken for models. If they are items, add --map item={label}.")
    if not _are_items(scored, [table.column(name) for name in scored[:200]]):
        return table, {"model": label}
    table.remarks.append(f"a row for each model, and a column for each item: {listed(scored, 3)}")
    return _stacked(table, [label], scored, "item", "score"), {
        "model": label,
        "item": "item",
        "score": "score",
    }


def _stacked(table: RawTable, kept: Sequence[str], wide: Sequence[str], label: str, value: str) -> RawTable:
    """A row for each cell of the `wide` columns, with the column's name as `label`."""
    frame = table.collect(table.frame.select(LINE, *dict.fromkeys(kept), *wide))
    frame = frame.with_columns(as_json(frame[name]) for name in wide if table.schema[name].is_nested())
    return table.with_frame(
        frame.unpivot(wide, index=[LINE, *dict.fromkeys(kept)], variable_name=label, value_name=value)
    )


def _column_per_trial(table: RawTable, roles: Roles, options: ReadOptions) -> Shaped:
    """A model's row with a column for each trial. With no model, such a table is a wide seed panel."""
    if (
        "item" not in roles
        or roles.keys() & {"score", "seed", "axis"}
        or not ("model" in roles or options.has_samples)
    ):
        return table, roles
    trials = numeric(table, [name for name in spare(table, roles) if _TRIAL.fullmatch(name)])
    kept = [name for name in table.columns if name not in trials]
    if len(trials) < 2:
        return table, roles
    return _stacked(table, kept, trials, "trial", "score"), {**roles, "seed": "trial", "score": "score"}


def _column_of_responses_per_model(table: RawTable, roles: Roles, options: ReadOptions) -> Shaped:
    """A row to an item, and each model's answer in a column of its own."""
    if "item" not in roles or roles.keys() & {"score", "model", "response"} or table.lazy:
        return table, roles
    if columns.MODELS in options.mapping:
        models = named_models(table, roles, options.mapping[columns.MODELS])
    else:
        spread = answers.choice_columns(table.columns, letters=True) if "text" in roles else []
        unused = [name for name in spare(table, roles) if name not in spread and not names.is_statistic(name)]
        texts = [name for name in unused if table.schema[name] == pl.String]
        lettered = [name for name in texts[:200] if _holds_letters(table.column(name))]
        # Models that are not well known are taken too, if they answer as the others do.
        models = [name for name in texts if name in lettered or names.is_model(name)]
        if not any(map(names.is_model, models)) or len(models) < 2 or not (lettered or "answer" in roles):
            if len(lettered) > 1:
                table.warnings.append(
                    f"{listed(lettered, 4)} were kept as the table's own columns. If they are models' "
                    f"answers, add --map 'models={','.join(lettered[:4])}'; a * matches any text."
                )
            return table, roles
    has_options = bool(roles.keys() & {"choices", "answer"})
    if not models or numeric(table, models[:20], grades_too=not has_options):
        return table, roles
    table.remarks.append(f"wide, with the responses of {listed(models, 4)}")
    kept = [name for name in table.columns if name not in models]
    return _stacked(table, kept, models, "model", "response"), {
        **roles,
        "model": "model",
        "response": "response",
    }


def _holds_letters(column: pl.Series) -> bool:
    text = column.drop_nulls().head(300).str.strip_chars()
    return 2 * text.str.contains("^[A-J]$").sum() > len(text)


def _lists_of_scores(table: RawTable, roles: Roles, options: ReadOptions) -> Shaped:
    """A list of scores is an item's samples."""
    if not {"item", "score"} <= roles.keys():
        return table, roles
    name, dtype = roles["score"], table.schema[roles["score"]]
    if dtype == pl.String:
        first = table.collect(table.frame.select(pl.col(name).drop_nulls().head(20))).to_series()
        if first.is_empty() or not first.str.contains(_LIST).all():
            return table, roles
        lists = pl.col(name).str.extract_all(r"""[^\s,\[\]"']+""")
    elif isinstance(dtype, pl.List | pl.Array) and not dtype.inner.is_nested():
        lists = pl.col(name).cast(pl.List(dtype.inner))
    else:
        return table, roles
    table = table.held().with_columns(lists)
    if table.select((pl.col(name).list.len() <= 1).all()).item():
        return table.with_columns(pl.col(name).list.first()), roles
    numbered = table.frame.with_columns(__sample__=pl.int_ranges(pl.col(name).list.len())).explode(
        name, "__sample__"
    )
    if "seed" in roles:
        numbered = numbered.with_columns(__sample__=pl.concat_str(roles["seed"], "__sample__", separator="."))
    numbered = numbered.drop("sample", strict=False).rename({"__sample__": "sample"})
    return table.with_frame(table.collect(numbered)), {**roles, "seed": "sample"}


def _answers_in_lists(table: RawTable, roles: Roles, options: ReadOptions) -> Shaped:
    """Beside a response, a list of one answer stands for that answer."""
    if not {"answer", "response"} <= roles.keys() or not isinstance(table.schema[roles["answer"]], pl.List):
        return table, roles
    gold = pl.col(roles["answer"])
    return (
        table.with_columns(gold.list.first()) if table.select((gold.list.len() <= 1).all()).item() else table
    ), roles


def _recoded(table: RawTable, roles: Roles, options: ReadOptions) -> Shaped:
    if not options.recode:
        return table, roles
    if "score" in roles:
        return grades.recoded(table, [roles["score"]], options.recode), roles
    unused = [name for name in spare(table, roles) if not names.is_statistic(name)]
    if columns.MODELS in options.mapping:
        unused = named_models(table, roles, options.mapping[columns.MODELS])
    elif "text" in roles:
        unused = list(filter(names.is_model, unused))
    return grades.recoded(table, unused, options.recode), roles


_STEPS = (
    implied_roles.by_question,
    implied_roles.base_and_plus,
    _object_of_scores,
    implied_roles.by_loose_names,
    implied_roles.by_index,
    _lists_of_scores,
    _recoded,
    _row_per_model,
    _column_per_trial,
    _column_of_responses_per_model,
    _answers_in_lists,
)
