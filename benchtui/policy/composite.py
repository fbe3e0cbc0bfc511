"""How components combine into a leaderboard: the `[composite]` table. See docs/reference/leaderboards.md."""

from collections.abc import Mapping
from types import MappingProxyType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import msgspec
from msgspec import Meta

from benchtui.errors import InputError, suggest
from benchtui.policy.checks import check_choice, in_range
from benchtui.policy.record import LEADERBOARD, Field, records

CHANCE = "chance"
Number = Annotated[float, Meta(ge=-1e12, le=1e12, description="a number from -1e12 to 1e12")]
Baseline = Annotated[float, Meta(ge=-1e12, le=1e12, description=f'a number, or "{CHANCE}"')]
_WEIGHT = 'a weight of 0 or more; where lower scores are better, set direction = "lower"'
Weight = Annotated[float, Meta(ge=0, le=1e12, description=_WEIGHT)]


def _listed(label: str, help: str, choices: Mapping[str, str] = {}) -> Field:
    return Field(help, choices=choices, listed=f"{LEADERBOARD}: {label}")


class Component(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """What one task or family states for itself. None takes the composite's own setting."""

    direction: Annotated[
        str | None,
        Field(
            "Whether higher or lower scores are better.",
            choices={
                "higher": "higher is better",
                "lower": "lower is better",
                None: "higher, unless both anchors say otherwise",
            },
        ),
    ] = None
    baseline: Annotated[Baseline | str | None, Field("The score that counts as 0: a number, or chance.")] = (
        None
    )
    reference: Annotated[Number | None, Field("The score that counts as 1.")] = None
    weight: Annotated[
        Weight | None,
        Field("Its weight beside the others, which then weigh 1. With 0 it is left out, but can be gated."),
    ] = None


class Gate(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A gate bounds the plain mean of a slice, in the scores' own units."""

    component: Annotated[str, Field("A task or a family. Left empty, all items.")] = ""
    where: Annotated[str, Field("A SQL condition on the items, such as: task LIKE '%law'")] = ""
    at_least: Annotated[Number | None, Field("The lowest mean that passes, in the scores' own units.")] = None
    at_most: Annotated[Number | None, Field("The highest mean that passes, in the scores' own units.")] = None
    min_items: Annotated[
        int,
        Meta(ge=1, description="a whole number, 1 or more"),
        Field("On a smaller slice the gate is inconclusive."),
    ] = 1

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

    claim: Annotated[
        str, _listed("claim", "The decision that this leaderboard supports. It heads the report.")
    ] = ""
    not_covered: Annotated[str, _listed("not covered", "What a reader must not conclude from it.")] = ""
    by: Annotated[
        str,
        _listed(
            "components",
            "The parts that are scored separately and then combined.",
            {"task": "one for each task", "family": "one for each family"},
        ),
    ] = "task"
    aggregate: Annotated[
        str,
        _listed(
            "aggregate",
            "How the components' normalised scores become one.",
            {
                "mean": "strength on one makes up for weakness on another",
                "geometric": "rewards balance; takes no negative value",
                "minimum": "the weakest component decides",
                "win-rate": "depends on which models are present",
            },
        ),
    ] = "mean"
    missing: Annotated[
        str,
        _listed(
            "missing results",
            "What happens to a model that lacks some item's score.",
            {
                "common": "rank nearly complete models on the items they share",
                "no-rank": "list the model, but do not rank it",
                "block": "refuse to rank any model",
                "baseline": "score what is missing at the baseline",
                "renormalize": "score it on what it has, and show its coverage",
            },
        ),
    ] = "common"
    clamp: Annotated[
        str,
        _listed(
            "clamp",
            "Limits on a component's score, where its baseline is 0 and its reference 1.",
            {"none": "no limit", "below": "at least 0", "above": "at most 1", "both": "from 0 to 1"},
        ),
    ] = "none"
    baseline: Annotated[
        Baseline | str,
        _listed("baseline", "The score that counts as 0: a number, or chance. A component can differ."),
    ] = 0.0
    reference: Annotated[
        Number, _listed("reference", "The score that counts as 1. A component can differ.")
    ] = 1.0
    weight: Annotated[
        Weight | None,
        _listed("component weight", "1 makes components equal. Left empty, each counts by its items."),
    ] = None
    components: Annotated[
        Mapping[str, Component], Field("A component's own direction, baseline, reference and weight.")
    ] = {}
    gates: Annotated[Mapping[str, Gate], Field("A model is eligible only if it passes every gate.")] = {}
    capabilities: Annotated[
        Mapping[str, tuple[str, ...]],
        Field("What the benchmark is meant to measure, and the components that do."),
    ] = {}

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
    settings, types, fields = {}, kind.__annotations__, records(kind)
    for name, value in given.items():
        if name not in types:
            raise InputError(f"{key}.{name} is not a setting. {suggest(str(name), types)}")
        if fields[name].choices:
            check_choice(f"{key}.{name}", value, fields[name].choices)
        settings[name] = _checked(f"{key}.{name}", value, types[name])
    return {name: value.strip() if name == "where" else value for name, value in settings.items()}


def _checked(key: str, value: Any, kind: Any) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated and parts[0] not in (int, float):  # a number's notes hold its range
        return _checked(key, value, parts[0])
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
