"""The item table: every item with its measured primitives, standing and weight."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from benchtui.analysis.filters import looks_like_sql, matches, mentions
from benchtui.analysis.welfare import QUADRANT, QUADRANTS, quadrant
from benchtui.audit.arrays import labels
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.items.dominance import dominance
from benchtui.audit.measures.cost import costs, slopes
from benchtui.audit.measures.noise import noise
from benchtui.audit.measures.primitives import primitives
from benchtui.audit.measures.rank_intervals import rank_intervals
from benchtui.audit.measures.welfare import framing_scores, welfare
from benchtui.audit.scope import excluded
from benchtui.audit.weights.weights import weights
from benchtui.dataset import PRIMITIVE_COLUMNS, Floats
from benchtui.errors import InputError, suggest
from benchtui.ids import sort_keys

#: Always present, in this order. Other columns follow where the data has them.
COLUMNS = {
    "task": pl.String(),
    "item": pl.String(),
    "family": pl.String(),
    "welfare_auto": pl.Float64(),
    "welfare_aug": pl.Float64(),
    "welfare": pl.Float64(),
    "quadrant": QUADRANT,
    "cost": pl.Float64(),
    "cheapest_axis": pl.String(),
    "sigma": pl.Float64(),
    "z": pl.Float64(),
    "dominated_by": pl.Int64(),
    "weight": pl.Float64(),
    "imputed": pl.String(),
    "flag": pl.String(),
    "note": pl.String(),
}


def _numbers(name: str, values: Floats) -> pl.Series:
    if np.isnan(values).all():
        return pl.Series(name, dtype=pl.Float64).extend_constant(None, len(values))
    return pl.Series(name, values, nan_to_null=True)


def _present(columns: Iterable[pl.Series]) -> list[pl.Series]:
    return [series for series in columns if series.count()]


def _assemble(base: pl.DataFrame, columns: list[pl.Series]) -> pl.DataFrame:
    table = base.with_columns(columns)
    blank = [pl.lit(None, dtype).alias(name) for name, dtype in COLUMNS.items() if name not in table.columns]
    rest = [name for name in table.columns if name not in COLUMNS]
    return table.with_columns(blank).select(*COLUMNS, *rest).with_row_index("row")


@derived
def _welfare_columns(audit: AuditContext) -> list[pl.Series]:
    auto, aug = framing_scores(audit)
    scores = pl.DataFrame([_numbers("welfare_auto", auto), _numbers("welfare_aug", aug)])
    where = quadrant(pl.col("welfare_auto"), pl.col("welfare_aug"), audit.policy.threshold)
    return [*scores.with_columns(quadrant=where).get_columns(), _numbers("welfare", welfare(audit).value)]


@derived
def _cost_columns(audit: AuditContext) -> list[pl.Series]:
    fit, priced = slopes(audit), costs(audit)
    details = [_numbers("anchor_score", fit.anchor), priced.failed.alias("cost_filter")]
    for prefix, values in (("beta", fit.beta), ("se", fit.se), ("cost", priced.by_axis)):
        details += [_numbers(f"{prefix}_{axis}", values[:, index]) for index, axis in enumerate(fit.axes)]
    return [_numbers("cost", priced.cost), priced.cheapest.alias("cheapest_axis"), *_present(details)]


@derived
def _noise_columns(audit: AuditContext) -> list[pl.Series]:
    result = noise(audit)
    details = [_numbers("mean_score", result.mean), result.failed.alias("sigma_filter")]
    return [_numbers("sigma", result.sigma), _numbers("z", result.z), *_present(details)]


@derived
def _score_columns(audit: AuditContext) -> list[pl.Series]:
    scores = audit.dataset.scores
    if scores is None:
        return []
    known, mean = ~np.isnan(scores.values), np.full(audit.dataset.items.height, np.nan)
    mean[scores.rows] = scores.values.sum(axis=1, where=known) / np.maximum(known.sum(axis=1), 1)
    return [_numbers("model_mean", mean)]


@derived
def _dominance_columns(audit: AuditContext) -> list[pl.Series]:
    result = dominance(audit)
    columns = [_numbers("dominated_by", result.counts).cast(pl.Int64)]
    if result.estimated.any():
        columns.append(pl.Series("dominated_by_estimated", result.estimated))
    return columns


def _weight_columns(audit: AuditContext) -> list[pl.Series]:
    result, used = weights(audit), primitives(audit)
    gaps = np.zeros(len(result.values), dtype=np.intp)
    for bit, name in enumerate(result.uses):
        gaps += ~result.measured[name] << bit
    names = [
        ",".join(name for bit, name in enumerate(result.uses) if combination >> bit & 1)
        for combination in range(1, 2 ** len(result.uses))
    ]
    imputed = labels(names, np.where(np.isnan(result.values), 0, gaps) - 1)
    columns = [_numbers("weight", result.values), imputed.alias("imputed")]
    if excluded(audit).any():
        columns.append(pl.Series("excluded", excluded(audit)))
    if used.adjusted:
        columns += [_numbers("cost_adjusted", used.cost), _numbers("sigma_adjusted", used.sigma)]
    return columns


def _measured_columns(audit: AuditContext) -> list[pl.Series]:
    label = [pl.repeat(True, audit.dataset.items.height, eager=True).alias("simulated")]
    parts = (_welfare_columns, _cost_columns, _noise_columns, _score_columns)
    return [series for part in parts for series in part(audit)] + label * audit.dataset.about.simulated


def _source_columns(audit: AuditContext) -> pl.DataFrame:
    """Without published ranks, which an edited price outdates; `full_table` restores them."""
    return audit.dataset.items.drop([name for name in PRIMITIVE_COLUMNS if "_rank" in name], strict=False)


def quick_table(audit: AuditContext) -> pl.DataFrame:
    """The table's shape at once, with nothing computed. A stated value that a fit may replace is empty."""
    base = _source_columns(audit)
    if audit.dataset.effort_panel or any(name.startswith("beta_") for name in base.columns):
        base = base.drop("cost", strict=False)
    return _assemble(base.drop("sigma", strict=False) if audit.dataset.seed_panel else base, [])


