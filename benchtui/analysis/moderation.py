"""Variances that borrow from the other items. See "Uncertainty" in docs/method/primitives.md."""

import numpy as np
from msgspec import Struct

from benchtui.benchmark.dataset import Floats, Mask, Rows

MOST_PRIOR = 100  # The other items never count for more observations than this.
LEAST_ITEMS = 10  # With fewer, there is nothing to borrow from.


class Moderated(Struct, frozen=True):
    """Each item's variance, and how far from it the true one may be. Every array is (items,)."""

    variance: Floats
    freedom: Floats
    #: For scores of 0 or 1: the two parameters of the beta distribution of each item's rate.
    rate: tuple[Floats, Floats] | None = None

    def draw(self, random: "np.random.Generator", rows: Rows, count: int) -> Floats:
        """Draws true variances as (count, rows)."""
        shape, freedom = (count, len(rows)), self.freedom[rows]
        drawn: Floats = self.variance[rows] * freedom / random.chisquare(freedom, shape)
        if self.rate is not None:
            a, b = (parameter[rows] for parameter in self.rate)
            rate = random.beta(a, b, shape)
            drawn *= rate * (1 - rate) / _expected_coin_variance(a, b)
        return drawn


def moderate(variance: Floats, freedom: Floats, mean: Floats, most: float = MOST_PRIOR) -> Moderated:
    """Shrinks each variance towards what is usual at its item's mean score (Smyth 2004).

    Variances of zero take no part in the fit, and are shrunk like the rest. An item with a mean but no
    degrees of freedom gets the usual variance.
    """
    informative = (variance > 0) & (freedom > 0)
    if informative.sum() < LEAST_ITEMS:
        return Moderated(variance, freedom)

    from scipy.special import digamma, polygamma

    halves, which = np.unique(freedom[informative] / 2, return_inverse=True)
    logs = np.log(variance[informative]) - (digamma(halves) - np.log(halves))[which]
    usual = _usual_logs(logs, mean, informative)
    excess = np.var(logs - usual[informative], ddof=2) - polygamma(1, halves)[which].mean()
    candidates = np.geomspace(most, 0.1, 500)
    prior = float(np.interp(excess, polygamma(1, candidates / 2), candidates))
    prior_variance = np.exp(usual + digamma(prior / 2) - np.log(prior / 2))
    own = np.where(np.isnan(variance), 0, freedom)
    return Moderated((prior * prior_variance + own * np.nan_to_num(variance)) / (prior + own), prior + own)


def _usual_logs(logs: Floats, mean: Floats, fitted: Mask) -> Floats:
    """Fits the log variances on log(p (1 - p)), or by their mean if the scores are not shares."""
    room = mean * (1 - mean)
    if room[fitted].min() <= 0 or np.ptp(room[fitted]) < 1e-9:
        return np.where(np.isnan(mean), np.nan, logs.mean())
    covariate = np.log(np.maximum(room, room[fitted].min()))
    slope, intercept = np.polyfit(covariate[fitted], logs, 1)
    return np.asarray(intercept + slope * covariate)


def moderate_binary(
    variance: Floats, mean: Floats, scores: Floats, groups: Floats, independent: Floats
) -> Moderated:
    """Does the same for scores of 0 or 1, whose variance is mostly set by the item's rate.

    Each variance is pooled within `groups` of the item's `scores`, which are worth `independent` ones.
    The rate has a beta prior with the mean and spread of all the items' rates.
    """
    known = ~np.isnan(variance)
    prior_a, prior_b = _beta_prior(mean[known], independent[known])
    a, b = prior_a + independent * mean, prior_b + independent * (1 - mean)
    with np.errstate(divide="ignore", invalid="ignore"):
        # This is the share of a coin's variance that lies within the groups.
        within = variance / (mean * (1 - mean) * scores / (scores - 1))
        typical = np.nanmean(within) if (within > 0).any() else 1.0
        within = np.where(within > 0, within, typical)
        # Its error is that of the sum of squares between groups, a noncentral chi-squared.
        shift = np.maximum(1 / within - 1, 0) * (scores - 1)
        freedom = (scores - groups) ** 2 / np.maximum((groups - 1 + 2 * shift) * within**2, 1e-6)
    share = moderate(np.where(known, within, np.nan), freedom, np.where(known, 0.5, np.nan), most=1e6)
    return Moderated(share.variance * _expected_coin_variance(a, b), share.freedom, (a, b))


def _beta_prior(rates: Floats, trials: Floats) -> tuple[float, float]:
    """Matches the rates' moments. With too little to go on, it is Jeffreys' prior."""
    if len(rates) < LEAST_ITEMS or not 0 < (mean := float(rates.mean())) < 1:
        return 0.5, 0.5
    by_chance = float((1 / trials).mean())
    between = (rates.var() / (mean * (1 - mean)) - by_chance) / (1 - by_chance)
    strength = 1 / float(np.clip(between, 1 / (MOST_PRIOR + 1), 0.95)) - 1
    return strength * mean, strength * (1 - mean)


def _expected_coin_variance(a: Floats, b: Floats) -> Floats:
    return a * b / ((a + b) * (a + b + 1))
