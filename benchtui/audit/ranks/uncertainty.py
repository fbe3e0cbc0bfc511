"""How much of the leaderboard would survive another sample of items."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from benchtui.analysis import rank_bootstrap as bootstrap
from benchtui.analysis.ranks import holm
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.ranks.leaderboard import Leaderboard, leaderboard
from benchtui.dataset import Floats, Rows
from benchtui.errors import InputError, suggest
from benchtui.notice import Notice
from benchtui.text import counted

FIRM, NOISE, IMPUTED, UNTESTED = "firm", "within noise", "rests on imputed values", "untested"
LEVEL = 0.95
FEW_UNITS = 20


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Where nothing can be resampled, `replicates` is 0, numbers are NaN (ranks 0) and a notice says why."""

    resample: str
    units: int
    replicates: int
    #: 95% intervals, models by (low, high).
    uniform: Floats
    weighted: Floats
    rank_uniform: Rows
    rank_weighted: Rows
    #: Models by weighted ranks: the share of resamples in which each model takes each rank.
    rank_frequencies: Floats
    #: One per row of `Leaderboard.reversals`.
    probability: Floats
    verdicts: tuple[str, ...]
    notices: tuple[Notice, ...]
    resamples: bootstrap.Resamples
    effective_units: float


@dataclass(frozen=True, eq=False)
class PairedTests:
    """Two-sided tests of the weighted gaps, models by models. Holm's family is every ranked pair."""

    p: Floats
    p_holm: Floats


def units_of(audit: AuditContext, rows: Rows) -> Rows:
    """Number, from 0, what `Policy.resample` would draw each of these rows with."""
    column, items = audit.policy.resample, audit.dataset.items
    if column == "item":
        return np.argsort(np.argsort(rows, kind="stable"), kind="stable")
    usable = [name for name, kind in items.schema.items() if not kind.is_nested()]
    if column not in usable:
        raise InputError(
            f"resample cannot be {column!r}: give item, task or a column of the items. "
            + suggest(column, usable)
        )
    labels = items[column].gather(rows)
    if labels.null_count():
        task, item = items.select("task", "item").row(int(rows[labels.is_null().arg_max()]))
        raise InputError(
            f"resample is {column!r}, but that column is empty for {counted(labels.null_count(), 'item')}, "
            f"such as {task} {item}. Give every scored item a cluster."
        )
    return labels.cast(pl.String).rank("dense").to_numpy().astype(np.intp) - 1


def check_units(audit: AuditContext) -> None:
    """Raise what `uncertainty` would for a wrong `resample`, without the resampling."""
    if audit.policy.resample not in ("item", "task"):
        pipeline = leaderboard(audit).pipeline
        units_of(audit, pipeline.layout.rows[pipeline.used])


@derived
def uncertainty(audit: AuditContext) -> Uncertainty:
    board, policy = leaderboard(audit), audit.policy
    pipeline = board.pipeline
    units, weights = units_of(audit, pipeline.layout.rows[pipeline.used]), pipeline.weights[pipeline.used]
    unit_weights = np.bincount(units, weights)
    effective = float(1 / (unit_weights @ unit_weights))
    possible, notices = _prospects(board, policy.resample, int(np.count_nonzero(unit_weights)), effective)
    resamples = bootstrap.Resamples(*np.empty((2, 0, len(board.models))))
    probability = np.full(len(board.reversals), np.nan)
    if possible:
        matrix = pipeline.layout.matrix.only(pipeline.used)
        resamples = bootstrap.resample(
            matrix, weights, units, pipeline.recipe, policy.replicates, policy.seed
        )
        for scores in resamples:
            scores[:, board.rank_weighted == 0] = np.nan
        probability = bootstrap.recurrence(resamples, board.reversals)
    counts = bootstrap.rank_counts(resamples.weighted)
    recurs = IMPUTED if board.imputed else FIRM
    return Uncertainty(
        resample=policy.resample,
        units=len(unit_weights),
        replicates=len(resamples.weighted),
        uniform=bootstrap.score_intervals(resamples.uniform),
        weighted=bootstrap.score_intervals(resamples.weighted),
        rank_uniform=bootstrap.rank_intervals(bootstrap.rank_counts(resamples.uniform)),
        rank_weighted=bootstrap.rank_intervals(counts),
        rank_frequencies=counts / policy.replicates if possible else np.full(counts.shape, np.nan),
        probability=probability,
        verdicts=tuple(
            (recurs if p >= LEVEL else NOISE) if possible else UNTESTED for p in probability.tolist()
        ),
        notices=notices,
        resamples=resamples,
        effective_units=effective,
    )


def _prospects(
    board: Leaderboard, resample: str, units: int, effective: float
) -> tuple[bool, tuple[Notice, ...]]:
    """Whether resampling can say anything, and what the reader must know about it."""
    noun = resample if resample in ("item", "task") else f"{resample} cluster"
    if resample == "item" and not board.pipeline.layout.scores.per_item:
        text = 'Nothing was resampled. For intervals over the choice of benchmarks, set resample = "task".'
        return False, (Notice("not-resampled", "no intervals", text),)
    if units < 2:
        text = f"All the weight is on one {noun}, so there is nothing to resample and there are no intervals."
        return False, (Notice("not-resampled", "no intervals", text),)
    if effective < FEW_UNITS - 1e-9:
        text = (
            f"The weight is spread over the equivalent of {effective:.1f} {noun}s. With fewer than "
            f"{FEW_UNITS}, resampled intervals tend to be too narrow."
        )
        return True, (Notice("few-units", f"few {noun}s to resample", text),)
    return True, ()


@derived
def paired_tests(audit: AuditContext) -> PairedTests:
    """Apart from `uncertainty`, because it has to import SciPy."""
    board, spread = leaderboard(audit), uncertainty(audit)
    p, adjusted = np.full((2, len(board.models), len(board.models)), np.nan)
    if spread.replicates:
        p = bootstrap.paired_p(board.weighted, spread.resamples.weighted, spread.effective_units)
        first, second = np.nonzero(np.triu(~np.isnan(p), 1))
        adjusted[first, second] = adjusted[second, first] = holm(p[first, second])
    return PairedTests(p, adjusted)
