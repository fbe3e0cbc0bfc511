"""The sentences and columns that several of the leaderboard's tables share."""

from collections.abc import Mapping

from benchtui.audit.derived import AuditContext
from benchtui.audit.ranks.gates import standing
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.ranks.uncertainty import uncertainty
from benchtui.audit.weights.weights import weights
from benchtui.present.document import TableColumn, column
from benchtui.text import counted, listed, percent

AGGREGATES = {
    "mean": "arithmetic mean",
    "geometric": "geometric mean",
    "minimum": "minimum",
    "win-rate": "mean win rate",
}
COMPONENTS = {"task": "tasks", "family": "families"}
MODEL = column("model", "model")


def yes_no(title: str, key: str) -> TableColumn:
    return column(title, key, lambda value: "yes" if value else "no", words=True)


def verdict(audit: AuditContext, short: Mapping[str, str] = {}) -> str:
    """Who has the best score and, apart from that, who is eligible. `short` renames models."""
    board, gated = leaderboard(audit), standing(audit)
    top, eligible = (listed([short.get(m, m) for m in each]) for each in (gated.best, gated.best_eligible))
    if not gated.best:
        return "No model is ranked."
    best = f"Best score: {top}{' (tied)' if len(gated.best) > 1 else ''}."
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
        parts = counted(int((board.pipeline.shares > 0).sum()), composite.by, COMPONENTS[composite.by])
        text += f", as the {AGGREGATES[composite.aggregate]} of {parts}"
        if composite.states_weights and composite.aggregate != "minimum":
            text += " with stated weights"
    recipe = board.pipeline.recipe
    if recipe.baseline.any() or (recipe.reference != 1).any():
        text += "; scores are normalised from baseline (0) to reference (1)"
    return f"{text}."


def imputation(audit: AuditContext) -> str:
    """How much weight rests on imputed values, if any does. Too little to draw a warning is still said."""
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
