"""How much of a gap's noise comes from the draw of items, and how much from one trial to the next."""

from typing import NamedTuple

import numpy as np

from benchtui.benchmark.dataset import Floats


class NoiseSplit(NamedTuple):
    """Variances of the gap between two models, averaged over the pairs."""

    items: float  # what no number of trials would remove
    repeats: float  # at the trials that were run
    one_trial: float  # what `repeats` would be at one trial an item
    trials: float  # how many there typically are

    @property
    def share(self) -> float:
        return self.repeats / (self.items + self.repeats)

    @property
    def share_at_one_trial(self) -> float:
        return self.one_trial / (self.items + self.one_trial)

    @property
    def narrowed_by_trials(self) -> float:
        """The share of an interval's width that twice the trials would take off."""
        return float(1 - np.sqrt(1 - self.share / 2))


#: Twice the items take this share off, since they halve both parts.
NARROWED_BY_ITEMS = 1 - 0.5**0.5


def split_noise(means: Floats, variances: Floats, trials: Floats, weights: Floats) -> NoiseSplit | None:
    """The first three are items by models, and `weights` sum to 1. A variance is NaN for a single trial.

    Only the models that repeated most items count. It is None without two of those, or without any noise.
    """
    repeated = (~np.isnan(variances)).mean(axis=0) >= 0.5
    if repeated.sum() < 2 or len(weights) < 2:
        return None
    means, variances, trials = means[:, repeated], variances[:, repeated], np.fmax(trials[:, repeated], 1)
    variances = np.where(np.isnan(variances), np.nanmean(variances, axis=0), variances)
    squares, items = 2 * weights**2, len(weights)
    total = float(squares @ (means - weights @ means).var(axis=1, ddof=1)) * items / (items - 1)
    repeats, one_trial = (float(squares @ each.mean(axis=1)) for each in (variances / trials, variances))
    if not max(total, repeats) > 1e-24:
        return None
    return NoiseSplit(max(total - repeats, 0.0), repeats, one_trial, float(np.median(trials)))
