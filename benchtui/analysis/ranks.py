"""Ranks, reversals and what explains them. See docs/reference/leaderboards.md."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from benchtui.benchmark.dataset import Floats, Mask, Rows
from benchtui.progress import report

TOLERANCE = 1e-12
CELLS = 4_000_000  # numbers in any one working array


def blocks(label: str, count: int, width: int, most: int = CELLS) -> Iterator[slice]:
    """Cuts `count` rows of `width` numbers into slices that fit a working array, and reports progress."""
    step = min(most, max(1, CELLS // max(width, 1)))
    for start in range(0, count, step):
        report(label, start, count)
        yield slice(start, min(start + step, count))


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


class Reordering:
    """The pairs of models that two rankings put in strictly opposite order. Its length is their number.

    `before` and `after` are ranks by model. A model that either leaves unranked, at 0, is in no pair.
    """

    def __init__(self, before: Rows, after: Rows) -> None:
        self._both = (before > 0) & (after > 0)
        # Small integers compare several times faster.
        ranks = np.where(self._both, [before, after], 0)
        self._before, self._after = ranks.astype(np.min_scalar_type(ranks.max(initial=0)))

    def overtaken(self, models: slice | Rows) -> Mask:
        """Marks, for these models by all models, where the first was ahead and is now behind."""
        behind: Mask = (self._before[models, None] < self._before) & (self._after[models, None] > self._after)
        return behind

    def _blocks(self) -> Iterator[slice]:
        return blocks("Comparing pairs of models", len(self._both), 4 * len(self._both))

    @cached_property
    def _count(self) -> int:
        return sum(int(np.count_nonzero(self.overtaken(part))) for part in self._blocks())

    def __len__(self) -> int:
        return self._count

    @cached_property
    def pairs(self) -> Rows:
        """Has a row (ahead before, ahead after) for each pair. Those nearest the top come first."""
        models = len(self._both)
        cells = [part.start * models + np.flatnonzero(self.overtaken(part)) for part in self._blocks()]
        first, second = np.divmod(np.concatenate(cells), models)
        return np.column_stack([first, second])[np.lexsort((self._after[first], self._after[second]))]

    @property
    def compared(self) -> int:
        """How many pairs both rankings order."""
        return math.comb(int(self._both.sum()), 2)

    @cached_property
    def tau(self) -> float | None:
        """Kendall's tau-b, or None where either ranking ties every model."""
        before, after = self._before[self._both], self._after[self._both]
        if min(len(np.unique(before)), len(np.unique(after))) < 2:
            return None
        from scipy.stats import kendalltau

        return float(kendalltau(before, after).statistic)


def summed_leads(values: Floats, pairs: Rows) -> Floats:
    """Sums each pair's first model's lead over the items where it leads. `values` is models by items."""
    sums = np.empty(len(pairs))
    step = max(1, 50_000 // values.shape[1])  # This much stays in the processor's cache.
    for start in range(0, len(pairs), step):
        first, second = pairs[start : start + step].T
        leads = values[first]
        leads -= values[second]
        sums[start : start + step] = np.maximum(leads, 0, out=leads).sum(axis=1)
    return sums
