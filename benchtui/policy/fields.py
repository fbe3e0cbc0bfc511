"""One record for each setting of a policy: its type and range, its default, its help and its flag.

The checks, the command-line options, the panes and docs/reference/policy.md all read these. The settings
under `composite` have their records beside their types, and SETTINGS holds them all.
"""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec

from benchtui.policy.checks import Finite, NotNegative, Positive, between
from benchtui.policy.composite import Component, Composite, Gate
from benchtui.policy.record import ITEMS, LEADERBOARD, SCORES, Field, records
from benchtui.policy.rules import RULES


def _filter(help: str, label: str, needs: str, step: float = 0.05) -> Field:
    return Field(help, listed=f"Filters: {label}", needs=needs, step=step)


class PolicyFields(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """The settings, in the order of a policy file."""

    rule: Annotated[
        str | None,
        Field(
            "How items are weighted.",
            "--rule",
            {None: "uniform, unless there is welfare, or cost and seed noise"}
            | {name: rule.meaning for name, rule in RULES.items()},
            "Rule: rule",
        ),
    ] = None
    risk: Annotated[
        Positive,
        Field(
            "Aversion to noise. Higher favours cheap, quiet items.",
            "--risk X",
            listed="Rule: risk aversion",
            needs="cost or sigma",
        ),
    ] = 1.0
    missing: Annotated[
        str,
        Field(
            "For items lacking welfare, cost or noise.",
            "--missing",
            {
                "impute": "guess a missing value from the item's task and family",
                "drop": "weigh only the items that have all the rule needs",
                "block": "refuse if any item lacks something",
            },
            "Rule: missing values",
            "gaps",
        ),
    ] = "impute"
    estimates: Annotated[
        str,
        Field(
            "How weights treat errors in cost and noise.",
            "--estimates",
            {
                "averaged": "allow for the error in each cost and noise",
                "plug-in": "take each cost and noise as exact",
            },
            "Rule: estimates",
            "errors to allow for",
        ),
    ] = "averaged"
    covariance: Annotated[
        float,
        between(0, 0.99),
        Field(
            "Share of the items' joint noise that the optimal rules use.",
            listed="Rule: noise covariance",
            needs="seed panel",
            step=0.1,
        ),
    ] = 0.0

    mix: Annotated[
        float,
        between(0, 1),
        Field(
            "Share of welfare from automating work, against assisting.",
            "--mix X",
            listed="Welfare: automation mix",
            needs="mixed welfare",
            step=0.1,
        ),
    ] = 0.5
    floor: Annotated[
        float,
        between(0, 5),
        Field(
            "Subtracted from the 1 to 5 welfare score.",
            "--floor X",
            listed="Welfare: welfare floor",
            needs="mixed welfare",
            step=0.25,
        ),
    ] = 1.0
    threshold: Annotated[
        float,
        between(1, 5),
        Field(
            "Divides the welfare quadrants. It changes no weight.",
            "--threshold X",
            listed="Welfare: quadrant threshold",
            needs="framings",
            acts_on=(ITEMS,),
            step=0.1,
        ),
    ] = 3.0
    judges: Annotated[
        tuple[str, ...],
        Field(
            "Whose rankings give welfare, in order of preference.",
            "--judge RATER",
            listed="Scoring: judges",
            needs="judges",
        ),
    ] = ()
    top: Annotated[
        int,
        between(1, 5, whole=True),
        Field(
            "How many ranked activities count.", listed="Scoring: top activities", needs="rankings", step=1
        ),
    ] = 5
    rank_weights: Annotated[
        str,
        Field(
            "How ranked activities count.",
            choices={"harmonic": "the activity at rank k counts 1/k", "equal": "every rank counts the same"},
            listed="Scoring: rank weights",
            needs="rankings",
        ),
    ] = "harmonic"
    activity_scores: Annotated[
        str,
        Field(
            "How workers' ratings score an activity.",
            choices={"share": "by the share of its tasks rated high", "mean": "by its tasks' mean rating"},
            listed="Scoring: activity scores",
            needs="mean activity scores",
        ),
    ] = "share"

    prices: Annotated[
        Mapping[str, Positive], Field("Dollars per unit of effort, by axis.", "--price AXIS=USD")
    ] = {}
    anchor_min: Annotated[
        Finite, _filter("Lowest starting score for a trusted cost.", "min anchor score", "anchor")
    ] = 0.05
    anchor_max: Annotated[
        Finite, _filter("Highest starting score for a trusted cost.", "max anchor score", "anchor")
    ] = 0.95
    mean_min: Annotated[
        Finite, _filter("Lowest mean score for trusted noise and cost.", "min mean score", "mean score")
    ] = 0.10
    mean_max: Annotated[
        Finite, _filter("Highest mean score for trusted noise and cost.", "max mean score", "mean score")
    ] = 0.90
    variance_min: Annotated[
        NotNegative, _filter("Lowest variance for trusted noise and cost.", "min variance", "sigma", 0)
    ] = 1e-6
    filtered: Annotated[
        str,
        Field(
            "What weighs an item that fails a filter.",
            "--filtered",
            {
                "own": "an item that fails a filter is weighted by its own estimates",
                "impute": "an item that fails a filter is weighted as if it were unmeasured",
            },
            "Filters: filtered items",
            "filtered items",
        ),
    ] = "own"
    adjust_position: Annotated[
        bool,
        Field(
            "Remove the answer letter's effect where it drives cost or noise.",
            "--adjust-position",
            listed="Rule: adjust for position",
            needs="position bias",
        ),
    ] = True

    ungraded: Annotated[
        str,
        Field(
            "How a run that got no verdict counts.",
            "--ungraded",
            {
                "source": "a run with no verdict counts as its source counts it",
                "omit": "a run with no verdict is left out",
                "fail": "a run with no verdict gets the worst score",
            },
            "Rule: ungraded runs",
            "ungraded runs",
        ),
    ] = "source"

    pareto: Annotated[
        str,
        Field(
            "The axes of dominance.",
            "--pareto",
            {"all": "welfare, cost and noise", "welfare": "welfare alone", "cost-noise": "cost and noise"},
            acts_on=(ITEMS,),
        ),
    ] = "all"
    within_family: Annotated[
        bool, Field("Compare items only within their family.", "--within-family", acts_on=(ITEMS,))
    ] = False

    family_welfare: Annotated[
        Mapping[str, NotNegative], Field("The stated welfare of each item, by family. A task's value wins.")
    ] = {}
    task_welfare: Annotated[
        Mapping[str, NotNegative],
        Field("The stated welfare of each item, by task. An item's own value wins."),
    ] = {}
    family_multipliers: Annotated[Mapping[str, NotNegative], Field("Factors on weights, by family.")] = {}
    task_multipliers: Annotated[Mapping[str, NotNegative], Field("Factors on weights, by task.")] = {}
    item_multipliers: Annotated[
        Mapping[str, Mapping[str, NotNegative]], Field("Factors on weights, by task and item.")
    ] = {}
    pins: Annotated[Mapping[str, Mapping[str, NotNegative]], Field("Fixed weights, by task and item.")] = {}
    excluded: Annotated[Mapping[str, tuple[str, ...]], Field("Ids of items to leave out, by task.")] = {}
    keys: Annotated[
        Mapping[str, Mapping[str, Annotated[int, between(0, 9999, whole=True)]]],
        Field("Corrected answers, by task and item. The first option is 0."),
    ] = {}
    exclude_where: Annotated[
        str, Field("Leave out items by SQL, as in duplicate_of IS NOT NULL.", listed="Edits: exclude where")
    ] = ""

    resample: Annotated[
        str,
        Field(
            "What intervals resample: item, task, or a column of clusters.",
            "--resample item|task|COLUMN",
            listed=f"{LEADERBOARD}: resample by",
            acts_on=(SCORES,),
        ),
    ] = "item"
    replicates: Annotated[
        int,
        between(20, 100_000, whole=True),
        Field("How many resamples the intervals come from.", listed=f"{LEADERBOARD}: resamples"),
    ] = 1000
    seed: Annotated[
        int,
        between(0, 2**32 - 1, whole=True),
        Field("The same seed gives the same random draws.", "--seed N", listed=f"{LEADERBOARD}: seed"),
    ] = 0

    composite: Annotated[Composite, Field("How components combine into a leaderboard.")] = msgspec.field(
        default_factory=Composite
    )


TYPES: Mapping[str, Any] = PolicyFields.__annotations__
FIELDS = records(PolicyFields)
#: Every setting, by its key in a policy file. NAME stands for the name of a component or a gate.
SETTINGS: Mapping[str, Field] = {
    **FIELDS,
    **records(Composite, "composite."),
    **records(Component, "composite.components.NAME."),
    **records(Gate, "composite.gates.NAME."),
}
#: These are the numeric settings' ranges, in words such as "a number from 0 to 1".
RANGES: Mapping[str, str] = {
    name: note.description or ""
    for name, kind in TYPES.items()
    for note in kind.__metadata__
    if isinstance(note, msgspec.Meta)
}
