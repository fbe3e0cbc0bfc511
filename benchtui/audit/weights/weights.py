"""The weights: the rule's, then the analyst's edits, scaled to mean 1."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from benchtui.analysis.weights import effective_items, investment
from benchtui.audit.arrays import rows_of, selector
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.groups import groups
from benchtui.audit.measures.cost import slopes
from benchtui.audit.measures.primitives import adjustment
from benchtui.audit.weights.imputed import filled_gains, measured, scope_rows
from benchtui.audit.weights.rules import rule, rule_weights, why_all_zero
from benchtui.benchmark.dataset import Floats, Mask, Rows
from benchtui.errors import InputError, suggest
from benchtui.notice import Notice


class Weights(Struct, frozen=True):
    values: Floats  # by row: mean 1 in scope, NaN outside
    rows: Rows  # the rows in scope
    rule: str  # after any fallback
    uses: tuple[str, ...]  # the primitives that shape them
    measured: Mapping[str, Mask]  # by primitive, then row
    notices: tuple[Notice, ...]  # fallbacks

    def measured_share(self) -> dict[str, float]:
        """Gives, by primitive, the share of the weight that is on measured items."""
        v = self.values[self.rows]
        total = v.sum()
        return {
            name: float(np.where(known[self.rows], v, 0).sum() / total) if total else 0.0
            for name, known in self.measured.items()
        }


class WeightSummary(Struct, frozen=True):
    items: int
    effective_items: float
    zero_weights: int
    largest: float
    measured_share: dict[str, float]
    #: These give (uniform, weighted) shares. Investment is signed, and empty without slopes.
    family_shares: dict[str, tuple[float, float]]
    task_shares: dict[str, tuple[float, float]]  # only where there is one family
    investment: dict[str, tuple[float, float]]


def _by_name(key: str, factors: Mapping[str, float], names: tuple[str, ...]) -> Floats:
    for name in factors.keys() - set(names):
        raise InputError(f"{key} names {name!r}, which the data does not have. {suggest(name, names)}")
    return np.array([factors.get(name, 1.0) for name in names])


def _by_item(audit: AuditContext, by_task: Mapping[str, Mapping[str, float]], default: float) -> Floats:
    if not by_task:
        return np.broadcast_to(default, audit.dataset.items.height)
    rows, given = rows_of(audit.dataset, by_task), [x for values in by_task.values() for x in values.values()]
    spread = np.full(audit.dataset.items.height, default)
    spread[rows[rows >= 0]] = np.array(given)[rows >= 0]
    return spread


@derived
def multipliers(audit: AuditContext) -> Floats:
    """Gives, by row, the product of the family's, the task's and the item's multipliers."""
    policy = audit.policy
    product = _by_item(audit, policy.item_multipliers, 1.0)
    if policy.family_multipliers or policy.task_multipliers:
        grouped = groups(audit)
        by_family = _by_name("family_multipliers", policy.family_multipliers, grouped.families)
        by_task = _by_name("task_multipliers", policy.task_multipliers, grouped.tasks)
        product = product * by_family[grouped.family] * by_task[grouped.task]
    return product


@derived
def pins(audit: AuditContext) -> Floats:
    """Gives, by row, the pinned weight, or NaN if there is none."""
    return _by_item(audit, audit.policy.pins, np.nan)


def scaled_to_mean_1(v: Floats, pinned: Floats) -> Floats:
    """Scales to mean 1. A pin is the weight as shown, so the other items share what the pins leave."""
    free = np.isnan(pinned)
    if free.all():
        return v / float(v.mean())
    taken, rest = np.nansum(pinned), v[free].sum()
    if rest == 0:
        return np.nan_to_num(pinned) * len(v) / taken
    if taken >= len(v):
        raise InputError(
            f"The pins add up to {taken:g}, but weights have mean 1 and so add up to {len(v):,}. "
            "Pin lower weights, or use multipliers."
        )
    return np.where(free, v * (len(v) - taken) / rest, pinned)


@derived
def weights(audit: AuditContext) -> Weights:
    chosen, (rows, by_rule) = rule(audit), rule_weights(audit)
    values = np.full(audit.dataset.items.height, np.nan)
    if len(rows):
        v, pinned = by_rule * multipliers(audit)[rows], pins(audit)[rows]
        if not np.where(np.isnan(pinned), v, pinned).any():
            edited = "the multipliers and pins leave none. Raise one of them."
            raise InputError(f"Every weight is zero: {edited if by_rule.any() else why_all_zero(audit)}")
        values[rows] = scaled_to_mean_1(v, pinned)
    return Weights(values, rows, chosen.name, chosen.uses, measured(audit, chosen.shared), chosen.notices)


@derived
def _unadjusted_gains(audit: AuditContext) -> Floats:
    """A lab spends on the scores as they are, whatever the weights were adjusted for."""
    return filled_gains(audit.varied(adjust_position=False) if adjustment(audit) else audit)


def _investment(audit: AuditContext, values: Floats) -> dict[str, tuple[float, float]]:
    rows, gains = scope_rows(audit), _unadjusted_gains(audit)
    if not gains.any():
        return {}
    own = values[rows]
    counted = ~np.isnan(own)
    if audit.policy.missing != "impute":
        counted &= measured(audit, True)["cost"][rows]
    own[~counted] = 0
    weighted = investment(own, gains).tolist()
    own[counted] = 1
    uniform = investment(own, gains).tolist()
    return dict(zip(slopes(audit).axes, zip(uniform, weighted, strict=True), strict=True))


def _shares(v: Floats, group: Rows, names: tuple[str, ...]) -> dict[str, tuple[float, float]]:
    sizes, totals = np.bincount(group) / len(v), np.bincount(group, v) / len(v)
    return {names[code]: (float(sizes[code]), float(totals[code])) for code in np.flatnonzero(sizes)}


@derived
def weight_summary(audit: AuditContext) -> WeightSummary | None:
    """It is None when no item has a primitive or a score."""
    result, grouped = weights(audit), groups(audit)
    if not len(result.rows):
        return None
    rows = selector(audit.dataset, result.rows)
    v = result.values[rows]
    shares = _shares(v, grouped.family[rows], grouped.families)
    return WeightSummary(
        len(v),
        effective_items(v),
        int((v == 0).sum()),
        float(v.max()),
        result.measured_share(),
        shares,
        _shares(v, grouped.task[rows], grouped.tasks) if len(shares) == 1 else {},
        _investment(audit, result.values),
    )
