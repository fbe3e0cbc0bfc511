"""The items at five quantiles of cost or of noise, as in the paper's tables."""

from typing import Any

import numpy as np

from benchtui.audit.derived import AuditContext
from benchtui.audit.measures.rank_intervals import RankIntervals
from benchtui.benchmark.dataset import Floats
from benchtui.text import one_line

QUANTILES = (0.01, 0.10, 0.50, 0.90, 0.99)
ITEMS_EACH = 7
SNIPPET = 60


def items_at_quantiles(
    audit: AuditContext, values: Floats, fields: dict[str, Any], intervals: RankIntervals | None
) -> list[tuple[int, dict[str, Any]]]:
    """The row and record of each item. `values`, and each of the record's `fields`, are indexed by row."""
    rows = np.flatnonzero(np.isfinite(values))
    rows = rows[np.argsort(values[rows], kind="stable")]
    # With fewer items, a band at the lowest quantile would be off centre.
    each = ITEMS_EACH if len(rows) >= 100 * (ITEMS_EACH - 1) else 1
    found = []
    for quantile in QUANTILES:
        centre = round(quantile * (len(rows) - 1))
        for place in range(centre - each // 2, centre + each // 2 + 1):
            row = int(rows[place])
            item = audit.dataset.items.row(row, named=True)
            record = {
                "quantile": quantile,
                "task": item["task"],
                "item": item["item"],
                **{name: by_row[row] for name, by_row in fields.items()},
                "rank": place + 1,
                "rank_lo": float(intervals.low[row]) if intervals else np.nan,
                "rank_hi": float(intervals.high[row]) if intervals else np.nan,
                "about": one_line(str(item.get("topic") or item.get("text") or ""))[:SNIPPET],
            }
            found.append((row, record))
    return found
