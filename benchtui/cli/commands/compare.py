"""`benchtui compare`."""

import math
from functools import partial

import click

from benchtui.cli.meter import show_progress
from benchtui.cli.options import Options, open_audit, score_options
from benchtui.cli.output import Output, output_options, warn
from benchtui.errors import InputError
from benchtui.export.formats import TABLE_FORMATS


@click.command("compare")
@score_options
@click.option("--model", "models", multiple=True, metavar="NAME", help="A model to compare. Give it twice.")
@click.option(
    "--show",
    multiple=True,
    type=click.Choice(["tasks", "items"], case_sensitive=False),
    help="Give this table whole: the gap by task, or the items on which the two differ. Repeatable.",
)
@click.option(
    "--gap", type=float, metavar="X", help="Say how many items it takes to find a true gap of this size."
)
@output_options("table", *TABLE_FORMATS)
def command(
    options: Options, output: Output, models: tuple[str, ...], show: tuple[str, ...], gap: float | None
) -> None:
    """Compare two models item by item: the gap, how sure it is, and where they differ.

    The scores, the gap and its test are the leaderboard's.
    """
    if len(models) != 2:
        raise click.UsageError("Name two models: --model A --model B. `benchtui ranks` lists them.")
    if gap is not None and not 1e-9 <= gap < math.inf:
        raise InputError(
            f"--gap cannot be {gap:g}. Give a gap above 0, in the score's own units, such as 0.02."
        )
    if len(set(show)) > 1 and output.format not in ("table", "json"):
        raise InputError(f"--format {output.format} holds one table. Give --show once, or use --format json.")
    from benchtui.audit.models.two_models import model_pair
    from benchtui.present.models import comparison_blocks, comparison_summary, comparison_table

    audit = open_audit(options).audit
    with show_progress():
        pair = model_pair(audit, *models)
        if output.format == "json":
            write = partial(output.write_json, comparison_summary(audit, pair, show, gap))
        elif output.format == "table":
            write = partial(
                output.write_blocks, list(comparison_blocks(audit, pair, show, gap)), pair.notices
            )
        else:
            write = partial(
                output.write_table, comparison_table(audit, pair, (*show, "summary")[0], gap), pair.notices
            )
    write()
    warn(pair.notices)
