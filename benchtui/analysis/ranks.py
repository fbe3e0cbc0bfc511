"""Ranks, reversals and what explains them. See docs/reference/leaderboards.md."""

import math
from typing import NamedTuple

import numpy as np

from benchtui.dataset import Floats, Rows

TOLERANCE = 1e-12


def rank(scores: Floats) -> Rows:
    """Ranks along the last axis, 1 for the highest. Ties share the better rank, and NaN gets 0."""
    order = np.argsort(-scores, axis=-1)
    ordered = np.take_along_axis(scores, order, axis=-1)
    places = np.ones(scores.shape, np.intp)
    behind = ordered[..., :-1] - ordered[..., 1:] > TOLERANCE
    places[..., 1:] = np.where(behind, np.arange(2, scores.shape[-1] + 1), 1)
    ranks = np.empty_like(places)
    np.put_along_axis(ranks, order, np.maximum.accumulate(places, axis=-1), axis=-1)
    ranks[np.isnan(scores)] = 0
    return ranks


def reversed_pairs(before: Floats, after: Floats) -> Rows:
    """Pairs (ahead before, ahead after) in strictly opposite order. Those nearest the top come first."""
    opposite = (before[:, None] - before > TOLERANCE) & (after - after[:, None] > TOLERANCE)
    first, second = np.nonzero(opposite)
    place = rank(after)
    return np.column_stack([first, second])[np.lexsort((place[first], place[second]))]


class WeightedGap(NamedTuple):
    """One model's lead over another, under two weightings of the same items."""

    uniform: float
    weighted: float
    #: How far each item moves the lead. They sum to `weighted - uniform`.
    drivers: Floats
    #: The fraction of the way from uniform to weighted at which the order flips, if it does.
    tipping_point: float | None
    #: The weighted order survives factors within [1/c, c] while c is under this. None for a tie.
    fragility: float | None


def explain_gap(difference: Floats, uniform: Floats, weighted: Floats) -> WeightedGap:
    """`difference` is per item, and each of the two weightings sums to 1."""
    before, after = float(uniform @ difference), float(weighted @ difference)
    flips = before * after < 0 and min(abs(before), abs(after)) > TOLERANCE
    stakes = weighted * difference
    lost, won = sorted((float(stakes[stakes > 0].sum()), -float(stakes[stakes < 0].sum())))
    return WeightedGap(
        uniform=before,
        weighted=after,
        drivers=(weighted - uniform) * difference,
        tipping_point=before / (before - after) if flips else None,
        fragility=None if won == 0 else math.inf if lost == 0 else math.sqrt(won / lost),
    )


def holm(p: Floats) -> Floats:
    """Holm's step-down adjustment. statsmodels has it, but takes longer to import than ranks take to run."""
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
