"""The warning that a few items hold most of the weight."""

import numpy as np

from benchtui.analysis.weights import effective_items
from benchtui.audit.derived import AuditContext
from benchtui.audit.weights.weights import weights
from benchtui.present.document import Bar, Bars, Evidence
from benchtui.present.findings.finding import Finding, Glance, Stake


def finding(audit: AuditContext, sentence: str) -> Finding:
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
    caveat = "Effective items are sum(v)^2 / sum(v^2), for weights v."
    figures = {"effective_items": effective, "items": len(values)}
    step = "Try another rule, in Weights."
    glance = Glance(f"{len(half):,} of {len(values):,}", "items hold half of the weight", step, "weights")
    stake = Stake.fault(1 - effective / len(values))
    return Finding(sentence, caveat, [Bars("Items", bars)], (), heaviest, figures, glance, stake)
