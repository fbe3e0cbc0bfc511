"""How far the gold answer's position explains the numbers that drive decisions."""

from collections.abc import Iterable

import numpy as np
from msgspec import Struct

from benchtui.analysis.position import WARN_ITEMS, WARN_SHARE
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.groups import groups
from benchtui.audit.items.dominance import dominance
from benchtui.audit.measures.primitives import position_bias, position_cells, position_shares, primitives
from benchtui.audit.weights.weights import weights
from benchtui.benchmark.dataset import Floats
from benchtui.notice import Notice
from benchtui.text import listed

_WORDS = {"sigma": "noise", "log_cost": "cost", "weight": "weight", "dominated_by": "dominance"}
QUANTITIES = tuple(_WORDS)


class PositionEffect(Struct, frozen=True):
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


def _explained(effects: Iterable[PositionEffect]) -> str:
    """Lists the warned effects, as in "mmlu (noise 82.1%, cost 41.4%)"."""
    by_family: dict[str, list[str]] = {}
    for effect in sorted(effects, key=lambda effect: -effect.items):
        if effect.warned:
            by_family.setdefault(effect.family, []).append(f"{_WORDS[effect.quantity]} {effect.share:.1%}")
    return listed([f"{family} ({', '.join(shares)})" for family, shares in by_family.items()], 6)


@derived
def _before_adjustment(audit: AuditContext) -> str:
    return _explained(_of_primitives(audit.varied(adjust_position=False)))


def position_notices(audit: AuditContext, quantities: Iterable[str] = QUANTITIES) -> list[Notice]:
    notices, effects = [], position_effects(audit, quantities)
    if primitives(audit).adjusted:
        text = (
            "Cost and noise are adjusted for answer position, because the right answer's letter explains "
            f"much of their variance in {_before_adjustment(audit)}. Weights and dominance use the adjusted "
            "values, which are estimates. To turn this off, use --no-adjust-position."
        )
        notices.append(Notice("position-adjusted", "adjusted for answer position", text))
    if explained := _explained(effects):
        remedy = (
            " The setting adjust_position takes this out." if position_bias(audit) and not notices else ""
        )
        text = (
            f"Answer position: the right answer's letter explains much of the variance in {explained}. "
            f"Weighting or triaging by these numbers partly sorts items by answer letter.{remedy}"
        )
        notices.append(Notice("answer-position", "answer position drives these numbers", text))
    return notices