@derived
def measured_table(audit: AuditContext) -> pl.DataFrame:
    """With the primitives, but with `dominated_by`, `weight` and `imputed` still empty."""
    return _assemble(_source_columns(audit), _measured_columns(audit))


@derived
def item_table(audit: AuditContext) -> pl.DataFrame:
    """`row`, then COLUMNS, then the rest. `flag` and `note` are empty: they come from the store."""
    standing = [*_dominance_columns(audit), *_weight_columns(audit)]
    return measured_table(audit).with_columns(standing)


@derived
def full_table(audit: AuditContext) -> pl.DataFrame:
    """`item_table` with each primitive's rank and its interval, which can take seconds from a panel."""
    columns = []
    for name in ("cost", "sigma"):
        if found := rank_intervals(audit, name):
            ends = {"": found.rank, "_lo": found.low, "_hi": found.high}
            columns += [_numbers(f"{name}_rank{end}", values) for end, values in ends.items()]
    return item_table(audit).with_columns(columns)


def sort_order(table: pl.DataFrame, column: str, descending: bool = False) -> pl.Series:
    """Positions in `table`, by one column. Ids sort naturally, empty cells last, and ties stay in order."""
    if column not in table.columns:
        raise InputError(
            f"Cannot sort by {column!r}, which is not a column. {suggest(column, table.columns, 30)}"
        )
    keys = [pl.col(column)]
    if table.schema[column].is_nested():
        keys = [pl.col(column).rank("dense")]
    elif column in ("task", "item", "family"):
        keys = sort_keys(table[column])
    order = pl.arg_sort_by(keys, descending=descending, nulls_last=True, maintain_order=True)
    return table.select(order).to_series()


def select_items(table: pl.DataFrame, where: str | None = None, sort: str | None = None) -> pl.DataFrame:
    """Pick and order rows. `sort` is a column, with "-" before it to descend."""
    if where and where.strip():
        table = table.filter(matches(table, where))
    if sort:
        descending = sort.startswith("-") and sort not in table.columns
        table = table[sort_order(table, sort[1:] if descending else sort, descending)]
    return table


def search(table: pl.DataFrame, text: str) -> pl.Series:
    """Which rows match what was typed: SQL if it has an operator, and else words to look for."""
    return matches(table, text) if looks_like_sql(text) else mentions(table, text)


def roll_up(table: pl.DataFrame, by: str) -> pl.DataFrame:
    """A row per family or task. Welfare and weight are means; cost, sigma and z are medians."""
    return table.group_by(by, maintain_order=True).agg(
        pl.len().alias("items"),
        pl.col("quadrant").count().alias("judged"),
        *((pl.col("quadrant") == name).sum().alias(name) for name in QUADRANTS),
        pl.col("welfare_auto", "welfare_aug", "welfare").mean(),
        # Interpolating between two infinite costs would give NaN.
        pl.col("cost").median().fill_nan(float("inf")),
        pl.col("sigma", "z").median(),
        pl.col("dominated_by").count().alias("comparable"),
        (pl.col("dominated_by") == 0).sum().alias("frontier"),
        pl.col("weight").mean(),
        (pl.col("weight").sum() / (table["weight"].sum() or None)).alias("weight_share"),
        (pl.col("flag").cast(pl.String) == "flagged").sum().alias("flagged"),
    )
