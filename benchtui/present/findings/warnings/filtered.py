"""The warning that the filters set some items' cost or sigma aside."""

import numpy as np

from benchtui.audit.derived import AuditContext
from benchtui.audit.measures.cost import costs
from benchtui.audit.measures.noise import noise
from benchtui.present.document import Bar, Bars, Evidence
from benchtui.present.findings.finding import Finding, Glance


def finding(audit: AuditContext, sentence: str) -> Finding:
    bars = []
    for name, failed in (("sigma", noise(audit).failed), ("cost", costs(audit).failed)):
        for reason in failed.drop_nulls().unique().sort():
            rows = (failed == reason).arg_true().to_numpy().astype(np.intp)
            bars.append(Bar(f"{reason} ({name})", len(rows), f"{len(rows):,}", Evidence(reason, rows)))
    behind = Evidence("fail a filter", np.unique(np.concatenate([bar.behind.rows for bar in bars])))
    step = "See why in sigma_filter and cost_filter."
    glance = Glance(f"{len(behind.rows):,}", "with a cost or sigma that fails a filter", step)
    charts = [Bars("Items set aside", bars)]
    return Finding(sentence, "", charts, behind=behind, glance=glance, title="Filtered items")
