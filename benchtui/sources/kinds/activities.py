"""Scores for the work activities: a user's own, the paper's, or the survey that they come from."""

from dataclasses import replace

import polars as pl

from benchtui.analysis.activities import ACTIVITIES, SCHEMA
from benchtui.errors import InputError
from benchtui.sources import columns
from benchtui.sources.formats import cells
from benchtui.sources.formats.raw_table import LINE, RawTable, listed
from benchtui.sources.kinds.keyed_table import KeyedTable, standalone
from benchtui.sources.layouts.reader import Roles
from benchtui.text import counted

SURVEY = "survey"
#: The built-in activities' ids, by their squashed ids and names.
KNOWN = {
    columns.squash(name): activity.id for activity in ACTIVITIES for name in (activity.id, activity.name)
}
_NAMES = {activity.id: activity.name for activity in ACTIVITIES}


def activity_column(table: RawTable, roles: Roles) -> str | None:
    """The column of activities, if this is a table of them and not of items."""
    if not {"welfare_auto", "welfare_aug"} <= roles.keys() or "task" in roles:
        return None
    if "activity" in roles and "item" not in roles:
        return roles["activity"]
    candidates = [roles.get("item"), columns.named(table.columns, "name"), roles.get("activity")]
    for column in filter(None, candidates[: 1 if "item" in roles and "activity" not in roles else 3]):
        if table.height < 1000 and table.schema[column] == pl.String:
            names = table.select(column)[:, 0].drop_nulls()
            if names.is_unique().all() and 2 * sum(columns.squash(name) in KNOWN for name in names) > len(
                names
            ):
                return column
    return None


def read_activities(table: RawTable, roles: Roles, column: str) -> KeyedTable:
    cells.require(table, column, "activity")
    scores = {name: cells.finite(table, roles[f"welfare_{name}"]) for name in ("auto", "aug")}
    for name, score in scores.items():
        table.refuse(
            ~score.is_between(1 - 1e-9, 5 + 1e-9),
            roles[f"welfare_{name}"],
            "is not from 1 to 5. Rescale the column.",
        )
    problem = "stands beside the activity's other score. Give both, or neither to drop the activity."
    for name, other in (("auto", "aug"), ("aug", "auto")):
        table.refuse(scores[name].is_null() & scores[other].is_not_null(), roles[f"welfare_{name}"], problem)
    tasks, title = columns.named(table.columns, "tasks"), columns.named(table.columns, "name")
    frame = table.select(
        LINE,
        id=cells.label(table, column).cast(pl.String),
        name=cells.label(table, title or column).cast(pl.String),
        tasks=cells.finite(table, tasks).cast(pl.Int64) if tasks else pl.lit(None, pl.Int64),
        **scores,
    )
    ids = [KNOWN.get(columns.squash(name), name) for name in frame["id"]]
    frame = frame.with_columns(id=pl.Series(ids, dtype=pl.String)).unique(
        ["id", *scores], maintain_order=True
    )
    frame = frame.with_columns(name=pl.col("id").replace_strict(_NAMES, default=pl.coalesce("name", "id")))
    if len(twice := frame.filter(pl.col("id").is_duplicated())):
        raise InputError(
            f"{table.at(twice[LINE][0])}: the activity {twice['id'][0]!r} comes again with other scores. "
            "Keep one row for it, or pick one condition with --select COLUMN=VALUE."
        )
    if new := [name for name in frame["id"] if name not in _NAMES]:
        table.warnings.append(
            f"Not among the {len(_NAMES)} built-in activities, and added to them: {listed(new)}."
        )
    if absent := [name for name in _NAMES if name not in ids]:
        table.warnings.append(f"It has no score for {listed(absent, 4)}; these add 0 to an item's welfare.")
    dropped = pl.DataFrame(
        {"id": absent, "name": [_NAMES[name] for name in absent]}, dict.fromkeys(("id", "name"), pl.String)
    )
    frame = pl.concat([frame.drop(LINE), dropped], how="diagonal").cast(SCHEMA)
    used = {column, roles["welfare_auto"], roles["welfare_aug"], tasks or column, title or column}
    summary = f"activity scores: {counted(frame['auto'].count(), 'activity', 'activities')}"
    return standalone(table, "activities", frame, summary, used)


def read_published(table: RawTable, roles: Roles, variant: str) -> KeyedTable:
    """The paper's table of activities by "share" or by "mean"."""
    dropped, name, tasks = (
        columns.named(table.columns, own) or own for own in ("dropped", "gwa", "n_tasks_wb")
    )
    kept = cells.numbers(table, dropped) == 0
    frame = table.select(
        id=cells.label(table, roles["activity"]),
        name=cells.label(table, name),
        tasks=cells.finite(table, tasks),
        **{own: pl.when(kept).then(cells.finite(table, roles[f"welfare_{own}"])) for own in ("auto", "aug")},
    ).cast(SCHEMA)
    summary = f"activity scores by {variant}: {frame['auto'].count()} of {frame.height} activities kept"
    return replace(standalone(table, "activities", frame, summary, table.columns), variant=variant)


def read_survey(table: RawTable) -> KeyedTable:
    """One of WORKBank's two tables. They give scores only together."""
    return replace(standalone(table, "activities", pl.DataFrame(), "", table.columns), variant=SURVEY)
