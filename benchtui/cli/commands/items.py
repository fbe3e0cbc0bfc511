"""`benchtui items`."""

from typing import TYPE_CHECKING

import click

from benchtui.cli.meter import show_progress
from benchtui.cli.options import Options, item_options, open_audit
from benchtui.cli.output import Output, explain, output_options, say, warn
from benchtui.errors import InputError, suggest
from benchtui.export.formats import SAMPLES, TABLE_FORMATS
from benchtui.text import counted, dollars

if TYPE_CHECKING:
    import polars as pl

    from benchtui.api import Audit

#: Added to a narrowed table when the data has them, since they say that a number is not what it seems.
LABELS = {"simulated": None, "imputed": "weight", "dominated_by_estimated": "dominated_by"}
#: The statuses that each switch lets through.
STATUSES = {
    "flagged": ["flagged"],
    "kept": ["kept"],
    "marked": ["flagged", "kept"],
    "unflagged": ["kept", ""],
}

#: The columns that a terminal shows if it has room, the first ones first.
SPARE = (
    *("sigma", "cost", "welfare", "cost_p", "dominated_by", "note", "z", "quadrant", "cheapest_axis"),
    *("welfare_auto", "welfare_aug", "family"),
)
#: The table format shows those of these that have a value.
MAIN_TASK_COLUMNS = ("task", "items", "trend", "last_score", "signal", "noise", "snr")


@click.command("items")
@click.option("--where", metavar="SQL", help="Show the items for which this holds. It changes no number.")
@click.option("--sort", metavar="[-]COLUMN", help="Order by a column; a minus sign descends.")
@click.option("--flagged", is_flag=True, help="Only the flagged items.")
@click.option("--kept", is_flag=True, help="Only the items that a reviewer kept.")
@click.option("--marked", is_flag=True, help="Only the items that were flagged or kept.")
@click.option("--unflagged", is_flag=True, help="All but the flagged items.")
@click.option(
    "--unranked", is_flag=True, help="With --format lm-eval, also list the items that are not ranked."
)
@click.option("--columns", metavar="A,B,...", help="Only these columns, in this order.")
@click.option("--by", type=click.Choice(["task"]), help="A row per task: its trend, signal and noise.")
@output_options("table", *TABLE_FORMATS, SAMPLES)
@item_options
def command(
    options: Options,
    output: Output,
    where: str | None,
    sort: str | None,
    flagged: bool,
    kept: bool,
    marked: bool,
    unflagged: bool,
    unranked: bool,
    columns: str | None,
    by: str | None,
) -> None:
    """Print or export the item table.

    The table format rounds and shows the main columns; files have all of them, at full precision.
    In --where, --sort and --columns, "score:MODEL" is one model's score.
    lm-eval writes ids for lm-evaluation-harness's --samples: those of the ranked items, which leaves out
    what is excluded, or with --flagged, of every flagged one.
    With --by task, --where, --sort and --columns name the tasks' columns.
    """
    switches = {"flagged": flagged, "kept": kept, "marked": marked, "unflagged": unflagged}
    if len(chosen := [name for name, on in switches.items() if on]) > 1:
        raise click.UsageError(f"Give --{chosen[0]} or --{chosen[1]}, not both.")
    if unranked and output.format != SAMPLES:
        raise click.UsageError("--unranked goes with --format lm-eval. The other formats list every item.")
    shown = [name.strip() for name in (columns or "").split(",") if name.strip()]
    if by:
        if chosen or output.format == SAMPLES:
            option = f"--{chosen[0]}" if chosen else "--format lm-eval"
            raise click.UsageError(f"{option} is for items, and --by task lists tasks. Leave one out.")
        _by_task(options, output, where, sort, shown)
        return
    from benchtui.audit.items.columns import MAIN_COLUMNS
    from benchtui.audit.items.table import columns_named, select_items
    from benchtui.audit.warnings import labelled
    from benchtui.export.items import as_flag_list, changed_notices, item_columns
    from benchtui.export.samples import audited_ids, id_list

    used = columns_named(where, sort)
    if output.format == SAMPLES:
        shown = ["task", "item"]
    elif output.format == "table" and not shown:
        shown = [
            *MAIN_COLUMNS,
            *(["reason"] if flagged or kept or marked else []),
            *sorted(used - set(MAIN_COLUMNS) - {"row"}),
        ]
    opened = open_audit(options)
    if output.format == "table" and "cost" in shown and opened.audit.dataset.effort_panel:
        shown.append("cost_p")
    with show_progress():
        everything, notices = item_columns(
            opened.audit, opened.store.marks(), {*shown, *used} if shown else None, used
        )
        statuses = everything["flag"].fill_null("")
        table = everything.filter(statuses.is_in(STATUSES[chosen[0]])) if chosen else everything
        table = select_items(table, where, sort)
    warn(notices)
    if output.format == SAMPLES:
        rows = table["row"].to_numpy().astype("intp")
        ids = (
            id_list(opened.audit, rows, counted(len(rows), "flagged item"))
            if flagged
            else audited_ids(opened.audit, rows, unranked)
        )
        warn(ids.notices)
        output.write_text(ids.text)
        say(f"Wrote {ids.holds}.")
        return
    notices = [*notices, *changed_notices(table)]
    written = labelled(table, notices)
    if (flagged or marked) and (not shown or "fingerprint" in shown):
        written = as_flag_list(opened.audit, written)
    written = _with_only(written, shown)
    hidden: list[str] = []
    if output.format == "table":
        written = _in_units(written, opened.audit)
        if not columns:
            written, hidden = _telling(written, used, output.columns)
    output.write_table(written, notices, as_asked=bool(columns))
    count = f"{table.height:,} of {counted(everything.height, 'item')}"
    more = f" No room for {', '.join(hidden)}: choose with --columns." if hidden else ""
    explain(f"Wrote {count} to {output.path}." if output.path else f"{count}.{more}")


