"""`benchtui report`."""

import click

from benchtui.cli.meter import show_progress
from benchtui.cli.options import Options, audit_options, open_audit
from benchtui.cli.output import Output, output_options, private_option, say


@click.command("report")
@click.option(
    "--no-text",
    is_flag=True,
    help="Leave out the items' text, and the responses and reasons that may quote it.",
)
@private_option
@audit_options
@output_options("html", "markdown")
def command(options: Options, output: Output, with_private: bool, no_text: bool) -> None:
    """Write the whole audit as one HTML or Markdown file, for readers without a terminal."""
    context = click.get_current_context()
    if context.params["path"] is None:
        raise click.UsageError("Name the file: -o report.html or -o report.md. -o - is standard output.")

    from benchtui.export.report import report_text

    opened = open_audit(options)
    with show_progress():
        text = report_text(opened.audit, output.format, opened.store.marks(), with_private, text=not no_text)
    output.write_text(text)
    if output.path:
        say(f"Wrote {output.path}.")
