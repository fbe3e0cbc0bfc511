"""Small benchmarks that each lack something, for the tests of the findings and their panes."""

import numpy as np
import polars as pl

from benchtui.analysis.activities import ACTIVITY_IDS
from benchtui.api import Audit
from benchtui.benchmark.dataset import Dataset

ODD = "[red]x\x1b[2J 日本"


def benchmark(
    items=60, columns=(), raters=None, ids=ACTIVITY_IDS, framings=("automation", "augmentation"), **given
):
    """`columns` are drawn at random; `raters` says how many items each ranked."""
    rng = np.random.default_rng(0)
    tasks = sorted(["algebra_math", "history", "law", ODD][row % 4] for row in range(items))
    drawn = {
        "welfare_auto": rng.uniform(1, 5, items),
        "welfare_aug": rng.uniform(1, 5, items),
        "welfare": rng.uniform(0, 9, items),
        "cost": rng.lognormal(6, 2, items),
        "beta_sft": rng.normal(1e-5, 1e-5, items),
        "sigma": rng.uniform(0.05, 0.3, items),
        "mean_score": rng.uniform(0.2, 0.8, items),
    }
    table = pl.DataFrame({"task": tasks, "item": [str(row) for row in range(items)], "family": tasks})
    table = table.with_columns(*(pl.Series(name, drawn[name]) for name in columns), **given)
    ranked = [
        {"row": row, "task": tasks[row], "item": str(row), "perspective": framing, "rater": rater}
        | {"ranked_gwa_ids": rng.permutation(ids)[:5].tolist(), "rationale": "", "labelled_by": "model"}
        for rater, count in (raters or {}).items()
        for row in range(count)
        for framing in framings
    ]
    rankings = pl.DataFrame(ranked, schema_overrides={"row": pl.UInt32}) if ranked else None
    return Audit(Dataset(table, rankings=rankings, judges=tuple(raters or ()), sources=("/made-up",)))


EVERYTHING = ("beta_sft", "sigma", "mean_score")
PARTIAL = {
    "ids only": lambda: benchmark(),
    "one item": lambda: benchmark(1, EVERYTHING, {"a": 1, "b": 1}),
    "two items": lambda: benchmark(2, EVERYTHING, {"a": 2}),
    "sigma only": lambda: benchmark(columns=["sigma"]),
    "stated costs": lambda: benchmark(columns=["cost"]),
    "nothing improves": lambda: benchmark(beta_sft=-1.0).with_policy(rule="uniform"),
    "all filtered out": lambda: benchmark(columns=["cost", "sigma"], mean_score=0.99),
    "all equal": lambda: benchmark(welfare_auto=3.0, welfare_aug=3.0, cost=5.0, sigma=0.1),
    "own welfare": lambda: benchmark(columns=["welfare", *EVERYTHING]),
    "own welfare and rankings": lambda: benchmark(columns=["welfare"], raters={"a": 60}),
    "stated scores": lambda: benchmark(columns=["welfare_auto", "welfare_aug"]),
    "stated scores and rankings": lambda: benchmark(
        columns=["welfare_auto", "welfare_aug"], raters={"a": 60}
    ),
    "one framing": lambda: benchmark(raters={"a": 60, "b": 60}, framings=["augmentation"]),
    "dropped activities": lambda: benchmark(raters={"a": 60}, ids=["training_teaching"]),
    "partial judges": lambda: benchmark(columns=EVERYTHING, raters={"a": 50, "b": 30, ODD: 1}),
}
