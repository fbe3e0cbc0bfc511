"""How reliably the whole benchmark, and each task, scores the ranked models."""

from typing import NamedTuple

import numpy as np
import polars as pl

from benchtui.analysis.reliability import cronbach_alpha
from benchtui.audit.derived import AuditContext
from benchtui.audit.findings.ranked_scores import RankedScores
from benchtui.audit.groups import groups


class Reliability(NamedTuple):
    alpha: float  # NaN where the models' scores do not differ
    #: task, its `rows`, items and alpha, the least reliable first.
    tasks: pl.DataFrame


def reliability(audit: AuditContext, ranked: RankedScores) -> Reliability:
    """It takes two items and two models at least."""
    rows, models = ranked.rows, len(ranked.models)
    codes, starts, sizes = np.unique(groups(audit).task[rows], return_index=True, return_counts=True)
    sums, squares, by_task = np.zeros(len(rows)), np.zeros(len(rows)), []
    for block in ranked.blocks():
        sums += block.sum(axis=1)
        squares += np.einsum("ij,ij->i", block, block)
        by_task.append(np.add.reduceat(block, starts))
    variances, totals = np.add.reduceat(squares - sums**2 / models, starts) / (models - 1), np.hstack(by_task)
    whole = cronbach_alpha(sizes.sum(keepdims=True), variances.sum(keepdims=True), totals.sum(axis=0)[None])
    tasks = pl.DataFrame(
        {
            "task": [groups(audit).tasks[code] for code in codes],
            "rows": pl.Series([pl.Series(each) for each in np.split(rows, starts[1:])]),
            "items": sizes,
            "alpha": pl.Series(cronbach_alpha(sizes, variances, totals), nan_to_null=True),
        }
    )
    return Reliability(float(whole[0]), tasks.sort("alpha", nulls_last=True, maintain_order=True))
