"""Tells twins from items that only share an input, as "take" does in tasks that reverse and translate it.

What such a task asks is in its instructions, which the items lack. So two tasks are known to ask different
things by their answers to the inputs that they share.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from benchtui.benchmark.dataset import Rows

#: Faulty keys are far rarer than this, so tasks that clash on this share of inputs ask different things.
CLASHING = 0.2
FEW, MANY = 3, 10  # clashes that show it between two tasks, and within one that mixes several questions
BARE_WORDS, BARE_LETTERS = 3, 30
_NEIGHBOURS = 32  # an item is compared with this many others that have its input


class Links(NamedTuple):
    twins: Rows  # pairs of `at`
    unlike: set[tuple[int, int]]  # pairs of tasks that ask different things, the lower first


def is_bare(text: pl.Expr, choices: pl.Expr) -> pl.Expr:
    """A word or two, with no options, asks nothing by itself."""
    short = (text.str.len_chars() <= BARE_LETTERS) & (text.str.count_matches(" ", literal=True) < BARE_WORDS)
    return short & choices.is_null() & ~text.str.contains(r"[?？]")


def link_twins(items: pl.DataFrame, task_sizes: Rows) -> Links:
    """Items have `at`, `input` (equal for equal content), `task` (a number), `answer` and `bare`."""
    items = items.filter(pl.col("input").is_duplicated())
    alike = items.select("at", first=pl.col("at").min().over("input", "task", "answer"))
    firsts = items.filter(alike["at"] == alike["first"]).sort("input", "task", "at")
    pairs = _pairs(firsts).with_columns(clash=~pl.col("agree").any().over("input", "task", "other_task"))

    tasks = ["task", "other_task"]
    shared, clashes = (
        inputs.n_unique().over(tasks) for inputs in (pl.col("input"), pl.col("input").filter("clash"))
    )
    smaller = pl.Series(np.minimum(*(task_sizes[pairs[side].to_numpy()] for side in tasks)))
    apart = pl.col("task") != pl.col("other_task")
    enough = (
        pl.when(pl.col("bare").mean().over(tasks) > 0.5)
        .then(apart | (clashes >= MANY))
        .otherwise(apart & (clashes >= FEW) & (clashes > CLASHING * pl.lit(smaller)))
    )
    pairs = pairs.with_columns(unlike=enough & (clashes > CLASHING * shared))
    # In a task that mixes questions, another answer is no sign of another key.
    mixed = pairs.filter("unlike", ~apart)["task"].implode()
    other_key = pl.col("clash") & ~pl.any_horizontal(pl.col(tasks).is_in(mixed))
    twins = pairs.filter(~pl.col("unlike"), pl.col("agree") | other_key).select("at", "other_at")
    return Links(
        np.vstack([alike.to_numpy(), twins.to_numpy()]).astype(np.intp),
        set(pairs.filter("unlike", apart).select(tasks).unique().rows()),
    )


def _pairs(items: pl.DataFrame) -> pl.DataFrame:
    """Pairs each of the sorted items with those after it that have its input."""
    inputs, ones, others = items["input"].to_numpy(), [], []
    places = np.arange(items.height)
    for step in range(1, _NEIGHBOURS + 1):
        places = places[places + step < items.height]
        places = places[inputs[places] == inputs[places + step]]
        ones.append(places)
        others.append(places + step)
    one, other = items[np.concatenate(ones)], items.select("at", "task", "answer")[np.concatenate(others)]
    return one.drop("answer").with_columns(
        other_at=other["at"],
        other_task=other["task"],
        agree=(one["answer"] == other["answer"]).fill_null(True),
    )
