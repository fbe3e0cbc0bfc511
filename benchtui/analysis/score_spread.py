"""How far scores, and the gaps between them, would move on another draw of items.

The leaderboard, `compare`, the findings and an edition's `score` take their intervals and tests from here.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchtui.analysis import rank_bootstrap as bootstrap
from benchtui.analysis.composite import Recipe, ScoreMatrix, combine, ratio
from benchtui.analysis.gap_tests import CRITICAL, GapTests, critical_t
from benchtui.analysis.ranks import blocks
from benchtui.analysis.weights import effective_items
from benchtui.benchmark.dataset import Floats, Rows


@dataclass(frozen=True, eq=False)
class ScoreSpread:
    """One way of scoring the models, with its resamples. Arrays have one entry per model."""

    scores: Floats  # NaN for a model that is not ranked
    resampled: Floats  # replicates by models; it has no rows where nothing could be resampled
    units: float  # the effective number of those that were drawn
    scale: tuple[float, float]  # the worst and the best possible score
    counts: bool  # whether each unit is one item, scored 0 or 1

    @cached_property
    def tests(self) -> GapTests | None:
        """The one test of whether two models differ. It is None where nothing could be resampled."""
        if not len(self.resampled):
            return None
        return GapTests(self.scores, self.resampled, self.units, self.scale[1] - self.scale[0], self.counts)

    @cached_property
    def intervals(self) -> Floats:
        """Gives models by (low, high): whichever of the bootstrap's and Wilson's 95% ends is further out.

        Every resample of 0 right in 30 scores 0, and a few resampled tasks vary too little.
        """
        percentiles, (worst, best) = bootstrap.score_intervals(self.resampled), self.scale
        known = ~np.isnan(percentiles[:, 0]) & ~np.isnan(self.scores)
        if not known.any() or not best > worst:
            return percentiles
        share = np.clip((self.scores[known] - worst) / (best - worst), 0, 1)
        trials, critical = np.full(len(share), self.units), CRITICAL
        if not self.counts:
            # As many coin flips as would vary this much (Korn and Graubard 1998).
            variance = np.nanvar(self.resampled[:, known], axis=0) / (best - worst) ** 2
            flips = ratio(share * (1 - share), np.where(variance > 1e-20, variance, 0))
            trials = np.where(flips > 0, flips * max(self.units - 1, 1) / max(self.units, 2), trials)
            critical = critical_t(self.units)
        low, high = (worst + end * (best - worst) for end in _wilson(share, trials, critical))
        percentiles[known, 0] = np.minimum(percentiles[known, 0], low)
        percentiles[known, 1] = np.maximum(percentiles[known, 1], high)
        return percentiles


def _wilson(share: Floats, trials: Floats, critical: float) -> tuple[Floats, Floats]:
    pull = critical**2 / trials
    centre, margin = share + pull / 2, np.sqrt(pull * (share * (1 - share) + pull / 4))
    low, high = (centre - margin) / (1 + pull), (centre + margin) / (1 + pull)
    return np.where(share == 0, 0, low), np.where(share == 1, 1, high)


def score_spreads(
    matrix: ScoreMatrix, weights: Floats, units: Rows, recipe: Recipe, replicates: int, seed: int
) -> tuple[ScoreSpread, ScoreSpread]:
    """Gives the spread of the plain mean, and then of the score under the weights, from the same draws.

    `weights` has an entry per item. `units` numbers each item's unit from 0, and is -1 for an item that takes
    no part. With no replicates, or all the weight on one unit, nothing is resampled.
    """
    used = units >= 0
    drawn = bootstrap.Resamples(*np.empty((2, 0, len(recipe.ranked))))
    if replicates and np.count_nonzero(np.bincount(units[used], weights[used])) > 1:
        drawn = bootstrap.resample(matrix, weights, units, recipe, replicates, seed)
    counts = units.max() + 1 == used.sum() and _all_right_or_wrong(matrix.values)
    extremes = _extremes(matrix)

    def spread(by: Recipe, each: Floats, resampled: Floats, ranked: Floats | None) -> ScoreSpread:
        totals = matrix.totals(each[None]).at(0)
        scores = by.score(totals)
        if ranked is not None:
            scores[np.isnan(ranked)] = np.nan
        resampled[:, np.isnan(scores)] = np.nan
        worst, best = 0.0, 1.0
        if by.aggregate != "win-rate":
            shares = totals.mass if by.stated is None else by.stated[:, None] * (totals.mass > 0)
            worst, best = combine(np.sort(by.normalised(extremes), axis=1), shares, by.aggregate).tolist()
        effective = effective_items(np.bincount(units[used], each[used]).astype(np.float64))
        return ScoreSpread(scores, resampled, effective, (worst, best), counts and by.aggregate == "mean")

    weighted = spread(recipe, weights, drawn.weighted, None)
    return spread(recipe.plain, used.astype(np.float64), drawn.uniform, weighted.scores), weighted


def _all_right_or_wrong(values: Floats) -> bool:
    parts = (values[part] for part in blocks("Checking the scores", len(values), 16 * values.shape[1]))
    return all(((part == 0) | (part == 1)).all() for part in parts)


def _extremes(matrix: ScoreMatrix) -> Floats:
    """Gives components by (lowest, highest) score: 0 and 1 for fractions, and otherwise those seen."""
    extremes, filled = (
        np.tile([0.0, 1.0], (len(matrix.bounds) - 1, 1)),
        np.flatnonzero(np.diff(matrix.bounds)),
    )
    cells, starts = matrix.scores.ravel(), matrix.bounds[filled] * matrix.scores.shape[1]
    low, high = np.fmin.reduceat(cells, starts), np.fmax.reduceat(cells, starts)
    other = (low < 0) | (high > 1)
    extremes[filled[other]] = np.column_stack([low, high])[other]
    return extremes
