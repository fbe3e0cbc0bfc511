"""Small random benchmarks with awkward gaps, and random policies to go with them."""

import math
import random

import polars as pl

from benchtui.analysis.activities import builtin_activities
from benchtui.policy.composite import read_composite
from benchtui.policy.fields import FIELDS
from benchtui.policy.rules import RULES

TASKS = ("mathqa", "mmlu_a", "mmlu_b", "piqa")
AXES = ("pt", "sft", "rl")
ACTIVITIES = builtin_activities()["id"].to_list()


def random_tables(seed):
    """By file name, the rows of each table. Any table, column or cell may be absent."""
    r = random.Random(seed)
    tasks, size = r.sample(TASKS, r.choice([1, 2, 4, 4])), r.choice([1, 3, 8, 8, 40])
    keys = [{"task": task, "item": str(n)} for task in tasks for n in range(r.randint(1 + size // 2, size))]

    def some():
        share = r.choice([0.2, 0.6, 1, 1])
        return [key for key in keys if r.random() < share] or keys[:1]

    def number(low, high):
        return low + (high - low) * (r.randint(0, 4) / 4 if seed % 2 else r.random())  # odd seeds tie

    def stated(**draws):
        return [key | {name: draw() for name, draw in draws.items()} for key in some()]

    def repeated(*levels, **names):
        rows, kept = some(), r.choice([0.7, 1])
        for name, values in names.items():
            rows = [row | {name: value} for row in rows for value in values]
        return [
            row | {"score": r.choice(levels) if levels else number(0, 1)} for row in rows if r.random() < kept
        ]

    models = [f"m{n}" for n in range(r.choice([1, 2, 4, 11]))]
    outcomes = r.choice([(0.0, 1.0), ()])
    scores = [
        key | {"model": model, "score": r.choice(outcomes) if outcomes else number(0, 1)}
        for key in some()
        for model in models
        if model != "m1" or seed % 3 or r.random() < 0.7
    ]
    rankings = [
        key | {"perspective": side, "rater": rater, "ranked_gwa_ids": r.sample(ACTIVITIES, r.randint(1, 5))}
        for rater in ("one", "two")[: r.randint(1, 2)]
        for key in some()
        for side in ("automation", "augmentation")
        if r.random() < 0.9
    ]
    by_benchmark = [
        {"model": model, "benchmark": task, "score": number(0, 100)} for model in models for task in TASKS
    ]
    if r.random() < 0.06:
        return {"benchmarks": [row for row in by_benchmark if r.random() < 0.9]}
    chances = {
        "rankings": (0.5, rankings),
        "framings": (0.2, stated(welfare_auto=lambda: number(1, 5), welfare_aug=lambda: number(1, 5))),
        "own": (0.2, stated(welfare=lambda: number(0, 3))),
        "costs": (0.2, stated(cost=lambda: r.choice([math.inf, number(10, 900), number(10, 900)]))),
        **{axis: (0.35, stated(**{f"beta_{axis}": lambda: number(-0.01, 0.03)})) for axis in AXES},
        "sigmas": (0.5, stated(sigma=lambda: number(0, 0.3), mean_score=lambda: number(0, 1))),
        "seeds": (0.35, repeated(seed=range(r.randint(1, 4)), checkpoint=range(r.randint(1, 3)))),
        "efforts": (0.3, repeated(axis=AXES[: r.randint(1, 3)], effort=(0, 1, 5, 20)[: r.randint(2, 4)])),
        "scores": (0.85, scores),
        "text": (0.6, [k | {"text": "Q", "choices": list("abc"), "answer": r.randrange(3)} for k in keys]),
        "clusters": (0.3, [k | {"family": r.choice("xy"), "passage": r.choice("pqr")} for k in keys]),
    }
    tables = {name: rows for name, (chance, rows) in chances.items() if rows and r.random() < chance}
    return tables or {"scores": scores}


def write_tables(tables, folder):
    for name, rows in tables.items():
        pl.DataFrame(rows, infer_schema_length=None).write_parquet(folder / f"{name}.parquet")
    return [folder / f"{name}.parquet" for name in tables]


def random_changes(r, dataset, most=5):
    """A few settings for `Policy.replace`. Most suit the dataset, and some do not."""
    task, item, family = dataset.items.select("task", "item", "family").row(r.randrange(dataset.items.height))
    options = {
        "rule": [None, *(name for name in RULES if name != "given")],
        "missing": list(FIELDS["missing"].choices),
        "pareto": list(FIELDS["pareto"].choices),
        "risk": [0.01, 1, 100],
        "mix": [0, 0.3, 1],
        "floor": [0, 1, 2.5],
        "threshold": [2, 3, 3.5],
        "top": [1, 3, 5],
        "rank_weights": ["equal", "harmonic"],
        "judges": [(), dataset.judges[::-1]],
        "prices": [{}, {"sft": 20}],
        "covariance": [0, 0.5],
        "mean_min": [0, 0.4],
        "anchor_max": [0.5, 1],
        "variance_min": [0, 0.01],
        "adjust_position": [False, True],
        "within_family": [False, True],
        "task_multipliers": [{}, {task: r.choice([0, 3])}],
        "family_multipliers": [{}, {family: 0.5}],
        "item_multipliers": [{}, {task: {item: r.choice([0, 7])}}],
        "pins": [{}, {task: {item: r.choice([0, 0.5, 2])}}],
        "excluded": [{}, {task: [item]}],
        "exclude_where": ["", f"task = '{task}'", "item < 2"],
        "resample": ["item", "task", "family", "passage"],
        "seed": [0, 1],
    }
    changes = {name: r.choice(options[name]) for name in r.sample(list(options), r.randint(0, most))}
    if r.random() < 0.5:
        changes["rule"] = r.choice(options["rule"])
    if r.random() < 0.5:
        changes["composite"] = _random_composite(r, task, family)
    return changes


def _random_composite(r, task, family):
    by, name = r.choice([("task", task), ("task", task), ("family", family)])
    own = [{"weight": 3}, {"weight": 0}, {"direction": "lower"}, {"baseline": 0.2, "reference": 0.7}]
    gates = [{"component": task, "at_least": 0.5}, {"where": "item < 3", "at_most": 0.6, "min_items": 2}]
    options = {
        "aggregate": ["mean", "geometric", "minimum", "win-rate"],
        "missing": ["no-rank", "block", "baseline", "renormalize"],
        "clamp": ["none", "below", "above", "both"],
        "baseline": [0, 0.25, "chance"],
        "weight": [1],
        "components": [{name: each} for each in own],
        "gates": [{"gate": gate} for gate in gates],
        "capabilities": [{"covered": [task], "gap": []}],
    }
    chosen = {key: r.choice(values) for key, values in options.items() if r.random() < 0.45}
    return read_composite({"by": by, **chosen})
