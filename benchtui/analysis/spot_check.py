"""How many faults remain, from a random sample of the unread items."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from benchtui.benchmark.dataset import Mask

LEVEL = 0.95


class Remaining(NamedTuple):
    """A count of faults, with its interval."""

    estimate: float
    low: int
    high: int


def faults_remaining(faulty: Mask, at_random: Mask, unread: int) -> Remaining:
    """Estimates the faults still unread. The masks are over every review, in the order they were made.

    An item drawn at random speaks for all that were unread then. So a fault that the queue found later
    is taken off, in proportion to the share of the sample that was drawn before it.
    """
    sampled = int(at_random.sum())
    drawn_before = np.where(at_random, 0, at_random.cumsum() / sampled)
    population = unread + sampled + round(drawn_before.sum())
    estimate, low, high = faults_outside(population, sampled, int(faulty[at_random].sum()))
    since = float(drawn_before @ faulty)
    left = np.clip([estimate - since, np.floor(low - since), np.ceil(high - since)], 0, unread)
    return Remaining(float(left[0]), int(left[1]), int(left[2]))


def faults_outside(population: int, sampled: int, found: int) -> Remaining:
    """Estimates the faults among the items that a sample left unread.

    The interval inverts the hypergeometric test, so it covers LEVEL or more however few faults there are.
    Jeffreys' interval is narrower, and falls under 90% just where a maintainer hopes to be.
    """
    from scipy.stats import hypergeom

    outside, tail = range(population - sampled + 1), (1 - LEVEL) / 2

    def not_too_few(left: int) -> bool:
        return bool(hypergeom.sf(found - 1, population, found + left, sampled) > tail)

    def too_many(left: int) -> bool:
        return bool(hypergeom.cdf(found, population, found + left, sampled) <= tail)

    low, high = bisect_left(outside, True, key=not_too_few), bisect_left(outside, True, key=too_many) - 1
    return Remaining((population - sampled) * found / sampled, low, high)
