"""Small audits, written as files and opened as a user would."""

import numpy as np
import polars as pl

import benchtui
from benchtui.benchmark.dataset import Dataset, Scores

OPTIONS = ["red", "green", "blue", "grey"]


def answered(folder, answers, options=OPTIONS, **own):
    """An item to each string of answers, and a model to each letter. The key is A, and "-" is no response."""
    scores = [
        {
            "model": f"m{model}",
            "task": "t",
            "item": item,
            "score": int(letter == "A"),
            "response": letter.strip("-"),
        }
        for item, letters in enumerate(answers)
        for model, letter in enumerate(letters)
    ]
    items = [
        {"task": "t", "item": item, "text": f"Question {item}?", "choices": options, "answer": 0, **own}
        for item in range(len(answers))
    ]
    pl.DataFrame(scores).write_parquet(folder / "scores.parquet")
    pl.DataFrame(items).write_parquet(folder / "items.parquet")
    return benchtui.load(folder / "scores.parquet", folder / "items.parquet")


def scored(values, task=None):
    """An audit of scores alone, given as items by models."""
    items, models = values.shape
    tasks = ["t"] * items if task is None else [f"t{each}" for each in task]
    table = pl.DataFrame({"task": tasks, "item": list(map(str, range(items))), "family": "f"})
    return benchtui.Audit(
        Dataset(table, Scores(tuple(f"m{n}" for n in range(models)), np.arange(items), values))
    )
