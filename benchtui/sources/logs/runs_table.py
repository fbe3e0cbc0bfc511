"""Which run is which model, seed, checkpoint, axis and effort: from a table or from a folder pattern."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import polars as pl
from msgspec import Struct

from benchtui.errors import InputError, suggest
from benchtui.sources import columns
from benchtui.sources.formats import cells
from benchtui.sources.formats.formulas import guarded, unguarded
from benchtui.sources.formats.raw_table import LINE, RawTable
from benchtui.sources.layouts.rows import read_tables
from benchtui.sources.logs.metrics import number
from benchtui.text import listed, typed

FIELDS = ("model", "seed", "checkpoint", "axis", "effort", "step", "tokens")
COLUMNS = ("run", "model", "seed", "checkpoint", "axis", "effort", "role", "step", "tokens")
AMOUNTS = ("effort", "step", "tokens")
ROLES = ("anchor", "skip")
EVERY_AXIS = "*"
_ALIASES = {"run": ("run_id", "folder", "path"), "model": ("model_name",), "checkpoint": ("ckpt",)}
_POWERS = {"k": "e3", "m": "e6", "b": "e9", "t": "e12"}
_BLANKS = ("", "na", "n/a", "nan", "null", "#n/a", "-")
#: The time that ends many runs' ids. It would fit a pattern such as {axis}-{effort}.
_TIME = re.compile(r"(?:^|/)\d{4}-\d\d-\d\dT[\d.:_-]+$")


class RunName(Struct, frozen=True):
    id: str
    #: The id under its absolute base, so that a table may name folders above the one imported.
    location: str
    model: str


@dataclass(frozen=True)
class Assignment:
    """One row of the runs table: one part that a run plays."""

    run: str
    model: str = ""
    seed: str = ""
    checkpoint: str = ""
    axis: str = ""
    effort: float | None = None
    role: str = ""
    #: How far into its training the model was.
    step: float | None = None
    tokens: float | None = None

    @property
    def kind(self) -> str:
        return self.role or ("effort" if self.axis else "seed" if self.seed else "leaderboard")


def _checked(use: Assignment, where: str) -> Assignment:
    if use.role and use.role not in ROLES:
        raise InputError(
            f"{where}: the role {use.role!r} is unknown. Write anchor or skip, or leave it empty."
        )
    if use.role == "skip":
        return use
    if bool(use.axis) != (use.effort is not None):
        raise InputError(f"{where}: an axis needs an effort, and an effort an axis. Give both, or neither.")
    for name in AMOUNTS:
        if not math.isfinite(getattr(use, name) or 0):
            raise InputError(f"{where}: the {name} is not finite. Give a number.")
    if use.role and (use.axis or use.seed):
        raise InputError(f"{where}: a row gives a run one part. Put the anchor on a row of its own.")
    return use


def read_runs_table(path: Path, encoding: str | None, warn: Callable[[str], None]) -> list[Assignment]:
    if not path.is_file():
        raise InputError(f"The runs table {path} does not exist. Import without --runs to get a draft.")
    table = read_tables(path, encoding)[0]
    found = {
        name: column
        for name in COLUMNS
        for alias in (*_ALIASES.get(name, ()), name)
        if (column := columns.named(table.columns, alias))
    }
    if "run" not in found:
        raise InputError(f"{path} has no run column. Its columns should be among {', '.join(COLUMNS)}.")
    if extra := [column for column in table.columns if column not in found.values()]:
        warn(f"{path}: not used: {', '.join(extra)}. The columns that count are {', '.join(COLUMNS)}")
    if nested := [column for column in found.values() if table.schema[column].is_nested()]:
        raise InputError(f"{path}: the column {nested[0]} holds lists. Give each value a row of its own.")
    for warning in table.warnings:
        warn(f"{path}: {warning}")
    amounts = {
        name: cells.numbers(table, found.pop(name)) if name in found else pl.lit(None)
        for name in ("effort", "tokens")
    }
    frame = table.select(
        LINE, **amounts, steps=_steps(table, found.get("step")), **{k: pl.col(v) for k, v in found.items()}
    )
    frame = frame.with_columns(cells.as_text(frame[name]).str.strip_chars() for name in found)
    uses = []
    for row in frame.with_columns(unguarded(pl.col(name)) for name in found).iter_rows(named=True):
        line, effort, tokens, steps = (row.pop(name) for name in (LINE, "effort", "tokens", "steps"))
        texts = {name: "" if (cell or "").casefold() in _BLANKS else cell for name, cell in row.items()}
        texts |= {name: texts.get(name, "").lower() for name in ("role", "axis")}
        where = f"{table.at(line)} ({texts['run'] or 'no run'})"
        if texts["run"]:
            step = texts.pop("step", "")
            texts["checkpoint"] = texts.get("checkpoint") or step
            use = Assignment(**texts, effort=effort, step=steps, tokens=tokens)
            if step and use.step is None and use.kind == "leaderboard":
                warn(f"{where}: the step {step!r} is not a number, so it does not place the run on a curve")
            uses.append(_checked(use, where))
        elif any(texts.values()) or effort is not None:
            raise InputError(f"{where}: the run is empty. Fill it in, or remove the row.")
    return uses


def _amount(text: str) -> float | None:
    """The number in a text such as 500, 4k or 2.1T."""
    return number(re.sub(r"[kmbt]$", lambda unit: _POWERS[unit[0]], text.lower()))


def _steps(table: RawTable, column: str | None) -> pl.Expr:
    """The steps as numbers. A step is also a checkpoint's label, so it may be step500, 4k or even final."""
    if column is None:
        return pl.lit(None)
    text = pl.col(column).cast(pl.String)
    if (
        table.schema[column].is_numeric()
        or not table.select(text.str.contains("[A-DF-Za-df-z]").any()).item()
    ):
        return cells.numbers(table, column)
    digits = text.str.extract(r"^[A-Za-z_ -]*(\d+[kKMBT]?)\s*$")
    return digits.map_elements(_amount, pl.Float64)


