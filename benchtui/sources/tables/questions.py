"""Tables with no ids, joined to a table of items on the question and its choices."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from benchtui.sources.formats import cells
from benchtui.sources.formats.raw_table import RawTable
from benchtui.sources.tables import answers
from benchtui.sources.tables.keyed_table import KeyedTable, Roles
from benchtui.text import counted

_TASK, _ITEM = "matched task", "matched item"


def is_keyed_by_question(roles: Roles) -> bool:
    return "text" in roles and roles.get("item") == roles["text"]


def _plain(given: pl.Series) -> pl.Expr:
    """Questions or lists of choices as evenly spaced text. Each is tidied once, however often it comes."""
    text = given.list.join(" | ") if given.dtype.is_nested() else given.cast(pl.String)
    distinct = text.drop_nulls().unique()
    tidied = distinct.str.normalize("NFC").str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars()
    return pl.lit(text.replace_strict(distinct, tidied, default=None, return_dtype=pl.String))


def catalogue(parts: Sequence[KeyedTable]) -> pl.DataFrame | None:
    """The task, item, question and choices of every item that has both an id and a question."""
    frames = []
    for part in (
        part for part in parts if part.kind == "items" and "text" in part.fields and not part.per_task
    ):
        given = part.frame.collect()
        choices = _plain(given["choices"]) if "choices" in given else pl.lit(None, pl.String)
        frames.append(part.text_keys().with_columns(question=_plain(given["text"]), choices=choices))
    if not frames:
        return None
    found = pl.concat([pl.DataFrame(schema={"task": pl.String}), *frames], how="diagonal")
    return found.drop_nulls("question").unique(["task", "item"], keep="first", maintain_order=True)


def with_ids(table: RawTable, roles: Roles, known: pl.DataFrame | None) -> tuple[RawTable, Roles]:
    """The table with the ids of the `known` items, or failing those with each question as its own id."""
    table = table.held()
    if table.schema[roles["text"]].is_nested():
        return table, roles
    choices, spread = answers.choices_of(replace(table, warnings=[]), roles)
    own = table.select(
        at=pl.int_range(pl.len()),
        question=_plain(table.column(roles["text"])),
        choices=pl.lit(None, pl.String) if choices is None else _plain(choices),
        hint=cells.label(table, roles["task"]).cast(pl.String)
        if "task" in roles
        else pl.lit(table.file_label),
        model=cells.label(table, roles["model"]).cast(pl.String) if "model" in roles else pl.lit(""),
        own_id=cells.label(table, roles["text"]).cast(pl.String),
    )
    # A question such as "Which is true?" names an item only together with its choices.
    shared = pl.col("choices").n_unique().over("hint", "question") > 1
    own = own.with_columns(
        own_id=pl.when(shared)
        .then(pl.concat_str("own_id", "choices", separator=" | ", ignore_nulls=True))
        .otherwise("own_id")
    )
    matched = None if known is None else _matches(own, known)
    if matched is None or matched.is_empty():
        table.remarks.append("no id column, so each question is its own id")
        return table.with_columns(own["own_id"].alias(_ITEM)), {**roles, "item": _ITEM}

    rows = own.join(matched, on="at", how="left", maintain_order="left_right")
    lost = rows["item"].is_null()
    on = "question" if choices is None else "question and choices"
    table.remarks.append(f"no id column, so its rows were matched to the items on {on}")
    if lost.any():
        table.warnings.append(
            f"{counted(rows.filter(lost)['own_id'].n_unique(), 'question')} matched no one item of the other "
            f"sources, such as {rows.filter(lost)['question'][0]!r:.60}. Each counts as an item of its own."
        )
    frame = table.frame.collect()[rows["at"]].with_columns(
        rows["item"].fill_null(rows["own_id"]).alias(_ITEM)
    )
    roles = {**roles, "item": _ITEM}
    if rows["task"].count():
        usual = pl.col("task").drop_nulls().mode().min().over("hint")
        frame = frame.with_columns(rows.select(pl.coalesce("task", usual, "hint").alias(_TASK)))
        frame, roles = frame.drop(roles.get("task", [])), {**roles, "task": _TASK}
    # The items' own table has their text, and this one's may be spaced otherwise.
    described = ("text", "choices") if known is not None and known["choices"].count() else ("text",)
    content = [roles[role] for role in described if role in roles]
    frame = frame.with_columns(pl.when(lost).then(pl.col(name)) for name in content)
    if not lost.any():
        frame = frame.drop(*content, *spread)
    return table.with_frame(frame), {role: name for role, name in roles.items() if name in frame}


def _matches(own: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """at, task and item, for each row that matches one item, or several that are the same question."""
    content = ["hint", "question", "choices"]
    pairs = (
        own.select(content)
        .unique()
        .with_row_index("group")
        .join(known, on="question", suffix="_known", maintain_order="right")
    )
    pairs = pairs.filter((pl.col("choices") == pl.col("choices_known")).fill_null(True))
    task, hint = (
        pl.col(name).str.to_lowercase().str.replace_all(r"[\W_]+", "_") for name in ("task", "hint")
    )
    is_near = ((task == hint) | task.str.ends_with("_" + hint) | hint.str.starts_with(task + "_")).fill_null(
        False
    )
    pairs = pairs.filter(is_near | ~is_near.any().over("group"))
    pairs = pairs.filter(pl.col("choices_known").n_unique().over("group") == 1)
    pairs = pairs.with_columns(twin=pl.int_range(pl.len()).over("group"), twins=pl.len().over("group"))
    rows = own.with_columns(
        copy=pl.int_range(pl.len()).over(*content, "model"), copies=pl.len().over(*content, "model")
    )
    # Where the table has a row for each twin they pair off. Otherwise one answer serves for all of them.
    found = rows.join(pairs, on=content, nulls_equal=True)
    return found.filter((pl.col("copies") != pl.col("twins")) | (pl.col("copy") == pl.col("twin"))).select(
        "at", "task", "item"
    )
