"""A few items, with weights under which their mean estimates the weighted mean of all.

Scores are items by models, with NaN for a gap. docs/method/subsets.md has the method.
"""

from typing import NamedTuple

import numpy as np

from benchtui.analysis.item_response import fit, logistic
from benchtui.benchmark.dataset import Floats, Rows
from benchtui.progress import report

FEWEST_MODELS = 20  # with fewer, the choice of items would follow those models' quirks
MOST_MODELS = 300  # more add time, and little else
#: Future models are expected from the weakest of today's to this far above the best, in standard deviations.
HEADROOM = 1.5
ABILITY_SD = 3.0  # so wide that the estimate is hardly pulled toward today's average
DRIFT_SD = 0.3  # how far a future model may stray from the curves on one kind of item
MOST_HABITS = 30  # ways in which today's models differ beside ability
LEAST_VARIANCE = 0.02  # even an item that every model solves may be failed by the next
#: Each item is the best of a random pool. A larger pool fits today's models better, but not later ones.
POOL_SHARE, LARGEST_POOL = 0.08, 64
SLOPE_PRIOR_MODELS, INTERCEPT_SD = 20, 3.0
ITEMS_PER_STRATUM = 5
#: The models scored on one subset share much of its error, so intervals are this much wider than nominal.
CAUTION = 1.15
_ALIKE = 1e-3  # well above the rounding errors of the fit
_ABILITIES = np.linspace(-6, 8, 57)


class Subset(NamedTuple):
    """The arrays have one entry for each chosen item."""

    rows: Rows  # ascending
    weights: Floats  # of the estimate; they sum to 1
    shares: Floats  # each item's own share of the full weight
    slope: Floats  # the item's curve, on scores scaled from `scale` to 0 to 1
    intercept: Floats
    scale: tuple[float, float]
    modelled: bool  # False for a stratified sample


class Estimate(NamedTuple):
    """By model, with a 95% interval for its score on all the items. NaN for a model with no score."""

    score: Floats
    low: Floats
    high: Floats


