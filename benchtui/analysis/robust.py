"""Finding one item that dominates another under several scorings at once.

Every condition is a test of the form `offer[challenger] >= bar[item]`. A block of challengers is held
as a bit set per item, so one test costs a binary search and a few words, whatever the block's size.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchtui.analysis.dominance import DECIMALS
from benchtui.benchmark.dataset import Floats, Rows
from benchtui.progress import report

NONE, UNSETTLED = -1, -2
BLOCK = 1024  # challengers at a time
CHUNK = 32_768  # items at a time, which keeps their bit sets in the processor's cache

Ranks = NDArray[np.int32]


class Test(NamedTuple):
    offer: NDArray[Any]
    bar: NDArray[Any]


def ranked(values: Floats, within: Rows | None = None) -> Ranks:
    """Ranks from 1, ties sharing the lowest, and 0 for a missing value."""
    frame = pl.Series("value", values.round(DECIMALS), nan_to_null=True).to_frame()
    ranks = pl.col("value").rank("min")
    if within is not None:
        frame, ranks = frame.with_columns(group=within), ranks.over("group")
    return frame.select(ranks.fill_null(0).cast(pl.Int32)).to_series().to_numpy()


def at_least(ranks: Ranks) -> Test:
    """As good on one axis. An item with no value neither passes nor is passed."""
    return Test(ranks, ranks if ranks.all() else np.where(ranks > 0, ranks, np.iinfo(np.int32).max))


def better_somewhere(axes: Iterable[Ranks]) -> Test:
    """Given `at_least` on each of these axes, better on one of them."""
    total = np.asarray(np.sum(list(axes), axis=0, dtype=np.int32))
    return Test(total, total + 1)


def interval_below(low: Floats, high: Floats) -> Test:
    """The challenger's interval lies wholly below the item's, if the item has one."""
    return Test(
        np.where(np.isnan(high), -np.inf, -high),
        np.where(np.isnan(low), -np.inf, np.nextafter(-low, np.inf)),
    )


def first_passing(tests: Sequence[Test], item: int, challengers: Rows) -> int:
    """The first of the challengers that passes every test against one item, or NONE."""
    for test in tests:
        challengers = challengers[test.offer[challengers] >= test.bar[item]]
    return int(challengers[0]) if len(challengers) else NONE


def each_first_passing(tests: Sequence[Test], items: Rows, groups: NDArray[Any], budget: float) -> Rows:
    """`first_passing` for many items, each against all the entries of its own group.

    Entries must be sorted by group, and then so that whatever passes against an entry comes before it.
    Passing must be transitive. An item's answer is UNSETTLED if `budget`, counted in tests of one item
    against one block, ran out first. Entries that are not among `items` get NONE.
    """
    found = np.full(len(groups), NONE, np.intp)
    if len(groups) and groups[0] != groups[-1]:
        tests = [Test(groups, groups), Test(-groups, -groups), *tests]
    start = 0
    while len(items := items[items > start]) and budget > 0:
        report("Testing the verdicts", start, len(groups))
        # An entry that was passed is no use as a challenger: whatever passed it does as well, and is earlier.
        block = start + np.flatnonzero(found[start:] == NONE)[:BLOCK]
        tables = [_passing_sets(test.offer[block]) for test in tests]
        reach = items[: np.searchsorted(items, np.searchsorted(groups, groups[block[-1]], "right"))]
        for offset in range(0, len(reach), CHUNK):
            alive = reach[offset : offset + CHUNK]
            bits = np.full((len(alive), BLOCK // 64), np.iinfo(np.uint64).max, np.uint64)
            for test, (offers, sets) in zip(tests, tables, strict=True):
                budget -= len(alive)
                bits &= sets.take(np.searchsorted(offers, test.bar[alive]), axis=0)
                if not (kept := bits.any(axis=1)).all():
                    alive, bits = alive[kept], bits[kept]
            found[alive] = block[_lowest_bit(bits)]
        items, start = items[found[items] == NONE], int(block[-1]) + 1
    found[items] = UNSETTLED
    return found


def _passing_sets(offers: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.uint64]]:
    """The offers in ascending order and, for each position, the set of challengers from there on."""
    order = np.argsort(offers)
    sets = np.zeros((len(order) + 1, BLOCK // 64), np.uint64)
    sets[np.arange(len(order)), order // 64] = np.uint64(1) << (order % 64).astype(np.uint64)
    return offers[order], np.ascontiguousarray(np.bitwise_or.accumulate(sets[::-1])[::-1])


def _lowest_bit(bits: NDArray[np.uint64]) -> Rows:
    index = (bits != 0).argmax(axis=1)
    word = bits[np.arange(len(bits)), index]
    return np.asarray(64 * index + np.bitwise_count(~word & (word - np.uint64(1))), np.intp)
