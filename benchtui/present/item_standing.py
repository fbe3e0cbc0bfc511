"""One item's standing, in words and percentiles."""

import numpy as np

from benchtui.audit.derived import AuditContext
from benchtui.audit.groups import groups, has_data
from benchtui.audit.measures.cost import cost_format, costs
from benchtui.audit.measures.noise import noise
from benchtui.audit.measures.primitives import primitives
from benchtui.audit.measures.slope_tests import cost_p
from benchtui.audit.measures.welfare import welfare
from benchtui.audit.scope import excluded
from benchtui.audit.weights.imputed import filled, filled_cost_and_sigma
from benchtui.audit.weights.rules import PLAIN
from benchtui.audit.weights.weights import multipliers, pins, weights
from benchtui.benchmark.dataset import Floats
from benchtui.policy.rules import RULES
from benchtui.text import counted, listed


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
    """Words the values that went into the weight. Each says so if it is not the plain measurement."""
    result, (cost, sigma) = weights(audit), filled_cost_and_sigma(audit)
    used = {"welfare": filled(audit).w[place], "cost": cost[place], "sigma": sigma[place]}
    plain = {"welfare": used["welfare"], "cost": costs(audit).cost[row], "sigma": noise(audit).sigma[row]}
    shown = {
        "welfare": f"{used['welfare']:.2f}",
        "cost": cost_format(audit)(used["cost"], cost_p(audit)[row]),
        "sigma": f"{used['sigma']:.3f}",
    }
    grouped = groups(audit)
    changed = (
        "adjusted " if grouped.families[grouped.family[row]] in primitives(audit).adjusted else "averaged "
    )
    phrases = {}
    for name in result.uses:
        kind = "" if used[name] == plain[name] else changed
        phrases[name] = f"{kind if result.measured[name][row] else 'imputed '}{PLAIN[name]} {shown[name]}"
    return phrases


def _by_rule(audit: AuditContext, row: int) -> str:
    result = weights(audit)
    if result.rule == "macro":
        task = groups(audit).task
        size = int((task[result.rows] == task[row]).sum())
        if size == len(result.rows):
            return RULES["uniform"].meaning
        return f"each task counts the same, and this one has {counted(size, 'item')}"
    if not result.uses:
        return RULES[result.rule].meaning
    values = filled(audit)
    place = int(np.searchsorted(values.rows, row))
    inputs = _inputs(audit, row, place)
    if result.uses == ("welfare",):
        return f"it is in proportion to its {inputs['welfare']}"
    if result.rule == "precision":
        return f"it is in inverse proportion to the square of its {inputs['sigma']}"
    if result.rule == "optimal-shared":
        gains = "gains" if result.measured["cost"][row] else "imputed gains"
        if result.values[row] == 0 and multipliers(audit)[row] > 0:
            return f"its {gains} run against the training that helps the benchmark's valuable items"
        return f"its {gains} follow the training that helps the valuable items, and it has {inputs['sigma']}"
    if result.rule != "optimal":
        return RULES[result.rule].meaning
    if values.m[place] == 0:
        return "no kind of training improves it, so rewarding it would only add noise"
    cost, sigma = filled_cost_and_sigma(audit)
    levels = {"welfare": values.w, "cost": cost, "sigma": sigma}
    compared = [f"{phrase} ({_level(levels[name], place)})" for name, phrase in inputs.items()]
    return f"it follows from its {listed(compared)}"


def _level(values: Floats, place: int) -> str:
    """Says whether a value is in the lowest or the highest third."""
    if np.mean(values < values[place]) >= 2 / 3:
        return "high"
    return "low" if np.mean(values > values[place]) >= 2 / 3 else "typical"


def why_weight(audit: AuditContext, row: int) -> str:
    """Explains one item's weight in a sentence."""
    result = weights(audit)
    if excluded(audit)[row]:
        return "No weight: the policy excludes it."
    if not has_data(audit)[row]:
        return "No weight: it has no score, welfare, cost or noise."
    if np.isnan(result.values[row]):
        lacks = " and ".join(PLAIN[name] for name in result.uses if not result.measured[name][row])
        return f"No weight: it lacks {lacks}, and the policy drops such items."
    value = result.values[row]
    weight = f"Weight {value:.2g}" if 0 < value < 0.1 else f"Weight {value:.2f}"
    if not np.isnan(pins(audit)[row]):
        return f"{weight}: pinned by the policy."
    factor = multipliers(audit)[row]
    edit = "" if factor == 1 else f"; the policy then multiplies it by {factor:g}"
    return f"{weight} (the average is 1): {_by_rule(audit, row)}{edit}."
