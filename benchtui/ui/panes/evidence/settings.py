"""The composite policy as a list of settings."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from benchtui.policy.composite import Component, Composite
from benchtui.policy.model import Policy
from benchtui.text import typed

#: Where a row lives: a field of the composite, a field of the policy, or one of the composite's tables.
COMPOSITE, POLICY, GATES, CAPABILITIES, COMPONENTS = (
    "composite",
    "policy",
    "gates",
    "capabilities",
    "components",
)


class Field(NamedTuple):
    label: str
    help: str
    choices: Mapping[str, str] = {}
    home: str = COMPOSITE


FIELDS: Mapping[str, Field] = {
    "claim": Field("claim", "The decision that this leaderboard supports. It heads the report."),
    "not_covered": Field("not covered", "What a reader must not conclude from it."),
    "by": Field(
        "components",
        "The parts that are scored separately and then combined.",
        {"task": "one for each task", "family": "one for each family"},
    ),
    "aggregate": Field(
        "aggregate",
        "How the components' normalised scores become one.",
        {
            "mean": "strength on one makes up for weakness on another",
            "geometric": "rewards balance; takes no negative value",
            "minimum": "the weakest component decides",
            "win-rate": "depends on which models are present",
        },
    ),
    "missing": Field(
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
    "clamp": Field(
        "clamp",
        "Limits on a component's score, where its baseline is 0 and its reference 1.",
        {"none": "no limit", "below": "at least 0", "above": "at most 1", "both": "from 0 to 1"},
    ),
    "baseline": Field("baseline", "The score that counts as 0: a number, or chance. A component can differ."),
    "reference": Field("reference", "The score that counts as 1. A component can differ."),
    "weight": Field("component weight", "1 makes components equal. Left empty, each counts by its items."),
    "resample": Field(
        "resample by",
        "What is drawn again to get intervals: item, task, or a column of clusters.",
        home=POLICY,
    ),
    "replicates": Field("resamples", "How many resamples the intervals come from.", home=POLICY),
    "seed": Field("seed", "The same seed gives the same intervals.", home=POLICY),
}
COMPONENT_HELP = {
    "direction": "Whether higher or lower scores are better.",
    "baseline": "The score that counts as 0: a number, or chance.",
    "reference": "The score that counts as 1.",
    "weight": "Its weight beside the others, which then weigh 1. With 0 it is left out, but can be gated.",
}
GATE_HELP = {
    "component": "A task or a family. Left empty, all items.",
    "where": "A SQL condition on the items, such as: task LIKE '%law'",
    "at_least": "The lowest mean that passes, in the scores' own units.",
    "at_most": "The highest mean that passes, in the scores' own units.",
    "min_items": "On a smaller slice the gate is inconclusive.",
}
_SCHEMA = ("home", "name", "setting", "value", "help")


def value_of(policy: Policy, name: str) -> object:
    return getattr(policy if FIELDS[name].home == POLICY else policy.composite, name)


def settings_frame(policy: Policy, components: Sequence[str]) -> pl.DataFrame:
    """A row for each setting. One with no name adds an entry to its table."""
    return pl.DataFrame(list(_rows(policy, components)), dict.fromkeys(_SCHEMA, pl.String), orient="row")


def _rows(policy: Policy, components: Sequence[str]) -> Iterator[tuple[str, ...]]:
    composite = policy.composite
    for name, field in FIELDS.items():
        value = typed(value_of(policy, name))
        if name == "weight" and not value:
            value = "1" if composite.states_weights else "by items"
        yield field.home, name, field.label, value, field.help
    about = "A model is eligible only if it passes every gate."
    for name, gate in sorted(composite.gates.items()):
        yield GATES, name, f"gate {name}", gate.rule, about
    yield GATES, "", "+ add a gate", "", about
    about = "What the benchmark is meant to measure, and the components that do."
    for name, served in sorted(composite.capabilities.items()):
        yield CAPABILITIES, name, f"capability {name}", ", ".join(served) or "nothing covers it", about
    yield CAPABILITIES, "", "+ add a capability", "", about
    # Stated ones first, and those the data lacks too: they have to be reachable to be removed.
    for name in dict.fromkeys([*sorted(composite.components), *components]):
        yield (
            COMPONENTS,
            name,
            name,
            _stated(composite, name),
            "Its direction, baseline, reference and weight.",
        )


def _stated(composite: Composite, name: str) -> str:
    own = composite.components.get(name, Component())
    values = {field: getattr(own, field) for field in COMPONENT_HELP}
    return ", ".join(f"{field} {typed(value)}" for field, value in values.items() if value is not None)
