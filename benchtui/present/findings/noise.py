"""Noise by family, and how much of it goes with a narrow margin between the gold answer and the runner-up."""

import numpy as np
import polars as pl

from benchtui.analysis.agreement import pearson
from benchtui.audit.arrays import column as source_column
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.noise import noise
from benchtui.dataset import Floats
from benchtui.present.document import Bar, Bars, Evidence, Finding, Record, Table, column
from benchtui.present.findings.quantiles import quantile_table
from benchtui.text import counted

KEY, TITLE = "noise-by-family", "Noise by family"
MOST_BARS = 12
MOST_FAMILIES = 200
CORRELATED_ITEMS = 30  # the fewest for a family's correlation, as in the paper's release
FEW_ITEMS = 30  # a family that is named for a median of fewer is named with their number


@derived
def noise_finding(audit: AuditContext) -> Finding:
    result, sigma = noise(audit), _passing_sigma(audit)
    set_aside = result.failed.count()
    if np.isnan(sigma).all():
        lack = "No item has a sigma. Add a seed panel (item, seed, score), or sigma and mean_score columns."
        if set_aside:
            lack = f"The filters set aside the sigma of {counted(set_aside, 'item')}; sigma_filter says why."
        return Finding(KEY, TITLE, lack, missing=True)

    measure = "z" if np.isfinite(result.z[~np.isnan(sigma)]).any() else "sigma"
    key = f"median_{measure}"
    records, behind, families = _by_family(audit, key)
    bars = [Bar(r["family"], r[key], f"{r[key]:.3f}", rows) for r, rows in zip(records, behind, strict=True)]
    first, last = bars[0], bars[-1]
    has_measure = ~np.isnan(sigma + result.z if measure == "z" else sigma)
    sizes = [int(has_measure[bar.behind.rows].sum()) for bar in (first, last)]
    if len(bars) == 1:
        sentence = f"The median {measure} is {first.text}, over {counted(sizes[0], 'item')}."
    else:
        few = [f" (of only {counted(size, 'item')})" * (size < FEW_ITEMS) for size in sizes]
        sentence = (
            f"{first.label} is the noisiest family, with a median {measure} of {first.text}{few[0]}; "
            f"{last.label} is the quietest, with {last.text}{few[1]}."
        )
    reference = (result.floor, "reference line") if result.floor and measure == "z" else None
    if reference:
        above = sum(bar.value > reference[0] for bar in bars)
        if len(bars) == families > 1:
            sentence += f" Families above the reference line of {reference[0]:.3f}: {above} of {families}."
    caveat = (
        "z is sigma over sqrt(p (1 - p)), where p is the item's mean score."
        if measure == "z"
        else "Sigma is naturally larger at mean scores near 0.5. Add a mean_score column to allow for that."
    )
    if without := int((~np.isnan(sigma) & ~has_measure).sum()):
        caveat += f" It leaves out {counted(without, 'item')} with a sigma but no p between 0 and 1."
    if set_aside:
        caveat += f" The filters set aside {counted(set_aside, 'item')}."
    title = f"Median {measure} across {result.repeat or 'repeat'}s"
    if families > MOST_BARS:
        title += f": the ends of {families:,} families"
        bars = bars[: MOST_BARS // 2] + bars[-MOST_BARS // 2 :]
    columns = (column("sigma", "sigma", ".3f"), *[column("z", "z", ".3f")] * (measure == "z"))
    tables = (
        _family_table(records, behind, families),
        quantile_table(audit, "sigma", sigma, {"z": result.z}, columns),
    )
    figures = {key: {r["family"]: r[key] for r in records}, "reference_line": reference and reference[0]}
    gist = f"Median {measure}: {first.label} {first.text}, down to {last.text}." * (len(bars) > 1)
    charts = (Bars(title, tuple(bars), reference),)
    return Finding(KEY, TITLE, sentence, caveat, charts, tables, first.behind, figures, gist=gist)


def _passing_sigma(audit: AuditContext) -> Floats:
    """Not through the primitives, which would fail here for want of a price."""
    result = noise(audit)
    return np.where(result.failed.is_null().to_numpy(), result.sigma, np.nan)


def _by_family(audit: AuditContext, order: str) -> tuple[list[Record], list[Evidence], int]:
    """Noisiest first, and only the two ends if there are very many; and how many there are."""
    result, ratio = noise(audit), source_column(audit.dataset, "log_ratio_med")
    values = {"sigma": _passing_sigma(audit), "mean": result.mean, "z": result.z, "ratio": ratio}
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
    records: list[Record] = []
    behind = []
    for record, listed in zip(families.drop("rows").iter_rows(named=True), families["rows"], strict=True):
        rows = listed.to_numpy().astype(np.intp)
        margins = int(np.isfinite(ratio[rows]).sum())
        enough = margins >= CORRELATED_ITEMS
        record["margin_r"] = pearson(np.abs(ratio[rows] - 1), result.z[rows]) if enough else None
        records.append(record if margins else record | {"won": None})
        behind.append(Evidence(f"{record['family']} with a sigma", rows))
    return records, behind, total


def _family_table(records: list[Record], behind: list[Evidence], families: int) -> Table:
    columns = [
        column("family", "family"),
        column("items", "items", ","),
        column("mean", "median_mean", ".3f"),
        column("sigma", "median_sigma", ".3f"),
        column("z", "median_z", ".3f"),
    ]
    note = "Medians over the items that pass the noise filter."
    if families > len(records):
        note += f" Only the two ends of {families:,} families are listed."
    if any(record["won"] is not None for record in records):
        columns += [
            column("won", "won", ","),
            column("ratio", "median_ratio_won", ".3f"),
            column("r", "margin_r", "+.3f"),
        ]
        note += (
            " An item is won if its mean score is above 0.5. The ratio, over won items, is of the gold"
            " answer's log-probability to the runner-up's, so 1 is a tie. r correlates the ratio's distance"
            " from 1 with z: below 0, narrow margins go with more noise."
        )
    else:
        note += " For the margin analysis, add a log_ratio_med column."
    return Table(
        "families", "Noise and margin by family", tuple(columns), tuple(records), note, tuple(behind)
    )
