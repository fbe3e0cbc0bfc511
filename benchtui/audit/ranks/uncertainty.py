"""How much of the leaderboard would survive another sample of items."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec import Struct

from benchtui.analysis import rank_bootstrap as bootstrap
from benchtui.analysis.gap_tests import GapTests
from benchtui.analysis.weights import effective_items
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.ranks.board import Leaderboard
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.benchmark.dataset import Floats, Rows
from benchtui.errors import InputError, suggest
from benchtui.notice import Notice
from benchtui.text import counted

FIRM, NOISE, IMPUTED, UNTESTED = "firm", "within noise", "rests on imputed values", "untested"
LEVEL = 0.95
FEW_UNITS = 20


class Uncertainty(Struct, frozen=True, eq=False):
    """Where nothing can be resampled, `replicates` is 0, numbers are NaN (ranks 0) and a notice says why."""

    resample: str
    units: int
    replicates: int
    #: 95% intervals, models by (low, high).
    uniform: Floats
    weighted: Floats
    rank_uniform: Rows
    rank_weighted: Rows
    #: The weighted rank in each resample, models by replicates.
    ranks: bootstrap.Places
    #: One per row of `Leaderboard.reversals`.
    probability: Floats
    verdicts: tuple[str, ...]
    tally: Counter[str]  # of the verdicts
    notices: tuple[Notice, ...]
    resamples: bootstrap.Resamples
    effective_units: float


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
    pipeline, used = board.pipeline, board.pipeline.used
    units = np.full(len(used), -1, np.intp)
    units[used] = units_of(audit, pipeline.layout.rows[used])
    sizes, masses = (np.bincount(units[used], each[used]).astype(float) for each in (used, pipeline.weights))
    effective = effective_items(masses)
    possible, notices = _prospects(board, policy.resample, int(np.count_nonzero(masses)), effective)
    resamples = bootstrap.Resamples(*np.empty((2, 0, len(board.models))))
    if possible:
        resamples = bootstrap.resample(
            pipeline.layout.matrix, pipeline.weights, units, pipeline.recipe, policy.replicates, policy.seed
        )
        for scores in resamples:
            scores[:, board.rank_weighted == 0] = np.nan
    uniform_ranks, ranks = map(bootstrap.resampled_ranks, resamples)
    probability, verdicts = np.full(len(board.reversals), np.nan), (UNTESTED,) * len(board.reversals)
    if possible:
        probability = bootstrap.recurrence(uniform_ranks, ranks, board.reversals)
        firm = probability >= LEVEL
        # Among many pairs, some would recur that often by chance.
        for scores, drawn, count in (
            (board.uniform, resamples.uniform, effective_items(sizes)),
            (board.weighted, resamples.weighted, effective),
        ):
            if firm.any():
                firm[firm] = GapTests(scores, drawn, count).beyond_chance(*board.reversals[firm].T)
        verdicts = tuple(np.array([NOISE, IMPUTED if board.imputed else FIRM], object)[firm.astype(np.intp)])
    return Uncertainty(
        resample=policy.resample,
        units=len(masses),
        replicates=len(resamples.weighted),
        uniform=bootstrap.score_intervals(resamples.uniform),
        weighted=bootstrap.score_intervals(resamples.weighted),
        rank_uniform=bootstrap.rank_intervals(uniform_ranks),
        rank_weighted=bootstrap.rank_intervals(ranks),
        ranks=ranks,
        probability=probability,
        verdicts=verdicts,
        tally=Counter(verdicts),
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


def _gap_tests(audit: AuditContext) -> GapTests | None:
    """Gives the tests of the weighted gaps, or None where nothing was resampled."""
    spread = uncertainty(audit)
    if not spread.replicates:
        return None
    return GapTests(leaderboard(audit).weighted, spread.resamples.weighted, spread.effective_units)


def paired_tests(audit: AuditContext, first: Rows, second: Rows) -> tuple[Floats, Floats]:
    """Gives each listed pair's two-sided p, and that p after Holm's correction over every ranked pair."""
    if not len(first) or (tests := _gap_tests(audit)) is None:
        return np.full(len(first), np.nan), np.full(len(first), np.nan)
    p = tests.p(first, second)
    return p, tests.holm(p)


@derived
def reversal_p(audit: AuditContext) -> Floats:
    """Gives the corrected p of each reversal's weighted gap."""
    return paired_tests(audit, *leaderboard(audit).reversals.T)[1]


class TopTests(NamedTuple):
    """The tests of every pair among the best models. Arrays have one entry per pair."""

    ahead: Rows
    behind: Rows
    p: Floats
    p_holm: Floats
    significant: int  # among all ranked pairs


@derived
def top_tests(audit: AuditContext, models: int) -> TopTests:
    best = leaderboard(audit).order[:models]
    ahead, behind = (best[places] for places in np.triu_indices(models, 1))
    if models < 2 or (tests := _gap_tests(audit)) is None:
        return TopTests(ahead, behind, np.full(len(ahead), np.nan), np.full(len(ahead), np.nan), 0)
    p = tests.p_among(best)
    return TopTests(ahead, behind, p, *tests.holm_and_count(p))
