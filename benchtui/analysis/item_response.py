"""The two-parameter logistic model, by marginal likelihood. A slope may be negative.

Scores are items by models, from 0 to 1, with NaN for a gap. A model of ability `t` is expected to score
`logistic(slope * t + intercept)`. Abilities have mean 0 and standard deviation 1 over the models.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchtui.benchmark.dataset import Floats, Mask
from benchtui.progress import report

NODES = np.linspace(-4.5, 4.5, 61)  # the abilities that are integrated over
#: Weak normal priors keep an item's curve finite when it parts the models perfectly.
USUAL_SLOPE, SLOPE_SD, INTERCEPT_SD = 1.0, 2.0, 5.0
#: Abilities are fitted under a firmer prior. With few models they would else follow kinship, and not skill.
FIRM_SLOPE_SD = 0.5
#: Abilities are fitted on an even sample of this many scores, and every item is then fitted to them.
SAMPLED_ITEMS, SAMPLED_SCORES = 20_000, 5_000_000
MOST_CYCLES = 30
TOLERANCE = 0.02  # the size of the last step; what is left after it is far smaller


class Fit(NamedTuple):
    slope: Floats  # by item; NaN where every model has the same score, which fixes no curve
    intercept: Floats  # likewise
    ability: Floats  # by model; NaN for one with no score among the sampled items


def logistic(x: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * x))


class _Items:
    """Some items' scores, and their curves as they are fitted. Single precision is ample and quick."""

    def __init__(self, scores: Floats) -> None:
        self.scores = scores.astype(np.float32)
        gaps = np.isnan(self.scores)
        self.scores[gaps] = 0
        self.known = (~gaps).astype(np.float32) if gaps.any() else None
        mean = (self.scores.sum(axis=1) + 0.5) / (scores.shape[1] - gaps.sum(axis=1) + 1)
        self.curves = np.array([np.log(mean / (1 - mean)), np.full_like(mean, USUAL_SLOPE)], np.float32)

    def _logits(self, nodes: Floats) -> NDArray[np.float32]:
        """Gives nodes by items."""
        return np.vander(nodes, 2, increasing=True).astype(np.float32) @ self.curves

    def posterior(self) -> Floats:
        """Gives each model's chances of each ability, as nodes by models."""
        norm = np.log(1 + np.exp(np.minimum(self._logits(NODES), 80)))
        log = np.outer(NODES, self.curves[1] @ self.scores) - NODES[:, None] ** 2 / 2
        log -= norm.sum(axis=1, keepdims=True) if self.known is None else norm @ self.known
        chances = np.exp(np.maximum(log - log.max(axis=0), -40))
        return np.asarray(chances / chances.sum(axis=0))

    def improve(self, posterior: Floats, nodes: Floats, slope_sd: float) -> float:
        """Takes one Newton step for every item, and gives the typical size of the steps."""
        used = posterior.sum(axis=1) > 1e-4
        weights = posterior[used].astype(np.float32)
        powers = np.vander(nodes[used], 3, increasing=True).T.astype(np.float32)
        tried = weights.sum(axis=1, keepdims=True) if self.known is None else weights @ self.known.T
        chance = logistic(self._logits(nodes[used]))
        expected = tried * chance
        level, tilt = (powers[:2] @ weights) @ self.scores.T - powers[:2] @ expected
        flat, cross, steep = powers @ (expected * (1 - chance))
        level -= self.curves[0] / INTERCEPT_SD**2
        tilt -= (self.curves[1] - USUAL_SLOPE) / slope_sd**2
        flat += INTERCEPT_SD**-2
        steep += slope_sd**-2
        step = np.array([steep * level - cross * tilt, flat * tilt - cross * level]) / (
            flat * steep - cross**2
        )
        step /= np.maximum(np.abs(step).max(axis=0), 1)  # a longer step can overshoot
        self.curves += step
        return float(np.sqrt((step**2).mean()))


def _abilities(items: _Items, seen: Mask) -> tuple[Floats, Floats]:
    """Runs EM. It gives the posterior, and the abilities that its nodes stand for."""
    for _ in range(MOST_CYCLES):
        report("Fitting the models' abilities")
        posterior = items.posterior() * seen
        # Plain EM creeps toward the right scale. Rescaling the abilities on each cycle goes straight there.
        mass = posterior.sum(axis=1) / seen.sum()
        centre = mass @ NODES
        spread = max(np.sqrt(mass @ (NODES - centre) ** 2), 1e-3)
        nodes = (NODES - centre) / spread
        if items.improve(posterior, nodes, FIRM_SLOPE_SD) < TOLERANCE:
            break
    return posterior, nodes


def fit(scores: Floats) -> Fit:
    slope, intercept = np.full((2, len(scores)), np.nan)
    varied = np.flatnonzero(np.fmax.reduce(scores, axis=1) > np.fmin.reduce(scores, axis=1))
    if not len(varied):
        return Fit(slope, intercept, np.full(scores.shape[1], np.nan))
    size = min(SAMPLED_ITEMS, max(SAMPLED_SCORES // scores.shape[1], 1), len(varied))
    sample = scores[varied[np.linspace(0, len(varied) - 1, size).astype(np.intp)]]
    seen = np.count_nonzero(~np.isnan(sample), axis=0) > 0
    items = _Items(sample)
    posterior, nodes = _abilities(items, seen)
    for start in range(0, len(varied), size):
        report("Fitting the item curves", start, len(varied))
        rows = varied[start : start + size]
        if size < len(varied):
            items = _Items(scores[rows])
        for _ in range(MOST_CYCLES):
            if items.improve(posterior, nodes, SLOPE_SD) < TOLERANCE:
                break
        intercept[rows], slope[rows] = items.curves
    return Fit(slope, intercept, np.where(seen, nodes @ posterior, np.nan))
