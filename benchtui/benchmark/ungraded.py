"""Runs that never got a verdict, and the scores under each way of counting them.

A run is ungraded only where its source says so. An exception alone is no failure.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from benchtui.benchmark.dataset import Floats, Mask, Rows, Scores
from benchtui.benchmark.runs import UNGRADED as UNGRADED
from benchtui.errors import InputError

#: The values of the policy's `ungraded`.
AS_SOURCE, OMIT, FAIL = "source", "omit", "fail"


def cells_of(board: Scores) -> pl.DataFrame:
    """Has a row for each scored item and model with an ungraded run.

    `place` and `column` locate it in `board.values`. It counts its `runs` and the `ungraded`, and has the
    mean score as `logged`, and over the `graded` runs. A mean is NaN where there is none.
    """
    if board.runs is None or "graded" not in board.runs.fields:
        return pl.DataFrame()
    cells = (
        board.runs.frame("graded")
        .group_by("row", "model")
        .agg(
            runs=pl.len(),
            ungraded=UNGRADED.sum(),
            logged=pl.mean("score"),
            graded=pl.col("score").filter(~UNGRADED).mean(),
        )
        .filter(pl.col("ungraded") > 0, pl.col("model").is_in(board.models))
        .collect()
    )
    cells = cells.filter(np.isin(cells["row"].to_numpy(), board.rows))
    return cells.with_columns(
        pl.col("logged", "graded").fill_null(np.nan),
        place=np.searchsorted(board.rows, cells["row"].to_numpy()),
        column=pl.col("model").cast(pl.Enum(board.models)).to_physical(),
    )


def _located(cells: pl.DataFrame) -> tuple[Rows, Rows]:
    """Gives the index of these cells in `Scores.values`."""
    return cells["place"].to_numpy().astype(np.intp), cells["column"].to_numpy().astype(np.intp)


def never_graded(board: Scores, cells: pl.DataFrame) -> Mask:
    """Marks, as `board.values` is laid out, where every run went ungraded. `cells` are from `cells_of`."""
    marked = np.zeros(board.values.shape, dtype=bool)
    if cells.height:
        marked[_located(cells.filter(pl.col("ungraded") == pl.col("runs")))] = True
    return marked


def recounted(board: Scores, how: str, worst: Floats) -> Scores:
    """Gives the scores with ungraded runs left out, or failed. `worst` is each scored item's worst score."""
    if how == AS_SOURCE or (cells := cells_of(board)).is_empty():
        return board
    # A score that could not be regraded stays missing.
    has_score = pl.Series(~np.isnan(board.values[_located(cells)]))
    cells = cells.filter(has_score | (cells["ungraded"] == cells["runs"]))
    at, graded = _located(cells), cells["graded"].to_numpy()
    if (np.abs(board.values[at] - cells["logged"].to_numpy()) > 1e-6).any():
        raise InputError(
            f'ungraded is "{how}", which takes an item\'s score to be the mean of its runs, and here '
            f'it is not. Leave out --samples, or set ungraded to "{AS_SOURCE}".'
        )
    values, lost = board.values.copy(), (cells["ungraded"] / cells["runs"]).to_numpy()
    values[at] = graded if how == OMIT else lost * worst[at[0]] + (1 - lost) * np.nan_to_num(graded)
    return replace(board, values=values)
