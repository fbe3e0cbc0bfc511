"""The warning that the filters set some items' cost or sigma aside."""

import numpy as np

from benchtui.audit.derived import AuditContext
from benchtui.audit.measures.cost import costs
from benchtui.audit.measures.noise import noise
from benchtui.present.document import Bar, Bars, Evidence
from benchtui.present.findings.finding import Finding
from benchtui.text import counted


def finding(audit: AuditContext, sentence: str) -> Finding:
    bars = []
    for name, failed in (("sigma", noise(audit).failed), ("cost", costs(audit).failed)):
        for reason in failed.drop_nulls().unique().sort():
            rows = (failed == reason).arg_true().to_numpy().astype(np.intp)
            bars.append(Bar(f"{name}: {reason}", len(rows), f"{len(rows):,}", Evidence(reason, rows)))
    behind = Evidence("fail a filter", np.unique(np.concatenate([bar.behind.rows for bar in bars])))
    gist = f"The cost or sigma of {counted(len(behind.rows), 'item')} is set aside."
    return Finding(
        sentence, "", [Bars("Items set aside", bars)], (), behind, {}, gist, title="Filtered items"
    )
