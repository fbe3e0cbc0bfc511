"""Seed and effort panels, joined. A large Parquet panel is checked by streaming, and stays lazy."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from benchtui import progress
from benchtui.benchmark.dataset import Panel
from benchtui.errors import InputError
from benchtui.ids import natural_sorted
from benchtui.sources import columns
from benchtui.sources.combine import duplicates
from benchtui.sources.formats.raw_table import LINE
from benchtui.sources.kinds.keyed_table import KeyedTable, coded, label_type
from benchtui.sources.kinds.panels import axis_names
from benchtui.text import counted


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
    values = _values(parts)
    frames = [
        part.placed().select(
            "row", LINE, *(coded(part, role, dtype) for role, dtype in types.items()), *values
        )
        for part in parts
    ]
    frame = duplicates.settle(_observed(frames, parts), ["row", *types], ["score"], parts, index)
    return _panel(frame.select("row", *types, *values), parts, next(iter(repeats)))


def _values(parts: Sequence[KeyedTable]) -> list[str]:
    """Noise on probabilities cannot be compared with noise on scores, so all the tables need them."""
    having = [part for part in parts if "probability" in part.fields]
    for part in having if len(having) < len(parts) else ():
        part.table.warnings.append(
            f"Noise is not measured on {part.roles['probability']}: another table lacks it."
        )
    return ["score", "probability"] if len(having) == len(parts) else ["score"]


def _repeat(part: KeyedTable, stated: Mapping[Path, str]) -> str:
    column = part.roles["seed"]
    if columns.squash(column) in ("seed", "trainingseed"):
        return stated.get(part.table.path, Panel.repeat)
    return column


def combine_effort_panels(
    index: pl.DataFrame, given: Sequence[KeyedTable], other_runs: Sequence[KeyedTable]
) -> Panel | None:
    if not given:
        return None
    progress.report("Checking the effort panel")
    parts = _of_one_kind(given)
    values = _values(parts)
    axes = pl.Enum(natural_sorted(name for part in parts for name in axis_names(part)))
    frames = [
        part.placed().select("row", LINE, _axis(part, axes), "effort", "run", *values) for part in parts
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
    panel = _panel(frame.select("row", "axis", "effort", *values), parts, parts[0].repeat or Panel.repeat)
    if panel is None or not parts[0].repeat:
        return panel
    others = [part for part in (*given, *other_runs) if part not in parts]
    return replace(panel, run=str(parts[0].labels["model"][0]), other_runs=_other_runs(parts[0], others))


def _other_runs(main: KeyedTable, parts: Sequence[KeyedTable]) -> pl.LazyFrame | None:
    """Those that count effort as the main run does, and so can be drawn beside it."""
    frames = [
        part.placed().select(
            "row",
            "effort",
            "score",
            run=pl.col("model") if part.kind == "other runs" else pl.lit(str(part.labels["model"][0])),
        )
        for part in parts
        if axis_names(part).equals(axis_names(main))
    ]
    if not frames:
        return None
    return pl.concat(frames).drop_nulls().filter(pl.col("run") != str(main.labels["model"][0]))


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


def _axis(part: KeyedTable, axes: pl.Enum) -> pl.Expr:
    found, names = part.labels["axis"], axis_names(part)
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
    probability = parts[0].roles["probability"] if "probability" in frame.collect_schema() else ""
    return Panel(frame, repeat, probability) if frame.head(1).collect().height else None
