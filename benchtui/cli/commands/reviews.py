"""`benchtui reviews`."""

import shlex

import click

from benchtui.cli.options import Options, open_audit, store_options
from benchtui.cli.output import Output, output_options, say
from benchtui.export.formats import TABLE_FORMATS


@click.command("reviews")
@output_options("table", *TABLE_FORMATS)
@store_options
def command(options: Options, output: Output) -> None:
    """Each reviewer's decisions, their agreement, and what is left to settle.

    The table format gives Cohen's kappa for each pair of reviewers, their conflicts, and the marks whose
    items were edited. Other formats have a row per item and reviewer, kept items too, and `flag --from`
    reads them.
    """
    from benchtui.export.reviews import decisions_frame, review_blocks

    store = open_audit(options).store
    if store.has_work():
        say(f"To name this saved work elsewhere: --db {shlex.quote(str(store.path))}")
    if output.format == "table":
        output.write_blocks(review_blocks(store.decisions(), store.marks()))
    else:
        output.write_table(decisions_frame(store.decisions(), store.marks()))
