"""`benchtui import`, apart from its printing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from benchtui import files
from benchtui.errors import InputError, suggest
from benchtui.sources.logs import choice_metrics
from benchtui.sources.logs import runs_table as runs
from benchtui.sources.logs.build_tables import Arrangement, arrange
from benchtui.sources.logs.find import HARNESSES, find_files
from benchtui.sources.logs.folder import NEW_RUNS, RUNS, Folder
from benchtui.sources.logs.output import write_description, write_tables
from benchtui.sources.logs.read_runs import Gathered, gather
from benchtui.sources.manifest import Manifest, read_manifest
from benchtui.text import counted


@dataclass
class Report:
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


def import_logs(
    logs: Sequence[Path],
    output: Path,
    *,
    runs_table: Path | None = None,
    pattern: str | None = None,
    metric: str | None = None,
    panel_metric: str | None = None,
    strict: bool = False,
) -> Report:
    report = Report()
    # Whatever can be refused is refused before the long read.
    folder, manifest = Folder(output), read_manifest(output)
    if runs_table is None and pattern is None and folder.is_users(RUNS):
        runs_table = output / RUNS
        report.notes.append(f"the runs are as in {runs_table}, which you edited")
    table = runs.read_runs_table(runs_table, report.warnings.append) if runs_table else None
    matcher = None if pattern is None else runs.compile_pattern(pattern)
    found = [each for each in find_files(logs, output) if each.path != (runs_table and runs_table.absolute())]

    gathered = gather(found, metric, panel_metric, strict)
    _refuse_empty(gathered, logs, metric, panel_metric)
    uses = runs.assign([run.name for run in gathered.runs.values()], table, matcher, report.warnings.append)
    made = arrange(gathered.runs, uses)
    if panel_metric and not (made.seed_panel or made.effort_panel or made.anchor):
        report.warnings.append("--panel-metric had no effect, since no run is in a panel")

    with folder.replacing() as stage:
        report.tables = write_tables(stage, gathered.catalog.frame(), made)
        write_description(stage, _ignoring(manifest, output, runs_table, logs), output.resolve().name, made)
        if name := _draft_name(folder, runs_table):
            files.write_text(stage / name, runs.draft(uses))
            report.draft = None if runs_table else output / name
    _describe(report, gathered, made)
    return report


def _draft_name(folder: Folder, runs_table: Path | None) -> str | None:
    """Where the draft can go without replacing a table that is in use or was edited."""
    if runs_table and runs_table.resolve() in {(folder.path / name).resolve() for name in (RUNS, NEW_RUNS)}:
        return None
    return next((name for name in (RUNS, NEW_RUNS) if not folder.is_users(name)), None)


def _ignoring(
    manifest: Manifest | None, output: Path, runs_table: Path | None, logs: Sequence[Path]
) -> Manifest | None:
    """The manifest, told to pass over logs and a runs table that are kept in the output folder."""
    inside = [path.name for path in (runs_table, *logs) if path and path.resolve().parent == output.resolve()]
    if not inside:
        return manifest
    manifest = manifest or Manifest(name=output.resolve().name)
    return msgspec.structs.replace(manifest, ignore=(*manifest.ignore, *inside))


def _refuse_empty(
    gathered: Gathered, logs: Sequence[Path], metric: str | None, panel_metric: str | None
) -> None:
    if not gathered.runs:
        if broken := list(gathered.broken.values()):
            others = f" {counted(len(broken) - 1, 'other file')} could not be read either." * (
                len(broken) > 1
            )
            raise InputError(f"{broken[0]}{others} Nothing was imported.")
        raise InputError(
            f"There are no item-level logs in {', '.join(map(str, logs[:3]))}. "
            f"benchtui reads those of {HARNESSES}. "
            "lm-evaluation-harness writes them only with --log_samples, and lighteval with --save-details. "
            "A table of scores needs no import: open it."
        )
    parts = [part for run in gathered.runs.values() for part in run.parts]
    for option, name, found in (
        ("--metric", metric, any(part.leaderboard for part in parts)),
        ("--panel-metric", panel_metric, any(part.panel for part in parts)),
    ):
        if name and not found:
            why = "It needs the choices' log-probabilities and a gold choice. " * (
                name in choice_metrics.NAMES
            )
            raise InputError(f"No log has the {option} {name!r}. {why}{suggest(name, gathered.metrics, 30)}")


def _describe(report: Report, gathered: Gathered, made: Arrangement) -> None:
    harnesses = {part.path: part.harness for run in gathered.runs.values() for part in run.parts}
    report.logs = dict(Counter(harnesses.values()))
    report.runs = len(gathered.runs)
    report.metrics = dict(made.metrics)
    used = {name.removeprefix("-") for table in made.metrics.values() for name in table}
    report.other_metrics = [name for name in gathered.metrics | gathered.derivable if name not in used]
    report.broken = list(gathered.broken.values())
    report.notes += made.notes
    if gathered.foreign:
        report.notes.append(f"passed over, as not logs: {_files(gathered.foreign)}")
    report.warnings += made.warnings + [
        f"{_files(paths)}: {text}" for text, paths in gathered.warnings.items()
    ]


def _files(paths: Sequence[Path]) -> str:
    first, *others = dict.fromkeys(paths)
    shown = first.relative_to(Path.cwd()) if first.is_relative_to(Path.cwd()) else first
    return f"{shown} and {counted(len(others), 'other file')}" if others else str(shown)
