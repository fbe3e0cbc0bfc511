"""Reports that list only what was solved, or only what was failed."""

from collections.abc import Sequence

import polars as pl

from benchtui.errors import InputError
from benchtui.sources.formats import cells
from benchtui.sources.formats.raw_table import LINE, RawTable
from benchtui.sources.layouts.reader import Reading, Roles


def completed(reading: Reading, everyone: Sequence[Reading]) -> tuple[RawTable, Roles]:
    """The table with a row for each item that it leaves out and another table names."""
    table, roles, score = reading.table, dict(reading.roles), reading.layout.unlisted
    if score is None or (table.height and not reading.has("item", "score")):
        return table, roles
    own = _keys(reading)
    others = [_keys(other) for other in everyone if other is not reading and "item" in other.roles]
    task = reading.place("task")
    if task and (name := task.constant) is not None:
        others = [keys.filter(task=name) if "task" in keys else keys for keys in others]
    rest = pl.concat([own.clear(), *others], how="diagonal").select("item").unique(maintain_order=True)
    rest = rest.join(own, on="item", how="anti")
    what = "failed" if score else "solved"
    if not others:
        raise InputError(
            f"{table.name} lists the ids that were {what}, but not all that were tried, so no "
            "rate can be worked out. Add a table with an item column that lists every id."
        )
    if reading.layout.total is None:
        table.warnings.append(
            f"It lists what was {what}, so it scores {score:g} on the rest of the {len(own) + len(rest):,} "
            f"items that the sources name. If the benchmark has more, every score is too "
            f"{'low' if score else 'high'}: add a table that lists every id."
        )
    else:
        table.remarks.append(f"it lists what was {what}, and scores {score:g} on {len(rest):,} other items")
    roles = {"item": "item", "score": "score"} | {
        role: roles[role] for role in ("item", "score") if role in roles
    }
    listed = pl.DataFrame(schema={LINE: pl.UInt32, roles["item"]: pl.String, roles["score"]: pl.Float64})
    if table.height:
        given = table.select(LINE, cells.numbers(table, roles["score"]).alias(roles["score"]))
        listed = given.with_columns(own["item"].alias(roles["item"]))
    added = rest.select(
        pl.lit(0, pl.UInt32).alias(LINE),
        pl.col("item").alias(roles["item"]),
        pl.lit(float(score)).alias(roles["score"]),
    )
    frame = pl.concat([listed, added], how="diagonal_relaxed")
    if task and task.constant is not None:
        frame, roles["task"] = frame.with_columns(task=pl.lit(task.constant)), "task"
    return table.with_frame(frame), roles


def _keys(reading: Reading) -> pl.DataFrame:
    table, roles = reading.table, reading.roles
    if "item" not in roles:
        return pl.DataFrame(schema={"item": pl.String})
    keys = table.frame.select(
        **{role: cells.label(table, roles[role]) for role in ("item", "task") if role in roles}
    )
    keys = keys.unique(maintain_order=True) if table.lazy else keys
    return pl.DataFrame([cells.as_text(column) for column in table.collect(keys)])
