"""Which dominated items to look at first. Among thousands nearly all are dominated, many by chance."""

import numpy as np

from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.items.dominance import dominance
from benchtui.audit.items.verdicts import verdicts
from benchtui.audit.weights.weights import weights
from benchtui.benchmark.dataset import Floats, Mask, Rows
from benchtui.errors import InputError

#: With more comparable items than this, a queue would wait too long for all their verdicts.
MOST_JUDGED = 30_000


@derived
def weights_of_all(audit: AuditContext) -> Floats:
    """Gives the weights before any exclusion, so that a queue holds still. Without any, all count 1."""
    try:
        return weights(audit.varied(excluded={}, exclusions=frozenset(), exclude_where="")).values
    except InputError:
        return np.ones(audit.dataset.items.height)


def _light(audit: AuditContext) -> Mask:
    return ~(weights_of_all(audit) > 1 + 1e-9)


@derived
def to_retire(audit: AuditContext) -> Rows | None:
    """Lists the items that are robustly dominated and weigh no more than the average, the lightest first.

    It is None where there are too many to judge.
    """
    result = dominance(audit)
    if result.comparable.sum() > MOST_JUDGED:
        return None
    robust = (verdicts(audit) == "robust").fill_null(False).to_numpy()
    rows = np.flatnonzero(robust & _light(audit))
    return rows[np.lexsort((-result.counts[rows], np.nan_to_num(weights_of_all(audit)[rows])))]


def dominated_in_order(audit: AuditContext) -> Rows:
    """Lists those to retire, then the other light ones, then the rest. Within those, the most beaten lead."""
    counts = dominance(audit).counts
    if not len(rows := np.flatnonzero(counts > 0)):
        return rows
    rows, first = rows[np.lexsort((-counts[rows], ~_light(audit)[rows]))], to_retire(audit)
    return rows if first is None else np.concatenate([first, rows[~np.isin(rows, first)]])
