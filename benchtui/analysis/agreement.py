"""How far two sets of scores agree. Each measure is NaN where it is not defined."""

import math

import numpy as np
import polars as pl

from benchtui.analysis.dominance import DECIMALS
from benchtui.benchmark.dataset import Floats, Mask

#: Up to this many items, comparing every pair is quicker than importing scipy.stats.
ALL_PAIRS_UP_TO = 2_000


def pearson(x: Floats, y: Floats) -> float:
    both = np.isfinite(x) & np.isfinite(y)
    x, y = x[both], y[both]
    if not _both_vary(x, y):
        return math.nan
    return float(np.corrcoef(x, y)[0, 1])


def spearman(x: Floats, y: Floats) -> float:
    x, y = _paired(x, y)
    return pearson(pl.Series(x).rank().to_numpy(), pl.Series(y).rank().to_numpy())


def kendall(x: Floats, y: Floats) -> float:
    """Tau-b, which allows for ties."""
    x, y = _paired(x, y)
    if not _both_vary(x, y):
        return math.nan
    if len(x) > ALL_PAIRS_UP_TO:
        from scipy.stats import kendalltau

        return float(kendalltau(x, y).statistic)
    order_x, order_y = ((v[:, None] > v).view(np.int8) - (v[:, None] < v).view(np.int8) for v in (x, y))
    untied = int(np.count_nonzero(order_x)) * int(np.count_nonzero(order_y))
    return int((order_x * order_y).sum()) / math.sqrt(untied)


def jaccard(first: Mask, second: Mask) -> float:
    either = int((first | second).sum())
    return int((first & second).sum()) / either if either else math.nan


def _paired(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Rounded, so that sums of the same terms in another order tie."""
    both = np.isfinite(x) & np.isfinite(y)
    return x[both].round(DECIMALS), y[both].round(DECIMALS)


def _both_vary(x: Floats, y: Floats) -> bool:
    return len(x) > 1 and bool(np.ptp(x) > 0 and np.ptp(y) > 0)
