"""How far the gold answer's position explains the numbers that drive decisions."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from benchtui.analysis.position import WARN_ITEMS, WARN_SHARE
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.items.dominance import dominance
from benchtui.audit.measures.primitives import position_cells, position_shares, primitives
from benchtui.audit.scope import groups
from benchtui.audit.weights.weights import weights
from benchtui.dataset import Floats
from benchtui.notice import Notice

QUANTITIES = ("sigma", "log_cost", "weight", "dominated_by")


@dataclass(frozen=True)
class PositionEffect:
    family: str
    quantity: str  # one of QUANTITIES
    share: float  # eta squared
    items: int

    @property
    def warned(self) -> bool:
        return self.share >= WARN_SHARE and self.items >= WARN_ITEMS


def _effects(audit: AuditContext, quantity: str, values: Floats) -> list[PositionEffect]:
    shares, items = position_shares(audit, values)
    families = groups(audit).families
    return [
        PositionEffect(families[code], quantity, float(shares[code]), int(items[code]))
        for code in np.flatnonzero(~np.isnan(shares))
    ]


@derived
def _of_primitives(audit: AuditContext) -> list[PositionEffect]:
    values = primitives(audit)
    return _effects(audit, "sigma", values.sigma) + _effects(audit, "log_cost", np.log(values.cost))


@derived
def _of_weights(audit: AuditContext) -> list[PositionEffect]:
    return _effects(audit, "weight", weights(audit).values)


@derived
def _of_dominance(audit: AuditContext) -> list[PositionEffect]:
    return _effects(audit, "dominated_by", dominance(audit).counts)


def position_effects(audit: AuditContext, quantities: Iterable[str] = QUANTITIES) -> list[PositionEffect]:
    """Measures each family with gold answers, on the values in use, which may be adjusted ones."""
    if position_cells(audit).max(initial=-1) < 0:
        return []
    wanted = set(quantities)
    effects = [effect for effect in _of_primitives(audit) if effect.quantity in wanted]
    if "weight" in wanted:
        effects += _of_weights(audit)
    if "dominated_by" in wanted:
        effects += _of_dominance(audit)
    return effects


def position_notices(audit: AuditContext, quantities: Iterable[str] = QUANTITIES) -> list[Notice]:
    notices = []
    if adjusted := primitives(audit).adjusted:
        text = (
            f"Cost and sigma are adjusted for answer position in {', '.join(adjusted)}: weights and "
            "dominance use the adjusted values, which are estimates."
        )
        notices.append(Notice("position-adjusted", "adjusted for answer position", text))
    by_family: dict[str, list[str]] = {}
    for effect in sorted(position_effects(audit, quantities), key=lambda effect: -effect.items):
        if effect.warned:
            share = f"{effect.quantity.replace('log_', 'log ')} {effect.share:.1%}"
            by_family.setdefault(effect.family, []).append(share)
    if by_family:
        listed = "; ".join(f"{family} ({', '.join(shares)})" for family, shares in by_family.items())
        remedy = (
            "" if audit.policy.adjust_position else " The position adjustment removes the means by position."
        )
        text = (
            f"Answer position: the gold answer's position explains much of the variance in {listed}. "
            f"Weighting or triaging by these numbers partly sorts items by answer letter.{remedy}"
        )
        notices.append(Notice("answer-position", "answer position drives cost or sigma", text))
    return notices
