"""How many items still tell the best models apart."""

from typing import NamedTuple

import numpy as np
import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.audit.findings.ranked_scores import RankedScores
from benchtui.benchmark.dataset import Rows

BEST_MODELS = 5


class Saturation(NamedTuple):
    best: list[str]
    #: The items that all, some and none of the best models get right.
    solved: Rows
    open: Rows
    unsolved: Rows
    #: task, its `rows`, items and the share of them in each of those three, the most solved first.
    tasks: pl.DataFrame


def saturation(audit: AuditContext, ranked: RankedScores) -> Saturation:
    best, rows, given = ranked.names[:BEST_MODELS], ranked.rows, ranked.answers
    right = given.solved(ranked.places, ranked.models[:BEST_MODELS]).sum(axis=1)
    kinds = {"solved": right == len(best), "open": (right > 0) & (right < len(best)), "unsolved": right == 0}
    tasks = (
        pl.DataFrame({"task": audit.dataset.items["task"].gather(rows), "rows": rows, **kinds})
        .group_by("task", maintain_order=True)
        .agg("rows", pl.len().alias("items"), pl.col(*kinds).mean())
        .sort("solved", descending=True, maintain_order=True)
    )
    solved, open_, unsolved = (rows[np.flatnonzero(mask)] for mask in kinds.values())
    return Saturation(best, solved, open_, unsolved, tasks)
