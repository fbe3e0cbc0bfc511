"""Improvability: slopes on effort, and what a gain costs. See docs/method/primitives.md."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from benchtui.benchmark.dataset import Floats, Rows

GAIN = 0.1  # cost is dollars for this much score
BLOCK_POINTS = 16_000  # The working arrays of this many points stay in the processor's cache.
#: Dollars per billion tokens, per example and per prompt, recovered from Haupt et al.'s release.
PAPER_PRICES = {"pt": 82.0, "sft": 0.20, "rl": 0.50}


def axis_costs(gains: Floats) -> Floats:
    """Turns gains per dollar into dollars for +0.10: infinite where nothing is gained, NaN where unknown."""
    with np.errstate(divide="ignore", over="ignore"):
        costs: Floats = GAIN / gains
    costs[gains <= 0] = np.inf
    return costs


def cheapest(by_axis: Floats) -> tuple[Floats, Rows]:
    """Picks each item's lowest cost from (items, axes), and its first such axis: -1 if it is not finite."""
    cost, axis = np.full(len(by_axis), np.nan), np.full(len(by_axis), -1)
    for index, column in enumerate(by_axis.T):
        axis[column < np.where(np.isnan(cost), np.inf, cost)] = index
        cost = np.fmin(cost, column)
    return cost, axis


@dataclass(frozen=True)
class Lines:
    """Least-squares lines with an intercept. Each array is (items, axes), with NaN for too few points."""

    slope: Floats
    #: This is the variance of the scores about the line.
    variance: Floats
    #: This is the sum of the efforts' squared distances from their mean.
    spread: Floats
    points: Floats
    score_sum: Floats
    #: These are the sum and the number of the scores at the lowest effort.
    lowest_sum: Floats
    lowest_count: Floats

    def slope_error(self) -> Floats:
        return np.sqrt(self.variance / self.spread)

    def mean_score(self) -> Floats:
        """Gives each item's mean over all its points."""
        return _ratio_of_sums(self.score_sum, self.points)

    def starting_score(self) -> Floats:
        """Gives each item's mean over the lowest effort of each axis."""
        return _ratio_of_sums(self.lowest_sum, self.lowest_count)


def _ratio_of_sums(totals: Floats, counts: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(totals.sum(axis=1) / counts.sum(axis=1))


def _in_blocks(batches: Iterable[tuple[Rows, Floats, Floats]]) -> Iterator[tuple[Rows, Floats, Floats]]:
    for group, effort, score in batches:
        for start in range(0, len(group), BLOCK_POINTS):
            block = slice(start, start + BLOCK_POINTS)
            yield group[block], effort[block], score[block]


def fit_lines(batches: Iterable[tuple[Rows, Floats, Floats]], items: int, axes: int) -> Lines:
    """Fits score on effort in one pass over batches of (item * axes + axis, effort, score)."""
    groups = items * axes
    n, x, y, xx, xy, yy, x0, y0, lowest_sum, lowest_count = np.zeros((10, groups))
    lowest = np.full(groups, np.inf)
    for group, effort, score in _in_blocks(batches):
        # Sums are taken about one of the group's own points, so a flat curve has a slope of exactly 0.
        unseen = np.flatnonzero(n[group] == 0)
        new = group[unseen]
        x0[new], y0[new] = effort[unseen], score[unseen]
        dx, dy = effort - x0[group], score - y0[group]
        for total, term in ((n, 1.0), (x, dx), (y, dy), (xx, dx * dx), (xy, dx * dy), (yy, dy * dy)):
            np.add.at(total, group, term)

        outdated = group[effort < lowest[group]]
        lowest_sum[outdated] = lowest_count[outdated] = 0
        np.minimum.at(lowest, group, effort)
        at_lowest = np.flatnonzero(effort == lowest[group])
        np.add.at(lowest_sum, group[at_lowest], score[at_lowest])
        np.add.at(lowest_count, group[at_lowest], 1.0)

    with np.errstate(divide="ignore", invalid="ignore"):
        sxx, sxy, syy = xx - x * x / n, xy - x * y / n, yy - y * y / n
        sxy[np.abs(sxy) <= 1e-13 * np.sqrt(xx * yy)] = 0  # rounding must not pass for a tiny gain
        slope = np.where(sxx > 0, sxy / sxx, np.nan)
        left = syy - slope * sxy
        variance = np.where(n > 2, np.where(left <= 1e-13 * yy, 0, left) / (n - 2), np.nan)
    columns = (slope, variance, sxx, n, y + n * y0, lowest_sum, lowest_count)
    return Lines(*(column.reshape(items, axes) for column in columns))


def confidence_band(effort: Floats, score: Floats, at: Floats) -> tuple[Floats, Floats, Floats]:
    """Gives one item's fitted line at the efforts `at`, and its 95% band: NaN with under three points."""
    centred = effort - effort.mean()
    spread = centred @ centred
    slope = centred @ score / spread
    line = score.mean() + slope * (at - effort.mean())
    freedom = len(effort) - 2
    if freedom < 1:
        return line, np.full(len(at), np.nan), np.full(len(at), np.nan)

    from scipy.special import stdtrit

    residuals = score - score.mean() - slope * centred
    leverage = 1 / len(effort) + (at - effort.mean()) ** 2 / spread
    margin = stdtrit(freedom, 0.975) * np.sqrt(residuals @ residuals / freedom * leverage)
    return line, line - margin, line + margin
