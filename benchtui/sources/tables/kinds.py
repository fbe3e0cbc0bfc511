"""The kinds of table: how each is known, and what reads it."""

from collections.abc import Callable
from typing import NoReturn

from msgspec import Struct

from benchtui.errors import InputError
from benchtui.sources import columns
from benchtui.sources.formats.raw_table import RawTable, Unrecognised, listed
from benchtui.sources.read_options import ReadOptions
from benchtui.sources.tables import (
    activities,
    comparison,
    items,
    panels,
    rankings,
    recognise,
    samples,
    scores,
    training,
)
from benchtui.sources.tables.keyed_table import KeyedTable, Precedence, Roles
from benchtui.sources.tables.recognise import Candidate


class TableKind(Struct, frozen=True):
    name: str
    fits: Callable[[Candidate], object]
    read: Callable[[Candidate], KeyedTable | list[KeyedTable]]


def _half_an_effort_panel(it: Candidate) -> NoReturn:
    absent = "effort" if it.has("axis") else "axis"
    raise InputError(
        f"{it.table.name} looks like an effort panel, but has no {absent} column. Add one, or name yours "
        f"with --map {absent}=COLUMN."
    )


def _lacks_a_score(it: Candidate) -> NoReturn:
    raise Unrecognised(
        it.table.name,
        f"a table with a {it.repeated_over} column but no score (it has {listed(it.table.columns)})",
        "Name the score with --map score=COLUMN, or COLUMN.KEY if it is inside an object.",
        unknown=("score",),
    )


def _lacks_an_item(it: Candidate) -> NoReturn:
    raise Unrecognised(
        it.table.name,
        f"not a table that benchtui knows: none of its columns ({listed(it.table.columns)}) names the item",
        "Call that column item, or name it with --map item=COLUMN."
        + (
            " If a model's rows are conditions, pick one with --select COLUMN=VALUE."
            if it.repeats_models
            else ""
        ),
        unknown=("item", "score") if it.has("model", without=["score"]) else ("item",),
    )


def _yields_to(it: Candidate, part: KeyedTable, *, is_graded: bool) -> Precedence | None:
    """Whose scores take precedence, where this table was not plainly given to be ranked."""
    is_graded = is_graded or not it.has("score")
    is_numbered = part.kind == "samples" and it.has("seed")
    if it.has("model") or it.table.model_name:
        return "same models" if is_graded or (is_numbered and len(part.labels["model"]) == 1) else None
    if not columns.find([it.roles["item"]], "item"):
        return "same models" if is_graded else None
    # Beside a leaderboard, a table with no model may describe the items, or have been given for its noise.
    if part.kind == "samples":
        return "named models" if is_numbered and columns.find([it.roles["seed"]], "seed") else None
    is_score = "score" in it.options.mapping or (not is_graded and columns.find([it.roles["score"]], "score"))
    return None if is_score else "named models"


#: A table is of the first kind that fits it.
KINDS = (
    TableKind(
        "activity scores",
        lambda it: it.activity_column,
        lambda it: activities.read_activities(it.table, it.roles, it.activity_column),
    ),
    TableKind(
        "activity rankings",
        lambda it: it.has("item", "ranked_gwa_ids"),
        lambda it: rankings.read_rankings(it.table.restored(), it.roles),
    ),
    TableKind(
        "exported items",
        lambda it: it.has("item") and recognise.is_export(it.table),
        lambda it: items.read_export(it.table, it.roles),
    ),
    TableKind(
        "effort panel",
        lambda it: it.has("item", "score", "axis", "effort"),
        lambda it: panels.read_effort_panel(it.table, it.roles),
    ),
    TableKind(
        "one training run",
        lambda it: (
            it.has("item", "score", without=["axis"])
            and ("effort" in it.options.mapping or not it.varies_the_seed)
            and it.training_effort
        ),
        lambda it: training.read_training_run(it.table, it.roles, it.training_effort),
    ),
    TableKind(
        "half an effort panel",
        lambda it: it.has("item", "score", "axis") or it.has("item", "score", "effort", without=["model"]),
        _half_an_effort_panel,
    ),
    TableKind(
        "samples",
        lambda it: it.has("item", "score") and it.has_samples,
        lambda it: samples.read_samples(it.table, it.roles),
    ),
    TableKind("results with no item", lambda it: it.repeats_models, _lacks_an_item),
    TableKind(
        "seed panel",
        lambda it: it.has("item", "score") and it.varies_the_seed,
        lambda it: panels.read_seed_panel(it.table, it.roles),
    ),
    TableKind(
        "long scores",
        lambda it: it.has("item", "score") or it.has_totals("model", "task", "score"),
        lambda it: scores.read_long(it.table, it.roles),
    ),
    TableKind(
        "wide panel",
        lambda it: it.has("item") and it.levels,
        lambda it: panels.read_wide_panel(it.table, it.roles, it.levels),
    ),
    TableKind(
        "responses to the items of another table",
        lambda it: it.may_be_graded and (it.has("model") or not any(map(items.describes_item, it.roles))),
        lambda it: scores.read_long(it.table, it.roles),
    ),
    TableKind("results with no score", lambda it: it.has("item") and it.repeated_over, _lacks_a_score),
    TableKind(
        "primitives of whole benchmarks",
        lambda it: it.has_totals("task") and it.has_primitives,
        lambda it: items.read_items(it.table, it.roles),
    ),
    TableKind(
        "wide scores",
        lambda it: (
            it.models
            if it.has("item")
            else it.has_totals("task", without=["model", "score"]) and it.models[1:]
        ),
        lambda it: scores.read_wide(it.table, it.roles, it.models),
    ),
    TableKind(
        "models by benchmarks",
        lambda it: it.has_totals("model", without=["task", "score"]) and it.totals,
        lambda it: scores.read_by_benchmark(it.table, it.roles, it.totals),
    ),
    TableKind(
        "items",
        lambda it: it.has("item") or it.has_totals("task", "family", without=["model", "score"]),
        lambda it: items.read_items(it.table, it.roles),
    ),
    TableKind("anything else", lambda it: True, _lacks_an_item),
)


def read_parts(table: RawTable, roles: Roles, options: ReadOptions) -> list[KeyedTable]:
    """The table's contributions. The first says what kind of table it is."""
    if recognise.is_log(table):
        raise Unrecognised(
            table.name,
            "a harness's log that cannot be read as one",
            "Run `benchtui import` on it to see why.",
        )
    if recognise.is_leaderboard(table):
        raise Unrecognised(
            table.name, "a leaderboard that benchtui computed", "Open the sources that it came from."
        )
    if not table.height:
        raise Unrecognised(table.name, "a header with no rows", "Add at least one.")
    it = Candidate(table, roles, options)
    graded = it.may_be_graded and it.has("answer") and comparison.with_own_key(table, it.roles)
    if graded:
        it = Candidate(graded, {**it.roles, "score": comparison.SCORE}, options)
    parts = next(kind for kind in KINDS if kind.fits(it)).read(it)
    first, *_ = parts = parts if isinstance(parts, list) else [parts]
    if first.kind in ("scores", "samples") and not (first.wide or first.per_task):
        first.yields_to = _yields_to(it, first, is_graded=bool(graded))
    if first.kind in ("items", "rankings", "activities") or (first.per_task and not first.wide):
        return parts
    return [*parts, *items.attributes_of(it.table, it.roles, first)]
