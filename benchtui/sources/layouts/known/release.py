"""The files that Haupt et al. released, and WORKBank's raw survey (Shao et al. 2025)."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from benchtui.analysis.activities import CREDIT
from benchtui.analysis.cost import PAPER_PRICES
from benchtui.benchmark.dataset import About
from benchtui.sources.layouts.json_paths import quoted
from benchtui.sources.layouts.known.record import Known
from benchtui.sources.layouts.layout import Layout

#: The release's first layout has the first of these, and the later one the rest.
SUBFOLDERS = ("heldout_raters", "item-level-evals", "llm-judge", "gwa-scores", "human-labels")
GROUPS_FILE = "family_map.json"
NOTES = (GROUPS_FILE, "heldout_28_items.json")  # its JSON files that are no tables
HUMAN_RATERS = ("A1", "A2")
#: WORKBank's columns.
TASK = "Task ID"
OCCUPATION = "Occupation (O*NET-SOC Title)"
AUTO = "Automation Desire Rating"
AUG = "Human Agency Scale Rating"
ACTIVITY = "Skill (O*NET Work Activity)"

_H5 = 137 / 60
_KEY = {"task": "task", "item": "doc_id"}
_RANKING = {"perspective": "perspective", "ranked_gwa_ids": "ranked_gwa_ids"}
_PAPER = About(
    name="olmes",
    credits=(
        'Item primitives: Haupt, Hartenstein, Reuel, Kochenderfer and Koyejo, "Welfare, Improvability, and '
        'Variance" (arXiv 2605.30916), stair-lab/principal-agent-benchmarks, MIT licence.',
    ),
)
_WITH_WORKBANK = replace(_PAPER, credits=(*_PAPER.credits, CREDIT))
_WELFARE = replace(
    _WITH_WORKBANK,
    caveats={
        "welfare": "Welfare is model-labelled: a language model ranked the work activities behind each item."
    },
)
_COST = replace(
    _PAPER,
    caveats={
        "cost": "Cost comes from EvoLM models of 4B parameters, and noise from PolyPythias models of 410M: "
        "neither was measured on the models being ranked."
    },
    prices=PAPER_PRICES,
    effort_units={"pt": "billion tokens", "sft": "examples", "rl": "prompts"},
)
_NOISE = replace(
    _PAPER,
    caveats={
        "noise": "Noise comes from PolyPythias models of 410M parameters (8 seeds by 10 checkpoints), and "
        "cost from models of 4B: larger models may vary differently."
    },
    checkpoints=10,
)


def _file(name: str, kind: str, roles: Mapping[str, str], *marks: str, **more: Any) -> Known:
    """A file that has all its roles' columns, and further `marks` that tell it from a user's table."""
    layout = Layout(kind=kind, roles=roles)
    plain = (place.partition("/")[0] for place in roles.values())
    return Known(name=name, marks=(*plain, *marks), layout=layout, complete=True, **more)


def _ranks(of: str) -> dict[str, str]:
    return {f"{of}_rank": "rank_headline", f"{of}_rank_lo": "rank_lo", f"{of}_rank_hi": "rank_hi"}


def _judge(name: str, *marks: str, after: str = "") -> Known:
    roles = {"task": "lm_eval_task", "item": "doc_id", "rater": "model", "rationale": "rationale"}
    return _file(
        name,
        "activity rankings",
        roles | _RANKING | {"labelled_by": "=model"},
        *("item_id", "sub_steps", "ok", *marks),
        keeps=("ok",),
        remark="model-labelled",
        about=_WELFARE,
        after=after,
    )


def _activities(variant: str, *marks: str) -> Known:
    return _file(
        f"the paper's activity scores by {variant}",
        f"published activity scores by {variant}",
        {"activity": "concept_id", "welfare_auto": "p_auto_15", "welfare_aug": "p_aug_15"},
        *("gwa", "n_tasks_wb", "dropped", *marks),
        keeps=("gwa", "n_tasks_wb", "dropped"),
        about=_WITH_WORKBANK,
        replaced_by=("activities", "replaced by the activity scores of {}"),
    )


def _survey(name: str, *marks: str) -> Known:
    return Known(
        name=name,
        marks=tuple(map(quoted, marks)),
        layout=Layout(kind="WORKBank"),
        complete=True,
        keeps=(TASK, OCCUPATION, AUTO, AUG, ACTIVITY),
        about=About(credits=(CREDIT,)),
    )


RECORDS = (
    _file(
        "the paper's costs",
        "items",
        _KEY
        | {"anchor_score": "anchor_phat"}
        | {f"beta_{axis}": f"beta_{axis}" for axis in ("pt", "sft", "rl")}
        | _ranks("cost"),
        "cost_min_usd",
        remark="costs are computed from the slopes, since the file's are for +1.0 of score",
        about=_COST,
    ),
    _file(
        "the paper's noise",
        "items",
        _KEY | {"sigma": "noise_sigma_hat", "mean_score": "noise_mean_phat"} | _ranks("sigma"),
        about=_NOISE,
    ),
    _file(
        "the paper's welfare",
        "items",
        _KEY | {"welfare_auto": f"w_auto/{_H5!r}", "welfare_aug": f"w_aug/{_H5!r}"},
        "dataset_family",
        remark="its raw sums were divided by 137/60, for the 1 to 5 scale",
        about=_WELFARE,
        replaced_by=("rankings", "not needed: welfare is computed from the rankings"),
    ),
    _file(
        "the paper's margins",
        "items",
        _KEY | {"log_ratio_med": "log_ratio_med"},
        *("cnorm_gold_med", "phat_noise"),
        about=_PAPER,
    ),
    _judge("the paper's headline judge", "model~^claude$"),
    _judge("the paper's second judge", after="the paper's headline judge"),
    _file(
        "the paper's held-out raters",
        "held-out rankings",
        {"item": "task_id", "rater": "rater"} | _RANKING,
        rf"rater~^\s*(?:{'|'.join(HUMAN_RATERS)}|claude3ex)\s*$",
        remark="held out: its ids join no item",
        about=_PAPER,
    ),
    _activities("mean", "p_auto_mean"),
    _activities("share"),
    _survey("WORKBank's ratings", TASK, AUTO, AUG),
    _survey("WORKBank's task statements", TASK, ACTIVITY),
)
