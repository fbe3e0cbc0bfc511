"""How much of the spread between models' scores is the models', and not the draw of items."""

import numpy as np

from benchtui.analysis.composite import ratio
from benchtui.analysis.ranks import TOLERANCE
from benchtui.benchmark.dataset import Floats, Rows


def cronbach_alpha(items: Rows, item_variances: Floats, totals: Floats) -> Floats:
    """Alpha for each set of items, or NaN for a set with one item or whose totals do not vary.

    `items` and `item_variances` hold each set's count and summed variance; `totals` is sets by models.
    """
    spread = totals.var(axis=1, ddof=1)
    shared = 1 - ratio(item_variances, np.where(spread > TOLERANCE, spread, 0))
    return ratio(items * shared, (items - 1).astype(np.float64))


def feldt_interval(alpha: float, items: int, models: int) -> tuple[float, float]:
    """The 95% interval of alpha, which takes the models to be drawn independently."""
    from scipy.special import fdtri

    low, high = 1 - (1 - alpha) * fdtri(models - 1, (models - 1) * (items - 1), [0.975, 0.025])
    return float(low), float(high)
