"""The paper's tables of example items at five quantiles of cost and of noise."""

from typing import Any

import numpy as np

from benchtui.audit.derived import AuditContext
from benchtui.audit.measures.rank_intervals import (
    BOOTSTRAPPED_ITEMS,
    RankIntervals,
    beyond_bootstrap,
    rank_intervals,
)
from benchtui.dataset import Floats
from benchtui.present.document import Column, Evidence, Record, Table, column
from benchtui.text import one_line

QUANTILES = (0.01, 0.10, 0.50, 0.90, 0.99)
ITEMS_EACH = 7
SNIPPET = 60


def quantile_table(
    audit: AuditContext, primitive: str, values: Floats, details: dict[str, Any], columns: tuple[Column, ...]
) -> Table:
    """`details` holds further fields, each indexed by row, and `columns` shows them and the value."""
    rows = np.flatnonzero(np.isfinite(values))
    rows = rows[np.argsort(values[rows], kind="stable")]
    intervals, note = _intervals(audit, primitive)
    items, records, behind = audit.dataset.items, [], []
    # With fewer items, a band at the lowest quantile would be off centre.
    each = ITEMS_EACH if len(rows) >= 100 * (ITEMS_EACH - 1) else 1
    for quantile in QUANTILES:
        centre = round(quantile * (len(rows) - 1))
        for place in range(centre - each // 2, centre + each // 2 + 1):
            row = int(rows[place])
            item = items.row(row, named=True)
            records.append(
                {
                    "quantile": quantile,
                    "task": item["task"],
                    "item": item["item"],
                    primitive: float(values[row]),
                }
                | {name: by_row[row] for name, by_row in details.items()}
                | {
                    "rank": place + 1,
                    "rank_lo": float(intervals.low[row]) if intervals else np.nan,
                    "rank_hi": float(intervals.high[row]) if intervals else np.nan,
                    "about": one_line(str(item.get("topic") or item.get("text") or ""))[:SNIPPET],
                }
            )
            behind.append(Evidence(f"{item['task']} {item['item']}", rows[place : place + 1]))
    shown = [column("at", "quantile", ".0%"), column("rank", "rank", ",")]
    shown += [Column("95% interval", _interval)] * bool(intervals)
    shown += [*columns, column("task", "task"), column("item", "item")]
    shown += [column("about", "about")] * any(record["about"] for record in records)
    note = f"Ranks ascend, among {len(rows):,}. {note}"
    if infinite := int(np.isinf(values).sum()):
        note += (
            f" Another {infinite:,} have an infinite cost and rank last, so an interval can reach further."
        )
    if intervals and intervals.among != len(rows) + infinite:
        note += f" The intervals are of ranks among another set of items, {intervals.among:,} in all."
    if "topic" in items.columns:
        note += " Under about is the source's topic phrase, or else the start of the item."
    title = f"Items at five quantiles of {primitive}"
    return Table(f"{primitive}_quantiles", title, tuple(shown), tuple(records), note, tuple(behind))


def _interval(record: Record) -> str:
    return "" if np.isnan(record["rank_lo"]) else f"{record['rank_lo']:,.0f} to {record['rank_hi']:,.0f}"


def _intervals(audit: AuditContext, primitive: str) -> tuple[RankIntervals | None, str]:
    dataset, is_cost = audit.dataset, primitive == "cost"
    if beyond_bootstrap(audit, primitive):
        return None, f"Rank intervals are not bootstrapped for more than {BOOTSTRAPPED_ITEMS:,} items."
    found = rank_intervals(audit, primitive)
    if found is None and is_cost and "cost_rank_lo" in dataset.items.columns:
        return None, "The published rank intervals hold only at the published prices."
    if found is None:
        return None, f"Rank intervals need {'an effort' if is_cost else 'a seed'} panel."
    if found.origin == "published":
        return found, "The intervals are as published."
    return found, f"The intervals are from {audit.policy.replicates:,} bootstrap replicates."
