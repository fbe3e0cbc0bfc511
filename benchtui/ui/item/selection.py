"""The item table with marks, and the rows that the filter lets through. For workers only."""

import numpy as np
import polars as pl

from benchtui.analysis.filters import columns_used, looks_like_sql
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.items.table import measured_table, quick_table, search, table_with
from benchtui.benchmark.dataset import Mask, Rows
from benchtui.store.marks import with_marks
from benchtui.ui import look
from benchtui.ui.state import Marks, State


@derived
def _text_mask(audit: AuditContext, text: str, marks: Marks) -> Mask:
    """Apply the filter's text, waiting only for the columns that it names."""
    table = table_with(audit, columns_used(text)) if looks_like_sql(text) else quick_table(audit)
    return search(with_marks(table, marks.frame), text).to_numpy()


def quadrant_mask(quadrants: pl.Series, name: str) -> Mask:
    return (quadrants.is_null() if name == look.UNJUDGED else quadrants.eq_missing(name)).to_numpy()


def matching(state: State, by_quadrant: bool = True) -> Mask:
    """Say for each row whether the item passes the shared filter."""
    chosen = state.filter
    mask = np.full(state.audit.dataset.items.height, chosen.rows is None)
    if chosen.rows is not None:
        mask[chosen.rows] = True
    if chosen.text:
        mask &= _text_mask(state.audit, chosen.text, state.marks)
    if chosen.quadrant and by_quadrant:
        mask &= quadrant_mask(measured_table(state.audit)["quadrant"], chosen.quadrant)
    return mask


def most_measured_first(table: pl.DataFrame) -> Rows:
    """Order the rows so that informative ones come first. Welfare is the scarcest, so it counts most."""
    worth = {"welfare": 64, "cost": 32, "sigma": 16, "text": 1, "model_mean": 1}
    gaps = [(table[name].is_null(), size) for name, size in worth.items() if name in table]
    gaps += [(table[name].is_not_null(), 4) for name in ("cost_filter", "sigma_filter") if name in table]
    gaps.append((table["cost"].is_infinite().fill_null(False), 2))
    lacks = [gap.to_numpy() * np.uint8(size) for gap, size in gaps if gap.any() and not gap.all()]
    return (
        np.argsort(np.sum(lacks, axis=0, dtype=np.uint8), kind="stable") if lacks else np.arange(table.height)
    )
