"""What the models on the leaderboard scored and answered, item by item."""

import numpy as np

from benchtui.audit.derived import AuditContext, derived
from benchtui.dataset import Floats, Scores


def scores(audit: AuditContext) -> Scores | None:
    """The leaderboard's scores. Every number that rests on them reads them from here."""
    return audit.dataset.scores


@derived
def model_mean(audit: AuditContext) -> Floats | None:
    """By row, the item's mean score over the models that have one."""
    if (board := scores(audit)) is None:
        return None
    known, mean = ~np.isnan(board.values), np.full(audit.dataset.items.height, np.nan)
    mean[board.rows] = board.values.sum(axis=1, where=known) / np.maximum(known.sum(axis=1), 1)
    return mean