def _by_task(options: Options, output: Output, where: str | None, sort: str | None, shown: list[str]) -> None:
    from benchtui.audit.items.table import select_items
    from benchtui.audit.tasks.table import task_notices, task_table, worth_tracking_first
    from benchtui.audit.warnings import labelled

    opened = open_audit(options)
    with show_progress():
        every, notices = worth_tracking_first(task_table(opened.audit)), task_notices(opened.audit)
        table = select_items(every, where, sort)
    warn(notices)
    if output.format == "table" and not shown:
        shown = [name for name in MAIN_TASK_COLUMNS if every[name].count()]
    output.write_table(_with_only(labelled(table, notices), shown), notices)
    count = f"{table.height:,} of {counted(every.height, 'task')}"
    count += "".join(f", judged by {run}" for run in every["run"].drop_nulls().head(1))
    say(f"Wrote {count} to {output.path}." if output.path else f"{count}.")


def _telling(table: "pl.DataFrame", used: set[str], width: int | None) -> tuple["pl.DataFrame", list[str]]:
    """Drops the columns that are empty, and those that the terminal has no room for, which it also lists."""
    from benchtui.cli.tables import narrowed

    if table.height:
        table = table.drop(name for name in table.columns if not table[name].count() and name not in used)
    return narrowed(table, [name for name in SPARE if name not in used], width) if width else (table, [])


def _in_units(table: "pl.DataFrame", audit: "Audit") -> "pl.DataFrame":
    """Writes out costs that have no price, which the table format would show as dollars."""
    import polars as pl

    from benchtui.audit.items.columns import item_column
    from benchtui.audit.measures.cost import CostFormat, cost_format

    if (written := cost_format(audit)) == CostFormat():
        return table
    costs = [name for name in table.columns if (record := item_column(name)) and record.format is dollars]
    return table.with_columns(pl.Series(name, map(written, table[name]), pl.String) for name in costs)


def _with_only(table: "pl.DataFrame", shown: list[str]) -> "pl.DataFrame":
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
