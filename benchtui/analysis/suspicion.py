"""How suspect each item is, judged from the models' answers alone. docs/method/faults.md has the method.

Scores are items by models, from 0 to 1, with NaN for a gap. Answers have the same shape: equal numbers
from 0 are equal answers to that item, and a negative number is no usable answer.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchtui.benchmark.answers import NO_RESPONSE, is_solved
from benchtui.benchmark.dataset import Floats, Rows
from benchtui.progress import report

# These three were chosen on MMLU-Redux's labels.
ODDS_POWER = 2  # a model's vote is its odds of being right, to this power
STEEPNESS = 4  # the log odds between an item that no model misses and one that all miss alike
PRIOR_ITEMS = 10  # a task's or a model's own record is pooled with this many typical items

#: No model outvotes the third best, since one that has seen the keys would vouch for the wrong ones.
EQUAL_VOTES = 3
_CELLS = 1 << 20  # scores at a time

Answers = NDArray[np.int16]


class Assessment(NamedTuple):
    """Each array has one entry per item."""

    suspicion: Floats  # from 0 to 1; an ordering, not a probability
    missed: Floats  # the share of the votes that were wrong
    rival: Rows  # the wrong answer with the most votes among those that two models gave; else -1


def blocks(scores: Floats) -> Iterator[slice]:
    """Cuts the items into runs small enough to copy."""
    step = max(_CELLS // scores.shape[1], 1)
    return (slice(start, start + step) for start in range(0, len(scores), step))


def strengths(scores: Floats) -> Floats:
    """Estimates each model's mean score on all items, so that one run on easy items looks no stronger."""
    lead, tried, total = np.zeros(scores.shape[1]), np.zeros(scores.shape[1]), 0.0
    for block in blocks(scores):
        known = ~np.isnan(scores[block])
        filled = np.where(known, scores[block], 0)
        item_mean = filled.sum(axis=1) / np.maximum(known.sum(axis=1), 1)
        lead += filled.sum(axis=0) - item_mean @ known
        tried += known.sum(axis=0)
        total += item_mean.sum()
    return np.asarray(total / len(scores) + lead / (tried + PRIOR_ITEMS))


def votes(strength: Floats) -> Floats:
    """Gives each model's say, at most 1."""
    capped = np.minimum(strength, np.sort(strength)[-min(EQUAL_VOTES, len(strength))]).clip(0.01, 0.99)
    say = (capped / (1 - capped)) ** ODDS_POWER
    return np.asarray(say / say.max())


def assess(scores: Floats, strength: Floats, task: Rows, answers: Answers | None = None) -> Assessment:
    """Weighs the misses, their agreement on one answer, and the task's record. `task` numbers the tasks."""
    say = votes(strength)
    cast, missed, agreed = np.empty(len(scores)), np.empty(len(scores)), np.full(len(scores), np.nan)
    rival = np.full(len(scores), -1)
    logged = np.zeros(len(say), bool) if answers is None else (answers != NO_RESPONSE).any(axis=0)
    for block in blocks(scores):
        report("Weighing the models' answers", block.start, len(scores))
        voting = ~np.isnan(scores[block])
        if answers is not None:
            wrong, answered = voting & ~is_solved(scores[block]), answers[block] != NO_RESPONSE
            # A blank among other models' answers is a failure to answer, which says nothing about the key.
            voting &= ~(wrong & ~answered & logged & (answered & voting).any(axis=1, keepdims=True))
            # Middling models also show which wrong answer draws, so their votes are more even here.
            agreed[block], rival[block] = _agreement(wrong & answered, answers[block], np.sqrt(say))
        cast[block] = voting @ say
        missed[block] = np.where(voting, 1 - scores[block], 0) @ say
    missed /= np.where(cast > 0, cast, 1)

    # Where answers are unknown, the misses are taken to agree as much as they do elsewhere.
    unknown = np.isnan(agreed)
    agreed[unknown] = 1 if unknown.all() else np.average(agreed[~unknown], weights=missed[~unknown])
    miss = missed * (1 + agreed) / 2  # misses that agree on one answer count double
    # An item that few or only weak models tried is drawn toward the typical one.
    trust = cast / (cast + 1)
    miss += (miss.mean() - miss) * (1 - trust / trust.max())

    one_sided = _one_sidedness(miss, task)[task]
    odds = one_sided / (1 - one_sided) * np.exp(STEEPNESS * (miss - 1))
    return Assessment(np.where(cast > 0, odds / (1 + odds), np.nan), missed, rival)


def with_ungraded(suspicion: Floats, ungraded: Floats, expected: Floats) -> Floats:
    """Scales the odds by how much more often than usual an item's runs ended with no grade."""
    ratio = np.nan_to_num((ungraded + 1) / (expected + 1), nan=1)
    return np.asarray(suspicion * ratio / (1 + suspicion * (ratio - 1)))


def _agreement(wrong: NDArray[np.bool_], answers: Answers, say: Floats) -> tuple[Floats, Rows]:
    """Finds the leading wrong answer's share of the wrong votes (NaN if unknown), and the rival answer."""
    items, width = len(wrong), max(int(answers.max()), 0) + 1
    item, model = np.nonzero(wrong & (answers >= 0))
    cell = item * width + answers[item, model]
    tally = np.bincount(cell, say[model], items * width).reshape(items, width)
    against = wrong @ say
    share = np.divide(tally.max(axis=1), against, out=np.full(items, np.nan), where=against > 0)
    tally = tally * (np.bincount(cell, minlength=items * width).reshape(items, width) > 1)
    return share, np.where(tally.any(axis=1), tally.argmax(axis=1), -1)


def _one_sidedness(miss: Floats, task: Rows) -> Floats:
    """By task, how far misses pile up on a few items: 0.3 if each `miss` is 0.3, but 1 if each is 1 or 0.

    A hard task spreads its misses over many items, and a carelessly keyed one piles them on a few.
    """
    overall = (miss @ miss + 0.5) / (miss.sum() + 1)
    pooled = np.bincount(task, miss**2) + PRIOR_ITEMS * overall
    return np.asarray(pooled / (np.bincount(task, miss) + PRIOR_ITEMS))
