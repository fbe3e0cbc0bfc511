"""Our warnings as findings, each with a chart and the items behind it where it has them."""

from collections.abc import Callable
from dataclasses import replace
from string import ascii_uppercase

import numpy as np
import polars as pl

from benchtui.analysis.position import WARN_ITEMS, WARN_SHARE
from benchtui.analysis.weights import effective_items
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.cost import costs
from benchtui.audit.measures.noise import noise
from benchtui.audit.measures.position import position_effects
from benchtui.audit.measures.primitives import primitives
from benchtui.audit.scope import groups
from benchtui.audit.warnings import LOW_MEASURED_SHARE, all_warnings
from benchtui.audit.weights.weights import weights
from benchtui.present.document import Bar, Bars, Evidence, Finding, Table, column
from benchtui.text import counted, dollars

POSITION = "Answer position"
MOST_BARS = 12
MOST_POSITIONS = 60  # rows of the table by family and position


@derived
def warning_findings(audit: AuditContext) -> tuple[Finding, ...]:
    """One for each kind of warning, with the answer position first."""
    by_code: dict[str, list[tuple[str, str]]] = {}
    for notice in sorted(all_warnings(audit), key=lambda notice: notice.code != "answer-position"):
        by_code.setdefault(notice.code, []).append((notice.title, notice.text))
    found = []
    for code, notices in by_code.items():
        title, text = ", ".join(title for title, _ in notices), " ".join(text for _, text in notices)
        finding = Finding(code, title[0].upper() + title[1:], text, warning=True)
        found.append(_EVIDENCE[code](audit, finding) if code in _EVIDENCE else finding)
    return tuple(found)


def _position(audit: AuditContext, finding: Finding) -> Finding:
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
    chart = Bars("Variance explained by answer position", tuple(bars), (WARN_SHARE, "warning"))
    caveat = (
        "The shares are from a one-way ANOVA in each family. "
        f"The warning starts at {WARN_SHARE:.0%}, with {WARN_ITEMS} items or more."
    )
    gist = f"It explains up to {max(e.share for e in warned):.0%} of a family's variance."
    fields = ("family", "quantity", "share", "items", "warned")
    figures = {"effects": [{name: getattr(effect, name) for name in fields} for effect in effects]}
    behind = Evidence("in these families", np.flatnonzero(answered & np.isin(grouped.family, codes)))
    tables = (_by_position(audit, families),)
    sentence = finding.sentence.replace(f"{POSITION}: the", "The", 1)
    return Finding(
        finding.key, POSITION, sentence, caveat, (chart,), tables, behind, figures, warning=True, gist=gist
    )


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
    note = "Medians over the items that have a value. "
    note += f"Only the first {MOST_POSITIONS} rows are listed." * (cells.height > MOST_POSITIONS)
    cells = cells.head(MOST_POSITIONS)
    records = tuple(cells.drop("rows").iter_rows(named=True))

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
    return Table(
        "positions", "Cost and sigma by the gold answer's position", columns, records, note.strip(), behind
    )


def _imputed(audit: AuditContext, finding: Finding) -> Finding:
    result = weights(audit)
    shares = result.measured_share()
    bars = tuple(
        Bar(
            name,
            shares[name],
            f"{shares[name]:.1%}",
            Evidence(f"measured {name}", result.rows[result.measured[name][result.rows]]),
        )
        for name in result.uses
    )
    least = min(result.uses, key=lambda name: shares[name])
    return replace(
        finding,
        title=finding.title if "," not in finding.title else "Mostly imputed",
        caveat="To weigh measured items only, set missing to drop.",
        charts=(Bars("Weight on measured items", bars, (LOW_MEASURED_SHARE, "warning")),),
        behind=Evidence(f"imputed {least}", result.rows[~result.measured[least][result.rows]]),
        figures={"measured_share": shares},
        gist=f"{shares[least]:.1%} of the weight is on measured {least}.",
    )


def _few_effective(audit: AuditContext, finding: Finding) -> Finding:
    result = weights(audit)
    values = result.values[result.rows]
    effective, order = effective_items(values), np.argsort(-values, kind="stable")
    half = np.sort(result.rows[order[: np.searchsorted(np.cumsum(values[order]), values.sum() / 2) + 1]])
    heaviest = Evidence("the heaviest items, with half of the weight", half)
    bars = (
        Bar("in scope", len(values), f"{len(values):,}", Evidence("in scope", result.rows)),
        Bar("effective", effective, f"{effective:,.1f}"),
        Bar("half of the weight", len(half), f"{len(half):,}", heaviest),
    )
    return replace(
        finding,
        caveat="Effective items are sum(v)^2 / sum(v^2), for weights v.",
        charts=(Bars("Items", bars),),
        behind=heaviest,
        figures={"effective_items": effective, "items": len(values)},
    )


def _filtered(audit: AuditContext, finding: Finding) -> Finding:
    bars = []
    for name, failed in (("sigma", noise(audit).failed), ("cost", costs(audit).failed)):
        for reason in failed.drop_nulls().unique().sort():
            rows = (failed == reason).arg_true().to_numpy().astype(np.intp)
            bars.append(Bar(f"{name}: {reason}", len(rows), f"{len(rows):,}", Evidence(reason, rows)))
    rows = np.unique(np.concatenate([bar.behind.rows for bar in bars]))
    return replace(
        finding,
        title="Filtered items",
        charts=(Bars("Items set aside", tuple(bars)),),
        behind=Evidence("fail a filter", rows),
        gist=f"The cost or sigma of {counted(len(rows), 'item')} is set aside.",
    )


_EVIDENCE: dict[str, Callable[[AuditContext, Finding], Finding]] = {
    "answer-position": _position,
    "imputed-weight": _imputed,
    "few-effective": _few_effective,
    "filtered": _filtered,
}