class Sampler:
    """What the reference models say of the items. It draws any number of subsets."""

    def __init__(self, scores: Floats, weights: Floats, tasks: Rows) -> None:
        self._rows = np.flatnonzero(weights > 0)
        self._shares, self._tasks = weights[self._rows] / weights.sum(), tasks[self._rows]
        scores = scores[
            np.ix_(self._rows, evenly(np.argsort(weighted_mean(scores, weights), kind="stable"), MOST_MODELS))
        ]
        self._scale = float(np.nanmin(scores, initial=0)), float(np.nanmax(scores, initial=1))
        scores = _scaled(scores, self._scale)
        self._slope, self._intercept, ability = _curves(scores)
        self._ease = np.nansum(scores, axis=1) / np.maximum((~np.isnan(scores)).sum(axis=1), 1)
        self.modelled = len(ability) >= FEWEST_MODELS
        if self.modelled:
            self._factors, self._variance = self._prior(scores, ability)

    def _prior(self, scores: Floats, ability: Floats) -> tuple[Floats, Floats]:
        """A future model's scores, as items-by-factors loadings plus each item's own variance."""
        emphasis = np.linspace(0.5, 1.5, 16) / 16
        expected = self._expected(np.linspace(ability.min(), ability.max() + HEADROOM, len(emphasis)))
        variance = (expected * (1 - expected)) @ emphasis + LEAST_VARIANCE

        # Stronger models count for more, since the next ones will be more like them.
        strength = np.exp(ability / 2)
        residuals = np.nan_to_num(scores - self._expected(ability)) * np.sqrt(strength / strength.sum())
        sizes, directions = np.linalg.eigh(residuals.T @ residuals)
        kept = min(MOST_HABITS, len(ability) // 3)
        beyond_noise = 1 - max(sizes[-kept - 1], 0) / np.maximum(sizes[-kept:], 1e-12)
        habits = residuals @ directions[:, -kept:] * np.sqrt(beyond_noise.clip(0))

        # Kinds of item, by how hard the best model finds them and by how steep their curves are.
        at_best = self._slope * ability.max() + self._intercept
        kinds = (_bumps(at_best, 7, 0.2)[:, :, None] * _bumps(self._slope, 3, 0.5)[:, None]).reshape(-1, 21)
        drift = kinds * (DRIFT_SD * np.sqrt(variance / (kinds**2).sum(axis=1)))[:, None]
        level = np.ones((len(variance), 1))
        return np.hstack([expected * np.sqrt(emphasis) * ABILITY_SD, level, habits, drift]), variance

    def _expected(self, ability: Floats) -> Floats:
        return logistic(np.outer(self._slope, ability) + self._intercept[:, None])

    def draw(self, size: int, random: np.random.Generator) -> Subset:
        if size >= len(self._rows):
            chosen, weights = np.arange(len(self._rows)), self._shares
        else:
            chosen, weights = (self._informative if self.modelled else self._stratified)(size, random)
        order = np.argsort(chosen)
        chosen, weights = chosen[order], weights[order] / weights.sum()
        curves = self._slope[chosen], self._intercept[chosen]
        return Subset(self._rows[chosen], weights, self._shares[chosen], *curves, self._scale, self.modelled)

    def _informative(self, size: int, random: np.random.Generator) -> tuple[Rows, Floats]:
        """Adds, one at a time, the item that most reduces the variance of the full score."""
        factors, variance, shares = self._factors, self._variance, self._shares
        unseen = factors.T @ shares  # the loadings of the part of the score that is not observed
        covariance = np.eye(factors.shape[1])
        chances = shares * np.sqrt(variance)
        cumulative = np.cumsum(chances)
        pool_size = min(int(POOL_SHARE * len(shares)) + 1, LARGEST_POOL)
        chosen: list[int] = []
        while len(chosen) < size:
            report("Choosing items", len(chosen), size)
            pool = np.searchsorted(cumulative, random.random(pool_size) * cumulative[-1], "right")
            if not len(pool := pool[chances[pool] > 0]):
                cumulative = np.cumsum(chances)
                continue
            spread = factors[pool] @ covariance
            own = (spread * factors[pool]).sum(axis=1) + variance[pool]
            gain = (spread @ unseen + variance[pool] * shares[pool]) ** 2 / own
            best = np.argmax(gain >= gain.max() * (1 - _ALIKE))
            covariance -= np.outer(spread[best], spread[best]) / own[best]
            unseen -= shares[item := pool[best]] * factors[item]
            chances[item] = 0
            chosen.append(item)
        rows = np.array(chosen)
        # An item counts for at least itself, so that solving it never lowers a score.
        return rows, shares[rows] + np.maximum(factors[rows] @ covariance @ unseen / variance[rows], 0)

    def _stratified(self, size: int, random: np.random.Generator) -> tuple[Rows, Floats]:
        """Takes items at equal steps of weight along tasks and difficulty."""
        keys = [random.random(len(self._rows)), self._ease, self._tasks]
        if size < ITEMS_PER_STRATUM * len(np.unique(self._tasks)):
            keys[1:] = self._tasks, self._ease
        order, certain = np.lexsort(keys), np.empty(0, np.intp)
        while True:  # an item that is heavier than a step would be drawn twice
            step = self._shares[order].sum() / (size - len(certain))
            if not (heavy := self._shares[order] > step).any():
                break
            order, certain = order[~heavy], np.append(certain, order[heavy])
        points = (np.arange(size - len(certain)) + random.random()) * step
        drawn = order[np.searchsorted(np.cumsum(self._shares[order])[:-1], points, "right")]
        return np.append(certain, drawn), np.append(self._shares[certain], np.full(len(drawn), step))


def estimate(subset: Subset, scores: Floats) -> Estimate:
    """`scores` has a row for each of the subset's items. A gap widens the interval, and is never a zero."""
    from scipy.special import stdtrit

    known = ~np.isnan(scores)
    weights = known * subset.weights[:, None]
    weights /= np.where(known.any(axis=0), weights.sum(axis=0), np.nan)
    score = weighted_mean(scores, subset.weights)

    # The error comes from how the model strays from the items' curves, at the ability that suits it best.
    leverage = weights * np.maximum(weights - subset.shares[:, None], 0)
    curves = logistic(np.outer(_ABILITIES, subset.slope) + subset.intercept)
    observed = np.nan_to_num(_scaled(scores, subset.scale))
    strays = (leverage * observed**2).sum(axis=0) - 2 * curves @ (leverage * observed) + curves**2 @ leverage
    # As with Agresti and Coull's interval, a run of right answers is not taken for certainty.
    items = 1 / (weights**2).sum(axis=0)
    variance = strays.min(axis=0).clip(0) * items / np.maximum(items - 2, 1) + leverage.sum(axis=0) / items
    half = CAUTION * stdtrit(np.maximum(items - 2, 1), 0.975) * np.sqrt(variance) * np.ptp(subset.scale)
    lowest, highest = subset.scale
    low, high = np.maximum(score - half, np.minimum(lowest, score)), score + half
    return Estimate(score, low, np.minimum(high, np.maximum(highest, score)) if highest == 1 else high)


def weighted_mean(scores: Floats, weights: Floats) -> Floats:
    """Each model's mean over the items that it has."""
    total = weights @ ~np.isnan(scores)
    return np.asarray(weights @ np.nan_to_num(scores) / np.where(total > 0, total, np.nan))


def evenly(order: Rows, most: int) -> Rows:
    """At most `most` entries, spread over the whole order."""
    return order[np.linspace(0, len(order) - 1, min(most, len(order))).astype(np.intp)]


def _scaled(scores: Floats, scale: tuple[float, float]) -> Floats:
    return (scores - scale[0]) / (scale[1] - scale[0])


def _curves(scores: Floats) -> tuple[Floats, Floats, Floats]:
    """The items' slopes and intercepts, and the models' abilities.

    Slopes are shrunk to their mean, or the choice would favour items that look steep by luck.
    """
    slope, _, ability = fit(scores)
    usual = np.nanmean(slope) if not np.isnan(slope).all() else 1.0
    slope = usual + np.nan_to_num(slope - usual) * len(ability) / (len(ability) + SLOPE_PRIOR_MODELS)
    ability, known, intercept = np.nan_to_num(ability), ~np.isnan(scores), np.zeros(len(slope))
    solved = np.nansum(scores, axis=1)
    for _ in range(6):  # Newton's steps, until each curve gives its item's mean again
        expected = logistic(np.outer(slope, ability) + intercept[:, None]) * known
        gradient = solved - expected.sum(axis=1) - intercept / INTERCEPT_SD**2
        intercept += (gradient / ((expected * (1 - expected)).sum(axis=1) + INTERCEPT_SD**-2)).clip(-1.5, 1.5)
    return slope, intercept, ability


def _bumps(values: Floats, count: int, width: float) -> Floats:
    """Items by `count` overlapping bands of the values' ranks."""
    # Like items share a rank, or rounding in the fit would deal them out differently on each machine.
    ordered = np.sort(values)
    ranks = ordered.searchsorted(values - _ALIKE) + ordered.searchsorted(values + _ALIKE)
    ranks = ranks / (2 * len(values))
    return np.exp(-(((ranks[:, None] - np.linspace(0, 1, count)) / width) ** 2))
