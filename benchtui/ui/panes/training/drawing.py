"""The Training pane's headline, its table's columns, and the plot of one task."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from rich.text import Text

from benchtui.analysis.trend import TRENDS
from benchtui.audit.tasks.curves import TrainingRun
from benchtui.text import counted, one_line, score
from benchtui.ui import look
from benchtui.ui.widgets.charts import Axis, Plot
from benchtui.ui.widgets.layout import flow, heading
from benchtui.ui.widgets.table import Cell, Column, Record

BADGES = {
    "rising": look.Badge("↗", look.GOOD),
    "falling": look.Badge("↘", look.BAD),
    "flat": look.Badge("→", look.PLAIN),
    "saturated": look.Badge("■", look.WARN),
    "unlearned": look.Badge("·", look.DIM),
}
MOST_RUNS = 6  # as many as there are symbols
SPARK_WIDTH = 12
_HEIGHTS = "▁▂▃▄▅▆▇█"


def headline(table: pl.DataFrame, run: TrainingRun, width: int) -> list[Text]:
    counts = dict(table["trend"].value_counts().iter_rows())
    parts = [Text(f"{one_line(run.name)}:", look.BOLD)]
    parts += [
        Text(f"{BADGES[name].symbol} {counts[name]:,} {name}", BADGES[name].style)
        for name in TRENDS
        if name in counts
    ]
    return flow(parts, width)


def _spark(run: TrainingRun, task: str) -> str:
    """Draws the first seed's checkpoints in order: from 0 to 1 if the scores are shares."""
    if task not in run.curves:
        return ""
    scores = run.curves[task][0].score
    means = np.array([part.mean() for part in np.array_split(scores, min(len(scores), SPARK_WIDTH))])
    shares = means if run.shares else (means - means.min()) / (np.ptp(means) or 1)
    return "".join(_HEIGHTS[round(share * 7)] for share in shares)


def _trend(record: Record) -> Cell:
    if (name := record["trend"]) is None:
        return "not run" if record["checkpoints"] is None else "one point", look.DIM
    return f"{BADGES[name].symbol} {name}", BADGES[name].style


def columns(table: pl.DataFrame, run: TrainingRun, width: int) -> list[Column]:
    longest = table["task"].str.len_chars().max()
    spark = Column("task", "curve", SPARK_WIDTH, lambda task: (_spark(run, task), look.ACCENT))
    compared = table["signal"].count() > 0
    return [
        Column("task", "task", 16, widest=longest if isinstance(longest, int) else 16, keep_end=True),
        Column("trend", "trend", 11, cell=_trend),
        *([spark] if width >= 92 or not compared else []),
        Column("last_score", "last", 6, score, right=True),
        *([Column("signal", "signal", 6, "{:.3f}".format, right=True)] if compared else []),
        Column("noise", "noise", 6, "{:.3f}".format, right=True),
        *([Column("snr", "snr", 5, "{:.1f}".format, right=True)] if compared else []),
        Column("items", "items", 5, "{:,}".format, right=True),
    ]


def task_plot(
    runs: Sequence[TrainingRun], judged: TrainingRun, task: str, log: bool, width: int, height: int
) -> list[Text]:
    """Overlays the runs that count effort as the judged one does, with a line for each seed."""
    alike = [judged, *(run for run in runs if run is not judged and run.unit == judged.unit)][:MOST_RUNS]
    drawn = [(run, look.series(place)) for place, run in enumerate(alike) if task in run.curves]
    lines = [heading(task, width)]
    if not drawn:
        return [*lines, Text("No run was scored on this task.", look.DIM)]
    curves = [curve for run, _ in drawn for curve in run.curves[task]]
    efforts, scores = (
        np.concatenate([getattr(each, name) for each in curves]) for name in ("effort", "score")
    )
    legend = [
        Text(f"{badge.symbol} {one_line(run.name)}{_seeds(run, task)}", badge.style) for run, badge in drawn
    ]
    lines += flow([Text("score", look.DIM), *legend], width)
    across = Axis.around(efforts, judged.unit, log=log and bool(efforts.max() > 0))
    up = (
        Axis(0, min(max(scores.max() * 1.1, 0.1), 1))
        if all(run.shares for run, _ in drawn)
        else Axis.around(scores)
    )
    plot = Plot(width, max(height - len(lines), 6), across, up)
    for run, badge in reversed(drawn):
        for curve in run.curves[task]:
            plot.line(curve.effort, curve.score, badge.style, dotted=run is not judged)
            plot.marks(curve.effort[-1], curve.score[-1], badge.symbol, badge.style)
    return lines + plot.lines()


def _seeds(run: TrainingRun, task: str) -> str:
    return f" ({counted(count, 'seed')})" if (count := len(run.curves[task])) > 1 else ""
