"""Scoring new models on an edition with many corrected keys."""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import benchtui
from tests.benchmarks.measure import median_times, run_program, within

ITEMS, OPTIONS, CORRECTED = 12_000, 10, 10_000


def _answers(items, prefix, models, random):
    keys = items["answer"].to_numpy()
    tables = []
    for model in range(models):
        picks = np.where(random.random(ITEMS) < 0.6, keys, random.integers(OPTIONS, size=ITEMS))
        letters = pl.Series(list("ABCDEFGHIJ"))[picks]
        tables.append(
            items.select(
                "task", "item", model=pl.lit(f"{prefix}{model}"), score=picks == keys, response=letters
            )
        )
    return pl.concat(tables)


def corrected_keys():
    random = np.random.default_rng(0)
    items = pl.DataFrame(
        {
            "task": "quiz",
            "item": range(ITEMS),
            "text": [f"Question {item}?" for item in range(ITEMS)],
            "choices": [[f"{item} and {option}" for option in range(OPTIONS)] for item in range(ITEMS)],
            "answer": random.integers(OPTIONS, size=ITEMS),
        }
    )
    keys = {"quiz": {str(item): (key + 1) % OPTIONS for item, key in enumerate(items["answer"][:CORRECTED])}}
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        items.write_parquet(folder / "items.parquet")
        _answers(items, "new", 5, random).write_parquet(folder / "new.parquet")
        audit = benchtui.load(_answers(items, "reference", 10, random), items)
        audit.freeze().save(folder / "plain")
        audit.with_policy(keys=keys).freeze().save(folder / "corrected")

        def score(edition):
            sources = folder / edition, folder / "new.parquet", folder / "items.parquet"
            run_program(sys.executable, "-m", "benchtui", "score", *sources)

        ours, plain = median_times(partial(score, "corrected"), partial(score, "plain"), repeats=3)
    yield within(f"`score` with {CORRECTED:,} corrected keys", ours, "with none", plain, 1.5)


ROWS = [corrected_keys]
