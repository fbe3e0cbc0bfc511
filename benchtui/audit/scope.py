"""Which items count, and how they group."""

import numpy as np
import polars as pl
from msgspec import Struct

from benchtui.analysis.filters import columns_used, matches
from benchtui.audit.arrays import column, rows_of
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.cost import slopes
from benchtui.audit.measures.noise import noise
from benchtui.audit.measures.welfare import framing_scores
from benchtui.benchmark.dataset import Mask, Rows
from benchtui.errors import InputError

_FROM_SCORES = {"model_mean", "irt_difficulty", "irt_discrimination", "suspicion", "rival_answer"}


class Groups(Struct, frozen=True):
    """Each item's task and family, as positions among the names."""

    tasks: tuple[str, ...]
    task: Rows
    families: tuple[str, ...]
    family: Rows
    #: Numbers the pairs of family and task, since one task may span families.
    task_in_family: Rows


def encode(values: pl.Series) -> tuple[tuple[str, ...], Rows]:
    """Gives the distinct labels in order of appearance, and each value's position among them."""
    names = values.rle().struct.field("value").unique(maintain_order=True)
    return tuple(names), values.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.intp)


@derived
def groups(audit: AuditContext) -> Groups:
    tasks, task = encode(audit.dataset.items["task"])
    families, family = encode(audit.dataset.items["family"])
    family_of = np.zeros(len(tasks), np.intp)
    family_of[task] = family
    pairs = task
    if not np.array_equal(family_of[task], family):
        pairs = pl.Series(family * len(tasks) + task).rank("dense").to_numpy().astype(np.intp) - 1
    return Groups(tasks, task, families, family, pairs)


@derived
def has_data(audit: AuditContext) -> Mask:
    """Marks the items with a primitive or a score. Text alone changes no number."""
    dataset = audit.dataset
    stated = (column(dataset, name) for name in ("welfare", "cost"))
    known = np.zeros(dataset.items.height, dtype=bool)
    for values in (*framing_scores(audit), *stated, *slopes(audit).beta.T, noise(audit).sigma):
        known |= ~np.isnan(values)
    if dataset.scores:
        known[dataset.scores.rows] = True
    return known


def computed_in_condition(audit: AuditContext) -> set[str]:
    """Names the columns in `exclude_where` that no source has."""
    where = audit.policy.exclude_where
    return columns_used(where) - set(audit.dataset.items.columns) if where.strip() else set()


def _meets_condition(audit: AuditContext) -> Mask:
    from benchtui.audit.items.table import excludable_table  # The item table itself rests on the scope.

    computed = computed_in_condition(audit)
    if not audit.dataset.scores and (wanted := sorted(computed & _FROM_SCORES)):
        raise InputError(f"exclude_where uses {wanted[0]}, which needs models' scores. Add a table of them.")
    try:
        return matches(excludable_table(audit, computed), audit.policy.exclude_where).to_numpy()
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
    if audit.policy.exclude_where.strip():
        left_out |= _meets_condition(audit)
    return left_out


@derived
def scope(audit: AuditContext) -> Mask:
    """Marks the items with data that the policy does not exclude."""
    return has_data(audit) & ~excluded(audit)
