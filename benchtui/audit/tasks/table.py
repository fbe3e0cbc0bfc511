"""A row for each task: its trend over training, and its signal and noise, after Heineman et al. (2025)."""

import numpy as np
import polars as pl
from msgspec import Struct

from benchtui.analysis.trend import (
    TRENDS,
    kendall_z,
    last_scores,
    relative_noise,
    relative_range,
    trend,
    trend_p,
)
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.groups import groups
from benchtui.audit.revised import scores
from benchtui.audit.scope import scope
from benchtui.audit.tasks.curves import TrainingRun, training_runs
from benchtui.audit.warnings import SIMULATED
from benchtui.benchmark.dataset import Floats
from benchtui.notice import Notice
from benchtui.text import counted, listed

NEEDS_TRAINING = (
    "Add scores of the same items at several checkpoints: a table with task, item, score, and step or tokens."
)
_TREND_COLUMNS = {
    "trend": pl.String(),
    "trend_p": pl.Float64(),
    "first_score": pl.Float64(),
    "last_score": pl.Float64(),
    "noise": pl.Float64(),
    "checkpoints": pl.Int64(),
}
TASK_COLUMNS = (
    "task",
    "family",
    "items",
    "signal",
    "noise",
    "snr",
    *list(_TREND_COLUMNS)[:4],
    "checkpoints",
    "run",
)


class Signals(Struct, frozen=True, eq=False):
    by_task: Floats
    #: The models whose scores every signal compares. A range grows with the number of models.
    models: tuple[str, ...]
    #: This counts the scored tasks that lack one of them.
    lacking: int


@derived
def signals(audit: AuditContext) -> Signals:
    board, grouped = scores(audit), groups(audit)
    signal = np.full(len(grouped.tasks), np.nan)
    if board is None or len(board.models) < 2:
        return Signals(signal, (), 0)
    places = np.flatnonzero(scope(audit)[board.rows])
    places = places[np.argsort(grouped.task[board.rows[places]], kind="stable")]
    tasks, starts = np.unique(grouped.task[board.rows[places]], return_index=True)
    by_task = np.split(places, starts[1:]) if len(places) else []
    scored = np.array([~np.isnan(board.values[own]).all(axis=0) for own in by_task], bool)
    if not (several := scored[scored.sum(axis=1) > 1] if len(scored) else scored).size:
        return Signals(signal, (), 0)
    sets, counts = np.unique(several, axis=0, return_counts=True)
    usual = sets[np.lexsort((sets.sum(axis=1), counts))[-1]]
    for task, own in zip(tasks, by_task, strict=True):
        values = board.values[own][:, usual]
        if (shared := ~np.isnan(values).any(axis=1)).any():
            signal[task] = relative_range(values[shared].mean(axis=0))
    models = tuple(name for name, used in zip(board.models, usual, strict=True) if used)
    return Signals(signal, models, int((~scored[:, usual].all(axis=1)).sum()))


@derived
def _guessing(audit: AuditContext) -> Floats:
    """Gives, by task, what a blind choice among the options scores, which is 0 for an open question."""
    items, task = audit.dataset.items, groups(audit).task
    if "choices" not in items.columns:
        return np.zeros(task.max(initial=0) + 1)
    options = items["choices"].list.len().fill_null(0).to_numpy()
    return np.asarray(
        np.bincount(task, np.where(options > 1, 1 / np.maximum(options, 1), 0)) / np.bincount(task)
    )


def _trends(audit: AuditContext, run: TrainingRun | None) -> pl.DataFrame:
    records = []
    if run:
        guessing = dict(zip(groups(audit).tasks, _guessing(audit).tolist(), strict=True))
        by_task = {task: [curve.score for curve in curves] for task, curves in run.curves.items()}
        z = np.array([kendall_z(curves) for curves in by_task.values()])
        for (task, curves), own_z, p in zip(by_task.items(), z, trend_p(z), strict=True):
            last, first = last_scores(curves), np.mean([curve[0] for curve in curves])
            checkpoints = max(map(len, curves))
            word = trend(own_z, p, last.mean(), guessing[task] if run.shares else None)
            judged = (word, p) if checkpoints > 1 else (None, None)
            records.append((task, *judged, first, last.mean(), relative_noise(last), checkpoints))
    return pl.DataFrame(records, {"task": pl.String(), **_TREND_COLUMNS}, orient="row")


@derived
def task_table(audit: AuditContext, run_name: str | None = None) -> pl.DataFrame:
    """Lists the tasks with an item in scope, judged by the named run or else by the first."""
    runs, grouped = training_runs(audit), groups(audit)
    run = next((run for run in runs if run.name == run_name), runs[0] if runs else None)
    in_scope = audit.dataset.items.select("task", "family").filter(pl.Series(scope(audit)))
    tasks = in_scope.group_by("task", maintain_order=True).agg(pl.col("family").first(), items=pl.len())
    signal = pl.DataFrame(
        {"task": grouped.tasks, "signal": signals(audit).by_task}, {"task": pl.String, "signal": pl.Float64}
    )
    table = tasks.join(signal, "task", "left", maintain_order="left")
    table = table.join(_trends(audit, run), "task", "left", maintain_order="left").fill_nan(None)
    return table.with_columns(
        pl.col("items").cast(pl.Int64),
        snr=pl.when(pl.col("noise") > 0).then(pl.col("signal") / pl.col("noise")),
        run=pl.when(pl.col("checkpoints") > 0).then(pl.lit(run.name if run else None, pl.String)),
    ).select(TASK_COLUMNS)


def worth_tracking_first(table: pl.DataFrame) -> pl.DataFrame:
    """Orders by trend, then by the ratio of signal to noise, then by how quiet the curve is."""
    kind = pl.col("trend").cast(pl.Enum(TRENDS))
    return table.sort(
        kind, "snr", "noise", descending=[False, True, False], nulls_last=True, maintain_order=True
    )


def task_notices(audit: AuditContext) -> list[Notice]:
    found = signals(audit)
    notices = [SIMULATED] if audit.dataset.about.simulated else []
    if not training_runs(audit):
        notices.append(
            Notice("no-training", "no training run", f"No task has a trend or a noise. {NEEDS_TRAINING}")
        )
    if not found.models:
        text = (
            "No task has a signal, which is how far several models' final scores differ. Add other models' "
            "scores on the same items."
        )
        notices.append(Notice("no-signal", "signal needs a second model", text))
    elif found.lacking:
        text = (
            f"Signal compares {listed(found.models, 4)}, and is empty for {counted(found.lacking, 'task')} "
            "that not all of them were scored on. A range grows with the number of models."
        )
        notices.append(
            Notice("no-signal", f"no signal for {counted(found.lacking, 'task')} that some model lacks", text)
        )
    return notices
