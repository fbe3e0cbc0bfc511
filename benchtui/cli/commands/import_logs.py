"""`benchtui import`: harness logs to a folder that benchtui opens."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from benchtui.cli.meter import show_progress
from benchtui.cli.options import encoding_option, path_option
from benchtui.cli.output import explain
from benchtui.text import counted, one_line

if TYPE_CHECKING:
    from benchtui.sources.logs.importer import ImportSummary

MOST_WARNINGS = 200
MOST_METRICS = 12


@click.command("import")
@click.argument("logs", nargs=-1, required=True, type=click.Path(path_type=Path))
@path_option("-o", "--output", required=True, metavar="DIR", help="The folder to write.")
@path_option(
    "--runs",
    "runs_table",
    metavar="FILE",
    help="A table of run, model, seed, checkpoint, axis, effort, role, step and tokens.",
)
@click.option(
    "--pattern",
    metavar="P",
    help="Take those from folder names, as in '{model}/seed{seed}/step{checkpoint}'.",
)
@click.option(
    "--metric",
    metavar="NAME",
    help="A logged metric, gold_prob or gold_margin. Default: the harness's main metric.",
)
@click.option(
    "--panel-metric", metavar="NAME", help="Another metric for the seed and effort panels and the anchor."
)
@click.option("--strict", is_flag=True, help="Import nothing if any file is broken.")
@click.option(
    "--ignore-totals", is_flag=True, help="Import scores that do not give the total that their log states."
)
@encoding_option
def command(logs: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Turn the item-level logs of evaluation harnesses into a folder that benchtui opens.

    LOGS are files or folders from lm-evaluation-harness, OLMES, Inspect, HELM, lighteval, Every Eval Ever,
    Harbor, Terminal-Bench, SWE-bench or tau-bench. The other commands open logs directly: import them to
    keep the tables, or to say which run is which. Every run is a leaderboard entry until you edit
    DIR/runs.csv and import again.

    \b
    Each row of that table gives a run one part, and a run may have several rows:
      a model alone               a leaderboard entry
      model and step or tokens    that too, and a point on the model's training curve
      seed, perhaps checkpoint    the seed panel
      axis and effort             the effort panel; the axis * means every axis
      the role anchor             the model that the axes vary around
      the role skip               left out
    """
    from benchtui.sources.logs.importer import import_logs

    with show_progress():
        summary = import_logs(logs, output, **options)
    for line in _messages(summary):
        explain(one_line(line))
    for line in _results(summary, output):
        click.echo(one_line(line))


def _messages(summary: "ImportSummary") -> Iterator[str]:
    from benchtui.sources.logs.importer import some_files

    yield from (f"Note: {note}" for note in summary.notes)
    if summary.read.foreign:
        yield f"Note: passed over, as not logs: {some_files(summary.read.foreign)}"
    yield from (f"Warning: {warning}" for warning in summary.warnings[:MOST_WARNINGS])
    if len(summary.warnings) > MOST_WARNINGS:
        yield f"Warning: and {len(summary.warnings) - MOST_WARNINGS:,} more; import fewer logs to see them"
    yield from (f"Skipped: {message}" for message in summary.read.broken.values())


def _results(summary: "ImportSummary", output: Path) -> Iterator[str]:
    broken = f" Skipped {counted(len(summary.read.broken), 'broken file')}." if summary.read.broken else ""
    yield f"Read {summary.logs_read()}.{broken}"
    for name, size in summary.sizes.items():
        yield f"Wrote {output / name}: {counted(size, 'row')}{summary.scored_by(Path(name).stem)}"
    if summary.made.anchor:
        yield f"The items have an anchor_score{summary.scored_by('anchor')}"
    if others := summary.other_metrics():
        more = f" and {len(others) - MOST_METRICS} more" if len(others) > MOST_METRICS else ""
        yield f"Other choices for --metric: {'; '.join(others[:MOST_METRICS])}{more}"
    if summary.draft:
        yield f"To name seeds, steps or efforts, edit {summary.draft} and import again."
    source = f"./{output}" if output.parent == Path() else str(output)  # a bare name could be a command's
    yield f"Open it with: benchtui {shlex.quote(source)}"
