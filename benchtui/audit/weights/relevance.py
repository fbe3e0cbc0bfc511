"""Which rules and settings can do anything for the data at hand."""

import numpy as np

from benchtui.audit.derived import AuditContext
from benchtui.audit.groups import groups, has_data
from benchtui.audit.measures.cost import costs, slopes
from benchtui.audit.measures.noise import noise
from benchtui.audit.measures.primitives import position_bias
from benchtui.audit.measures.welfare import framing_scores, has_own_welfare
from benchtui.audit.revised import ungraded_cells
from benchtui.audit.weights.imputed import measured
from benchtui.audit.weights.rules import weight_column
from benchtui.benchmark.dataset import Floats
from benchtui.policy.fields import FIELDS
from benchtui.policy.rules import PRIMITIVES, RULES


def _any(values: Floats) -> bool:
    return not np.isnan(values).all()


def features(audit: AuditContext) -> dict[str, bool]:
    """Says whether the data has each thing that a rule or a setting can name as its need."""
    dataset, listed, known = audit.dataset, has_data(audit), measured(audit, False)
    framings, cost, sigma = (
        all(map(_any, framing_scores(audit))),
        _any(costs(audit).cost),
        _any(noise(audit).sigma),
    )
    task, shared = groups(audit).task[listed], audit.policy.rule == "optimal-shared"
    return {
        "welfare": bool(known["welfare"].any()),
        "cost": cost,
        "sigma": sigma,
        "cost or sigma": cost or sigma,
        "only some primitives": 0 < sum((bool(known["welfare"].any()), cost, sigma)) < len(PRIMITIVES),
        "slopes": _any(slopes(audit).beta),
        "tasks": bool((task != task[:1]).any()),
        "weight column": weight_column(audit) is not None,
        "gaps": any(mask.any() and not mask[listed].all() for mask in known.values()),
        "errors to allow for": bool(dataset.seed_panel or dataset.effort_panel) or shared,
        "seed panel": bool(dataset.seed_panel),
        "framings": framings,
        "mixed welfare": framings and not has_own_welfare(audit),
        "rankings": bool(dataset.judges),
        "judges": len(dataset.judges) > 1,
        "mean activity scores": bool(dataset.judges) and "mean" in dataset.activities,
        "anchor": cost and _any(slopes(audit).anchor),
        "mean score": sigma and _any(noise(audit).mean),
        "filtered items": bool(costs(audit).failed.count() or noise(audit).failed.count()),
        "ungraded runs": not ungraded_cells(audit).is_empty(),
        "position bias": position_bias(audit) is not None,
    }


def idle_settings(has: dict[str, bool]) -> set[str]:
    return {name for name, field in FIELDS.items() if field.needs and not has[field.needs]}


def idle_rules(has: dict[str, bool]) -> set[str]:
    return {name for name, rule in RULES.items() if not all(has[need] for need in (*rule.needs, *rule.also))}
