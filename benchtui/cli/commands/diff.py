"""`benchtui diff`."""

from pathlib import Path

import click

from benchtui.cli.options import encoding_option
from benchtui.cli.output import Output, output_options


@click.command("diff")
@click.argument("old", metavar="OLD.json", type=click.Path(path_type=Path))
@click.argument("new", metavar="NEW.json", type=click.Path(path_type=Path))
@encoding_option
@output_options("table", "json")
def command(old: Path, new: Path, encoding: str | None, output: Output) -> None:
    """Compare two saved results of ranks, or of audit: their data and policy first."""
    from benchtui.export.diff import diff_results
    from benchtui.export.diff_blocks import result_diff_blocks

    found = diff_results(old, new, encoding)
    if output.format == "json":
        output.write_json(found.as_data())
    else:
        output.write_blocks(result_diff_blocks(found))
