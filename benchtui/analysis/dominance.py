"""Pareto dominance. Values are items by axes, lower is better, with no NaN; infinity is allowed."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from benchtui import progress
from benchtui.benchmark.dataset import Floats, Mask, Rows

Ranks = NDArray[np.int32]
DECIMALS = 9
EXACT_ITEMS = 100_000  # exact counts take quadratic time; beyond this they are estimated
SAMPLED_ITEMS = 2048
_CANDIDATES, _TARGETS = 1024, 4096  # block sizes that keep the bit sets in the processor's cache


def dense_ranks(axes: Iterable[Floats]) -> Ranks:
    """Axes by items. Ranks keep every comparison, once values are rounded, and are cheaper to use."""
    return np.stack([_dense_rank(np.round(axis, DECIMALS)) for axis in axes])


def _dense_rank(scratch: Floats | Rows) -> Ranks:
    """What `np.unique` gives as its inverse, in a third of the memory. It sorts its argument."""
    order, rank = np.argsort(scratch), np.zeros(len(scratch), np.int32)
    scratch.sort()
    rank[order[1:]] = np.cumsum(scratch[1:] != scratch[:-1], dtype=np.int32)
    return rank


def count_dominators(values: Floats, among: Mask | None = None) -> Rows:
    """For every item, exactly how many items dominate it. `among` limits who may dominate."""
    candidates = np.arange(len(values)) if among is None else np.flatnonzero(among)
    return _count(dense_ranks(values.T), candidates)


def _count(ranks: Ranks, candidates: Rows) -> Rows:
    """A bit per candidate says "at least as good on this axis"; AND the axes and count the bits."""
    items = ranks.shape[1]
    counts = np.zeros(items, dtype=np.intp)
    for start in range(0, len(candidates), _CANDIDATES):
        progress.report("Counting dominators", start, len(candidates))
        lookups = [_as_good(axis, candidates[start : start + _CANDIDATES]) for axis in ranks]
        for first in range(0, items, _TARGETS):
            targets = slice(first, first + _TARGETS)
            bits, *others = (sets.take(place[targets], axis=0) for sets, place in lookups)
            for other in others:
                bits &= other
            counts[targets] += np.einsum("ij->i", np.bitwise_count(bits), dtype=np.uint16)
    twins = _twin_ids(ranks)
    return counts - np.bincount(twins[candidates], minlength=items)[twins]


def _as_good(axis: Ranks, block: Rows) -> tuple[NDArray[np.uint64], NDArray[np.uint16]]:
    """The bit sets of the best 0, 1, 2... candidates, and which set is as good as each item."""
    order = np.argsort(axis[block])
    sets = np.zeros((len(block) + 1, _CANDIDATES // 64), dtype=np.uint64)
    sets[np.arange(1, len(block) + 1), order // 64] = np.uint64(1) << (order % 64).astype(np.uint64)
    np.bitwise_or.accumulate(sets, axis=0, out=sets)
    runs = np.diff(axis[block][order], prepend=0, append=len(axis))
    return sets, np.repeat(np.arange(len(block) + 1, dtype=np.uint16), runs)[axis]


def _twin_ids(ranks: Ranks) -> Ranks:
    """The same number for items that are equal on every axis."""
    ids: Ranks = ranks[0]
    for axis in ranks[1:]:
        if ids.max(initial=0) == len(ids) - 1:
            break  # all differ already
        ids = _dense_rank(ids.astype(np.intp) * len(ids) + axis)
    return ids


def frontier(values: Floats) -> Mask:
    """Exactly the items that nothing dominates, at any size."""
    return _frontier(dense_ranks(values.T))


def _frontier(ranks: Ranks) -> Mask:
    if len(ranks) == 1 or ranks.shape[1] == 0:
        best: Mask = ranks[0] == 0
        return best

    import moocore

    return np.asarray(moocore.is_nondominated(ranks.T.astype(float, order="C"), keep_weakly=True), dtype=bool)


def dominator_counts(axes: Iterable[Floats], exact_items: int = EXACT_ITEMS) -> tuple[Rows, Mask]:
    """Counts, and which are estimates from a sample. Zero is always exact, and means the frontier.

    The axes come one at a time, because this is the peak of a large audit's memory.
    """
    ranks = dense_ranks(axes)
    items = ranks.shape[1]
    if len(ranks) == 1:
        tied = np.bincount(ranks[0])
        return (np.cumsum(tied) - tied)[ranks[0]], np.zeros(items, dtype=bool)
    if items <= exact_items:
        return _count(ranks, np.arange(items)), np.zeros(items, dtype=bool)
    sample = np.random.default_rng(0).choice(items, min(items, SAMPLED_ITEMS), replace=False)
    estimate = np.rint(_count(ranks, sample) * items / len(sample)).astype(np.intp)
    # Dominance is transitive, so the few items that the sample leaves unbeaten need only face each other.
    dominated = estimate > 0
    dominated[~dominated] = ~_frontier(ranks[:, ~dominated])
    return np.clip(estimate, 1, items - 1) * dominated, dominated


def dominating(values: Floats, target: Floats) -> Mask:
    """Which items dominate one point."""
    as_good, better = np.ones(len(values), dtype=bool), np.zeros(len(values), dtype=bool)
    for column, bound in zip(values.T, np.round(target, DECIMALS), strict=True):
        rounded = np.round(column, DECIMALS)
        as_good &= rounded <= bound
        better |= rounded < bound
    return as_good & better
