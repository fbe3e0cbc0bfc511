"""Tasks whose text gives away their reference solution."""

import numpy as np
import polars as pl
from msgspec import Struct

from benchtui.analysis.leaks import quoted_lines
from benchtui.audit.arrays import spread
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.revised import merits
from benchtui.benchmark.dataset import Floats, Rows
from benchtui.benchmark.identity import content_of
from benchtui.benchmark.task_parts import solution_column
from benchtui.progress import report
from benchtui.text import counted


class Leaks(Struct, frozen=True, eq=False):
    """Each array has one entry per row."""

    #: From 0 to 1, and NaN without a text or a solution. It is an ordering, not a probability.
    leak: Floats
    #: How many of the solution's new lines the text holds, and how many there are.
    found: Rows
    lines: Rows
    #: The models' mean score, from 0 to 1; NaN if unknown.
    solved: Floats


def _solved(audit: AuditContext) -> Floats:
    board = audit.dataset.scores
    if board is None or (values := merits(audit, board)) is None:
        return np.full(audit.dataset.items.height, np.nan)
    return spread(audit.dataset, board.rows, np.nanmean(values, axis=1))


@derived
def leaks(audit: AuditContext) -> Leaks | None:
    """A leak is likelier the more of the solution is quoted, and the more models then solve the task."""
    items = audit.dataset.items
    column = solution_column(name for name, dtype in items.schema.items() if dtype == pl.String)
    if column is None or "text" not in items:
        return None
    texts = content_of(items).select(pl.concat_str("passage", "text", separator="\n", ignore_nulls=True))
    quoted, known = np.zeros((items.height, 2), np.intp), np.zeros(items.height, bool)
    for row, (text, solution) in enumerate(zip(texts.to_series(), items[column], strict=True)):
        if row % 10_000 == 0:
            report("Looking for leaked solutions", row, items.height)
        if text and solution:
            quoted[row], known[row] = quoted_lines(text, solution), True
    found, lines, solved = quoted[:, 0], quoted[:, 1], _solved(audit)
    leak = np.where(known, found / np.maximum(lines, 1), np.nan)
    if not np.isnan(solved).all():
        leak = (leak + np.nan_to_num(solved, nan=float(np.nanmean(solved)))) / 2
    return Leaks(leak, found, lines, solved)


def why_leak(found: Leaks, row: int) -> str:
    quoted = (
        f"its text holds {found.found[row]} of the solution's {counted(int(found.lines[row]), 'new line')}"
    )
    return quoted if np.isnan(found.solved[row]) else f"{quoted}; mean score {found.solved[row]:.2f}"
