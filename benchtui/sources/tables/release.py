"""The files that Haupt et al. released, each known by its columns wherever it lies."""

import json
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import polars as pl
from msgspec import Struct

from benchtui.analysis.activities import CREDIT, SCHEMA
from benchtui.analysis.cost import PAPER_PRICES
from benchtui.benchmark.dataset import About
from benchtui.errors import InputError
from benchtui.sources import columns
from benchtui.sources.formats import cells
from benchtui.sources.formats.encoding import read_text
from benchtui.sources.formats.raw_table import LINE, RawTable
from benchtui.sources.tables.keyed_table import KeyedTable, Roles

#: Its first layout has the first of these, and the later one the rest.
SUBFOLDERS = ("heldout_raters", "item-level-evals", "llm-judge", "gwa-scores", "human-labels")
GROUPS_FILE = "family_map.json"
NOTES = (GROUPS_FILE, "heldout_28_items.json")  # its JSON files that are no tables
HEADLINE_JUDGE = "claude"
_H5 = 137 / 60
_HUMANS, _HELD_OUT_MODEL = ("A1", "A2"), "claude3ex"
_KEY = {"task": "task", "item": "doc_id"}


def _ranks(of: str) -> dict[str, str]:
    return {f"{of}_rank": "rank_headline", f"{of}_rank_lo": "rank_lo", f"{of}_rank_hi": "rank_hi"}


class ReleaseFile(Struct, frozen=True):
    name: str
    roles: Roles  # all that is read of it
    marks: tuple[str, ...]  # further columns that tell it from a user's table
    remark: str = ""


_ACTIVITY = {"activity": "concept_id", "welfare_auto": "p_auto_15", "welfare_aug": "p_aug_15"}
_RANKING = {"perspective": "perspective", "ranked_gwa_ids": "ranked_gwa_ids"}
_FILES = (
    ReleaseFile(
        "cost",
        _KEY
        | {"anchor_score": "anchor_phat"}
        | {f"beta_{axis}": f"beta_{axis}" for axis in ("pt", "sft", "rl")}
        | _ranks("cost"),
        ("cost_min_usd",),
        "costs are computed from the slopes, since the file's are for +1.0 of score",
    ),
    ReleaseFile(
        "noise", _KEY | {"sigma": "noise_sigma_hat", "mean_score": "noise_mean_phat"} | _ranks("sigma"), ()
    ),
    ReleaseFile(
        "welfare",
        _KEY | {"welfare_auto": "w_auto", "welfare_aug": "w_aug"},
        ("dataset_family",),
        "its raw sums were divided by 137/60, for the 1 to 5 scale",
    ),
    ReleaseFile("margins", _KEY | {"log_ratio_med": "log_ratio_med"}, ("cnorm_gold_med", "phat_noise")),
    ReleaseFile(
        "judge",
        {"task": "lm_eval_task", "item": "doc_id", "rater": "model", "rationale": "rationale"} | _RANKING,
        ("item_id", "sub_steps", "ok"),
        "model-labelled",
    ),
    ReleaseFile(
        "held out", {"item": "task_id", "rater": "rater"} | _RANKING, (), "held out: its ids join no item"
    ),
    ReleaseFile("mean", _ACTIVITY, ("gwa", "n_tasks_wb", "dropped", "p_auto_mean")),
    ReleaseFile("share", _ACTIVITY, ("gwa", "n_tasks_wb", "dropped")),
)


def identify(table: RawTable) -> ReleaseFile | None:
    present = {columns.squash(name) for name in table.columns}
    for file in _FILES:
        needed = {columns.squash(name) for name in (*file.roles.values(), *file.marks)}
        if needed <= present and (file.name != "held out" or _by_the_papers_raters(table)):
            return file
    return None


def _by_the_papers_raters(table: RawTable) -> bool:
    raters = (str(name).strip() for name in table.column(_column(table, "rater")) if name is not None)
    return len(table.columns) == 4 and all(name in (*_HUMANS, _HELD_OUT_MODEL, "") for name in raters)


