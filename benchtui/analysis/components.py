"""Evidence about components: intervals for their means, how alike they are, and what each one decides."""

from typing import NamedTuple

import numpy as np

from benchtui.analysis.composite import combine, ratio
from benchtui.analysis.ranks import TOLERANCE, blocks, rank
from benchtui.benchmark.dataset import Floats, Mask, Rows
from benchtui.progress import report

Z = 1.959963984540054  # the normal quantile of a 95% interval


class MeanErrors(NamedTuple):
    """What the intervals of weighted means are made from. The arrays have one shape."""

    mean: Floats
    variance: Floats
    freedom: Floats
    size: Floats  # the number of independent, equally weighted items that would be as uncertain


def mean_errors(scores: Floats, weights: Floats, clusters: Rows | None = None) -> MeanErrors:
    """`scores` is items by models, with NaN. With clusters, the variance is taken over their totals."""
    known = ~np.isnan(scores)
    values, shares = np.where(known, scores, 0.0), known * weights[:, None]
    shares = np.nan_to_num(ratio(shares, shares.sum(axis=0)))
    mean = (shares * values).sum(axis=0)
    residuals, size = shares * (values - mean), _effective(shares)
    units = size
    if clusters is not None:
        order = np.argsort(clusters, kind="stable")
        starts = np.unique(clusters[order], return_index=True)[1]
        residuals = np.add.reduceat(residuals[order], starts)
        units = _effective(np.add.reduceat(shares[order], starts))
    freedom = np.where(units > 1 + 1e-9, units - 1, np.nan)
    variance = (residuals**2).sum(axis=0) * units / freedom
    if clusters is not None:  # the size at which independent items would be this uncertain
        size = np.fmin(size, np.where(variance > 1e-20, ratio(mean * (1 - mean), variance), units))
        size = np.where(np.isnan(freedom) | (size <= 0), np.nan, size)
    return MeanErrors(mean, variance, freedom, size)


def mean_intervals(errors: MeanErrors, binary: Mask) -> Floats:
    """Gives 95% intervals, on a new last axis: Wilson's where scores are all 0 or 1, else Student's."""
    from scipy.special import stdtrit
    from statsmodels.stats.proportion import proportion_confint

    mean, variance, freedom, size = errors
    wilson = proportion_confint(np.clip(mean, 0, 1) * size, size, method="wilson")
    reach = stdtrit(np.where(binary, np.nan, freedom), 0.975) * np.sqrt(variance)
    return np.moveaxis(np.where(binary, np.clip(wilson, 0, 1), [mean - reach, mean + reach]), 0, -1)


def _effective(shares: Floats) -> Floats:
    return ratio(np.ones(shares.shape[1]), (shares**2).sum(axis=0))


def correlations(values: Floats) -> tuple[Floats, Floats]:
    """Gives Pearson's r between the rows of `values`, over the models that have both, and their number."""
    known = ~np.isnan(values)
    present = known.astype(np.float64)
    centred = np.where(known, values, 0.0)
    centred = np.where(known, centred - ratio(centred.sum(axis=1), present.sum(axis=1))[:, None], 0.0)
    models, sums = present @ present.T, centred @ present.T
    spread = (centred**2) @ present.T - ratio(sums**2, models)
    spread = np.where(spread > TOLERANCE**2, spread, 0.0)
    r = ratio(centred @ centred.T - ratio(sums * sums.T, models), np.sqrt(spread * spread.T))
    return np.where(models >= 3, np.clip(r, -1, 1), np.nan), models


def correlation_intervals(r: Floats, models: Floats) -> tuple[Floats, Floats]:
    """Gives Fisher's 95% interval, or NaN with under four models."""
    centre = np.arctanh(np.clip(r, -1 + 1e-15, 1 - 1e-15))
    reach = Z * np.sqrt(ratio(np.ones(r.shape), models - 3))
    return np.tanh(centre - reach), np.tanh(centre + reach)


def without_each(values: Floats, weights: Floats, aggregate: str, components: Rows) -> Floats:
    """Scores the models with each of `components` left out in turn: those components by models."""
    scores = np.empty((len(components), values.shape[1]))
    for done, component in enumerate(components):
        report("Leaving out each component", done, len(components))
        others = weights.copy()
        others[component] = 0
        scores[done] = combine(values, others, aggregate)
    return scores


def dominators(values: Floats) -> tuple[Rows, Rows]:
    """Counts the models that dominate each one, and finds the first. `values` is components by models."""
    models = values.shape[1]
    ranks = rank(values).astype(np.min_scalar_type(models))
    totals = ranks.sum(axis=0)
    counts, first = np.zeros((2, models), np.intp)
    for part in blocks("Finding the Pareto set", models, 4 * models):
        beaten = totals < totals[part, None]
        for component in ranks:
            beaten &= component <= component[part, None]
        counts[part], first[part] = beaten.sum(axis=1), beaten.argmax(axis=1)
    return counts, first
