"""The gap between two models on a full edition, estimated from a small one. See docs/method/subsets.md."""

import numpy as np

from benchtui.analysis.gap_tests import CRITICAL, Gaps
from benchtui.analysis.subset import Subset
from benchtui.benchmark.dataset import Floats


def estimated_gaps(subset: Subset, differences: Floats) -> Gaps:
    """`differences` is the subset's items by pairs of models, with NaN where either has no score."""
    from scipy.special import ndtr

    known = ~np.isnan(differences)
    weights = known * subset.weights[:, None]
    weights /= weights.sum(axis=0)
    differences = np.nan_to_num(differences)
    gap = (weights * differences).sum(axis=0)
    # An item's own share is known. Only the weight that it carries for other items is a guess.
    guessed = weights * np.maximum(weights - subset.shares[:, None], 0)
    # As if one more item had gone wholly one way, so that agreement on every item is not certainty.
    unseen = (weights**2).sum(axis=0) / known.sum(axis=0) * np.ptp(subset.scale) ** 2
    error = np.sqrt((guessed * (differences - gap) ** 2).sum(axis=0) + unseen)
    return Gaps(gap, gap - CRITICAL * error, gap + CRITICAL * error, 2 * ndtr(-np.abs(gap) / error), error)
