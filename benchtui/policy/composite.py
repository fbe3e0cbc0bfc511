"""How components combine into a leaderboard: the `[composite]` table. See docs/reference/leaderboards.md."""

from collections.abc import Mapping
from numbers import Real
from types import MappingProxyType
from typing import Any, TypeVar

import msgspec

from benchtui.errors import InputError, suggest

CHANCE = "chance"
DIRECTIONS = ("higher", "lower")
CHOICES: Mapping[str, tuple[str, ...]] = {
    "by": ("task", "family"),
    "aggregate": ("mean", "geometric", "minimum", "win-rate"),
    "missing": ("no-rank", "block", "baseline", "renormalize"),
    "clamp": ("none", "below", "above", "both"),
}
_LARGEST = 1e12


class Component(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """What one task or family states for itself. None takes the composite's own setting."""

    direction: str | None = None
    baseline: float | str | None = None
    reference: float | None = None
    weight: float | None = None


class Gate(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A bound on the plain mean of a slice, in the scores' own units."""

    component: str = ""
    where: str = ""
    at_least: float | None = None
    at_most: float | None = None
    min_items: int = 1


class Composite(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Immutable. The defaults give the plain weighted mean of the item scores."""

    claim: str = ""
    not_covered: str = ""
    by: str = "task"
    aggregate: str = "mean"
    missing: str = "no-rank"
    clamp: str = "none"
    #: For components that do not state their own. With no weight here or on any component, each counts
    #: by the weight of its items.
    baseline: float | str = 0.0
    reference: float = 1.0
    weight: float | None = None
    components: Mapping[str, Component] = {}
    gates: Mapping[str, Gate] = {}
    capabilities: Mapping[str, tuple[str, ...]] = {}

    def __post_init__(self) -> None:
        for name in ("claim", "not_covered"):
            _text(f"composite.{name}", getattr(self, name))
        for name, choices in CHOICES.items():
            _choice(f"composite.{name}", getattr(self, name), choices)
        self._set("baseline", _baseline("composite.baseline", self.baseline))
        self._set("reference", _number("composite.reference", self.reference))
        self._set("weight", _weight("composite.weight", self.weight))
        if not isinstance(self.baseline, str):
            check_anchors("composite", "higher", self.baseline, self.reference)
        for name, read in (("components", _component), ("gates", _gate), ("capabilities", _capability)):
            entries = _table(f"composite.{name}", getattr(self, name))
            checked = {str(key): read(f"composite.{name}.{key}", entry) for key, entry in entries.items()}
            self._set(name, MappingProxyType(checked))
        for name in self.components:
            baseline, reference = self.anchors(name)
            if not isinstance(baseline, str):
                check_anchors(f"composite.components.{name}", self.direction_of(name), baseline, reference)

    def _set(self, name: str, value: object) -> None:
        msgspec.structs.force_setattr(self, name, value)

    def anchors(self, name: str) -> tuple[float | str, float]:
        """A component's baseline and reference, with the defaults filled in."""
        own = self.components.get(name, _UNSTATED)
        baseline, reference = (1.0, 0.0) if own.direction == "lower" else (self.baseline, self.reference)
        return (
            baseline if own.baseline is None else own.baseline,
            reference if own.reference is None else own.reference,
        )

    def direction_of(self, name: str) -> str | None:
        """None where a component states both anchors, which then settle it. One alone could be a slip."""
        own = self.components.get(name, _UNSTATED)
        settled = isinstance(own.baseline, float) and own.reference is not None
        return own.direction or (None if settled else "higher")

    @property
    def states_weights(self) -> bool:
        """A weight of 0 only leaves a component out, so it does not count as stating the weights."""
        return self.weight is not None or any(own.weight for own in self.components.values())

    def weight_of(self, name: str) -> float:
        own = self.components.get(name, _UNSTATED).weight
        return own if own is not None else 1.0 if self.weight is None else self.weight

    def replace(self, **changes: Any) -> "Composite":
        """A copy with the given fields changed."""
        return read_composite({**msgspec.structs.asdict(self), **changes})

    def with_entry(self, table: str, name: str, entry: object) -> "Composite":
        """A copy with one of the components, gates or capabilities set, or removed if `entry` is None."""
        entries = {**getattr(self, table), name: entry}
        return self.replace(**{table: {key: value for key, value in entries.items() if value is not None}})


_UNSTATED = Component()
_Struct = TypeVar("_Struct", bound=msgspec.Struct)


def read_composite(table: object) -> Composite:
    """A composite from plain values, such as a policy file's table. Each error names its key."""
    return _build(Composite, "composite", table)


def check_anchors(key: str, direction: str | None, baseline: float, reference: float) -> None:
    if abs(reference - baseline) < 1 / _LARGEST:
        raise InputError(
            f"{key}.reference equals its baseline ({baseline:g}), so scores cannot be normalised. "
            "Give the score of no skill as baseline, and the score to aim for as reference."
        )
    if direction and (direction == "higher") != (reference > baseline):
        side = "above" if direction == "higher" else "below"
        raise InputError(
            f"{key}.reference is {reference:g} and its baseline {baseline:g}, but {direction} is better. "
            f"Give a reference {side} the baseline, or set the component's direction."
        )


def _build(kind: type[_Struct], key: str, table: object) -> _Struct:
    if isinstance(table, kind):
        return table
    values = _table(key, table)
    for name in values:
        if name not in kind.__struct_fields__:
            raise InputError(f"{key}.{name} is not a setting. {suggest(str(name), kind.__struct_fields__)}")
    return kind(**values)


def _component(key: str, entry: object) -> Component:
    own = _build(Component, key, entry)
    if own.direction is not None:
        _choice(f"{key}.direction", own.direction, DIRECTIONS)
    return Component(
        direction=own.direction,
        baseline=None if own.baseline is None else _baseline(f"{key}.baseline", own.baseline),
        reference=None if own.reference is None else _number(f"{key}.reference", own.reference),
        weight=_weight(f"{key}.weight", own.weight),
    )


def _gate(key: str, entry: object) -> Gate:
    gate = _build(Gate, key, entry)
    least = None if gate.at_least is None else _number(f"{key}.at_least", gate.at_least)
    most = None if gate.at_most is None else _number(f"{key}.at_most", gate.at_most)
    if least is None and most is None:
        raise InputError(f"{key} has no bound. Give it at_least or at_most, in the scores' own units.")
    if least is not None and most is not None and least > most:
        raise InputError(f"{key}.at_least is above at_most, so no model could pass. Swap them.")
    size = _number(f"{key}.min_items", gate.min_items)
    if size < 1 or size % 1:
        raise InputError(f"{key}.min_items cannot be {gate.min_items!r}. Give a whole number, 1 or more.")
    return Gate(
        component=_text(f"{key}.component", gate.component),
        where=_text(f"{key}.where", gate.where).strip(),
        at_least=least,
        at_most=most,
        min_items=int(size),
    )


def _capability(key: str, entry: object) -> tuple[str, ...]:
    if not isinstance(entry, str | list | tuple):
        raise InputError(f"{key} cannot be {entry!r}. Give a list of components, or [] if none covers it.")
    return tuple(dict.fromkeys(_text(key, name) for name in ([entry] if isinstance(entry, str) else entry)))


def _table(key: str, value: object) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{key} cannot be {value!r}. Give a table of named entries, under [{key}].")
    return value


def _text(key: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"{key} cannot be {value!r}. Give text, in quotes.")
    return value


def _choice(key: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{key} cannot be {value!r}. Choose from {', '.join(choices)}.")


def _number(key: str, value: object, wanted: str = "a number from -1e12 to 1e12") -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not abs(float(value)) <= _LARGEST:
        raise InputError(f"{key} cannot be {value!r}. Give {wanted}.")
    return float(value)


def _baseline(key: str, value: object) -> float | str:
    return CHANCE if value == CHANCE else _number(key, value, f'a number, or "{CHANCE}"')


def _weight(key: str, value: object) -> float | None:
    if value is None:
        return None
    if (weight := _number(key, value, "a number from 0 to 1e12")) < 0:
        raise InputError(
            f"{key} cannot be {value!r}. Give a weight of 0 or more; "
            'where lower scores are better, set direction = "lower".'
        )
    return weight
