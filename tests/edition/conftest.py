import numpy as np
import polars as pl
import pytest

import benchtui

ITEMS = pl.DataFrame(
    {
        "task": ["sums"] * 24 + ["words"] * 16,
        "item": [str(n) for n in (*range(24), *range(16))],
        "text": [f"Secret question {n}?" for n in range(40)],
        "choices": [[f"{letter}{n}" for letter in "wxyz"] for n in range(40)],
        "answer": [n % 4 for n in range(40)],
    }
)


def answers(skills, seed=0, items=ITEMS):
    """Each model picks the key with the chance that is its skill, and otherwise the option after it."""
    random, tables = np.random.default_rng(seed), []
    for model, skill in skills.items():
        right = random.random(items.height) < skill
        chosen = np.where(right, items["answer"], (items["answer"] + 1) % 4)
        table = items.select("task", "item", model=pl.lit(model))
        tables.append(table.with_columns(score=right * 1.0, response=pl.Series(list("ABCD"))[chosen]))
    return pl.concat(tables)


@pytest.fixture
def items():
    return ITEMS


@pytest.fixture
def reference():
    return answers({"low": 0.3, "fair": 0.5, "good": 0.7, "best": 0.9})


@pytest.fixture
def new():
    return answers({"new": 0.6}, seed=1)


@pytest.fixture
def freeze(reference):
    """Freezes the reference models under a policy's settings."""
    return lambda size=None, **policy: benchtui.load(reference, ITEMS).with_policy(**policy).freeze(size)


@pytest.fixture
def files(reference, new, tmp_path, monkeypatch):
    """Writes the sources in the working folder, and names those of the audit."""
    monkeypatch.chdir(tmp_path)
    reference.write_csv("scores.csv")
    new.write_csv("new.csv")
    ITEMS.write_parquet("text.parquet")
    return "scores.csv", "text.parquet"
