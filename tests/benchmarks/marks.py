"""Finding marked items again, where thousands of them share their text."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchtui.benchmark.dataset import Dataset
from benchtui.store.store import Store
from tests.benchmarks.measure import median_times, within


def pictures(count, first_id, distinct=False):
    number = pl.int_range(count)
    text = pl.format("What is shown in {}?", number if distinct else pl.lit("the picture"))
    items = pl.select(item=(number + first_id).cast(pl.String), text=text)
    return Dataset(items.with_columns(task=pl.lit("t"), choices=["yes", "no"], answer=pl.lit(0, pl.Int32)))


def marks_on_twins():
    """Every item is marked, and then every item gets another id."""
    with TemporaryDirectory() as folder:
        openings = []
        for count, distinct in ((10_000, False), (10_000, True), (100_000, False)):
            path = Path(folder, f"{count}-{distinct}.db")
            Store(pictures(count, 0, distinct), path).mark(range(count), "flagged")
            openings.append(partial(Store, pictures(count, count, distinct), path))
        twins, apart, more = median_times(*openings, repeats=3)
    yield within("Match 10,000 marks on items that share their text", twins, "distinct texts", apart, 5)
    yield within("The same, at 10x the items", more, "10,000 items", twins, 13)


ROWS = [marks_on_twins]
