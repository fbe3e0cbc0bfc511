"""Scores drawn from a two-parameter model, and the means to judge a fit to them."""

import numpy as np
from scipy.special import expit, logsumexp


def simulated_scores(items, models, reversed_share=0.0):
    """Gives the scores as items by models, and the true slopes, difficulties and abilities."""
    rng = np.random.default_rng(0)
    ability, difficulty = rng.normal(size=models), rng.normal(size=items)
    ability = (ability - ability.mean()) / ability.std()
    slope = rng.lognormal(0.3, 0.3, items) * np.where(rng.random(items) < reversed_share, -1, 1)
    chance = expit(slope[:, None] * (ability - difficulty[:, None]))
    return (rng.random(chance.shape) < chance).astype(float), slope, difficulty, ability


def log_likelihood(scores, slope, intercept):
    """The marginal log likelihood under standard normal abilities, on a finer grid than either fit uses."""
    nodes = np.linspace(-8, 8, 801)
    logits, prior = np.outer(slope, nodes) + intercept[:, None], -(nodes**2) / 2
    by_node = scores.T @ logits - np.logaddexp(0, logits).sum(axis=0)
    return logsumexp(by_node + prior - logsumexp(prior), axis=1).sum()


def mirt_curves(scores):
    """The slopes and intercepts that mirt fits by default. It is spared the standard errors."""
    import mirt

    found = mirt.fit_mirt(scores.T.astype(int), compute_standard_errors=False).model.parameters
    return found["discrimination"], -found["discrimination"] * found["difficulty"]
