"""Roles that no column has by its name alone, but that the rest of a table implies."""

import polars as pl

from benchtui.benchmark.dataset import KEY
from benchtui.sources import columns, names
from benchtui.sources.formats import cells
from benchtui.sources.formats.raw_table import INDEX, RawTable
from benchtui.sources.read_options import ReadOptions
from benchtui.sources.tables import grades
from benchtui.sources.tables.keyed_table import Roles
from benchtui.sources.tables.spare_columns import (
    is_index,
    number_range,
    spare,
    varies_within,
)

Shaped = tuple[RawTable, Roles]


def by_question(table: RawTable, roles: Roles, options: ReadOptions) -> Shaped:
    if "item" not in roles and columns.squash(roles.get("text", "")) == "question":
        return table, {**roles, "item": roles["text"]}
    return table, roles


def base_and_plus(table: RawTable, roles: Roles, options: ReadOptions) -> Shaped:
    """EvalPlus passes a sample on the extended benchmark only if it passes both sets of tests."""
    if "score" in roles or not {"base_status", "plus_status"} <= table.schema.keys():
        return table, roles
    if not table.column("plus_status").count():
        return table, {**roles, "score": "base_status"}
    table.warnings.append(
        "A sample passes if it passes both the base and the plus tests. For the base tests alone, add "
        "--map score=base_status."
    )
    both = pl.all_horizontal(pl.col("base_status", "plus_status").cast(pl.String) == "pass")
    table = table.with_frame(table.select(pl.exclude("base_status", "plus_status"), base_and_plus=both))
    return table, {**roles, "score": "base_and_plus"}


def by_loose_names(table: RawTable, roles: Roles, options: ReadOptions) -> Shaped:
    """Names such as `resolved` or `label` mean many things, so they have a role only among results."""
    found = dict(roles)

    def take(role: str) -> str | None:
        free = [name for name in table.columns if name not in found.values()]
        return None if role in found else columns.find(free, role, loosely=True)

    is_wide = columns.MODELS in options.mapping or any(map(names.is_model, spare(table, roles)[:100]))
    may_score = "model" in found or "response" in found or not {"item", "text"} <= found.keys()
    if may_score and not is_wide and (score := take("score")) and _holds_scores(table, score):
        found["score"] = score
    if "score" not in found and "response" in found:
        if "response" not in options.mapping and (extracted := columns.find(table.columns, "prediction")):
            found["response"] = extracted
        if gold := take("answer"):
            found["answer"] = gold
    if not found.keys() & {"score", "response"}:
        return table, roles
    if item := take("item") or (
        "item" in found and "item" not in options.mapping and _better_id(table, found)
    ):
        found["item"] = item
    for role in ("model", "seed"):
        if "item" in found and (column := take(role)):
            labelled = _with_label(table, column)
            key = [found[own] for own in ("model", *KEY) if own in found]
            if not labelled.schema[column].is_nested() and varies_within(labelled, key, column):
                table, found[role] = labelled, column
    return table, found


def _better_id(table: RawTable, roles: Roles) -> str | None:
    """The item's column, where the one with the likeliest name numbers the results or the samples."""
    if roles["item"] == "id":  # promptfoo gives each result an id, beside that of its test
        return columns.named(table.columns, "testIdx")
    if columns.squash(roles["item"]) != "sampleid":
        return None
    other = columns.find([name for name in table.columns if name != roles["item"]], "item")
    key = [roles[role] for role in ("model", *KEY) if role in roles]
    return other if other and varies_within(table, key, other) else None


def _holds_scores(table: RawTable, column: str) -> bool:
    head = table.head(300)[column]
    return (
        isinstance(head.dtype, pl.List)
        or bool(cells.value_range(head))
        or (head.dtype == pl.String and grades.is_graded(head))
    )


def _with_label(table: RawTable, column: str) -> RawTable:
    """promptfoo names a model by an object, with an id and perhaps a label."""
    text = pl.col(column)
    if table.schema[column] != pl.String or not table.head(1)[column].str.starts_with("{").any():
        return table
    label, named = (text.str.json_path_match(f"$.{key}") for key in ("label", "id"))
    return table.with_columns(pl.when(label != "").then(label).otherwise(named).alias(column))


def by_index(table: RawTable, roles: Roles, options: ReadOptions) -> Shaped:
    """The index that pandas or R saved names the rows, if nothing else does."""
    if "item" in roles or any(map(names.is_id, spare(table, roles))):
        return table, roles
    indexed, index = table, next((name for name in table.columns if is_index(name)), None)
    if index is None and table.row_numbers is not None:
        indexed, index = table.with_columns(table.row_numbers.alias(INDEX)), INDEX
    if index is None or index in roles.values() or indexed.schema[index].is_nested():
        return table, roles

    def kinds(column: str) -> int:
        return int(indexed.select(pl.col(column).n_unique()).item())

    # An index that never repeats only counts the rows of several models, or of whole benchmarks.
    of_models = "model" in roles and (kinds(roles["model"]) > 1 or "score" not in roles)
    if (of_models and kinds(index) == table.height) or (
        "task" in roles and kinds(roles["task"]) == table.height
    ):
        return table, roles
    if (
        roles.keys() & {"score", "response", "text"}
        or columns.MODELS in options.mapping
        or _is_matrix(indexed, roles, index)
    ):
        return indexed, {**roles, "item": index}
    return table, roles


def _is_matrix(table: RawTable, roles: Roles, index: str) -> bool:
    """Whether its numbers are scores, and not those of any other table that was saved with an index."""
    ranges = {name: found for name in spare(table, roles)[:50] if (found := number_range(table, name))}
    rows = cells.as_text(table.head(50)[index]).drop_nulls().to_list()
    has_models = any(map(names.is_model, ranges)) or names.likeness_to_models(rows) > 0
    return bool(ranges) and (has_models or all(0 <= low <= high <= 1 for low, high in ranges.values()))
