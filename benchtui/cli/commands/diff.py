"""`benchtui diff`."""

import os
from pathlib import Path

import click

from benchtui.cli.options import encoding_option
from benchtui.cli.output import Output, output_options


@click.command("diff")
@click.argument("old", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(path_type=Path))
@encoding_option
@output_options("table", "json")
def command(old: Path, new: Path, encoding: str | None, output: Output) -> None:
    """Compare two editions, or two JSON results of ranks or of audit.

    For editions, it lists the items added, removed, edited, renumbered and re-weighted, and the effect on
    the reference ranking. For results, it says first what changed in the data and the policy.
    """
    from benchtui.edition.destination import restore
    from benchtui.edition.diff import diff_editions
    from benchtui.edition.folder import MANIFEST, read_edition
    from benchtui.export.diff import diff_results
    from benchtui.export.diff_blocks import result_diff_blocks

    for path in (old, new):
        restore(path)
    if any(os.path.isdir(path) or path.name == MANIFEST for path in (old, new)):
        editions = diff_editions(read_edition(old), read_edition(new))
        data, blocks = editions.as_data(), editions.blocks()
    else:
        results = diff_results(old, new, encoding)
        data, blocks = results.as_data(), result_diff_blocks(results)
    if output.format == "json":
        output.write_json(data)
    else:
        output.write_blocks(blocks)
