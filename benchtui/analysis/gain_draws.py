"""Draws of each item's true gains: the estimate, plus its standard error times Student's t.

A draw is a look-up among the quantiles of t, which is much quicker than sampling it.
"""

from dataclasses import dataclass, replace

import numpy as np

from benchtui.analysis.moderation import LEAST_ITEMS
from benchtui.benchmark.dataset import Floats, Rows

EVEN_DRAWS = 128
QUANTILES = 9 * EVEN_DRAWS  # An odd multiple has a quantile in the middle of each even draw's stratum.


@dataclass(frozen=True)
class GainEstimates:
    """Every array but `quantiles` is (items, axes). A gain with no known error is drawn as it is."""

    gain: Floats
    error: Floats
    #: Where the quantiles for each gain's degrees of freedom start.
    start: Rows
    quantiles: Floats

    @classmethod
    def of(cls, gain: Floats, error: Floats, freedom: Floats) -> "GainEstimates":
        from scipy.special import stdtrit

        distinct, which = np.unique(np.where(error > 0, freedom, 1), return_inverse=True)
        quantiles = stdtrit(distinct[:, None], (np.arange(QUANTILES) + 0.5) / QUANTILES)
        return cls(gain, error, which.reshape(gain.shape) * QUANTILES, quantiles.ravel())

    def shrunk(self) -> "GainEstimates":
        """Pulls each gain towards its axis's mean, by its error's share of the gains' whole variance.

        Draws about the raw estimates hold the noise twice, which overstates how far the items differ.
        """
        gain, error = self.gain.copy(), self.error.copy()
        for axis, uncertain in enumerate((self.error > 0).T):
            if uncertain.sum() >= LEAST_ITEMS:
                estimates, noise = gain[uncertain, axis], error[uncertain, axis] ** 2
                # Chance alone can hide some true spread, so one standard error of it is added.
                spread = max(estimates.var() - noise.mean(), 0) + estimates.var() * np.sqrt(2 / len(noise))
                kept = spread / (spread + noise)
                gain[uncertain, axis] = kept * estimates + (1 - kept) * estimates.mean()
                error[uncertain, axis] *= np.sqrt(kept)
        return replace(self, gain=gain, error=error)

    def at(self, rows: Rows, axis: int, levels: Rows) -> Floats:
        """Gives one axis's gains as (draws, rows). `levels` picks the quantiles, and broadcasts to that."""
        start = self.start[rows, axis]
        t: Floats = self.quantiles[levels + (start[:1] if (start == start[:1]).all() else start)]
        return np.asarray(self.gain[rows, axis] + np.nan_to_num(self.error[rows, axis]) * t)

    def draw(self, rows: Rows, random: "np.random.Generator") -> Floats:
        """Draws once, as (rows, axes)."""
        levels = self.random_levels(random, 1, len(rows))
        return np.column_stack([self.at(rows, axis, picks)[0] for axis, picks in enumerate(levels)])

    def best(self, rows: Rows, levels: Rows) -> Floats:
        """Gives the best axis's gain, or 0 if none improves. `levels` has an entry for each axis."""
        best = np.zeros((levels.shape[1], len(rows)))
        for axis, picks in enumerate(levels):
            np.fmax(best, self.at(rows, axis, picks), out=best)
        return best

    def random_levels(self, random: "np.random.Generator", count: int, items: int) -> Rows:
        """Picks quantiles independently, as (axes, count, items)."""
        return random.integers(QUANTILES, size=(self.gain.shape[1], count, items), dtype=np.int16)

    def even_levels(self, seed: int) -> Rows:
        """Picks a Latin hypercube, as (axes, draws, 1). All items share it, so equal items average alike."""
        middles = np.arange(EVEN_DRAWS) * 9 + 4
        random = np.random.default_rng(seed)
        return np.array([random.permutation(middles) for _ in range(self.gain.shape[1])])[:, :, None]
