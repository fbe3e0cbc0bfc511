"""The kinds of table: how each is known, and what reads it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NoReturn

from benchtui.errors import InputError
from benchtui.sources.formats.raw_table import RawTable, Unrecognised, listed
from benchtui.sources.tables import activities, items, panels, rankings, recognise, scores
from benchtui.sources.tables.keyed_table import KeyedTable, Roles
from benchtui.sources.tables.recognise import Candidate


@dataclass(frozen=True)
class TableKind:
    name: str
    fits: Callable[[Candidate], object]
    read: Callable[[Candidate], KeyedTable]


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
    )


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
        lambda it: rankings.read_rankings(it.table, it.roles),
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
        "half an effort panel",
        lambda it: it.has("item", "score", "axis") or it.has("item", "score", "effort", without=["model"]),
        _half_an_effort_panel,
    ),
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
)


def read_parts(table: RawTable, roles: Roles, mapping: Mapping[str, str]) -> list[KeyedTable]:
    """The table's contributions. The first says what kind of table it is."""
    if recognise.is_log(table):
        raise Unrecognised(table.name, "a harness's log", recognise.IMPORT_REMEDY)
    if recognise.is_leaderboard(table):
        raise Unrecognised(
            table.name, "a leaderboard that benchtui computed", "Open the sources that it came from."
        )
    if not table.height:
        raise Unrecognised(table.name, "a header with no rows", "Add at least one.")
    candidate = Candidate(table, roles, mapping)
    kind = next((kind for kind in KINDS if kind.fits(candidate)), None)
    if kind is None:
        raise Unrecognised(
            table.name,
            f"not a table that benchtui knows: none of its columns ({listed(table.columns)}) names the item",
            "Call that column item, or name it with --map item=COLUMN.",
        )
    part = kind.read(candidate)
    observes_items = part.kind in ("scores", "seed panel", "effort panel") and (
        part.wide or not part.per_task
    )
    return [part, *items.attributes_of(table, candidate.roles, part)] if observes_items else [part]
