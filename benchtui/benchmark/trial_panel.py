"""A seed panel after some items' keys or wording have changed."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from benchtui.benchmark.dataset import Panel
from benchtui.benchmark.runs import Runs


def under_runs(panel: Panel, rows: Collection[int], runs: Runs | None) -> Panel:
    """Give `rows` the runs' present scores, where the panel's repeats are those runs, and otherwise none.

    They are the runs if a checkpoint is a model, and its repeats have that model's logged scores in order.
    """
    outdated = pl.col("row").is_in(pl.Series(list(rows), dtype=pl.UInt32).implode())
    others = panel.frame.filter(~outdated)
    if runs is None or panel.probability:
        return replace(panel, frame=others)
    cell, seed = ["row", "model"], pl.col("seed").cast(pl.String)
    place = {"place": pl.int_range(pl.len()).over(cell), "repeats": pl.len().over(cell)}
    repeats = panel.frame.filter(outdated).with_columns(model=pl.col("checkpoint").cast(pl.String))
    repeats = repeats.sort(seed.cast(pl.Int64, strict=False), "seed").with_columns(**place)
    trials = (
        runs.logged.frame()
        .filter(outdated)
        .drop_nulls("score")
        .rename({"score": "logged"})
        .join(runs.frame().filter(outdated).rename({"score": "new"}), [*cell, "trial"])
        .sort("trial")
        .with_columns(**place)
    )
    both = repeats.join(trials, [*cell, *place], maintain_order="left")
    both = both.filter(((pl.col("score") - pl.col("logged")).abs() < 1e-6).all().over(cell))
    regraded = both.with_columns(score="new").drop_nulls("score").select(panel.frame.collect_schema().names())
    return replace(panel, frame=pl.concat([others, regraded.collect().lazy()]))
