"""Prints how well `suspicion` orders items that people labelled, as the table in docs/method/faults.md.

Scores are computed on all the items, with no labels, and judged on the labelled ones.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import benchtui
from benchtui.analysis.suspicion import assess, strengths
from benchtui.audit.groups import groups
from benchtui.benchmark.dataset import KEY

DATA = Path(__file__).resolve().parents[2] / "shared/data"
BOARDS = {
    "MMLU, 10 models": ("mmlu-10-responses", "mmlu"),
    "MMLU, 83 models, scores only": ("mmlu-83-models", "mmlu"),
    "MMLU-Pro, 29 models": ("mmlu-pro-29-models", "mmlu-pro"),
}
DRAWS = 20


def labels_of(audit, path):
    """By row, 1 for a faulty item, 0 for a sound one, and NaN without a verdict."""
    labels = pl.read_parquet(path).rename({"doc_id": "item"}, strict=False).cast({"item": pl.String})
    joined = audit.dataset.items.join(labels, on=KEY, how="left", maintain_order="left")
    return joined["faulty"].cast(pl.Float64).to_numpy()


def judged(score, faulty):
    """Gives the average precision, and the share of faults in the first 100. Tied items enter together."""
    known = ~np.isnan(faulty) & ~np.isnan(score)
    _, level = np.unique(-score[known], return_inverse=True)
    hits = np.bincount(level, faulty[known])
    found, read = hits.cumsum(), np.bincount(level).cumsum()
    return hits @ (found / read) / found[-1], np.interp(100, [0, *read], [0, *found]) / 100


def with_less_data(audit, faulty):
    """Gives the mean average precision with five random models, and with a random half of the tasks."""
    board, task, rng = audit.dataset.scores, groups(audit).task, np.random.default_rng(0)

    def precision(rows, models):
        part = np.ix_(rows, models)
        answers = board.responses.chosen[part] if board.responses else None
        found = assess(board.values[part], strengths(board.values[part]), task[rows], answers)
        return judged(found.suspicion, faulty[rows])[0]

    rows, models, tasks = board.rows, np.arange(len(board.models)), np.unique(task)
    few = [precision(rows, rng.choice(models, 5, replace=False)) for _ in range(DRAWS)]
    halves = (np.isin(task, rng.choice(tasks, (len(tasks) + 1) // 2, replace=False)) for _ in range(DRAWS))
    return np.mean(few), np.mean([precision(rows[half], models) for half in halves])


def main(data):
    print("| Leaderboard | Chance | Low mean | `suspicion` | First 100 | Five models | Half the tasks |")
    print("|---|---|---|---|---|---|---|")
    for name, (board, labels) in BOARDS.items():
        audit = benchtui.load(data / f"leaderboards/{board}.parquet")
        items, faulty = audit.items(), labels_of(audit, data / f"fault-labels/{labels}.parquet")
        precision, first = judged(items["suspicion"].to_numpy(), faulty)
        plain = judged(-items["model_mean"].to_numpy(), faulty)[0]
        few, half = with_less_data(audit, faulty)
        cells = [f"{figure:.3f}" for figure in (np.nanmean(faulty), plain, precision, few, half)]
        print(f"| {' | '.join([name, *cells[:3], f'{first:.0%}', *cells[3:]])} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else DATA)
