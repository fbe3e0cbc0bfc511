"""Seed and effort panels. A large Parquet panel is checked by streaming, and stays lazy."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from benchtui import progress
from benchtui.benchmark.dataset import KEY, Panel
from benchtui.errors import InputError
from benchtui.ids import natural_sorted
from benchtui.sources import columns
from benchtui.sources.formats import cells
from benchtui.sources.formats.raw_table import LINE, RawTable, listed
from benchtui.sources.tables import duplicates
from benchtui.sources.tables.grades import score_of
from benchtui.sources.tables.keyed_table import KeyedTable, Roles, coded, label_type, make_part
from benchtui.text import counted

_ONLY = "final"  # the checkpoint of a panel that names none
_RUN_COLUMNS = ("run", "run_id")


def read_seed_panel(table: RawTable, roles: Roles) -> KeyedTable:
    given = [role for role in ("seed", "checkpoint") if role in roles]
    fields = {"checkpoint": pl.lit(_ONLY)} | {role: cells.label(table, roles[role]) for role in given}
    part = make_part(table, "seed panel", roles, fields | {"score": score_of(table, roles["score"])})
    part.labels = {"checkpoint": pl.Series([_ONLY])}
    part.labels |= {role: cells.distinct(table, roles[role], role) for role in given}
    sizes = [counted(len(part.keys), "item"), counted(len(part.labels["seed"]), "repeat")]
    if "checkpoint" in roles:
        sizes.append(counted(len(part.labels["checkpoint"]), "checkpoint"))
    part.summary = f"seed panel: {counted(table.height, 'row')}, {' by '.join(sizes)}"
    if (
        "model" in roles
        and len(models := cells.as_text(table.select(cells.label(table, roles["model"]).unique())[:, 0])) > 1
    ):
        table.warnings.append(
            f"Its {len(models)} models were pooled as repeats of one. If they are different models, "
            f"pick one with --select {roles['model']}={models.min()!s}."
        )
    return part


def read_wide_panel(table: RawTable, roles: Roles, levels: Mapping[str, str]) -> KeyedTable:
    """A column for each seed, or for each effort. `levels` maps those columns to their values."""
    across = "effort" if "axis" in roles else "seed"
    kept = {role: roles[role] for role in (*KEY, "checkpoint", "axis", "seed") if role in roles}
    keys = {role: pl.col(column) for role, column in kept.items()}
    scratch = replace(table, remarks=[], warnings=[])  # the long table is checked again as a whole
    long = pl.concat(
        table.select(LINE, pl.lit(level).alias(across), score=score_of(scratch, name), **keys)
        for name, level in levels.items()
    )
    table.remarks.append(f"wide, with the {across}s {listed(levels, 4)}")
    stacked = table.with_frame(long)
    read = read_seed_panel if across == "seed" else read_effort_panel
    part = read(stacked, {name: name for name in stacked.columns})
    part.used = {*kept.values(), *levels}
    return part


def read_effort_panel(table: RawTable, roles: Roles) -> KeyedTable:
    effort = cells.finite(table, roles["effort"])
    table.refuse(
        effort.is_null(), roles["effort"], "where the effort should be. Fill it in, or remove the row."
    )
    # Several runs at one effort are replicates, if a column says which run is which.
    runs = [
        roles.get("seed"),
        roles.get("checkpoint"),
        *(columns.named(table.columns, name) for name in _RUN_COLUMNS),
    ]
    named = [column for column in runs if column]
    fields = {
        "axis": cells.label(table, roles["axis"]),
        "effort": effort,
        "run": pl.struct(named).hash() if named else pl.lit(0, pl.UInt64),
        "score": score_of(table, roles["score"]),
    }
    part = make_part(table, "effort panel", roles, fields)
    part.used.update(named)
    part.labels["axis"] = cells.distinct(table, roles["axis"], "axis")
    names = _axis_names(part).unique().sort()
    table.warnings += cells.look_alikes(names, "axes")
    axes = listed(names)
    part.summary = (
        f"effort panel: {counted(table.height, 'row')}, {counted(len(part.keys), 'item')}, axes {axes}"
    )
    return part


def combine_seed_panels(
    index: pl.DataFrame, parts: Sequence[KeyedTable], stated: Mapping[Path, str]
) -> Panel | None:
    if not parts:
        return None
    repeats = {_repeat(part, stated): part for part in parts}
    if len(repeats) > 1:
        (one, first), (other, second), *_ = repeats.items()
        raise InputError(
            f"{first.table.name} varies the {one} and {second.table.name} the {other}. "
            "These are different kinds of noise: open one of them."
        )
    progress.report("Checking the seed panel")
    types = {role: label_type(parts, role) for role in ("seed", "checkpoint")}
    frames = [
        part.placed().select(
            "row", LINE, *(coded(part, role, dtype) for role, dtype in types.items()), "score"
        )
        for part in parts
    ]
    frame = duplicates.settle(_observed(frames, parts), ["row", *types], ["score"], parts, index)
    return _panel(frame.select("row", *types, "score"), parts, next(iter(repeats)))


def _repeat(part: KeyedTable, stated: Mapping[Path, str]) -> str:
    column = part.roles["seed"]
    if columns.squash(column) in ("seed", "trainingseed"):
        return stated.get(part.table.path, Panel.repeat)
    return column


def combine_effort_panels(index: pl.DataFrame, parts: Sequence[KeyedTable]) -> Panel | None:
    if not parts:
        return None
    progress.report("Checking the effort panel")
    parts = _of_one_kind(parts)
    axes = pl.Enum(natural_sorted(name for part in parts for name in _axis_names(part)))
    frames = [
        part.placed().select("row", LINE, _axis(part, axes), "effort", "run", "score") for part in parts
    ]
    frame, key = _observed(frames, parts), ["row", "axis", "effort", "run"]
    if len(parts) > 1 or set(parts[0].table.columns) - parts[0].used:
        frame = duplicates.settle(frame, key, ["score"], parts, index)
    elif repeats := len(duplicates.repeated_hashes(frame, key, parts)):
        # Nothing suggests two conditions, and least squares is sound with replicates.
        parts[0].table.warnings.append(
            f"{counted(repeats, 'row')} gave an item, axis and effort again; each counts as a replicate. "
            "If they are copies, remove them; if they are separate runs, add a seed column."
        )
    return _panel(frame.select("row", "axis", "effort", "score"), parts, parts[0].repeat or Panel.repeat)


def _of_one_kind(parts: Sequence[KeyedTable]) -> Sequence[KeyedTable]:
    """The effort panels, or failing those the tables of the first training run."""

    def run(part: KeyedTable) -> tuple[str, ...]:
        return (*part.labels["axis"], *part.labels["model"]) if part.repeat else ()

    first = min(parts, key=lambda part: bool(part.repeat))
    for part in (part for part in parts if run(part) != run(first)):
        part.table.warnings.append(
            f"Its checkpoints give no cost or noise, since those come from {first.table.name}."
        )
    return [part for part in parts if run(part) == run(first)]


def _axis_names(part: KeyedTable) -> pl.Series:
    return cells.as_text(part.labels["axis"]).str.to_lowercase()


def _axis(part: KeyedTable, axes: pl.Enum) -> pl.Expr:
    found, names = part.labels["axis"], _axis_names(part)
    if found.dtype == pl.String and found.equals(names):
        return pl.col("axis").cast(axes)
    return pl.col("axis").replace_strict(found, names.cast(axes), return_dtype=axes)


def _observed(frames: Sequence[pl.LazyFrame], parts: Sequence[KeyedTable]) -> pl.LazyFrame:
    return _held(duplicates.stacked(frames).drop_nulls("score"), parts)


def _held(frame: pl.LazyFrame, parts: Sequence[KeyedTable]) -> pl.LazyFrame:
    """A panel that was read whole is joined once, and not again for every estimate."""
    return frame if any(part.table.lazy for part in parts) else frame.collect(engine="in-memory").lazy()


def _panel(frame: pl.LazyFrame, parts: Sequence[KeyedTable], repeat: str) -> Panel | None:
    frame = _held(frame, parts)
    return Panel(frame, repeat) if frame.head(1).collect().height else None
