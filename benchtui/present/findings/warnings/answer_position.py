"""The warning that the gold answer's position explains much of cost or sigma."""

from string import ascii_uppercase

import numpy as np
import polars as pl

from benchtui.analysis.position import WARN_ITEMS, WARN_SHARE
from benchtui.audit.derived import AuditContext
from benchtui.audit.measures.position import position_effects
from benchtui.audit.measures.primitives import primitives
from benchtui.audit.scope import groups
from benchtui.present.document import Bar, Bars, Evidence, Table, column
from benchtui.present.findings.finding import Finding
from benchtui.text import dollars

MOST_BARS = 12
MOST_POSITIONS = 60  # rows of the table by family and position


def finding(audit: AuditContext, sentence: str) -> Finding:
    grouped, effects = groups(audit), position_effects(audit)
    warned = sorted((e for e in effects if e.warned), key=lambda e: (-e.items, -e.share))
    families = list(dict.fromkeys(effect.family for effect in warned))
    codes = [grouped.families.index(family) for family in families]
    answered = audit.dataset.items["answer"].is_not_null().to_numpy()
    bars = []
    for effect in sorted(warned, key=lambda e: families.index(e.family))[:MOST_BARS]:
        rows = np.flatnonzero(answered & (grouped.family == grouped.families.index(effect.family)))
        label = f"{effect.family} {effect.quantity.replace('log_', 'log ')}"
        bars.append(Bar(label, effect.share, f"{effect.share:.1%}", Evidence(effect.family, rows)))
    chart = Bars("Variance explained by answer position", bars, (WARN_SHARE, "warning"))
    caveat = (
        "The shares are from a one-way ANOVA in each family. "
        f"The warning starts at {WARN_SHARE:.0%}, with {WARN_ITEMS} items or more."
    )
    gist = f"It explains up to {max(e.share for e in warned):.0%} of a family's variance."
    fields = ("family", "quantity", "share", "items", "warned")
    figures = {"effects": [{name: getattr(effect, name) for name in fields} for effect in effects]}
    behind = Evidence("in these families", np.flatnonzero(answered & np.isin(grouped.family, codes)))
    tables = [_by_position(audit, families)]
    return Finding(sentence, caveat, [chart], tables, behind, figures, gist, title="Answer position")


def _by_position(audit: AuditContext, families: list[str]) -> Table:
    used = primitives(audit)
    cells = (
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
    note = "Medians over the items that have a value."
    if cells.height > MOST_POSITIONS:
        note += f" Only the first {MOST_POSITIONS} rows are listed."
    cells = cells.head(MOST_POSITIONS)
    records = cells.drop("rows").to_dicts()

    def letter(answer: int) -> str:
        return ascii_uppercase[answer] if answer < len(ascii_uppercase) else str(answer + 1)

    behind = tuple(
        Evidence(
            f"{record['family']} with answer {letter(record['answer'])}", rows.to_numpy().astype(np.intp)
        )
        for record, rows in zip(records, cells["rows"], strict=True)
    )
    columns = (
        column("family", "family"),
        column("answer", "answer", letter),
        column("items", "items", ","),
        column("cost", "median_cost", dollars),
        column("sigma", "median_sigma", ".3f"),
    )
    return Table("positions", "Cost and sigma by the gold answer's position", columns, records, note, behind)
