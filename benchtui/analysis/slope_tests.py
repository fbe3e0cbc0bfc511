"""Whether slopes are more than noise, and whether a line describes them. See docs/method/primitives.md."""

import numpy as np

from benchtui.benchmark.dataset import Floats, Rows

LEVEL = 0.05
LEAST_TESTED = 20
LEVELS_OF_EFFORT = 12
GOOD_FIT = 0.8


def positive_slope_p(slope: Floats, error: Floats, freedom: Floats) -> Floats:
    """Gives the one-sided p-value of each slope's t test, or NaN where there is no error."""
    from scipy.special import stdtr

    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.where((slope == 0) & (error == 0), -np.inf, slope / error)
    return np.asarray(stdtr(freedom, -t))


def any_axis_p(p: Floats) -> Floats:
    """Turns p-values (items, axes) into one for each item, by Bonferroni's rule over its tested axes."""
    smallest: Floats = np.fmin.reduce(p, axis=1, initial=np.nan)
    return np.asarray(np.minimum(smallest * (~np.isnan(p)).sum(axis=1), 1))


def looks_shuffled(clear: int, tested: int) -> bool:
    """Says whether the items with a clear slope are under twice chance's share, or within its reach."""
    if tested < LEAST_TESTED or clear >= 5 * LEVEL * tested:  # That many always pass the test below.
        return False
    if clear < 2 * LEVEL * tested:
        return True

    from statsmodels.stats.proportion import binom_test

    return bool(binom_test(clear, tested, LEVEL, alternative="larger") > 0.01)


def cheapest_by_chance(gains: Floats) -> Floats:
    """Gives each axis's expected share of the improving items, if gains (items, axes) had random signs.

    An item's k-th largest gain is its best when it is positive and the larger ones are not: one time in 2^k.
    """
    sizes = np.nan_to_num(np.abs(gains))
    place = np.argsort(np.argsort(-sizes, axis=1, kind="stable"), axis=1)
    wins: Floats = np.where(sizes > 0, 0.5 ** (place + 1), 0).sum(axis=0)
    return wins / (wins.sum() or 1)


def poor_line_fit(item: Rows, effort: Floats, score: Floats) -> float | None:
    """Gives the share of the items' average curve that their lines explain, if it is clearly too little.

    The arrays have an entry for each observation on one axis. Items may have different efforts.
    """
    _, item, counts = np.unique(item, return_inverse=True, return_counts=True)
    x, y = (values - (np.bincount(item, values) / counts)[item] for values in (effort, score))
    spread = np.bincount(item, x * x)
    line = x * (np.bincount(item, x * y) / np.where(spread > 0, spread, 1))[item]
    distinct, level = np.unique(effort, return_inverse=True)
    levels = min(len(distinct), LEVELS_OF_EFFORT)
    level = level * levels // max(len(distinct), 1)
    freedom = int(np.maximum(counts - 2, 0).sum()) - (levels - 2)
    if levels < 3 or freedom < 1:
        return None
    sizes, residual = np.bincount(level), y - line
    trend, bend = (float((np.bincount(level, part) ** 2 / sizes).sum()) for part in (line, residual))
    if bend <= 1e-12 * float(y @ y) or trend >= GOOD_FIT * (trend + bend):
        return None

    from scipy.special import fdtrc

    scatter = max(float(residual @ residual) - bend, 1e-12 * bend)
    p = fdtrc(levels - 2, freedom, bend / (levels - 2) / (scatter / freedom))
    return trend / (trend + bend) if p < 0.001 else None
