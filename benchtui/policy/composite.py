"""How components combine into a leaderboard: the `[composite]` table. See docs/reference/leaderboards.md."""

from collections.abc import Mapping
from types import MappingProxyType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import msgspec
from msgspec import Meta

from benchtui.errors import InputError, suggest
from benchtui.policy.checks import check_choice, in_range

CHANCE = "chance"
DIRECTIONS = ("higher", "lower")
CHOICES: Mapping[str, tuple[str, ...]] = {
    "by": ("task", "family"),
    "aggregate": ("mean", "geometric", "minimum", "win-rate"),
    "missing": ("common", "no-rank", "block", "baseline", "renormalize"),
    "clamp": ("none", "below", "above", "both"),
    "direction": DIRECTIONS,
}
Number = Annotated[float, Meta(ge=-1e12, le=1e12, description="a number from -1e12 to 1e12")]
Baseline = Annotated[float, Meta(ge=-1e12, le=1e12, description=f'a number, or "{CHANCE}"')]
_WEIGHT = 'a weight of 0 or more; where lower scores are better, set direction = "lower"'
Weight = Annotated[float, Meta(ge=0, le=1e12, description=_WEIGHT)]


class Component(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """What one task or family states for itself. None takes the composite's own setting."""

    direction: str | None = None
    baseline: Baseline | str | None = None
    reference: Number | None = None
    weight: Weight | None = None


class Gate(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A gate bounds the plain mean of a slice, in the scores' own units."""

    component: str = ""
    where: str = ""
    at_least: Number | None = None
    at_most: Number | None = None
    min_items: Annotated[int, Meta(ge=1, description="a whole number, 1 or more")] = 1

    @property
    def rule(self) -> str:
        """The gate in words."""
        bounds = (("at least", self.at_least), ("at most", self.at_most))
        limits = " and ".join(f"{words} {bound:g}" for words, bound in bounds if bound is not None)
        where = f" where {self.where}" if self.where else ""
        size = f", on {self.min_items:,} items or more" if self.min_items > 1 else ""
        return f"mean of {self.component or 'all items'}{where} is {limits}{size}"


class Composite(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """An immutable composite policy. The defaults give the plain weighted mean of the item scores."""

    claim: str = ""
    not_covered: str = ""
    by: str = "task"
    aggregate: str = "mean"
    missing: str = "common"
    clamp: str = "none"
    #: For components that do not state their own. With no weight here or on any component, each counts
    #: by the weight of its items.
    baseline: Baseline | str = 0.0
    reference: Number = 1.0
    weight: Weight | None = None
    components: Mapping[str, Component] = {}
    gates: Mapping[str, Gate] = {}
    capabilities: Mapping[str, tuple[str, ...]] = {}

    def __post_init__(self) -> None:
        for name, value in _settings("composite", self, Composite).items():
            msgspec.structs.force_setattr(self, name, value)
        if not isinstance(self.baseline, str):
            check_anchors("composite", "higher", self.baseline, self.reference)
        for name in self.components:
            baseline, reference = self.anchors(name)
            if not isinstance(baseline, str):
                check_anchors(f"composite.components.{name}", self.direction_of(name), baseline, reference)
        for name, gate in self.gates.items():
            _check_bounds(f"composite.gates.{name}", gate.at_least, gate.at_most)

    def anchors(self, name: str) -> tuple[float | str, float]:
        """Gives a component's baseline and reference, with the defaults filled in."""
        own = self.components.get(name, _UNSTATED)
        baseline, reference = (1.0, 0.0) if own.direction == "lower" else (self.baseline, self.reference)
        return (
            baseline if own.baseline is None else own.baseline,
            reference if own.reference is None else own.reference,
        )

    def direction_of(self, name: str) -> str | None:
        """It is None where a component states both anchors, which settle it. One alone could be a slip."""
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
        """Returns a copy with the given fields changed."""
        return read_composite({**msgspec.structs.asdict(self), **changes})

    def with_entry(self, table: str, name: str, entry: object) -> "Composite":
        """Returns a copy with one component, gate or capability set, or removed if `entry` is None."""
        entries = {**getattr(self, table), name: entry}
        return self.replace(**{table: {key: value for key, value in entries.items() if value is not None}})


_UNSTATED = Component()


def read_composite(table: object) -> Composite:
    """Makes a composite from plain values, such as a policy file's table. Each error names its key."""
    return table if isinstance(table, Composite) else Composite(**_settings("composite", table, Composite))


def check_anchors(key: str, direction: str | None, baseline: float, reference: float) -> None:
    if abs(reference - baseline) < 1e-12:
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


def _check_bounds(key: str, least: float | None, most: float | None) -> None:
    if least is None and most is None:
        raise InputError(f"{key} has no bound. Give it at_least or at_most, in the scores' own units.")
    if least is not None and most is not None and least > most:
        raise InputError(f"{key}.at_least is above at_most, so no model could pass. Swap them.")


def _settings(key: str, table: object, kind: type[msgspec.Struct]) -> dict[str, Any]:
    """Checks each setting of a struct, or of a table meant for one. msgspec does not check a constructor."""
    given = msgspec.structs.asdict(table) if isinstance(table, kind) else _table(key, table)
    settings, types = {}, kind.__annotations__
    for name, value in given.items():
        if name not in types:
            raise InputError(f"{key}.{name} is not a setting. {suggest(str(name), types)}")
        if name in CHOICES and (value is not None or kind is Composite):
            check_choice(f"{key}.{name}", value, CHOICES[name])
        settings[name] = _checked(f"{key}.{name}", value, types[name])
    return {name: value.strip() if name == "where" else value for name, value in settings.items()}


def _checked(key: str, value: Any, kind: Any) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        as_it_is = type(value) in parts and value in (None, CHANCE)
        return value if as_it_is else _checked(key, value, parts[0])
    if origin is Mapping:
        entries = _table(key, value).items()
        return MappingProxyType({str(name): _checked(f"{key}.{name}", x, parts[1]) for name, x in entries})
    if origin is tuple:
        names = value if isinstance(value, list | tuple) else [value]
        return tuple(dict.fromkeys(_checked(key, name, str) for name in names))
    if kind in (Component, Gate):
        return kind(**_settings(key, value, kind))
    if kind is str and not isinstance(value, str):
        raise InputError(f"{key} cannot be {value!r}. Give text, in quotes.")
    return in_range(key, value, kind)


def _table(key: str, value: object) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{key} cannot be {value!r}. Give a table of named entries, under [{key}].")
    return value
