"""Two groups of items side by side: who dominates whom, and the gap on each primitive."""

from typing import Any

import numpy as np

from benchtui.analysis.groups import Gap, gap, standings
from benchtui.audit.derived import AuditContext
from benchtui.audit.findings.split import Split
from benchtui.audit.groups import groups
from benchtui.audit.items.dominance import comparison
from benchtui.audit.measures.primitives import primitives
from benchtui.audit.measures.welfare import framing_scores, has_own_welfare, welfare
from benchtui.benchmark.dataset import Floats, Rows


def quantities(audit: AuditContext) -> dict[str, Floats]:
    """What the groups are compared on, with a value per item."""
    found = {"welfare": welfare(audit).value} if has_own_welfare(audit) else {}
    found["welfare_auto"], found["welfare_aug"] = framing_scores(audit)
    return found | {"log10_cost": np.log10(primitives(audit).cost), "sigma": primitives(audit).sigma}


def group_gaps(audit: AuditContext, split: Split) -> dict[str, Gap]:
    """The gap on each quantity that both groups have."""
    tasks, policy = groups(audit).task, audit.policy
    return {
        name: found
        for name, values in quantities(audit).items()
        if (found := gap(values, tasks, split.first, split.second, policy.replicates, policy.seed))
    }


def mutual_dominance(audit: AuditContext, split: Split) -> tuple[list[dict[str, Any]], list[Rows]]:
    """Two records for each set of axes on which both groups have items, and each record's items."""
    records, items = [], []
    for axes in ("welfare", "all", "cost-noise"):
        compared = comparison(audit.varied(pareto=axes, within_family=False))
        sides = [np.flatnonzero(compared.comparable & side) for side in (split.first, split.second)]
        if all(map(len, sides)):
            both = standings(compared.oriented(sides[0]), compared.oriented(sides[1]))
            for name, rows, standing in zip(split.names, sides, both, strict=True):
                records.append({"axes": axes, "group": name, "items": len(rows), **standing._asdict()})
            items += sides
    return records, items
