"""From item scores to one number per model: the pipeline that every estimate and resample goes through.

Arrays are weightings by components by models, so that many weightings are scored in one pass.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from benchtui.analysis.ranks import CELLS, rank
from benchtui.benchmark.dataset import Floats, Mask, Rows

CLAMPS = {"none": (-np.inf, np.inf), "below": (0.0, np.inf), "above": (-np.inf, 1.0), "both": (0.0, 1.0)}


class Totals(NamedTuple):
    sums: Floats  # of weight times score, over the items a model has
    seen: Floats  # the weight of those items
    mass: Floats  # the weight of all the items; its last axis has length 1

    def at(self, weighting: int) -> "Totals":
        return Totals(self.sums[weighting], self.seen[weighting], self.mass[weighting])


class ScoreMatrix(Struct, frozen=True, eq=False):
    """Items by models, with each component's items together."""

    scores: Floats  # NaN where missing
    values: Floats  # 0 where missing
    bounds: Rows  # component c is rows bounds[c] to bounds[c + 1]
    partial: Rows  # the models that lack a score somewhere
    present: Mask  # items by those models

    @classmethod
    def of(cls, scores: Floats, bounds: Rows) -> "ScoreMatrix":
        scores = np.asarray(scores, np.float64)
        partial = np.flatnonzero(np.isnan(scores.sum(axis=0)))
        if not len(partial):
            return cls(scores, scores, bounds, partial, np.empty((len(scores), 0), dtype=bool))
        known = ~np.isnan(scores)
        return cls(scores, np.where(known, scores, 0.0), bounds, partial, known[:, partial])

    def only(self, keep: Mask) -> "ScoreMatrix":
        return ScoreMatrix.of(self.scores[keep], np.concatenate([[0], np.cumsum(keep)])[self.bounds])

    def spread(self, values: Floats) -> Floats:
        """Repeats each component's value, along the last axis, for each of its items."""
        return np.repeat(values, np.diff(self.bounds), axis=-1)

    def mass(self, weights: Floats) -> Floats:
        """Sums weightings by items into weightings by components."""
        mass, filled = np.zeros((len(weights), len(self.bounds) - 1)), np.flatnonzero(np.diff(self.bounds))
        mass[:, filled] = np.add.reduceat(weights, self.bounds[filled], axis=1)
        return mass

    def seen(self, weights: Floats, start: int, stop: int) -> Floats:
        """Sums the weights of these rows over the items that each partial model has."""
        total, step = np.zeros((len(weights), len(self.partial))), max(1, CELLS // len(self.partial))
        for first in range(start, stop, step):  # The product turns each block of the mask into floats.
            rows = slice(first, min(first + step, stop))
            total += weights[:, rows] @ self.present[rows].astype(np.float64)
        return total

    def totals(self, weights: Floats) -> Totals:
        """`weights` is weightings by items."""
        mass = self.mass(weights).T[..., None]
        sums = np.zeros((*mass.shape[:2], self.values.shape[1]))
        seen = np.broadcast_to(mass, sums.shape)
        if len(self.partial):
            seen = seen.copy()
        for component, (start, stop) in enumerate(pairwise(self.bounds.tolist())):
            np.matmul(weights[:, start:stop], self.values[start:stop], out=sums[component])
            if len(self.partial):
                seen[component][:, self.partial] = self.seen(weights, start, stop)
        return Totals(sums.swapaxes(0, 1), seen.swapaxes(0, 1), mass.swapaxes(0, 1))


@dataclass(frozen=True, eq=False)
class Recipe:
    """The composite policy as numbers. `baseline`, `reference` and `stated` have one entry per component."""

    baseline: Floats
    reference: Floats
    #: None where components count by the weight of their items.
    stated: Floats | None
    ranked: Mask  # per model
    aggregate: str = "mean"
    clamp: str = "none"
    missing_at_baseline: bool = False

    def observed(self, totals: Totals) -> Floats:
        """Gives component scores in their own units; NaN where a model has none."""
        if self.missing_at_baseline:
            return ratio(totals.sums + (totals.mass - totals.seen) * self.baseline[:, None], totals.mass)
        return ratio(totals.sums, totals.seen)

    def unclamped(self, observed: Floats) -> Floats:
        return (observed - self.baseline[:, None]) / (self.reference - self.baseline)[:, None]

    def normalised(self, observed: Floats) -> Floats:
        values = self.unclamped(observed)
        return values if self.clamp == "none" else np.clip(values, *CLAMPS[self.clamp])

    def item_mass(self, totals: Totals) -> Floats:
        return (totals.mass if self.missing_at_baseline else totals.seen) * self.ranked

    def component_weights(self, totals: Totals) -> Floats:
        mass = self.item_mass(totals)
        return mass if self.stated is None else self.stated[:, None] * (mass > 0)

    @property
    def plain(self) -> "Recipe":
        """The mean over items, on the normalised scale: what the policy's score is compared with."""
        return replace(self, stated=None, aggregate="mean")

    def score(self, totals: Totals, repeats: Floats | float = 1.0) -> Floats:
        """`repeats` is how often a resample drew each component, where it draws whole ones."""
        weights = self.component_weights(totals) * (1.0 if self.stated is None else repeats)
        return combine(self.normalised(self.observed(totals)), weights, self.aggregate)

    def is_linear(self, gaps: bool) -> bool:
        """Whether a score is one weighted mean of items. `gaps` is whether a ranked model lacks any."""
        own_items = gaps and not self.missing_at_baseline and self.stated is not None
        return self.aggregate == "mean" and self.clamp == "none" and not own_items

    def linear_score(
        self, matrix: ScoreMatrix, weights: Floats, repeats: Floats | float, gaps: bool
    ) -> Floats:
        """Gives what `score` does, where `is_linear`, by one product however many components there are.

        `weights` is weightings by items, and `repeats` weightings by components.
        """
        if self.stated is not None:
            weights = weights * matrix.spread(
                np.nan_to_num(ratio(self.stated * repeats, matrix.mass(weights)))
            )

        def over_own_items(terms: Floats, own: bool) -> Floats:
            total = np.repeat(terms.sum(axis=1, keepdims=True), len(self.ranked), axis=1)
            if own:
                total[:, matrix.partial] = matrix.seen(terms, 0, terms.shape[1])
            return total

        span = self.reference - self.baseline
        scaled = weights if (span == 1).all() else weights / matrix.spread(span)
        sums = scaled @ matrix.values
        if self.baseline.any():
            sums -= over_own_items(scaled * matrix.spread(self.baseline), gaps)
        return ratio(sums, over_own_items(weights, gaps and not self.missing_at_baseline) * self.ranked)


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Divides, with NaN where `bottom` is not positive."""
    result = np.full(np.broadcast_shapes(top.shape, bottom.shape), np.nan)
    np.divide(top, bottom, out=result, where=bottom > 0)
    return result


def combine(values: Floats, weights: Floats, aggregate: str) -> Floats:
    """Aggregate over components, the last axis but one. A component of weight 0 takes no part."""
    counted = weights > 0
    if aggregate == "minimum":
        lowest = np.where(counted, values, np.inf).min(axis=-2)
        return np.where(counted.any(axis=-2), lowest, np.nan)
    if aggregate == "geometric":
        # A resample can dip under the baseline where the estimate does not. It then scores 0, the limit.
        with np.errstate(divide="ignore"):
            return np.exp(combine(np.log(np.maximum(values, 0)), weights, "mean"))
    if aggregate == "win-rate":
        rates = win_rates(np.where(counted, values, np.nan))
        return combine(rates, np.where(np.isnan(rates), 0, weights), "mean")
    return ratio((np.where(counted, values, 0) * weights).sum(axis=-2), weights.sum(axis=-2))


def win_rates(values: Floats) -> Floats:
    """Gives the share of the other models that each one beats, along the last axis. A tie is half a win."""
    others = (~np.isnan(values)).sum(axis=-1, keepdims=True) - 1.0
    lead = ratio((rank(-values) - rank(values)).astype(np.float64), others)
    return np.where(np.isnan(values), np.nan, (1 + lead) / 2)
