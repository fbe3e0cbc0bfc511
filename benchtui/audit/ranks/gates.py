"""Hard gates, which stand outside the average, and who is eligible under them."""

from dataclasses import dataclass

import numpy as np

from benchtui.analysis.composite import ratio
from benchtui.analysis.filters import columns_used, matches
from benchtui.analysis.ranks import TOLERANCE
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.items.table import item_table
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.ranks.score_matrix import layout, rows_named
from benchtui.audit.scope import excluded
from benchtui.dataset import PRIMITIVE_COLUMNS, Floats, Mask, Rows
from benchtui.errors import InputError
from benchtui.policy.composite import Gate
from benchtui.text import counted

PASS, FAIL, INCONCLUSIVE = "pass", "fail", "inconclusive"


@dataclass(frozen=True, eq=False)
class GateResult:
    """Arrays and tuples have one entry per model."""

    name: str
    rule: str  # the gate in words
    items: int  # in the slice
    scored: Rows
    values: Floats
    statuses: tuple[str, ...]
    reasons: tuple[str, ...]  # why a result is inconclusive


@dataclass(frozen=True, eq=False)
class Standing:
    gates: tuple[GateResult, ...]
    passes: Mask  # every gate
    eligible: Mask  # ranked, and passes
    #: Several on a tie.
    best: tuple[str, ...]
    best_eligible: tuple[str, ...]


@derived
def gate_results(audit: AuditContext) -> tuple[GateResult, ...]:
    return tuple(_judge(audit, name, gate) for name, gate in sorted(audit.policy.composite.gates.items()))


@derived
def standing(audit: AuditContext) -> Standing:
    board, gates = leaderboard(audit), gate_results(audit)
    passes = np.array(
        [all(gate.statuses[model] == PASS for gate in gates) for model in range(len(board.models))]
    )
    ranks = board.rank_weighted
    eligible = passes & (ranks > 0)
    first_eligible = eligible & (ranks == ranks[eligible].min(initial=len(ranks)))
    return Standing(
        gates, passes, eligible, tuple(board.names(ranks == 1)), tuple(board.names(first_eligible))
    )


def describe_gate(gate: Gate) -> str:
    bounds = (("at least", gate.at_least), ("at most", gate.at_most))
    limits = " and ".join(f"{words} {bound:g}" for words, bound in bounds if bound is not None)
    where = f" where {gate.where}" if gate.where else ""
    size = f", on {gate.min_items:,} items or more" if gate.min_items > 1 else ""
    return f"mean of {gate.component or 'all items'}{where} is {limits}{size}"


def _slice(audit: AuditContext, name: str, gate: Gate) -> Mask:
    """By row of the items. A gate uses no weights, so it keeps the items that `missing = "drop"` does not."""
    items, chosen = audit.dataset.items, ~excluded(audit)
    if gate.component:
        named = np.zeros(items.height, dtype=bool)
        named[rows_named(audit, f"composite.gates.{name}.component", gate.component)] = True
        chosen &= named
    if gate.where:
        try:
            as_read = columns_used(gate.where) <= set(items.columns) - set(PRIMITIVE_COLUMNS)
            if marks := sorted(columns_used(gate.where) & {"flag", "note"}):
                raise InputError(
                    f"A policy cannot read the saved {marks[0]}. Put the slice in an item column."
                )
            chosen &= matches(items if as_read else item_table(audit), gate.where).to_numpy()
        except InputError as error:
            raise InputError(f"composite.gates.{name}.where: {error}") from None
    return chosen


def _judge(audit: AuditContext, name: str, gate: Gate) -> GateResult:
    arrangement = layout(audit)
    chosen = _slice(audit, name, gate)[arrangement.rows]
    totals, items = arrangement.matrix.totals(chosen[None].astype(np.float64)).at(0), int(chosen.sum())
    scored = totals.seen.sum(axis=0)
    values = ratio(totals.sums.sum(axis=0), scored)
    too_small = ""
    if not arrangement.scores.per_item and gate.min_items > 1:
        too_small = "the table does not say how many items there are"
    elif items < gate.min_items:
        too_small = f"the slice has {counted(items, 'item')} and needs {gate.min_items:,}"
    reasons = tuple(
        too_small or (f"scored on {count:,.0f} of {counted(items, 'item')}" if count < items else "")
        for count in scored
    )
    least = -np.inf if gate.at_least is None else gate.at_least
    most = np.inf if gate.at_most is None else gate.at_most
    slack = TOLERANCE * np.maximum(1, np.abs(values))
    within = (values >= least - slack) & (values <= most + slack)
    statuses = tuple(
        INCONCLUSIVE if why else PASS if ok else FAIL for why, ok in zip(reasons, within, strict=True)
    )
    return GateResult(name, describe_gate(gate), items, scored.astype(np.intp), values, statuses, reasons)
