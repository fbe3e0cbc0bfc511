"""95% intervals for items' ranks, ascending from 1, from draws of their true values."""

import math
from collections.abc import Callable

import numpy as np

from benchtui import progress
from benchtui.benchmark.dataset import Floats, Rows

TAIL = 0.025
BLOCK_CELLS = 2_000_000  # replicates by items, held at once


def _tied_ranks(values: Floats) -> tuple[Rows, Rows]:
    """Gives the first and last rank that each value could take. A tie is never broken by position."""
    order = np.argsort(values)
    ordered, places = values[order], np.arange(1, len(values) + 1)
    first = np.empty(len(values), dtype=np.intp)
    starts = np.concatenate(([True], ordered[1:] != ordered[:-1]))
    if starts.all():
        first[order] = places
        return first, first
    last, run = np.empty_like(first), np.cumsum(starts) - 1
    first[order] = places[starts][run]
    last[order] = np.append(places[starts][1:] - 1, len(values))[run]
    return first, last


def mid_ranks(values: Floats) -> Floats:
    """Ranks the values from 1. Tied values share the middle one."""
    first, last = _tied_ranks(values)
    return (first + last) / 2


def rank_bounds(draw: Callable[[int], Floats], items: int, replicates: int, label: str) -> Floats:
    """Gives low and high ranks as (2, items). `draw(n)` gives values as (n, items).

    Only the tails are kept, so memory does not grow with the number of replicates.
    """
    tail = math.ceil(TAIL * replicates)
    block = min(replicates, max(8, BLOCK_CELLS // items))
    # Last ranks are negated, so both tails are the smallest values of a row.
    tails = np.full((2, items, tail + block), np.iinfo(np.int32).max, dtype=np.int32)
    ranks = np.empty((2, block, items), dtype=np.int32)
    for start in range(0, replicates, block):
        progress.report(label, start, replicates)
        values = draw(min(block, replicates - start))
        for index, replicate in enumerate(values):
            first, last = _tied_ranks(replicate)
            ranks[0, index], ranks[1, index] = first, -last
        tails[:, :, tail : tail + len(values)] = ranks[:, : len(values)].transpose(0, 2, 1)
        tails.sort(axis=2)
    return np.abs(tails[:, :, tail - 1]).astype(float)
