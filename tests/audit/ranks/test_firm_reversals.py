"""Weights that know nothing of the models must find no firm reversal, however many pairs there are."""

import numpy as np

from benchtui.audit.ranks.uncertainty import FIRM, LEVEL, uncertainty
from tests.audit.ranks.boards import audit_of

ITEMS, MODELS = 600, 150


def answers(random):
    ability, difficulty = random.normal(0, 0.5, MODELS), random.normal(0, 1, ITEMS)
    return random.random((MODELS, ITEMS)) < 1 / (1 + np.exp(difficulty - ability[:, None]))


def resampled(scores, weights):
    tasks = {"t": {f"m{model}": own.tolist() for model, own in enumerate(scores)}}
    return uncertainty(audit_of(tasks, {"welfare": weights}, rule="welfare", replicates=300))


def test_permuted_weights_give_no_firm_reversal():
    random = np.random.default_rng(0)
    scores, weights = answers(random), random.lognormal(0, 2, ITEMS)
    weights = np.where(weights > np.quantile(weights, 0.9), 1.0, 0.001)
    runs = [resampled(scores, random.permutation(weights)) for _ in range(8)]
    # One pair at a time, some of these would pass.
    assert sum((run.probability >= LEVEL).sum() for run in runs) > 0
    assert sum(run.tally[FIRM] for run in runs) == 0


def test_a_real_specialist_is_still_found_among_many_pairs():
    random = np.random.default_rng(0)
    scores, favoured = answers(random), np.arange(ITEMS) < 100
    scores[0] = favoured
    assert resampled(scores, np.where(favoured, 1.0, 0.01)).tally[FIRM] > MODELS / 2
