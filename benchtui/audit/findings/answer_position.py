"""Cost and sigma by the gold answer's position."""

import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.audit.measures.primitives import primitives


def medians_by_position(audit: AuditContext, families: list[str]) -> pl.DataFrame:
    """A row for each of these families and each position, with its items' `rows`."""
    used = primitives(audit)
    return (
        pl.DataFrame({"cost": used.cost, "sigma": used.sigma}, nan_to_null=True)
        .with_columns(audit.dataset.items.select("family", "answer"))
        .with_row_index("rows")
        .filter(pl.col("family").is_in(families), pl.col("answer").is_not_null())
        .group_by("family", "answer")
        .agg(
            "rows",
            items=pl.len(),
            median_cost=pl.col("cost").filter(pl.col("cost").is_finite()).median(),
            median_sigma=pl.col("sigma").median(),
        )
        .sort(pl.col("family").cast(pl.Enum(families)), "answer")
    )