def draft(uses: Iterable[Assignment]) -> str:
    """The runs table as CSV."""
    rows = [[None if cell == "" else cell for cell in astuple(use)] for use in uses]
    frame = pl.DataFrame(
        rows, dict.fromkeys(COLUMNS, pl.String) | dict.fromkeys(AMOUNTS, pl.Float64), orient="row"
    )
    return frame.with_columns(guarded(pl.col(pl.String))).write_csv(float_scientific=False)


def compile_pattern(pattern: str) -> re.Pattern[str]:
    pieces = re.split(r"\{([^{}]*)\}", pattern.strip("/"))
    names = pieces[1::2]
    for name in names:
        if name not in FIELDS:
            raise InputError(f"--pattern has no field {{{name}}}. {suggest(name, FIELDS)}")
    if not names or len(set(names)) < len(names) or ("axis" in names) != ("effort" in names):
        raise InputError(
            "--pattern needs at least one field, each only once, and {axis} together with {effort}. "
            "For example: '{model}/seed{seed}/step{checkpoint}' or '{axis}-{effort}'."
        )
    amount = r"\d[\d.]*(?:[eE][-+]?\d+|[kKMBT])?"
    expression = "".join(
        f"(?P<{piece}>{amount if piece in AMOUNTS else '[^/]+'})"
        if index % 2
        else re.escape(piece).replace(r"\*", "[^/]*")
        for index, piece in enumerate(pieces)
    )
    return re.compile(f"(?:^|/){expression}(?=/|$)")


def _from_pattern(run: RunName, pattern: re.Pattern[str]) -> Assignment | None:
    # The id, or failing that the id under the folder that was imported.
    within = "/".join(run.location.split("/")[-run.id.count("/") - 2 :])
    names = (_TIME.sub("", _stem(name)) for name in (run.id, within))
    if not (match := next(filter(None, map(pattern.search, names)), None)):
        return None
    fields: dict[str, Any] = match.groupdict()
    labels = {
        "axis": fields.get("axis", "").lower(),
        "checkpoint": fields.get("checkpoint", fields.get("step", "")),
    }
    amounts = {name: _amount(fields[name]) for name in AMOUNTS if name in fields}
    if None in amounts.values():
        return None
    fields |= labels | amounts
    use = Assignment(run.id, **fields)
    return _checked(use, f"--pattern on {run.id}")


def _stem(run: str) -> str:
    return re.sub(r"\.(eval|json)(\.gz)?$", "", run)


def _named(name: str, runs: Sequence[RunName]) -> list[RunName]:
    """The runs that a cell names: by a folder on their path, with wildcards if need be."""
    name = name.replace("\\", "/").removeprefix("./").strip("/")
    return (
        [run for run in runs if f"{run.id}/".startswith(f"{name}/")]
        or [run for run in runs if f"/{name}/" in f"/{run.location}/"]
        or [run for run in runs if fnmatchcase(f"/{run.id}/", f"*/{name}/*")]
        or [run for run in runs if _stem(run.id) == name]
    )


def assign(
    runs: Sequence[RunName],
    table: Sequence[Assignment] | None,
    pattern: re.Pattern[str] | None,
    warn: Callable[[str], None],
) -> list[Assignment]:
    """Every run's parts. The table comes first, then the pattern; a run in neither joins the leaderboard."""
    by_id = {run.id: run for run in runs}
    given: dict[str, list[Assignment]] = defaultdict(list)
    strays = []
    for use in table or ():
        named = [by_id[use.run]] if use.run in by_id else _named(use.run, runs)
        if not named and use.run not in strays:
            strays.append(use.run)
        for run in named:
            given[run.id].append(replace(use, run=run.id))
    if strays:
        problem = f"the runs table names {listed(strays)}, which no log gave. {suggest(strays[0], by_id, 3)}"
        if not given:
            raise InputError(f"Nothing was imported: {problem}")
        warn(problem)
    if pattern:
        matched = {run.id: found for run in runs if (found := _from_pattern(run, pattern))}
        if not matched:
            raise InputError(
                f"--pattern matches no run. Write it after the runs' ids, such as {listed([*by_id])}."
            )
        given = {name: [use] for name, use in matched.items()} | given
    if (table is not None or pattern) and (rest := [name for name in by_id if name not in given]):
        warn(
            f"no part was given to {listed(rest)}, so each is a leaderboard entry. "
            "The role skip leaves a run out"
        )
    uses = [
        replace(use, model=use.model or run.model)
        for run in runs
        for use in given.get(run.id, [Assignment(run.id)])
    ]
    # Where only their tokens tell a model's runs apart, those name the checkpoints.
    counts = Counter(
        model for model, tokens in {(use.model, use.tokens) for use in uses} if tokens is not None
    )
    return [
        replace(use, checkpoint=use.checkpoint or typed(use.tokens)) if counts[use.model] > 1 else use
        for use in dict.fromkeys(uses)
    ]
