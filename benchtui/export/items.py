"""Items and weights as they are handed to someone else: with their evidence and their warnings."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.audit.items.column_record import Stage
from benchtui.audit.items.columns import EVIDENCE
from benchtui.audit.items.table import full_table, item_table, stages_of, table_with, with_requested
from benchtui.audit.items.verdicts import verdict_notices
from benchtui.audit.measures.position import position_notices
from benchtui.audit.warnings import all_warnings, data_notices, labelled, warnings
from benchtui.dataset import KEY
from benchtui.export.tables import save_table
from benchtui.notice import Notice
from benchtui.store.marks import MARK_COLUMNS, with_marks

_FROM_STORE = (*MARK_COLUMNS, "text_hash")


def item_columns(
    audit: AuditContext, marks: pl.DataFrame, needed: Collection[str] | None = None
) -> tuple[pl.DataFrame, list[Notice]]:
    """Gives every item, with its marks and a dominating item, and what a reader must be told.

    Given the `needed` columns, it passes over slow work that none of them rests on.
    """
    if needed is not None and not set(needed) & set(EVIDENCE):
        table = with_marks(table_with(audit, needed), marks, _FROM_STORE)
        if set(needed) <= set(table.columns):
            if Stage.WEIGHED in stages_of(needed):
                return table, all_warnings(audit)
            swayed = any(name == "z" or name.startswith(("cost", "sigma")) for name in needed)
            return table, [
                *data_notices(audit),
                *(position_notices(audit, ("sigma", "log_cost")) if swayed else []),
            ]
    table = with_marks(with_requested(audit, full_table(audit), EVIDENCE), marks, _FROM_STORE)
    # What explains a flag goes right after it, ahead of the long tail of details.
    front = table.columns[: table.columns.index("note") + 1]
    order = dict.fromkeys([*front, "reason", *EVIDENCE, *_FROM_STORE, *table.columns])
    return table[list(order)], [*all_warnings(audit), *verdict_notices(audit)]


def items_frame(
    audit: AuditContext, table: pl.DataFrame, marks: pl.DataFrame
) -> tuple[pl.DataFrame, list[Notice]]:
    """The export of the items in `table`, in its order. Only its `row` column is read."""
    everything, notices = item_columns(audit, marks)
    chosen = everything[table["row"]]
    notices = [*notices, *changed_notices(chosen)]
    return labelled(chosen, notices), notices


def changed_notices(table: pl.DataFrame) -> list[Notice]:
    if not table["text_changed"].any():
        return []
    text = "Some of these items changed after they were marked. The column text_changed says which."
    return [Notice("text-changed", "marked items changed", text)]


def weights_frame(audit: AuditContext) -> tuple[pl.DataFrame, list[Notice]]:
    """The items in scope, with weights of mean 1."""
    table = item_table(audit).drop_nulls("weight")
    columns = [*KEY, "family", "weight", "imputed", *(["simulated"] if "simulated" in table else [])]
    return labelled(table.select(columns), warnings(audit)), warnings(audit)


def export_items(
    audit: AuditContext, table: pl.DataFrame, marks: pl.DataFrame, path: Path, format: str | None = None
) -> list[Notice]:
    frame, notices = items_frame(audit, table, marks)
    save_table(frame, path, format, notices)
    return notices


def export_weights(audit: AuditContext, path: Path, format: str | None = None) -> list[Notice]:
    frame, notices = weights_frame(audit)
    save_table(frame, path, format, notices)
    return notices
