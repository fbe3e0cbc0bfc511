"""How the items group, and which of them have data. No exclusion changes either."""

import numpy as np
import polars as pl
from msgspec import Struct

from benchtui.audit.arrays import column, encode
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.cost import slopes
from benchtui.audit.measures.noise import noise
from benchtui.audit.measures.welfare import framing_scores
from benchtui.benchmark.dataset import Mask, Rows


class Groups(Struct, frozen=True):
    """Each item's task and family, as positions among the names."""

    tasks: tuple[str, ...]
    task: Rows
    families: tuple[str, ...]
    family: Rows
    #: Numbers the pairs of family and task, since one task may span families.
    task_in_family: Rows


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
