"""Paired tests of the gaps between models, corrected for every pair without holding every pair."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from benchtui.analysis.composite import ratio
from benchtui.analysis.ranks import TOLERANCE, blocks
from benchtui.benchmark.dataset import Floats, Mask, Rows

ALPHA = 0.05
_SMALLEST_P = 1e-300


class _HolmSteps(NamedTuple):
    """A stretch of Holm's procedure."""

    p: Floats  # in order
    reached: Floats  # the adjusted p before the first of those, and after each
    remaining: int  # the pairs that are left from the first on

    def adjust(self, p: Floats) -> Floats:
        before = np.searchsorted(self.p, p)
        return np.minimum(np.maximum(self.reached[before], p * (self.remaining - before)), 1)


class GapTests:
    """Tests each gap against its bootstrap standard error, by Student's t.

    `scores` has one entry per model, NaN for an unranked one, and `resampled` is replicates by models.
    `units` is the effective number of resampled units. Under equal weights this is the paired t test, up to
    the noise of resampling.
    """

    def __init__(self, scores: Floats, resampled: Floats, units: float) -> None:
        self._scores, self._ranked = scores, np.flatnonzero(~np.isnan(scores))
        self.pairs = len(self._ranked) * (len(self._ranked) - 1) // 2
        self._freedom = max(units - 1, 1.0)
        # No paired test can beat the chance that every unit falls on one side. It also serves a constant gap.
        self._floor = min(1.0, 2.0 ** (1 - units))
        self._centred = np.subtract(resampled.T, scores[:, None], order="C")
        missed = np.isnan(self._centred)
        self._centred[missed] = 0
        self._known = (~missed).astype(np.float64) if missed[self._ranked].any() else None
        self._sums, self._squares = self._centred.sum(axis=1), _row_products(self._centred, self._centred)

    def p(self, first: Rows, second: Rows) -> Floats:
        """Gives the two-sided p of each listed pair."""
        t = np.empty(len(first))
        for part in blocks("Testing the gaps", len(first), 16 * self._centred.shape[1]):
            t[part] = self._statistics(first[part], second[part])
        return self._tail(t)

    def p_among(self, models: Rows) -> Floats:
        """Gives the p of every pair of these models, in the order of `numpy.triu_indices`."""
        return np.concatenate([self._tail(t) for t in self._statistics_among(models)])

    def beyond_chance(self, first: Rows, second: Rows) -> Mask:
        """Marks the listed pairs that pass a one-sided test at ALPHA over the number of pairs."""
        return self.p(first, second) / 2 <= ALPHA / self.pairs

    def holm(self, p: Floats) -> Floats:
        """Adjusts some pairs' p by Holm's method, in the family of every pair."""
        if len(p) == self.pairs > 0:
            from statsmodels.stats.multitest import multipletests

            return np.asarray(multipletests(p, method="holm")[1])
        if not (unsettled := self._unsettled(p)).any():
            return np.ones(len(p))
        steps = self._holm_steps(p[unsettled].min(), p[unsettled].max())
        return np.where(unsettled, steps.adjust(p), 1.0)

    def holm_and_count(self, p: Floats) -> tuple[Floats, int]:
        """Gives what `holm` does, and from the same pass how many of all pairs are significant at ALPHA."""
        if len(p) == self.pairs:
            return (adjusted := self.holm(p)), int((adjusted < ALPHA).sum())
        unsettled = self._unsettled(p)
        never = int((self._neighbours() >= ALPHA).sum())  # These stay in the family at every step.
        steps = self._holm_steps(
            p[unsettled].min(initial=ALPHA), p[unsettled].max(initial=ALPHA / max(never, 1))
        )
        counted_only = self.pairs - steps.remaining if steps.reached[0] < ALPHA else 0
        significant = counted_only + int((steps.reached[1:] < ALPHA).sum())
        return np.where(unsettled, steps.adjust(p), 1.0), significant

    def _unsettled(self, p: Floats) -> Mask:
        """An adjusted p is 1 once enough pairs have a larger p. Mostly these, or neighbours, are enough."""
        unsettled = np.ones(len(p), dtype=bool)
        for others in (p, self._neighbours()):
            unsettled &= p * (len(others) - np.searchsorted(np.sort(others), p)) < 1
        return unsettled

    def _neighbours(self) -> Floats:
        by_score = self._ranked[np.argsort(self._scores[self._ranked])]
        return self.p(by_score[1:], by_score[:-1])

    def _holm_steps(self, low: float, high: float) -> _HolmSteps:
        """Runs Holm's method on just the pairs whose p is from `low / pairs` to `high`.

        A smaller p cannot reach `low`, so it is only counted.
        """
        from scipy.special import stdtrit

        least, most = -stdtrit(self._freedom, np.maximum([high, low / self.pairs], _SMALLEST_P) / 2)
        kept, remaining = [], self.pairs
        for t in self._statistics_among(self._ranked):
            remaining -= int((t > most).sum())
            kept.append(self._tail(t[(t >= least) & (t <= most)]))
        band = np.sort(np.concatenate(kept))
        steps = np.append(self.pairs * self._floor, band * (remaining - np.arange(len(band))))
        return _HolmSteps(band, np.maximum.accumulate(steps), remaining)

    def _statistics_among(self, models: Rows) -> Iterator[Floats]:
        for part in blocks("Testing every pair", len(models), 4 * len(models)):
            t = self._statistics(models[part, None], models[part.start :])
            yield t[np.arange(len(t))[:, None] < np.arange(t.shape[1])]

    def _statistics(self, first: Rows, second: Rows) -> Floats:
        """Gives |t| for listed pairs or, where `first` is a column, for each of it against each `second`."""

        def inner(left: Floats, right: Floats) -> Floats:
            if first.ndim == 1:
                return _row_products(left[first], right[second])
            return left[first[:, 0]] @ right[second].T

        centred, known = self._centred, self._known
        if known is None:
            count = np.array(float(centred.shape[1]))
            sums = self._sums[first] - self._sums[second]
            squares = self._squares[first] + self._squares[second]
        else:  # Each pair uses the resamples that score both.
            count = inner(known, known)
            sums = inner(centred, known) - inner(known, centred)
            squares = inner(self._squared, known) + inner(known, self._squared)
        variance = ratio(squares - 2 * inner(centred, centred), count) - ratio(sums, count) ** 2
        error = np.sqrt(np.maximum(variance, 0) * (self._freedom + 1) / self._freedom)
        gap = np.abs(self._scores[first] - self._scores[second])
        t = np.where(error == 0, np.inf, ratio(gap, error))
        return np.where((gap > TOLERANCE) & (count > 1), t, 0.0)

    @cached_property
    def _squared(self) -> Floats:
        return self._centred**2

    def _tail(self, t: Floats) -> Floats:
        from scipy.special import stdtr

        p: Floats = np.maximum(2 * stdtr(self._freedom, -t), self._floor)
        return p


def _row_products(left: Floats, right: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->i", left, right)
    return products
