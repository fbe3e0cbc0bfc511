"""What the sections are made of, and the sentences that several of them share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.audit.ranks.gates import standing
from benchtui.audit.ranks.leaderboard import leaderboard, listed
from benchtui.audit.ranks.uncertainty import uncertainty
from benchtui.audit.weights.weights import weights
from benchtui.present.document import Column, Record, column
from benchtui.text import counted

AGGREGATES = {
    "mean": "arithmetic mean",
    "geometric": "geometric mean",
    "minimum": "minimum",
    "win-rate": "mean win rate",
}


@dataclass(frozen=True, eq=False)
class Section:
    name: str  # one of names.TABLES
    title: str
    lead: str  # what the table shows, in a sentence or a few
    frame: pl.DataFrame
    columns: tuple[Column, ...]
    note: str = ""  # how to read it

    def cells(self, most: int | None = None) -> list[list[str]]:
        records = self.frame.slice(0, most).iter_rows(named=True)
        return [[each.show(record) for each in self.columns] for record in records]


def score(value: float) -> str:
    return f"{value:.4f}" if abs(value) < 10 else f"{value:,.2f}"


def percent(share: float) -> str:
    """Never rounds up to all, or down to none."""
    return f"{min(max(share, 0.001), 0.999):.1%}" if 1e-9 < share < 1 - 1e-9 else f"{share:.0%}"


def amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value - round(value)) < 1e-6 else f"{value:,.2f}"


def yes(value: bool) -> str:
    return "yes" if value else "no"


def words(title: str, key: str, show: Callable[[Any], str]) -> Column:
    return column(title, key, show)._replace(numeric=False)


def span(title: str, low: str, high: str, show: Callable[[Any], str]) -> Column:
    def show_ends(record: Record) -> str:
        if record[low] is None:
            return ""
        ends = show(record[low]), show(record[high])
        if show is str:
            return ends[0] if ends[0] == ends[1] else "–".join(ends)
        return " to ".join(ends)

    return Column(title, show_ends)


MODEL = column("model", "model")


def verdict(audit: AuditContext, short: Mapping[str, str] = {}) -> str:
    """Who has the best score and, apart from that, who is eligible. `short` renames models."""
    board, gated = leaderboard(audit), standing(audit)
    top, eligible = (listed([short.get(m, m) for m in each]) for each in (gated.best, gated.best_eligible))
    if not gated.best:
        return "No model is ranked."
    best = f"Best score: {top}{' (tied)' * (len(gated.best) > 1)}."
    if gated.gates and not gated.best_eligible:
        best += " No ranked model passes every gate, so none is eligible."
    elif gated.gates:
        count = f"{gated.eligible.sum():,} of {counted(len(board.models), 'model')} eligible"
        best += f" Best eligible: {eligible} ({count})."
    for model in dict.fromkeys((*gated.best, *gated.best_eligible)):
        if (share := board.coverage[board.index(model)]) < 1 - 1e-9:
            best += f" {short.get(model, model)} has results for only {percent(share)} of the weight."
    return best


def basis(audit: AuditContext) -> str:
    """What was combined, and how."""
    board, composite = leaderboard(audit), audit.policy.composite
    noun = "item" if board.pipeline.layout.scores.per_item else "benchmark"
    items = counted(board.scored_items, f"scored {noun}")
    if board.items < board.scored_items:
        items = f"{board.items:,} of {items}"
    text = f"{counted(len(board.models), 'model')} on {items}, under the rule {weights(audit).rule}"
    policy = audit.policy
    if policy.family_multipliers or policy.task_multipliers or policy.item_multipliers or policy.pins:
        text += " with manual edits"
    if composite.aggregate != "mean" or composite.states_weights:
        parts = counted(
            int((board.pipeline.shares > 0).sum()), composite.by, composite.by.replace("ly", "lie") + "s"
        )
        text += f", as the {AGGREGATES[composite.aggregate]} of {parts}"
        text += " with stated weights" * (composite.states_weights and composite.aggregate != "minimum")
    recipe = board.pipeline.recipe
    if recipe.baseline.any() or (recipe.reference != 1).any():
        text += "; scores are normalised from baseline (0) to reference (1)"
    return f"{text}."


def imputation(audit: AuditContext) -> str:
    """Empty if nothing is imputed. A share of a half or more draws no warning, but must still be said."""
    shares = leaderboard(audit).measured_share
    parts = [f"{name} {percent(1 - shares[name])}" for name in weights(audit).uses if shares[name] < 1 - 1e-9]
    return f"Share of the weight on items with an imputed value: {', '.join(parts)}." if parts else ""


def resampling(audit: AuditContext) -> str:
    spread = uncertainty(audit)
    if not spread.replicates:
        return "Nothing was resampled, so there are no intervals."
    noun = spread.resample if spread.resample in ("item", "task") else f"{spread.resample} cluster"
    return (
        f"Intervals are 95%, from {spread.replicates:,} resamples of {counted(spread.units, noun)}, "
        "the same for every model."
    )
