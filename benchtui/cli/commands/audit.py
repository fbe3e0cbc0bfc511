"""`benchtui audit`."""

from typing import TYPE_CHECKING

import click

from benchtui.cli.meter import show_progress
from benchtui.cli.options import OpenedAudit, Options, audit_options, open_audit
from benchtui.cli.output import Output, output_options, say
from benchtui.export.formats import TABLE_FORMATS
from benchtui.text import counted, one_line

if TYPE_CHECKING:
    from benchtui.audit.findings.split import Split

MOST_ROWS = 40  # of each table in the table format


@click.command("audit")
@click.option(
    "--group", metavar="SQL", help="Compare these items with others, in place of math with general."
)
@click.option("--against", metavar="SQL", help="The items to compare --group with. Default: all the rest.")
@output_options("table", *TABLE_FORMATS)
@audit_options
def command(options: Options, output: Output, group: str | None = None, against: str | None = None) -> None:
    """The audit at a glance, then each finding and warning in full.

    The table format shows what the data supports, and json holds everything. The other formats hold a row
    for each finding.
    """
    if against is not None and group is None:
        raise click.UsageError("--against needs --group, to say which items to compare.")
    if group is not None and not group.strip():
        raise click.UsageError("""--group is empty. Give a condition, such as "family = 'mmlu'".""")
    import polars as pl

    from benchtui.audit.fingerprint import fingerprint
    from benchtui.audit.groups import has_data
    from benchtui.present.document import Verbatim
    from benchtui.present.findings.summary import finding_blocks, findings, findings_summary, glance_blocks

    opened = open_audit(options)
    audit, split = opened.audit, _split(opened, group, against or "") if group else None
    with show_progress():
        found, mark = findings(audit, split), fingerprint(audit)
    about = audit.dataset.about
    if output.format == "json":
        output.write_json(findings_summary(audit, split))
    elif output.format == "table":
        name = one_line(f"{about.name} (simulated data)" if about.simulated else about.name)
        head = f"Audit of {name}: {counted(int(has_data(audit).sum()), 'item')} with a primitive or a score"
        foot = "\n".join([*map(one_line, about.credits), f"Fingerprint {mark}"])
        # A finding with no gist is whole in its card, or in the line for those that are missing.
        details = (block for each in found if each.glance.gist for block in finding_blocks(each, MOST_ROWS))
        output.write_blocks([Verbatim(head), *glance_blocks(found), *details, Verbatim(foot)])
    else:
        fields = ("key", "title", "sentence", "caveat", "missing", "warning")
        rows = [
            {name: getattr(each, name) for name in fields}
            | {"headline": each.glance.headline, "next_step": each.glance.step}
            for each in found
        ]
        output.write_table(pl.DataFrame(rows))
    if output.path:
        warned = counted(sum(each.warning for each in found), "warning")
        say(f"Wrote the findings, with {warned}, to {output.path}.")


def _split(opened: OpenedAudit, group: str, against: str) -> "Split":
    from benchtui.audit.findings.split import columns_needed, split_by
    from benchtui.export.items import item_columns

    needed = columns_needed(group, against)
    with show_progress():
        table, _ = item_columns(opened.audit, opened.store.marks(), needed)
    return split_by(table, group, against)
