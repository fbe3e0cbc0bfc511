"""Items and weights as they are handed to someone else: with their evidence and their warnings."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.audit.fingerprint import fingerprint
from benchtui.audit.items.column_record import Stage
from benchtui.audit.items.columns import EVIDENCE, item_column
from benchtui.audit.items.table import ON_REQUEST, item_table, table_with, with_requested
from benchtui.audit.measures.position import position_notices
from benchtui.audit.warnings import all_warnings, data_notices, labelled, warnings
from benchtui.benchmark.columns import MARK_COLUMNS, REVIEW_COLUMNS, source_name
from benchtui.benchmark.dataset import KEY
from benchtui.export.tables import save_table
from benchtui.notice import Notice
from benchtui.store.marks import with_marks

_FROM_STORE = (*MARK_COLUMNS, "text_hash")
LEADING_COLUMNS = 12
#: A list of flags leads with the first of these that have a value.
_JUSTIFYING = (
    *("reason", "fault", "correction", "exclusion", "verdict", "dominated_by", "dominator_task"),
    "dominator_item",
    *("weight", "welfare", "cost", "sigma", "text", "suspicion", "rival_answer", "model_mean", "note"),
)


def item_columns(
    audit: AuditContext,
    marks: pl.DataFrame,
    needed: Collection[str] | None = None,
    also: Collection[str] = (),
) -> tuple[pl.DataFrame, list[Notice]]:
    """Gives every item, with its marks and a dominating item, and what a reader must be told.

    Given the `needed` columns, it passes over slow work that none of them rests on. Without
    them it gives every column, and the models' scores that `also` names.
    """
    from_store = (*_FROM_STORE, *REVIEW_COLUMNS)
    if needed is not None and not set(needed) & set(EVIDENCE):
        table = with_marks(table_with(audit, needed), marks, from_store)
        if set(needed) <= set(table.columns):
            return table, _notices(audit, needed)
    table = with_requested(audit, item_table(audit), {*ON_REQUEST, *(needed or ()), *also})
    table = with_marks(table, marks, from_store)
    # What explains a flag goes right after it, ahead of the long tail of details.
    front = table.columns[: table.columns.index("note") + 1]
    order = list(dict.fromkeys([*front, "reason", *EVIDENCE, *_FROM_STORE, *table.columns]))
    return table[order], _notices(audit, order)


def _notices(audit: AuditContext, names: Collection[str]) -> list[Notice]:
    """Gathers what bears on these columns."""
    records = [record for name in names if (record := item_column(name))]
    if any(record.stage == Stage.WEIGHED for record in records):
        notices = all_warnings(audit)
    elif any(name == "z" or name.startswith(("cost", "sigma")) for name in names):
        notices = [*data_notices(audit), *position_notices(audit, ("sigma", "log_cost"))]
    else:
        notices = data_notices(audit)
    return list(
        dict.fromkeys([*notices, *(notice for record in records for notice in record.notices(audit))])
    )


def items_frame(
    audit: AuditContext, table: pl.DataFrame, marks: pl.DataFrame
) -> tuple[pl.DataFrame, list[Notice]]:
    """The export of the items in `table`, in its order. Only its `row` column is read."""
    everything, notices = item_columns(audit, marks)
    chosen = everything[table["row"]]
    notices = [*notices, *changed_notices(chosen)]
    return labelled(chosen, notices), notices


def as_flag_list(audit: AuditContext, table: pl.DataFrame) -> pl.DataFrame:
    """Leads with the columns that justify the flags, and adds the fingerprint of the audit that gave them."""
    telling = [name for name in _JUSTIFYING if name in table.columns and table[name].count()]
    if "weight" in telling and (table["weight"] == 1).all():
        telling.remove("weight")
    if "fingerprint" in table.columns:
        table = table.rename({"fingerprint": source_name("fingerprint", table.columns)})
    leading = [*KEY, *telling][:LEADING_COLUMNS]
    table = table.with_columns(fingerprint=pl.lit(fingerprint(audit)))
    return table[list(dict.fromkeys([*leading, "fingerprint", *table.columns]))]


def changed_notices(table: pl.DataFrame) -> list[Notice]:
    """Warns of items whose marks may no longer fit them."""
    if not (table["text_changed"].any() or table["review"].count()):
        return []
    text = (
        "Some of these items changed after they were marked, or have a twin. "
        "The columns text_changed and review say which; settle them in Triage."
    )
    return [Notice("text-changed", "marked items changed", text)]


def weights_frame(audit: AuditContext) -> tuple[pl.DataFrame, list[Notice]]:
    """The items in scope, with weights of mean 1."""
    table = item_table(audit).drop_nulls("weight")
    columns = [*KEY, "family", "weight", "imputed", *(["simulated"] if "simulated" in table else [])]
    return labelled(table.select(columns), warnings(audit)), warnings(audit)


def export_items(
    audit: AuditContext,
    table: pl.DataFrame,
    marks: pl.DataFrame,
    path: Path,
    format: str | None = None,
    *,
    of_flags: bool = False,
) -> list[Notice]:
    frame, notices = items_frame(audit, table, marks)
    save_table(as_flag_list(audit, frame) if of_flags else frame, path, format, notices)
    return notices


def export_weights(audit: AuditContext, path: Path, format: str | None = None) -> list[Notice]:
    frame, notices = weights_frame(audit)
    save_table(frame, path, format, notices)
    return notices
