"""Fill a missing primitive with its task's mean, shrunk to its family's and then the overall mean."""

import numpy as np

from benchtui.benchmark.dataset import Floats, Mask, Rows

PRIOR_ITEMS = 5  # how many items' worth of evidence the wider mean counts for


def _predict(values: Floats, task: Rows, family: Rows, wanted: Mask) -> Floats:
    """Predicts the wanted items, each from the others."""
    known = np.isfinite(values)
    terms = np.where(known, values, 0.0)
    own_term, own_count = terms[wanted], known[wanted]
    mean: Floats = np.asarray((terms.sum() - own_term) / (known.sum() - own_count))
    for group in (family, task):
        total, count = (np.bincount(group, each)[group[wanted]] for each in (terms, known))
        mean = (total - own_term + PRIOR_ITEMS * mean) / (count - own_count + PRIOR_ITEMS)
    return mean


def fill(values: Floats, task: Rows, family: Rows) -> Floats:
    """NaN becomes the shrunk mean of the finite values, or infinity if only infinite ones are known."""
    missing = np.isnan(values)
    if missing.all() or not missing.any():
        return values
    if not np.isfinite(values).any():
        return np.where(missing, np.inf, values)
    filled = values.copy()
    filled[missing] = _predict(values, task, family, missing)
    return filled


def leave_one_out_r2(values: Floats, task: Rows, family: Rows) -> float | None:
    """Gives the share of variance that `fill` explains in measured values that it was not shown."""
    known = np.isfinite(values)
    if known.sum() < 3 or np.ptp(values[known]) == 0:
        return None
    errors = values[known] - _predict(values, task, family, known)
    return float(1 - np.mean(errors**2) / values[known].var())
