"""Every choice that can change a number."""

import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from types import MappingProxyType
from typing import Any

import msgspec

from benchtui.errors import InputError, suggest
from benchtui.policy.composite import Composite, read_composite

RULES = ("uniform", "macro", "welfare", "precision", "optimal", "optimal-shared")
MISSING = ("impute", "drop", "block")
PARETO = ("all", "welfare", "cost-noise")
CHOICES: Mapping[str, tuple[str, ...]] = {
    "rule": RULES,
    "missing": MISSING,
    "pareto": PARETO,
    "rank_weights": ("harmonic", "equal"),
    "activity_scores": ("share", "mean"),
}
LARGEST = 1e12  # keeps products of settings far from overflow

Range = tuple[Callable[[float], bool], str]
_POSITIVE: Range = (lambda x: 1 / LARGEST <= x <= LARGEST, "a number above 0 (from 1e-12 to 1e12)")
_NOT_NEGATIVE: Range = (lambda x: 0 <= x <= LARGEST, "a number from 0 to 1e12")
_FINITE: Range = (math.isfinite, "a number")
_RANGES: Mapping[str, Range] = {
    "risk": _POSITIVE,
    "mix": (lambda x: 0 <= x <= 1, "a number from 0 to 1"),
    "floor": (lambda x: 0 <= x <= 5, "a number from 0 to 5"),
    "threshold": (lambda x: 1 <= x <= 5, "a number from 1 to 5"),
    "covariance": (lambda x: 0 <= x <= 0.99, "a number from 0 to 0.99"),
    "anchor_min": _FINITE,
    "anchor_max": _FINITE,
    "mean_min": _FINITE,
    "mean_max": _FINITE,
    "variance_min": _NOT_NEGATIVE,
}
_WHOLE = {"top": (1, 5), "replicates": (20, 100_000), "seed": (0, 2**32 - 1)}


class Policy(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Immutable. `replace` makes an edited copy. docs/reference/policy.md describes each field."""

    #: None is "optimal", but falls back, with a notice, where the data lacks a primitive.
    rule: str | None = None
    risk: float = 1.0
    missing: str = "impute"
    covariance: float = 0.0

    mix: float = 0.5
    floor: float = 1.0
    threshold: float = 3.0
    #: Raters in order of precedence. Empty means the data's headline judge.
    judges: tuple[str, ...] = ()
    top: int = 5
    rank_weights: str = "harmonic"
    activity_scores: str = "share"

    prices: Mapping[str, float] = {}
    anchor_min: float = 0.05
    anchor_max: float = 0.95
    mean_min: float = 0.10
    mean_max: float = 0.90
    variance_min: float = 1e-6
    adjust_position: bool = False

    pareto: str = "all"
    within_family: bool = False

    family_multipliers: Mapping[str, float] = {}
    task_multipliers: Mapping[str, float] = {}
    #: These three are by task, then item.
    item_multipliers: Mapping[str, Mapping[str, float]] = {}
    pins: Mapping[str, Mapping[str, float]] = {}
    excluded: Mapping[str, tuple[str, ...]] = {}
    #: A filter over the sources' own columns.
    exclude_where: str = ""

    #: What the bootstrap draws: "item", "task" or the name of a column of clusters.
    resample: str = "item"
    replicates: int = 1000
    seed: int = 0

    composite: Composite = msgspec.field(default_factory=Composite)

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            if value not in choices and not (name == "rule" and value is None):
                raise InputError(f"{name} cannot be {value!r}. Choose from {', '.join(choices)}.")
        for name, allowed in _RANGES.items():
            self._set(name, _number(name, getattr(self, name), allowed))
        for name, (least, most) in _WHOLE.items():
            value = getattr(self, name)
            if not isinstance(value, Real) or not least <= float(value) <= most or float(value) % 1:
                raise InputError(f"{name} cannot be {value!r}. Give a whole number from {least} to {most:,}.")
            self._set(name, int(float(value)))
        for name in ("anchor", "mean"):
            if getattr(self, f"{name}_min") > getattr(self, f"{name}_max"):
                raise InputError(f"{name}_min is above {name}_max, so no item could pass. Swap them.")
        self._freeze_collections()
        self._set("composite", read_composite(self.composite))

    def _freeze_collections(self) -> None:
        self._set("judges", (self.judges,) if isinstance(self.judges, str) else tuple(self.judges))
        prices = {axis.lower(): price for axis, price in self.prices.items()}
        self._set("prices", _numbers("prices", prices, _POSITIVE))
        for name in ("family_multipliers", "task_multipliers"):
            self._set(name, _numbers(name, getattr(self, name), _NOT_NEGATIVE))
        for name in ("item_multipliers", "pins"):
            by_task = {
                task: _numbers(f"{name}.{task}", values, _NOT_NEGATIVE)
                for task, values in getattr(self, name).items()
                if values
            }
            self._set(name, MappingProxyType(by_task))
        if not isinstance(self.excluded, MappingProxyType):  # can be long, so only sorted when it is new
            ids = {
                task: tuple(sorted(set(map(str, items)))) for task, items in self.excluded.items() if items
            }
            self._set("excluded", MappingProxyType(ids))

    def _set(self, name: str, value: object) -> None:
        msgspec.structs.force_setattr(self, name, value)

    def replace(self, **changes: Any) -> "Policy":
        """A copy with the given fields changed."""
        for name in changes.keys() - set(FIELDS):
            raise InputError(f"A policy has no setting {name!r}. {suggest(name, FIELDS)}")
        return Policy(**{**msgspec.structs.asdict(self), **changes})

    def excluding(self, keys: Iterable[tuple[str, str]]) -> "Policy":
        """A copy that also excludes these (task, item) pairs."""
        excluded = {task: list(items) for task, items in self.excluded.items()}
        for task, item in keys:
            excluded.setdefault(task, []).append(item)
        return self.replace(excluded=excluded)


FIELDS: tuple[str, ...] = Policy.__struct_fields__


def _number(name: str, value: object, allowed: Range) -> float:
    fits, wanted = allowed
    if isinstance(value, bool) or not isinstance(value, Real) or not fits(float(value)):
        raise InputError(f"{name} cannot be {value!r}. Give {wanted}.")
    return float(value)


def _numbers(name: str, values: Mapping[str, float], allowed: Range) -> Mapping[str, float]:
    return MappingProxyType({str(key): _number(f"{name}.{key}", x, allowed) for key, x in values.items()})
