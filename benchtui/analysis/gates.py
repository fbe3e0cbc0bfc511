"""A hard gate, applied to models' scores."""

from dataclasses import dataclass

import numpy as np

from benchtui.analysis.composite import ratio
from benchtui.analysis.ranks import TOLERANCE
from benchtui.benchmark.dataset import Floats, Rows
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


def judge_gate(
    name: str, gate: Gate, scores: Floats, per_item: bool = True, excused: Rows | int = 0
) -> GateResult:
    """`scores` is the items of the gate's slice by models, with NaN where a model has none.

    `excused` counts, per model, the gaps that a corrected key left. They do not make a result inconclusive.
    """
    known = ~np.isnan(scores)
    items, scored = len(scores), known.sum(axis=0)
    values = ratio(scores.sum(axis=0, where=known), scored)
    too_small = ""
    if not per_item and gate.min_items > 1:
        too_small = "the table does not say how many items there are"
    elif items < gate.min_items:
        too_small = f"the slice has {counted(items, 'item')} and needs {gate.min_items:,}"
    reasons = tuple(
        too_small or (f"scored on {count:,} of {counted(items, 'item')}" if short else "")
        for count, short in zip(scored, (scored + excused < items) | (scored < gate.min_items), strict=True)
    )
    least = -np.inf if gate.at_least is None else gate.at_least
    most = np.inf if gate.at_most is None else gate.at_most
    slack = TOLERANCE * np.maximum(1, np.abs(values))
    within = (values >= least - slack) & (values <= most + slack)
    statuses = tuple(
        INCONCLUSIVE if why else PASS if ok else FAIL for why, ok in zip(reasons, within, strict=True)
    )
    return GateResult(name, gate.rule, items, scored, values, statuses, reasons)
