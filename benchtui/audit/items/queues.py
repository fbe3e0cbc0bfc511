"""Triage queues: items worth a second look, the worst first."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.items.dominance import dominance
from benchtui.audit.measures.cost import costs
from benchtui.audit.measures.noise import noise
from benchtui.audit.weights.rules import SUPPLIED_BY
from benchtui.dataset import Floats, Mask, Rows
from benchtui.text import counted

LEAST_MODELS = 10
SOLVED = 0.5  # a score of at least this counts as solved
NOISIEST_SHARE = 0.1

QUEUES = {
    "dominated": "Dominated",
    "noisy": "Noisy for its mean score",
    "stuck": "No improving axis",
    "solved-by-all": "Solved by all",
    "solved-by-none": "Solved by none",
    "weaker-win": "Weaker models do better",
}


@dataclass(frozen=True)
class Queue:
    rows: Rows
    #: How many items could have been in it.
    comparable: int
    #: What puts an item in it or, when nothing is comparable, which data would fill it.
    about: str
    #: Why one of its rows is there, short enough to serve as a flag's reason.
    reason: Callable[[int], str]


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


def _by_models(audit: AuditContext, name: str) -> Queue:
    counts = _solvers(audit)
    if counts is None:
        return _unfilled(f"item scores from 0 to 1 for {LEAST_MODELS} or more models")
    weak_tried, weak_solved, strong_tried, strong_solved = counts
    tried, solved = weak_tried + strong_tried, weak_solved + strong_solved
    enough = tried >= LEAST_MODELS
    if name != "weaker-win":
        member, who = (solved == tried, "all") if name == "solved-by-all" else (solved == 0, "none")
        return Queue(
            _worst_first(enough & member, tried),
            int(enough.sum()),
            f"Solved by {who} of the models, so it does not tell them apart.",
            lambda row: f"solved by {who} of {tried[row]:.0f} models",
        )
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


@derived
def queue(audit: AuditContext, name: str) -> Queue:
    """`name` is a key of QUEUES."""
    by_primitives = {"dominated": _dominated, "noisy": _noisy, "stuck": _stuck}
    return by_primitives[name](audit) if name in by_primitives else _by_models(audit, name)
