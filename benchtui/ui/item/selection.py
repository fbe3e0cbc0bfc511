"""The item table with marks, and the rows that the filter lets through. For workers only."""

import re

import numpy as np
import polars as pl

from benchtui.analysis.filters import columns_used, looks_like_sql
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.items.table import full_table, item_table, measured_table, quick_table, search
from benchtui.dataset import Mask, Rows
from benchtui.store.marks import with_marks
from benchtui.ui import look
from benchtui.ui.state import Marks, State

RANK_COLUMNS = tuple(f"{name}_rank{end}" for name in ("cost", "sigma") for end in ("", "_lo", "_hi"))
_STANDING = re.compile("weight|imputed|dominated_by|excluded|_adjusted")


def with_slow_columns(audit: AuditContext, table: pl.DataFrame, wanted: str) -> pl.DataFrame:
    """Add the verdict and the rank intervals, if `wanted` mentions them."""
    if "verdict" in wanted and "verdict" not in table:
        from benchtui.audit.items.verdicts import verdicts

        table = table.with_columns(verdict=verdicts(audit))
    if re.search("(cost|sigma)_rank", wanted):
        ranked = full_table(audit)
        table = table.with_columns(ranked[name] for name in RANK_COLUMNS if name in ranked)
    return table


@derived
def _text_mask(audit: AuditContext, text: str, marks: Marks) -> Mask:
    """Waits only for the columns that the text can name."""
    if not looks_like_sql(text):
        table = quick_table(audit)
    else:
        named = " ".join(columns_used(text))
        table = (item_table if _STANDING.search(named) else measured_table)(audit)
        table = with_slow_columns(audit, table, named)
    return search(with_marks(table, marks.frame), text).to_numpy()


def quadrant_mask(quadrants: pl.Series, name: str) -> Mask:
    return (quadrants.is_null() if name == look.UNJUDGED else quadrants.eq_missing(name)).to_numpy()


def matching(state: State, by_quadrant: bool = True) -> Mask:
    """By row, whether the item passes the shared filter."""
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
    """An order that opens on informative rows: welfare is the scarcest primitive, so it counts most."""
    worth = {"welfare": 64, "cost": 32, "sigma": 16, "text": 1, "model_mean": 1}
    gaps = [(table[name].is_null(), size) for name, size in worth.items() if name in table]
    gaps += [(table[name].is_not_null(), 4) for name in ("cost_filter", "sigma_filter") if name in table]
    gaps.append((table["cost"].is_infinite().fill_null(False), 2))
    lacks = [gap.to_numpy() * np.uint8(size) for gap, size in gaps if gap.any() and not gap.all()]
    return (
        np.argsort(np.sum(lacks, axis=0, dtype=np.uint8), kind="stable") if lacks else np.arange(table.height)
    )
