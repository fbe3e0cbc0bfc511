"""Which items count: those with data that are not excluded."""

from collections.abc import Iterable

import numpy as np

from benchtui.analysis.filters import columns_used, matches
from benchtui.audit.arrays import rows_of
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.groups import has_data
from benchtui.audit.items.screening import MODEL_SCORE, screening_table
from benchtui.benchmark.dataset import Mask
from benchtui.errors import InputError

_FROM_SCORES = {"model_mean", "irt_difficulty", "irt_discrimination", "suspicion", "rival_answer"}


def computed_in_condition(audit: AuditContext) -> set[str]:
    """Names the columns in `exclude_where` that no source has."""
    where = audit.policy.exclude_where
    return columns_used(where) - set(audit.dataset.items.columns) if where.strip() else set()


def uses_results(columns: Iterable[str]) -> bool:
    """Whether any of these item columns is made from the models' own results."""
    return any(name in _FROM_SCORES or name.startswith(MODEL_SCORE) for name in columns)


def excludes_by_results(audit: AuditContext) -> bool:
    return uses_results(computed_in_condition(audit))


def _meets_condition(audit: AuditContext) -> Mask:
    computed = computed_in_condition(audit)
    if not audit.dataset.scores and (wanted := sorted(computed & _FROM_SCORES)):
        raise InputError(f"exclude_where uses {wanted[0]}, which needs models' scores. Add a table of them.")
    try:
        return matches(screening_table(audit, computed), audit.policy.exclude_where).to_numpy()
    except InputError as error:
        raise InputError(
            "exclude_where can use the sources' own columns, and those from models' answers or item "
            f"text, such as model_mean and irt_discrimination. {error}"
        ) from None


@derived
def excluded(audit: AuditContext) -> Mask:
    rows = rows_of(audit.dataset, audit.policy.excluded)
    left_out = np.zeros(audit.dataset.items.height, dtype=bool)
    left_out[rows[rows >= 0]] = True
    left_out[list(audit.decisions.excluded)] = True
    if audit.policy.exclude_where.strip():
        left_out |= _meets_condition(audit)
    return left_out


@derived
def scope(audit: AuditContext) -> Mask:
    """Marks the items with data that are not excluded."""
    return has_data(audit) & ~excluded(audit)
