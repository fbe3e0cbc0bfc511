"""`benchtui ranks`."""

import sys
from typing import TYPE_CHECKING

import click

from benchtui.audit.ranks.names import TABLES
from benchtui.cli.meter import show_progress
from benchtui.cli.options import Options, audit_options, open_audit
from benchtui.cli.output import Output, output_options, say, warn
from benchtui.errors import InputError
from benchtui.export.formats import TABLE_FORMATS

if TYPE_CHECKING:
    from benchtui.api import Audit


@click.command("ranks")
@audit_options
@click.option(
    "--show",
    multiple=True,
    type=click.Choice([*TABLES, "all"], case_sensitive=False),
    metavar="TABLE",
    help=f"Give this table, whole: {', '.join(TABLES)}, or all. Repeatable.",
)
@click.option(
    "--require",
    multiple=True,
    metavar="MODEL",
    help="Exit with status 1 unless this model passes every gate of the policy. Repeatable.",
)
@output_options("table", *TABLE_FORMATS)
def command(options: Options, output: Output, show: tuple[str, ...], require: tuple[str, ...]) -> None:
    """The leaderboard, uniform against weighted, with its reversals and gates."""
    from benchtui.audit.ranks.leaderboard import leaderboard
    from benchtui.present.ranks.summary import exported_table, ranks_blocks, ranks_summary, ranks_warnings

    names = TABLES if "all" in show else tuple(dict.fromkeys(show))
    if len(names) > 1 and output.format not in ("table", "json"):
        raise InputError(f"--format {output.format} holds one table. Give --show once, or use --format json.")
    audit = open_audit(options).audit
    with show_progress():
        required = [leaderboard(audit).index(model) for model in require]
        notices = ranks_warnings(audit, names)
        if output.format == "json":
            summary = ranks_summary(audit, names)
        elif output.format == "table":
            blocks = list(ranks_blocks(audit, names))
        else:
            frame = exported_table(audit, names[0] if names else "models")
    if output.format == "json":
        output.write_json(summary)
    elif output.format == "table":
        output.write_blocks(blocks, notices)
    else:
        output.write_table(frame, notices)
    warn(notices)
    passed = [_passes(audit, model) for model in required]
    if not all(passed):
        sys.exit(1)


def _passes(audit: "Audit", model: int) -> bool:
    from benchtui.analysis.gates import PASS
    from benchtui.audit.ranks.gates import standing
    from benchtui.audit.ranks.leaderboard import leaderboard

    name, gated = leaderboard(audit).models[model], standing(audit)
    if not gated.gates:
        say(f"Warning: the policy has no gates, so nothing was required of {name}. Give --policy FILE.toml.")
    elif gated.passes[model]:
        unranked = "" if gated.eligible[model] else ", but is not ranked"
        say(f"{name} passes every gate ({len(gated.gates)}){unranked}.")
    for gate in gated.gates:
        if gate.statuses[model] != PASS:
            why = gate.reasons[model] or f"it has {gate.values[model]:.6g}"
            say(f"{name} does not pass the gate {gate.name} ({gate.rule}): {gate.statuses[model]}, {why}.")
    return bool(gated.passes[model])
