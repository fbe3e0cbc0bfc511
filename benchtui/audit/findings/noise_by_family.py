"""Noise by family, and how much of it goes with a narrow margin between the gold answer and the runner-up."""

from typing import Any

import numpy as np
import polars as pl

from benchtui.analysis.agreement import pearson
from benchtui.audit.arrays import column
from benchtui.audit.derived import AuditContext
from benchtui.audit.measures.noise import noise
from benchtui.benchmark.dataset import Floats, Rows

MOST_FAMILIES = 200
CORRELATED_ITEMS = 30  # the fewest for a family's correlation, as in the paper's release


def passing_sigma(audit: AuditContext) -> Floats:
    """Each item's sigma if it passes the filter. The primitives would fail here for want of a price."""
    result = noise(audit)
    return np.where(result.failed.is_null().to_numpy(), result.sigma, np.nan)


def by_family(audit: AuditContext, order: str) -> tuple[list[dict[str, Any]], list[Rows], int]:
    """Each family's record and items, noisiest first, and how many families there are.

    Of very many families, only the two ends are listed.
    """
    result, ratio = noise(audit), column(audit.dataset, "log_ratio_med")
    values = {"sigma": passing_sigma(audit), "mean": result.mean, "z": result.z, "ratio": ratio}
    frame = pl.DataFrame(values, nan_to_null=True).with_columns(audit.dataset.items["family"])
    won = pl.col("ratio").filter(pl.col("mean") > 0.5)
    families = (
        frame.with_row_index("rows")
        .drop_nulls("sigma")
        .group_by("family")
        .agg(
            "rows",
            pl.len().alias("items"),
            pl.col("mean", "sigma", "z").median().name.prefix("median_"),
            won.count().alias("won"),
            won.median().alias("median_ratio_won"),
        )
        .drop_nulls(order)
        .sort(order, "family", descending=[True, False])
    )
    total = families.height
    if total > MOST_FAMILIES:
        families = pl.concat([families.head(MOST_FAMILIES // 2), families.tail(MOST_FAMILIES // 2)])
    records, items = [], []
    for record, listed in zip(families.drop("rows").iter_rows(named=True), families["rows"], strict=True):
        rows = listed.to_numpy().astype(np.intp)
        margins = int(np.isfinite(ratio[rows]).sum())
        enough = margins >= CORRELATED_ITEMS
        record["margin_r"] = pearson(np.abs(ratio[rows] - 1), result.z[rows]) if enough else None
        records.append(record if margins else record | {"won": None})
        items.append(rows)
    return records, items, total
