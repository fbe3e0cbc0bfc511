"""Print the table in docs/method/subsets.md, from the leaderboards in ../shared/data."""

from pathlib import Path
from time import process_time

import numpy as np

import benchtui
from benchtui.analysis.subset import Sampler
from benchtui.analysis.subset_trials import Trial, trials

DATA = Path(__file__).resolve().parents[2] / "shared/data/leaderboards"
SIZES = {"arc-212-models": 100, "mmlu-83-models": 50, "mmlu-pro-29-models": 100, "mmlu-10-models": 200}
SEEDS = 10


def row(name: str, runs: list[Trial]) -> str:
    error, random_error, tau, random_tau, coverage = np.mean([run[3:] for run in runs], axis=0)
    errors = f"{100 * error:.1f} | {100 * random_error:.1f} | {error / random_error:.2f}"
    case = f"{name}, {runs[0].size} | {runs[0].test}"
    return f"| {case} | {errors} | {tau:.2f}, {random_tau:.2f} | {coverage:.0%} |"


print("| Data, items kept | Held out | Error | Random | Ratio | Tau, and random's | Coverage |")
print("|---" * 7 + "|")
seconds = {}
for name, size in SIZES.items():
    dataset = benchtui.load(DATA / f"{name}.parquet").dataset
    scores = dataset.scores
    assert scores is not None
    weights, tasks = np.ones(len(scores.rows)), dataset.items["task"].rank("dense").to_numpy()[scores.rows]
    runs = [trials(scores.values, weights, tasks, scores.models, [size], seed) for seed in range(SEEDS)]
    for test in zip(*runs, strict=True):
        print(row(name, list(test)), flush=True)
    start = process_time()
    Sampler(scores.values, weights, tasks).draw(size, np.random.default_rng(0))
    seconds[name] = round(process_time() - start, 2)
print("\nSeconds of CPU for one draw:", seconds)
