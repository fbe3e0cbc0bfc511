"""One record for each setting of a policy: its type and range, its default, its help and its flag.

The checks, the command-line options, the Weights pane and docs/reference/policy.md all read these.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec

from benchtui.policy.checks import Finite, NotNegative, Positive, between
from benchtui.policy.composite import Composite
from benchtui.policy.rules import RULES


@dataclass(frozen=True, eq=False)
class Field:
    """What is said of a setting, beside its type and its default."""

    help: str
    #: The command-line option, then what stands for its value in the help, as in "--risk X".
    flag: str = ""
    #: The words that the setting may be, each with its meaning.
    choices: Mapping[Any, str] = field(default_factory=dict)
    #: The heading that the Weights pane lists it under. With none, it is edited elsewhere.
    section: str = ""
    #: A key steps it by this much, or with 0 along 1, 2, 5, 10 and so on.
    step: float = 0


class PolicyFields(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """The settings, in the order of a policy file."""

    rule: Annotated[
        str | None,
        Field(
            "How items are weighted.",
            "--rule",
            {None: "optimal, falling back where the data lacks a primitive"}
            | {name: rule.meaning for name, rule in RULES.items()},
            "Rule",
        ),
    ] = None
    risk: Annotated[
        Positive, Field("Aversion to noise. Higher favours cheap, quiet items.", "--risk X", section="Rule")
    ] = 1.0
    missing: Annotated[
        str,
        Field(
            "For items lacking welfare, cost or noise.",
            "--missing",
            {
                "impute": "fill gaps from task and family means",
                "drop": "weigh only the items that have all the rule needs",
                "block": "refuse if any item lacks something",
            },
            "Rule",
        ),
    ] = "impute"
    covariance: Annotated[
        float,
        between(0, 0.99),
        Field("Share of items' joint noise that optimal-shared uses.", section="Rule", step=0.1),
    ] = 0.0

    mix: Annotated[
        float,
        between(0, 1),
        Field(
            "Automation's share of welfare, against augmentation's.", "--mix X", section="Welfare", step=0.1
        ),
    ] = 0.5
    floor: Annotated[
        float,
        between(0, 5),
        Field("Subtracted from the 1 to 5 welfare score.", "--floor X", section="Welfare", step=0.25),
    ] = 1.0
    threshold: Annotated[
        float,
        between(1, 5),
        Field(
            "Divides the welfare quadrants. It changes no weight.",
            "--threshold X",
            section="Welfare",
            step=0.1,
        ),
    ] = 3.0
    judges: Annotated[
        tuple[str, ...],
        Field(
            "Whose rankings give welfare: an item takes the first who ranked it.",
            "--judge RATER",
            section="Scoring",
        ),
    ] = ()
    top: Annotated[
        int, between(1, 5, whole=True), Field("How many ranked activities count.", section="Scoring", step=1)
    ] = 5
    rank_weights: Annotated[
        str,
        Field(
            "How ranked activities count.",
            choices={"harmonic": "the activity at rank k counts 1/k", "equal": "every rank counts the same"},
            section="Scoring",
        ),
    ] = "harmonic"
    activity_scores: Annotated[
        str,
        Field(
            "How workers' ratings score an activity.",
            choices={"share": "by the share of its tasks rated high", "mean": "by its tasks' mean rating"},
            section="Scoring",
        ),
    ] = "share"

    prices: Annotated[
        Mapping[str, Positive], Field("Dollars per unit of effort, by axis.", "--price AXIS=USD")
    ] = {}
    anchor_min: Annotated[
        Finite, Field("Cost is set aside below this starting score.", section="Filters", step=0.05)
    ] = 0.05
    anchor_max: Annotated[
        Finite, Field("Cost is set aside above this starting score.", section="Filters", step=0.05)
    ] = 0.95
    mean_min: Annotated[
        Finite, Field("Noise and cost are set aside below this mean score.", section="Filters", step=0.05)
    ] = 0.10
    mean_max: Annotated[
        Finite, Field("Noise and cost are set aside above this mean score.", section="Filters", step=0.05)
    ] = 0.90
    variance_min: Annotated[
        NotNegative, Field("Noise and cost are set aside below this variance.", section="Filters")
    ] = 1e-6
    adjust_position: Annotated[
        bool,
        Field("Take the answer letter's effect out of cost and noise.", "--adjust-position", section="Rule"),
    ] = False

    pareto: Annotated[
        str,
        Field(
            "The axes of dominance.",
            "--pareto",
            {"all": "welfare, cost and noise", "welfare": "welfare alone", "cost-noise": "cost and noise"},
        ),
    ] = "all"
    within_family: Annotated[bool, Field("Compare items only within their family.", "--within-family")] = (
        False
    )

    family_multipliers: Annotated[Mapping[str, NotNegative], Field("Factors on weights, by family.")] = {}
    task_multipliers: Annotated[Mapping[str, NotNegative], Field("Factors on weights, by task.")] = {}
    item_multipliers: Annotated[
        Mapping[str, Mapping[str, NotNegative]], Field("Factors on weights, by task and item.")
    ] = {}
    pins: Annotated[Mapping[str, Mapping[str, NotNegative]], Field("Fixed weights, by task and item.")] = {}
    excluded: Annotated[Mapping[str, tuple[str, ...]], Field("Ids of items to leave out, by task.")] = {}
    exclude_where: Annotated[
        str, Field("Leave out the items that meet this SQL condition.", section="Filters")
    ] = ""

    resample: Annotated[
        str,
        Field(
            "What the bootstrap draws: item, task, or a column of clusters.", "--resample item|task|COLUMN"
        ),
    ] = "item"
    replicates: Annotated[int, between(20, 100_000, whole=True), Field("Draws behind each interval.")] = 1000
    seed: Annotated[int, between(0, 2**32 - 1, whole=True), Field("Seeds every random draw.", "--seed N")] = 0

    composite: Annotated[Composite, Field("How components combine into a leaderboard.")] = msgspec.field(
        default_factory=Composite
    )


TYPES: Mapping[str, Any] = PolicyFields.__annotations__
FIELDS: Mapping[str, Field] = {name: kind.__metadata__[-1] for name, kind in TYPES.items()}
