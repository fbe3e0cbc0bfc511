"""`benchtui items`."""

from typing import TYPE_CHECKING

import click

from benchtui.cli.meter import show_progress
from benchtui.cli.options import Options, audit_options, open_audit, tell_of_store
from benchtui.cli.output import Output, output_options, say, warn
from benchtui.errors import InputError, suggest
from benchtui.export.formats import SAMPLES, TABLE_FORMATS
from benchtui.text import counted

if TYPE_CHECKING:
    import polars as pl

#: Added to a narrowed table when the data has them, since they say that a number is not what it seems.
LABELS = {"simulated": None, "imputed": "weight", "dominated_by_estimated": "dominated_by"}


@click.command("items")
@click.option("--where", metavar="SQL", help="Show the items for which this holds. It changes no number.")
@click.option("--sort", metavar="[-]COLUMN", help="Order by a column; a minus sign descends.")
@click.option("--flagged", is_flag=True, help="Only the flagged items.")
@click.option("--unflagged", is_flag=True, help="All but the flagged items.")
@click.option("--columns", metavar="A,B,...", help="Only these columns, in this order.")
@output_options("table", *TABLE_FORMATS, SAMPLES)
@audit_options
def command(
    options: Options,
    output: Output,
    where: str | None,
    sort: str | None,
    flagged: bool,
    unflagged: bool,
    columns: str | None,
) -> None:
    """Print or export the item table.

    The table format rounds and shows the main columns; files have all of them, at full precision.
    lm-eval writes the ids for lm-evaluation-harness's --samples.
    """
    if flagged and unflagged:
        raise click.UsageError("Give --flagged or --unflagged, not both.")
    from benchtui.analysis.filters import columns_used
    from benchtui.audit.items.columns import MAIN_COLUMNS
    from benchtui.audit.items.table import select_items
    from benchtui.audit.warnings import labelled
    from benchtui.export.items import changed_notices, item_columns
    from benchtui.export.samples import pick, samples_text

    used = (columns_used(where) if where and where.strip() else set()) | (
        {sort.lstrip("-")} if sort else set()
    )
    shown = [name.strip() for name in (columns or "").split(",") if name.strip()]
    if output.format == SAMPLES:
        shown = ["task", "item"]
    elif output.format == "table" and not shown:
        shown = [*MAIN_COLUMNS, *(["reason"] if flagged else []), *sorted(used - set(MAIN_COLUMNS) - {"row"})]
    opened = open_audit(options)
    with show_progress():
        everything, notices = item_columns(
            opened.audit, opened.store.marks(), {*shown, *used} if shown else None
        )
        table = (
            pick(everything, "flagged" if flagged else "unflagged") if flagged or unflagged else everything
        )
        table = select_items(table, where, sort)
    tell_of_store(opened.store)
    warn(notices)
    if output.format == SAMPLES:
        text, remarks = samples_text(table, everything)
        warn(remarks)
        output.write_text(text)
    else:
        notices = [*notices, *changed_notices(table)]
        output.write_table(_narrowed(labelled(table, notices), shown), notices)
    count = f"{table.height:,} of {counted(everything.height, 'item')}"
    say(f"Wrote {count} to {output.path}." if output.path else f"{count}.")


def _narrowed(table: "pl.DataFrame", shown: list[str]) -> "pl.DataFrame":
    if not shown:
        return table
    for name in shown:
        if name not in table.columns:
            raise InputError(f"--columns: there is no column {name!r}. {suggest(name, table.columns, 30)}")
    labels = [
        label
        for label, of in LABELS.items()
        if label in table.columns and (of is None or of in shown) and table[label].count()
    ]
    return table[list(dict.fromkeys([*shown, *labels]))]
