"""The best score to be had for a price, or by a date."""

import numpy as np

from benchtui.analysis.ranks import TOLERANCE
from benchtui.benchmark.dataset import Floats, Mask


def on_frontier(costs: Floats, scores: Floats) -> Mask:
    """Marks the points that no other beats on one of the two and matches on the other. NaN is never on it."""
    known = np.flatnonzero(~np.isnan(costs + scores))
    order = known[np.lexsort((-scores[known], costs[known]))]
    cost, score = costs[order], scores[order]
    best = np.maximum.accumulate(score)
    best_cheaper = np.append(-np.inf, best)[np.searchsorted(cost, cost)]
    marked = np.zeros(len(costs), dtype=bool)
    marked[order] = (score >= best - TOLERANCE) & (score > best_cheaper + TOLERANCE)
    return marked
