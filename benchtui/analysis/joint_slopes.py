"""Draws of an item's true slopes on all axes at once. See "Intervals" in docs/method/primitives.md.

An item that gains on one axis tends to gain on the others. Drawn one axis at a time, its best slope would
come out too high, and too sure.
"""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from benchtui.benchmark.dataset import Floats

DRAWS_PER_PRIOR = 5
#: The shares of items that effort may move at all.
MOVING_SHARES = (1.0, 0.7, 0.5, 0.35, 0.25, 0.18, 0.12, 0.08, 0.05)
CLEARLY_WORSE = 2.0  # A log likelihood this far under the best is outside its 95% interval.


class FittedSlopes(Struct, frozen=True):
    """Every array but `room` is (items, axes). A slope with no error has NaN in `moderated_error`."""

    slope: Floats
    raw_error: Floats
    moderated_error: Floats
    #: This is the sum of the efforts' squared distances from their mean.
    spread: Floats
    #: An item's slopes are expected to be in proportion to this.
    room: Floats


def room_to_move(score_sum: Floats, points: Floats) -> Floats:
    """Gives p (1 - p) for each item, or 1 for all if the scores are not shares."""
    if ((score_sum < 0) | (score_sum > points)).any():
        return np.ones(len(points))
    p = np.clip((score_sum + 1) / (points + 2), 0.02, 0.98)
    return p * (1 - p)


class _Evidence:
    """The slopes and their variances, with each axis in a unit of its own size. An unknown slope is 0."""

    def __init__(self, fitted: FittedSlopes) -> None:
        self.known = known = ~np.isnan(fitted.moderated_error)
        own = known & ~np.isnan(fitted.raw_error)
        slope, noise = np.where(known, fitted.slope, 0.0), np.where(known, fitted.moderated_error**2, 0.0)
        raw = np.where(own, fitted.raw_error**2, 0.0)
        # Moderation lifts errors of zero, and lowers none to match.
        total = raw.sum(axis=0)
        noise *= np.divide(total, (noise * own).sum(axis=0), out=np.ones(len(total)), where=total > 0)
        self.unit = np.sqrt((slope**2 + noise).sum(axis=0) / np.maximum(known.sum(axis=0), 1))
        self.unit[self.unit == 0] = 1
        self.slope, self.room = slope / self.unit, fitted.room[:, None]
        self.raw_noise, self.noise = np.where(own, raw, noise) / self.unit**2, noise / self.unit**2
        self.precision = known / np.maximum(self.noise, 1e-10)
        # On a ragged panel, a line through a few close efforts would swamp the moments.
        spread = np.where(known, fitted.spread, 0.0)
        self.trust = np.minimum(
            spread * np.maximum(known.sum(axis=0), 1) / np.maximum(spread.sum(axis=0), 1e-300), 1
        )

    def moments(self, counts: Floats) -> tuple[Floats, Floats]:
        """Gives the true slopes' mean and covariance per unit of room. Each item counts `counts` times."""
        slope, room = self.slope * self.trust, self.room * self.trust
        pairs = np.maximum((room.T * counts) @ room, 1e-300)
        mean = counts @ (room * slope) / np.diag(pairs)
        residual = slope - mean * room
        by_chance = np.diag(counts @ (self.raw_noise * self.trust**2))
        return mean, ((residual.T * counts) @ residual - by_chance) / pairs


class _Posterior:
    """A share `moving` of the items has slopes `room * (mean + root z)`, with z normal. The rest have 0."""

    def __init__(self, seen: _Evidence, mean: Floats, covariance: Floats, moving: float) -> None:
        self.seen, self.mean = seen, mean / moving
        second = (covariance + np.outer(mean, mean)) / moving
        values, vectors = np.linalg.eigh(second - np.outer(self.mean, self.mean))
        self.root, axes = vectors * np.sqrt(np.maximum(values, 0)), len(mean)
        squares = np.einsum("ai,aj->aij", self.root, self.root).reshape(axes, -1)
        gained = ((seen.precision * seen.room**2) @ squares).reshape(-1, axes, axes)
        lower = np.linalg.cholesky(np.eye(axes) + gained)
        #: z is `whitener' (centre + noise)`, with standard normal noise.
        self.whitener, gap = np.linalg.inv(lower), seen.slope - seen.room * self.mean
        self.centre = np.einsum("nij,nj->ni", self.whitener, (seen.precision * seen.room * gap) @ self.root)
        fit = (self.centre**2 + seen.precision * (seen.slope**2 - gap**2)).sum(axis=1) / 2
        moves = np.log(moving) + fit - np.log(np.einsum("nii->ni", lower)).sum(axis=1)
        either = np.logaddexp(moves, np.log1p(-moving)) if moving < 1 else moves
        self.likelihood, self.chance_of_moving = float(either.sum()), np.exp(moves - either)

    def draw(self, random: "np.random.Generator") -> Floats:
        seen = self.seen
        z = np.einsum("nji,nj->ni", self.whitener, self.centre + random.standard_normal(self.centre.shape))
        moves = random.random(len(z)) < self.chance_of_moving
        return np.asarray(seen.room * moves[:, None] * (self.mean + z @ self.root.T) * seen.unit)


def slope_samplers(fitted: FittedSlopes, random: "np.random.Generator") -> list[Iterator[Floats]]:
    """Gives endless draws as (items, axes), under each prior that is worth asking.

    Noisy slopes hardly show whether all items gain a little or a few gain much. So one prior has them all
    move, and another only the least share that fits about as well as any.
    """
    seen = _Evidence(fitted)
    moments = seen.moments(np.ones(len(seen.slope)))
    fits = {share: _Posterior(seen, *moments, share).likelihood for share in MOVING_SHARES}
    least = min(share for share, fit in fits.items() if fit >= max(fits.values()) - CLEARLY_WORSE)

    def draws(lowest: float, highest: float) -> Iterator[Floats]:
        while True:  # The prior is an estimate too, so it is refitted to resampled items.
            resampled = seen.moments(random.exponential(size=len(seen.slope)))
            posterior = _Posterior(seen, *resampled, random.uniform(lowest, highest))
            yield from (posterior.draw(random) for _ in range(DRAWS_PER_PRIOR))

    # An unusually large error passes for a gain, so the true share may be well under the fitted one.
    return [draws(1, 1)] if least == 1 else [draws(1, 1), draws(least / 2, least)]
