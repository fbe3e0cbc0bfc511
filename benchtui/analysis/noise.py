"""Seed variance. See "Variance" in docs/method/primitives.md."""

from collections.abc import Callable, Iterable

import numpy as np
from msgspec import Struct

from benchtui.benchmark.dataset import Floats, Rows

MOST_CORRELATED = 50  # Checkpoints beyond this many are thinned, since every pair of them is compared.


class Pooled(Struct, frozen=True):
    """Each array is (items,)."""

    sigma: Floats  # NaN where no checkpoint has two observations
    mean: Floats
    observations: Floats
    #: This counts the means that were fitted to the item's scores, which is one for each checkpoint.
    checkpoints: Rows
    #: Scores lie in [0, 1] and are not all 0 or 1.
    probabilities: bool
    #: Every score is 0 or 1.
    binary: bool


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
    return Pooled(sigma, mean, observations, seen, in_range and fractional, in_range and not fractional)


def pool_cube(cube: Floats) -> Pooled:
    """Does the same for scores (items, checkpoints, seeds), with NaN where one is missing."""
    item, checkpoint, _ = at = np.nonzero(~np.isnan(cube))
    return pool_variance([(item, checkpoint, cube[at])], *cube.shape[:2])


def standardise(sigma: Floats, mean: Floats) -> Floats:
    """Gives z, which is sigma over that of a coin with the same mean."""
    with np.errstate(divide="ignore", invalid="ignore"):
        z: Floats = mean * (1 - mean)
        z[z <= 0] = np.nan
        return np.asarray(np.divide(sigma, np.sqrt(z, out=z), out=z))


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


def checkpoint_correlation(cube: Floats) -> tuple[float, float]:
    """Measures how far a seed that is lucky at one checkpoint is lucky at another.

    From scores (items, checkpoints, seeds) it gives the mean correlation of two checkpoints, and the mean
    of its square. Both are 0 if no seed was scored at two checkpoints.
    """
    cube = cube[:, :: -(-cube.shape[1] // MOST_CORRELATED)]
    observed = ~np.isnan(cube)
    observed &= observed.sum(axis=2, keepdims=True) > 1
    residuals = residual_factor(cube)
    residuals /= np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), 1e-300)
    z, seen = (
        np.moveaxis(part.reshape(cube.shape), 1, 0).reshape(cube.shape[1], -1)
        for part in (residuals, observed)
    )
    squares, pairs = z**2 @ seen.T, seen.astype(float) @ seen.T
    usable = (squares * squares.T > 0) & ~np.eye(len(z), dtype=bool)
    if not usable.any():
        return 0.0, 0.0
    correlation = (z @ z.T)[usable] / np.sqrt((squares * squares.T)[usable])
    by_chance = (1 - correlation**2) / pairs[usable]
    means = (
        np.average(values, weights=pairs[usable]) for values in (correlation, correlation**2 - by_chance)
    )
    mean, mean_square = (max(float(value), 0.0) for value in means)
    return mean, mean_square


def total_sigma(factor: Floats, weights: Floats) -> float:
    """Gives how far a weighted mean of the items moves from seed to seed, as a standard deviation."""
    total = weights.sum()
    return float(np.linalg.norm(weights @ factor) / total) if total > 0 else float("nan")


def held_out_sigma(cube: Floats, weights_without: Callable[[int], Floats], most: int) -> float | None:
    """Does the same for new seeds, from scores (items, checkpoints, seeds). At most so many are held out.

    `weights_without(seed)` fits the weights to the other seeds.
    """
    seeds, observed = cube.shape[2], ~np.isnan(cube)
    counts = observed.sum(axis=2)
    means = np.nansum(cube, axis=2) / np.maximum(counts, 1)
    totals = []
    for seed in range(min(seeds, most)):
        weights = weights_without(seed)
        if not weights.sum() > 0:
            return None
        present = observed[:, :, seed]
        total = weights @ np.where(present, cube[:, :, seed] - means, 0.0) / weights.sum()
        totals.append(np.where(present.any(axis=0), total, np.nan))
    sigma = pool_cube(np.transpose(totals)[None]).sigma[0]
    return None if np.isnan(sigma) else float(sigma)
