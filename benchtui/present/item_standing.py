"""One item's standing, in words and percentiles."""

import numpy as np

from benchtui.analysis.weights import kept_share
from benchtui.audit.derived import AuditContext
from benchtui.audit.measures.cost import costs
from benchtui.audit.measures.noise import noise
from benchtui.audit.measures.primitives import primitives
from benchtui.audit.measures.welfare import welfare
from benchtui.audit.scope import excluded, groups, has_data
from benchtui.audit.weights.imputed import filled, filled_cost_and_sigma
from benchtui.audit.weights.rules import problem
from benchtui.audit.weights.weights import multipliers, pins, weights
from benchtui.policy.rules import RULES
from benchtui.text import counted, dollars


def percentiles(audit: AuditContext, row: int) -> dict[str, float | None]:
    """Gives, for each primitive, the share of measured items that are strictly worse than this one."""
    shares: dict[str, float | None] = {}
    lower_is_better = {
        "welfare": -welfare(audit).value,
        "cost": costs(audit).cost,
        "sigma": noise(audit).sigma,
    }
    for primitive, values in lower_is_better.items():
        worse = np.count_nonzero(values > values[row])
        shares[primitive] = None if np.isnan(values[row]) else worse / np.count_nonzero(~np.isnan(values))
    return shares


def _inputs(audit: AuditContext, row: int, place: int) -> dict[str, str]:
    """Words the values that went into the weight, each saying so if it is not a plain measurement."""
    result, grouped = weights(audit), groups(audit)
    cost, sigma = filled_cost_and_sigma(audit)
    shown = {
        "welfare": f"{filled(audit).w[place]:.2f}",
        "cost": dollars(cost[place]),
        "sigma": f"{sigma[place]:.3f}",
    }
    adjusted = grouped.families[grouped.family[row]] in primitives(audit).adjusted
    phrases = {}
    for name in result.uses:
        kind = "adjusted " if adjusted and name != "welfare" else ""
        phrases[name] = f"{kind if result.measured[name][row] else 'imputed '}{name} {shown[name]}"
    return phrases


def _by_rule(audit: AuditContext, row: int) -> str:
    result = weights(audit)
    if result.rule == "macro":
        task = groups(audit).task
        size = int((task[result.rows] == task[row]).sum())
        return f"each task counts the same, and this one has {counted(size, 'item')}"
    if not result.uses:
        return RULES[result.rule].meaning
    values = filled(audit)
    place = int(np.searchsorted(values.rows, row))
    inputs = _inputs(audit, row, place)
    if result.rule == "welfare":
        return f"it is in proportion to its {inputs['welfare']}"
    if result.rule == "precision":
        return f"it is in inverse proportion to the square of its {inputs['sigma']}"
    if result.rule == "optimal-shared":
        gains = "gains" if result.measured["cost"][row] else "imputed gains"
        if result.values[row] == 0 and multipliers(audit)[row] > 0:
            return f"its {gains} run against the investment that serves the benchmark's welfare"
        return (
            f"its {gains} follow the investment that serves the benchmark's welfare, at its {inputs['sigma']}"
        )
    if result.rule != "optimal":
        return RULES[result.rule].meaning
    if values.m[place] == 0:
        return "no axis of effort improves it, so rewarding it would only add noise"
    of_welfare = f"its {inputs.pop('welfare')}" if "welfare" in inputs else "an equal share"
    if not inputs:
        return f"it is in proportion to {of_welfare}"
    kept = kept_share(values.m[place], values.variance[place], problem(audit, False).r)
    share = "under 1%" if kept < 0.01 else "over 99%" if kept > 0.99 else f"{kept:.0%}"
    return f"with {' and '.join(inputs.values())}, it keeps {share} of {of_welfare}"


def why_weight(audit: AuditContext, row: int) -> str:
    """Explains one item's weight in a sentence."""
    result = weights(audit)
    if excluded(audit)[row]:
        return "No weight: the policy excludes it."
    if not has_data(audit)[row]:
        return "No weight: it has no primitive and no score."
    if np.isnan(result.values[row]):
        lacks = " and ".join(name for name in result.uses if not result.measured[name][row])
        return f"No weight: it lacks {lacks}, and the policy drops such items."
    value = result.values[row]
    weight = f"Weight {value:.2g}" if 0 < value < 0.1 else f"Weight {value:.2f}"
    if not np.isnan(pins(audit)[row]):
        return f"{weight}: pinned by the policy."
    factor = multipliers(audit)[row]
    edit = "" if factor == 1 else f"; the policy then multiplies it by {factor:g}"
    return f"{weight} (the mean is 1): {_by_rule(audit, row)}{edit}."
