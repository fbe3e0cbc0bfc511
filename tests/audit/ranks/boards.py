"""Small leaderboards, written out in full."""

import numpy as np
import polars as pl

from benchtui.api import Audit
from benchtui.benchmark.dataset import Dataset, Scores
from benchtui.policy.file import FORMAT, from_dict

#: Task means: A 1, 1/2; B 1/2, 1; C 1/4, 1/2. Over all six items: A 5/6, B 4/6, C 2/6.
TWO_TASKS = {
    "big": {"A": [1, 1, 1, 1], "B": [1, 0, 1, 0], "C": [0, 0, 0, 1]},
    "small": {"A": [1, 0], "B": [1, 1], "C": [0, 1]},
}
#: D has only the first two items of big, and gets them right.
WITH_A_GAP = {
    "big": {**TWO_TASKS["big"], "D": [1, 1, None, None]},
    "small": {**TWO_TASKS["small"], "D": [None, None]},
}


def scores_of(tasks, **more):
    models = tuple(next(iter(tasks.values())))
    values = np.array([[x for task in tasks.values() for x in task[model]] for model in models], float).T
    return Scores(models, np.arange(len(values)), values, **more)


def audit_of(tasks, columns=None, scores=None, rule="uniform", **policy):
    """`tasks` is task, then model, then its scores. `policy` is as in a policy file."""
    keys = [(task, str(i)) for task, by in tasks.items() for i in range(len(next(iter(by.values()))))]
    items = pl.DataFrame(keys, ["task", "item"], orient="row").with_columns(family="task")
    items = items.with_columns(pl.Series(name, values) for name, values in (columns or {}).items())
    return Audit(
        Dataset(items, scores_of(tasks, **(scores or {}))),
        from_dict({"format": FORMAT, "rule": rule, **policy}),
    )


def write_scores(path, tasks):
    rows = [
        (task, item, model, score)
        for task, by in tasks.items()
        for model, scores in by.items()
        for item, score in enumerate(scores)
        if score is not None
    ]
    pl.DataFrame(rows, ["task", "item", "model", "score"], orient="row").write_csv(path)
    return path
