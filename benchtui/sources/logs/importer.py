"""`benchtui import`, apart from its printing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchtui import files
from benchtui.errors import InputError, suggest
from benchtui.sources.logs import choice_metrics
from benchtui.sources.logs import runs_table as runs
from benchtui.sources.logs.build_tables import ImportTables, build_tables
from benchtui.sources.logs.find import HARNESSES, find_files
from benchtui.sources.logs.output import NEW_RUNS, RUNS, OutputFolder, write_description, write_tables
from benchtui.sources.logs.read_runs import RunSet, read_runs
from benchtui.sources.manifest import Manifest, read_manifest
from benchtui.text import counted


@dataclass
class ImportSummary:
    #: By harness, how many logs were read.
    logs: dict[str, int] = field(default_factory=dict)
    runs: int = 0
    #: By file name, how many rows were written.
    tables: dict[str, int] = field(default_factory=dict)
    #: By table, the tasks that each metric scores.
    metrics: dict[str, dict[str, set[str]]] = field(default_factory=dict)
    other_metrics: list[str] = field(default_factory=list)
    #: The draft of the runs table, for a user who gave none.
    draft: Path | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    #: One message for each file that was left out as broken.
    broken: list[str] = field(default_factory=list)
    foreign: list[Path] = field(default_factory=list)


def import_logs(
    logs: Sequence[Path],
    output: Path,
    *,
    runs_table: Path | None = None,
    pattern: str | None = None,
    metric: str | None = None,
    panel_metric: str | None = None,
    strict: bool = False,
    encoding: str | None = None,
) -> ImportSummary:
    report = ImportSummary()
    # Whatever can be refused is refused before the long read.
    folder, manifest = OutputFolder(output), read_manifest(output) or Manifest(name=output.resolve().name)
    if runs_table is None and pattern is None and folder.is_users(RUNS):
        runs_table = output / RUNS
        report.notes.append(f"the runs are as in {runs_table}, which you edited")
    table = runs.read_runs_table(runs_table, encoding, report.warnings.append) if runs_table else None
    matcher = None if pattern is None else runs.compile_pattern(pattern)
    found = [each for each in find_files(logs, output) if each.path != (runs_table and runs_table.absolute())]

    read = read_runs(found, metric, panel_metric, strict)
    _refuse_empty(read, logs, metric, panel_metric)
    uses = runs.assign([run.name for run in read.runs.values()], table, matcher, report.warnings.append)
    made = build_tables(read.runs, uses)
    if panel_metric and not (made.seed_panel or made.effort_panel or made.anchor):
        report.warnings.append("--panel-metric had no effect, since no run is in a panel")

    with folder.replacing() as stage:
        report.tables = write_tables(stage, read.catalog.frame(), made)
        # Logs and a runs table that are kept in the output folder are not among its tables.
        inside = [p.name for p in (runs_table, *logs) if p and p.resolve().parent == output.resolve()]
        write_description(stage, manifest, made, inside)
        if name := _draft_name(folder, runs_table):
            files.write_text(stage / name, runs.draft(uses))
            report.draft = None if runs_table else output / name
    _describe(report, read, made)
    return report


def _draft_name(folder: OutputFolder, runs_table: Path | None) -> str | None:
    """Where the draft can go without replacing a table that is in use or was edited."""
    if runs_table and runs_table.resolve() in {(folder.path / name).resolve() for name in (RUNS, NEW_RUNS)}:
        return None
    return next((name for name in (RUNS, NEW_RUNS) if not folder.is_users(name)), None)


def _refuse_empty(read: RunSet, logs: Sequence[Path], metric: str | None, panel_metric: str | None) -> None:
    if not read.runs:
        if read.broken:
            first, *others = read.broken.values()
            more = f" {counted(len(others), 'other file')} could not be read either." if others else ""
            raise InputError(f"{first}{more} Nothing was imported.")
        options = (f"{h.name} writes them only with {h.log_option}." for h in HARNESSES if h.log_option)
        raise InputError(
            f"There are no item-level logs in {', '.join(map(str, logs[:3]))}. "
            f"benchtui reads those of {', '.join(each.name for each in HARNESSES)}. {' '.join(options)} "
            "A table of scores needs no import: open it."
        )
    parts = [part for run in read.runs.values() for part in run.parts]
    for option, name, found in (
        ("--metric", metric, any(part.leaderboard for part in parts)),
        ("--panel-metric", panel_metric, any(part.panel for part in parts)),
    ):
        if name and not found:
            derived = name in choice_metrics.NAMES
            why = "It needs the choices' log-probabilities and a gold choice. " if derived else ""
            raise InputError(f"No log has the {option} {name!r}. {why}{suggest(name, read.metrics, 30)}")


def _describe(report: ImportSummary, read: RunSet, made: ImportTables) -> None:
    harnesses = {part.path: part.harness for run in read.runs.values() for part in run.parts}
    report.logs = dict(Counter(harnesses.values()))
    report.runs = len(read.runs)
    report.metrics = dict(made.metrics)
    used = {name.removeprefix("-") for table in made.metrics.values() for name in table}
    report.other_metrics = [name for name in read.metrics | read.derivable if name not in used]
    report.broken = list(read.broken.values())
    report.foreign = read.foreign
    report.notes += made.notes
    if read.foreign:
        report.notes.append(f"passed over, as not logs: {_files(read.foreign)}")
    report.warnings += made.warnings + [f"{_files(paths)}: {text}" for text, paths in read.warnings.items()]


def _files(paths: Sequence[Path]) -> str:
    first, *others = dict.fromkeys(paths)
    shown = first.relative_to(Path.cwd()) if first.is_relative_to(Path.cwd()) else first
    return f"{shown} and {counted(len(others), 'other file')}" if others else str(shown)
