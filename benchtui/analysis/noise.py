"""Seed variance. See "Variance" in docs/method/primitives.md."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from benchtui.dataset import Floats, Rows


@dataclass(frozen=True)
class Pooled:
    sigma: Floats  # NaN where no checkpoint has two observations
    mean: Floats
    checkpoints: Rows
    #: Scores lie in [0, 1] and are not all 0 or 1.
    probabilities: bool


def pool_variance(batches: Iterable[tuple[Rows, Rows, Floats]], items: int, checkpoints: int) -> Pooled:
    """Pools the across-seed variance within checkpoints, in one pass over (item, checkpoint, score)."""
    sums, counts = np.zeros(items * checkpoints), np.zeros(items * checkpoints)
    squares, origin = np.zeros(items), np.full(items, np.nan)
    in_range, fractional = True, False
    for item, checkpoint, score in batches:
        # Sums are taken about one of the item's own scores, so that they do not cancel.
        unseen = np.isnan(origin[item])
        origin[item[unseen]] = score[unseen]
        offset, cell = score - origin[item], item * checkpoints + checkpoint
        np.add.at(sums, cell, offset)
        np.add.at(counts, cell, 1.0)
        np.add.at(squares, item, offset * offset)
        in_range = in_range and bool(((score >= 0) & (score <= 1)).all())
        fractional = fractional or bool(((score > 0) & (score < 1)).any())

    cell_sums, cell_counts = sums.reshape(items, checkpoints), counts.reshape(items, checkpoints)
    observations, seen = cell_counts.sum(axis=1), (cell_counts > 0).sum(axis=1)
    between = (cell_sums**2 / np.maximum(cell_counts, 1)).sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = np.maximum(squares - between, 0) / (observations - seen)
        mean = origin + cell_sums.sum(axis=1) / observations
    sigma = np.where(observations > seen, np.sqrt(variance), np.nan)
    return Pooled(sigma, mean, seen, in_range and fractional)


def standardise(sigma: Floats, mean: Floats) -> Floats:
    """Gives z, which is sigma over that of a coin with the same mean."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where((mean > 0) & (mean < 1), sigma / np.sqrt(mean * (1 - mean)), np.nan)


def residual_factor(cube: Floats) -> Floats:
    """Turns scores (items, checkpoints, seeds) into F (items, runs). FF' is the across-seed covariance.

    Its diagonal is each item's pooled variance. A missing score counts as no deviation.
    """
    observed = ~np.isnan(cube)
    counts = observed.sum(axis=2)
    residuals = np.where(observed, cube, 0.0)
    residuals -= (residuals.sum(axis=2) / np.maximum(counts, 1))[:, :, None]
    residuals *= observed
    freedom = counts.sum(axis=1) - (counts > 0).sum(axis=1)
    residuals /= np.sqrt(np.maximum(freedom, 1))[:, None, None]
    return residuals.reshape(len(cube), -1)


def total_sigma(factor: Floats, weights: Floats) -> float:
    """Gives how far a weighted mean of the items moves from seed to seed, as a standard deviation."""
    total = weights.sum()
    return float(np.linalg.norm(weights @ factor) / total) if total > 0 else float("nan")
