"""Counts of successes and trials, as a row for each trial."""

from collections.abc import Sequence
from zlib import crc32

import polars as pl

from benchtui.errors import InputError
from benchtui.sources import limits
from benchtui.sources.formats import cells
from benchtui.sources.formats.raw_table import LINE, RawTable

MOST_TRIALS = 20_000_000


def as_trials(table: RawTable, successes: str, trials: str, key: Sequence[str]) -> RawTable:
    """The table with each row once for each trial, which `sample` numbers. `successes` becomes 1 or 0."""
    table = table.held()
    table = table.with_columns(*(cells.finite(table, name).alias(name) for name in (successes, trials)))
    won, tried = pl.col(successes), pl.col(trials)
    sound = (won % 1 == 0) & (tried % 1 == 0) & won.is_between(0, tried)
    unsound = table.frame.filter(won.is_not_null() & ~sound.fill_null(False)).select(LINE, won, tried)
    for line, count, out_of in table.collect(unsound.head(1)).rows():
        raise InputError(
            f"{table.name}, {table.unit} {line:,}: {count:g} successes cannot come of "
            f"{'an unknown number of' if out_of is None else f'{out_of:g}'} trials. Give two whole numbers, "
            f"the first no larger. If {successes} is a score, add --map score={successes}."
        )
    size = table.select(tried.clip(0).sum()).item()
    limits.check(table.name, "trials", int(size), MOST_TRIALS, "Give each item's share of successes instead.")
    # Counts do not say which trials succeeded. Were it always the first, trial 1 would seem a lucky run.
    labels = table.select(pl.concat_str(key, separator="/", ignore_nulls=True)).to_series()
    start = pl.lit(pl.Series([crc32(label.encode()) for label in labels], dtype=pl.Int64))
    rows = table.frame.drop("sample", strict=False).with_columns(
        __start__=start, sample=pl.int_ranges(1, tried.fill_null(0).clip(1).cast(pl.Int64) + 1)
    )
    passed = pl.when(tried > 0).then((pl.col("sample") + pl.col("__start__")) % tried < won).cast(pl.Float64)
    rows = rows.explode("sample").with_columns(passed.alias(successes)).drop("__start__", trials)
    return table.with_frame(table.collect(rows))
