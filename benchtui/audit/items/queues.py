"""Triage queues: items worth a second look, the worst first."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.items.dominance import dominance
from benchtui.audit.measures.cost import costs
from benchtui.audit.measures.noise import noise
from benchtui.audit.measures.position import position_notices
from benchtui.audit.warnings import dominance_notices
from benchtui.audit.weights.rules import SUPPLIED_BY
from benchtui.dataset import Floats, Mask, Rows
from benchtui.notice import Notice
from benchtui.policy.model import Policy
from benchtui.text import counted

LEAST_MODELS = 10
NEEDS_MODELS = f"item scores from 0 to 1 for {LEAST_MODELS} or more models"
SOLVED = 0.5  # a score of at least this counts as solved
NOISIEST_SHARE = 0.1


@dataclass(frozen=True)
class Queue:
    rows: Rows
    #: How many items could have been in it.
    comparable: int
    #: What puts an item in it or, when nothing is comparable, which data would fill it.
    about: str
    #: Why one of its rows is there, short enough to serve as a flag's reason.
    reason: Callable[[int], str]


@dataclass(frozen=True)
class QueueKind:
    title: str
    fill: Callable[[AuditContext], Queue]
    #: The columns of the item table that show why an item is in it.
    columns: tuple[str, ...] = ("model_mean",)
    #: What a reader of the queue must be told, beside the notices about the data.
    notices: Callable[[AuditContext], list[Notice]] = lambda audit: []
    #: The settings that shape it, as words. They follow its name in stored bookmarks, so never reword them.
    settings: Callable[[Policy], list[str]] = lambda policy: []


def _worst_first(member: Mask, badness: Floats) -> Rows:
    rows = np.flatnonzero(member)
    return rows[np.argsort(-badness[rows], kind="stable")]


def _unfilled(needs: str) -> Queue:
    return Queue(np.empty(0, dtype=np.intp), 0, f"This queue needs {needs}.", lambda row: "")


def _dominated(audit: AuditContext) -> Queue:
    result = dominance(audit)
    axes, comparable = ", ".join(result.axes), int(result.comparable.sum())
    if not comparable:
        return _unfilled(f"items measured on all of {axes}. Try other axes, or add the missing primitives")
    within = "" if result.family is None else " of its family"

    def reason(row: int) -> str:
        about = "about " if result.estimated[row] else ""
        return f"dominated by {about}{counted(int(result.counts[row]), 'item')}{within} on {axes}"

    about = f"Another item{within} is as good on all of {axes}, and better on one."
    return Queue(_worst_first(result.counts > 0, result.counts), comparable, about, reason)


def _dominance_settings(policy: Policy) -> list[str]:
    switches = {"within": policy.within_family, "adjusted": policy.adjust_position}
    return [policy.pareto, *(word for word, on in switches.items() if on)]


def _noisy(audit: AuditContext) -> Queue:
    result = noise(audit)
    known = ~np.isnan(result.z)
    if not known.any():
        return _unfilled("a seed panel, or sigma and mean_score columns")
    if result.floor is None:
        line, name = float(np.quantile(result.z[known], 1 - NOISIEST_SHARE)), "the 90th percentile"
    else:
        line, name = result.floor, "the reference line"
    return Queue(
        _worst_first(result.z > line, result.z),
        int(known.sum()),
        f"z, which is sigma against a coin with the same mean score, is above {name} of {line:.3f}.",
        lambda row: f"noisy for its mean score: z {result.z[row]:.3f}, above {name} of {line:.3f}",
    )


def _stuck(audit: AuditContext) -> Queue:
    cost = costs(audit).cost
    if np.isnan(cost).all():
        return _unfilled(SUPPLIED_BY["cost"])
    about = "No axis of effort raises the score, so the cost is infinite."
    return Queue(
        np.flatnonzero(np.isinf(cost)), int((~np.isnan(cost)).sum()), about, lambda row: "no improving axis"
    )


@derived
def _solvers(audit: AuditContext) -> Floats | None:
    """By row: of the weaker half of the models, how many tried it and solved it; then the stronger half."""
    scores = audit.dataset.scores
    if scores is None or not scores.per_item or len(scores.models) < LEAST_MODELS:
        return None
    if np.nanmin(scores.values) < 0 or np.nanmax(scores.values) > 1:
        return None
    tried, solved = ~np.isnan(scores.values), scores.values >= SOLVED
    # Against each item's own mean, so that a model run on easier items does not look stronger.
    item_mean = scores.values.sum(axis=1, where=tried) / np.maximum(tried.sum(axis=1), 1)
    ability = (scores.values.sum(axis=0, where=tried) - item_mean @ tried) / np.maximum(tried.sum(axis=0), 1)
    halves = np.array_split(np.argsort(ability, kind="stable"), 2)
    counts = np.zeros((4, audit.dataset.items.height))
    counts[:, scores.rows] = [outcome[:, half].sum(axis=1) for half in halves for outcome in (tried, solved)]
    return counts


def _unanimous(audit: AuditContext, solved_it: bool) -> Queue:
    if (counts := _solvers(audit)) is None:
        return _unfilled(NEEDS_MODELS)
    tried, solved = counts[0::2].sum(axis=0), counts[1::2].sum(axis=0)
    member, who = (solved == tried, "all") if solved_it else (solved == 0, "none")
    return Queue(
        _worst_first((tried >= LEAST_MODELS) & member, tried),
        int((tried >= LEAST_MODELS).sum()),
        f"Solved by {who} of the models, so it does not tell them apart.",
        lambda row: f"solved by {who} of {tried[row]:.0f} models",
    )


def _weaker_win(audit: AuditContext) -> Queue:
    if (counts := _solvers(audit)) is None:
        return _unfilled(NEEDS_MODELS)
    weak_tried, weak_solved, strong_tried, strong_solved = counts
    enough = weak_tried + strong_tried >= LEAST_MODELS
    with np.errstate(invalid="ignore"):
        lead = weak_solved / weak_tried - strong_solved / strong_tried
    return Queue(
        _worst_first(enough & (lead > 1e-12), lead),
        int(enough.sum()),
        "The weaker half of the models solves it more often: a wrong key or, at a small gap, chance.",
        lambda row: (
            f"check the answer key: solved by {weak_solved[row]:.0f} of the {weak_tried[row]:.0f} weaker "
            f"models and {strong_solved[row]:.0f} of the {strong_tried[row]:.0f} stronger"
        ),
    )


#: The names are stored in bookmarks.
QUEUE_KINDS = {
    "dominated": QueueKind(
        "Dominated", _dominated, ("dominated_by", "verdict"), dominance_notices, _dominance_settings
    ),
    "noisy": QueueKind(
        "Noisy for its mean score",
        _noisy,
        ("z", "sigma", "mean_score"),
        lambda audit: position_notices(audit, ("sigma",)),
    ),
    "stuck": QueueKind("No improving axis", _stuck, ("cost", "sigma", "anchor_score")),
    "solved-by-all": QueueKind("Solved by all", partial(_unanimous, solved_it=True)),
    "solved-by-none": QueueKind("Solved by none", partial(_unanimous, solved_it=False)),
    "weaker-win": QueueKind("Weaker models do better", _weaker_win),
}


@derived
def _filled(audit: AuditContext, name: str) -> Queue:
    return QUEUE_KINDS[name].fill(audit)


def queue(audit: AuditContext, name: str, marks: pl.DataFrame | None = None) -> Queue:
    """Fills the queue of this name. `marks` is the store's frame of marks."""
    return _filled(audit, name)


def bookmark_key(name: str, policy: Policy) -> str:
    """Names a queue together with the settings that shape it."""
    return " ".join([name, *QUEUE_KINDS[name].settings(policy)])