def _column(table: RawTable, name: str) -> str:
    return columns.named(table.columns, name) or name


def adapt(table: RawTable, file: ReleaseFile) -> tuple[RawTable, Roles]:
    """The file as an ordinary table that holds only what is to be read."""
    table.remarks += filter(None, [file.remark])
    roles = {role: _column(table, name) for role, name in file.roles.items()}
    if file.name in ("share", "mean"):
        return table, roles
    fields = {name: pl.col(name) for name in roles.values()}
    if file.name == "welfare":
        fields |= {
            roles[role]: cells.finite(table, roles[role]) / _H5 for role in ("welfare_auto", "welfare_aug")
        }
    if file.name == "judge":
        fields["ok"] = pl.col(_column(table, "ok"))
    if "rater" in roles:
        human = pl.col(roles["rater"]).is_in(_HUMANS)
        fields["labelled_by"] = pl.when(human).then(pl.lit("human")).otherwise(pl.lit("model"))
        roles["labelled_by"] = "labelled_by"
    return replace(table, frame=table.select(LINE, **fields).lazy()), roles


def read_activity_scores(table: RawTable, roles: Roles, variant: str) -> KeyedTable:
    kept = cells.numbers(table, _column(table, "dropped")) == 0
    frame = table.select(
        id=cells.label(table, roles["activity"]),
        name=cells.label(table, _column(table, "gwa")),
        tasks=cells.finite(table, _column(table, "n_tasks_wb")),
        **{
            name: pl.when(kept).then(cells.finite(table, roles[f"welfare_{name}"]))
            for name in ("auto", "aug")
        },
    ).cast(SCHEMA)
    summary = f"activity scores by {variant}: {frame['auto'].count()} of {frame.height} activities kept"
    return KeyedTable(
        table, "activities", {}, frame.lazy(), pl.DataFrame(), True, set(table.columns), summary
    )


def held_out(part: KeyedTable) -> KeyedTable:
    """The rankings with each item's group, math or general, if the file that gives it lies beside them."""
    path, groups = part.table.path.with_name(GROUPS_FILE), {}
    if path.is_file():
        groups = _read_groups(path)
    item = pl.col("item").cast(pl.String)
    group = item.replace_strict(groups, default=None, return_dtype=pl.String)
    return replace(part, frame=part.frame.with_columns(item, task=pl.lit("held_out"), group=group))


def _read_groups(path: Path) -> dict[str, str]:
    try:
        return {str(item): str(group) for item, group in json.loads(read_text(path)).items()}
    except (json.JSONDecodeError, AttributeError, RecursionError):
        raise InputError(f"{path} does not map items to groups. Copy it again, or remove it.") from None


def about(files: Collection[str]) -> About:
    """What the release says of itself, as far as it concerns the files that were opened."""
    caveats = {
        "cost": "Cost comes from EvoLM models of 4B parameters, and noise from PolyPythias models of 410M: "
        "neither was measured on the models being ranked.",
        "noise": "Noise comes from PolyPythias models of 410M parameters (8 seeds by 10 checkpoints), and "
        "cost from models of 4B: larger models may vary differently.",
        "welfare": "Welfare is model-labelled: a language model ranked the work activities behind each item.",
    }
    topics = {"welfare" if name == "judge" else name for name in files}
    credit = (
        'Item primitives: Haupt, Hartenstein, Reuel, Kochenderfer and Koyejo, "Welfare, Improvability, and '
        'Variance" (arXiv 2605.30916), stair-lab/principal-agent-benchmarks, MIT licence.'
    )
    units = {"pt": "billion tokens", "sft": "examples", "rl": "prompts"}
    return About(
        name="olmes",
        credits=(credit, CREDIT) if topics & {"welfare", "share", "mean"} else (credit,),
        caveats={topic: text for topic, text in caveats.items() if topic in topics},
        prices=dict(PAPER_PRICES) if "cost" in files else {},
        effort_units=units if "cost" in files else {},
        checkpoints=10 if "noise" in files else None,
    )
