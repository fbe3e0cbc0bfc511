"""Which models can be compared, and on which items, when their results have gaps."""

import numpy as np

from benchtui.benchmark.dataset import Mask

NEARLY_COMPLETE = 0.95  # of the reference items, for a model to be considered
ENOUGH_SHARED = 0.90  # of the reference items, for the ranking to stand for the benchmark


def shared_items(known: Mask) -> tuple[Mask, Mask]:
    """Picks the models to rank, and the items that they all have. `known` is items by models.

    The reference is the items that at least half of the models have. The least complete model is dropped
    while the rest share too little of it; of equally complete ones, the last goes first. Where no model is
    complete enough, none is ranked, and every item is kept.
    """
    reference = known[2 * known.sum(axis=1) >= known.shape[1]]
    if not len(reference):
        reference = known
    counts = reference.sum(axis=0)
    candidates = np.flatnonzero(counts / len(reference) >= NEARLY_COMPLETE)
    ranked, shared = np.zeros(known.shape[1], dtype=bool), np.ones(len(reference), dtype=bool)
    for model in candidates[np.argsort(-counts[candidates], kind="stable")]:
        if counts[model] < len(reference):
            shared &= reference[:, model]
            if shared.mean() < ENOUGH_SHARED:
                break
        ranked[model] = True
    return ranked, np.asarray(known.all(axis=1, where=ranked))
