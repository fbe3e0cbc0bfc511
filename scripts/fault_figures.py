"""Prints the tables of docs/method/faults.md: how well faults are found, against people's labels.

Scores are computed on all the items, with no labels, and judged on the labelled ones. In a review, the
labels stand in for the analyst, who is shown only labelled items.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import hypergeom

import benchtui
from benchtui.analysis import fault_model
from benchtui.analysis.spot_check import faults_outside
from benchtui.analysis.suspicion import assess, strengths
from benchtui.audit.groups import groups
from benchtui.audit.items.fault_chances import evidence, signs
from benchtui.audit.items.suspects import suspects
from benchtui.benchmark.dataset import KEY

DATA = Path(__file__).resolve().parents[2] / "shared/data"
BOARDS = {
    "MMLU, 10 models": ("mmlu-10-responses", "mmlu"),
    "MMLU, 83 models, scores only": ("mmlu-83-models", "mmlu"),
    "MMLU-Pro, 29 models": ("mmlu-pro-29-models", "mmlu-pro"),
}
LITE = "SWE-bench Lite, 10 agents"
#: Each data set's sources, with the items' text, and then its labels.
REVIEWED = {
    **{
        name: (
            f"leaderboards/{board}.parquet",
            "leaderboards/mmlu-pro-items.parquet" if "pro" in board else "olmes-text/items.parquet",
            f"fault-labels/{labels}.parquet",
        )
        for name, (board, labels) in BOARDS.items()
    },
    LITE: tuple(f"agents/swe-bench-lite/{name}.parquet" for name in ("runs-10-agents", "items", "labels")),
}
DRAWS = 20
SPOT_CHECK = 100


def labels_of(audit, path, column="faulty"):
    """By row, 1 for a faulty item, 0 for a sound one, and NaN without a verdict."""
    labels = pl.read_parquet(path).rename({"doc_id": "item"}, strict=False).cast({"item": pl.String})
    return _by_row(audit, labels, column)


def _by_row(audit, table, column):
    keys = [key for key in KEY if key in table]
    joined = audit.dataset.items.select(keys).join(table, on=keys, how="left", maintain_order="left")
    return joined[column].cast(pl.Float64).to_numpy()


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


def review(known, faulty, reviews):
    """Reads the likeliest labelled item, again and again. Gives the rows read, and each one's chance then."""
    rows = np.flatnonzero(~np.isnan(faulty))
    known, truth = (
        fault_model.Evidence(known.values[:, rows], known.priors, known.task[rows]),
        faulty[rows] > 0,
    )
    read, foreseen = np.zeros(0, np.intp), []
    for _ in range(reviews):
        chances = fault_model.chances(known, fault_model.fit(known, read, truth[read]))
        chances[read] = -1
        read = np.append(read, chances.argmax())
        foreseen.append(chances.max())
    return rows[read], np.array(foreseen)


def opened(data, name):
    *sources, labels = (data / path for path in REVIEWED[name])
    audit = benchtui.load(*sources)
    return audit, np.where(np.isnan(suspects(audit).suspicion), np.nan, labels_of(audit, labels))


def spot_check_of(unread, left):
    """The chance that the interval covers the faults then left, and the median error, over all samples."""
    found = np.arange(min(left, SPOT_CHECK, 30) + 1)
    chance = hypergeom.pmf(found, unread, left, SPOT_CHECK)
    estimate, low, high = np.array([faults_outside(unread, SPOT_CHECK, each) for each in found]).T
    errors = np.abs(estimate - (left - found))
    order = np.argsort(errors)
    median = errors[order][np.searchsorted(chance[order].cumsum(), 0.5)]
    return chance @ ((low <= left - found) & (left - found <= high)), median


def heading(*titles):
    print(f"\n| {' | '.join(titles)} |\n|{'---|' * len(titles)}")


def line(*cells):
    print(f"| {' | '.join(map(str, cells))} |")


def found_at(faulty, rows, stops):
    return np.array([faulty[rows[:stop]].sum() for stop in stops])


def listed(counts):
    return ", ".join(f"{count:.0f}" for count in counts)


def queue_table(data):
    heading("Data", "Faults", "Reviews", "Fixed order", "Learning", "Foreseen", "Left", "Error", "Covered")
    for name in REVIEWED:
        audit, faulty = opened(data, name)
        labelled = np.flatnonzero(~np.isnan(faulty))
        stops = (100, 200, 300) if len(labelled) > 1000 else (25, 50, 100)
        fixed = labelled[np.argsort(-suspects(audit).suspicion[labelled], kind="stable")]
        read, foreseen = review(evidence(audit), faulty, stops[-1])
        left = int(np.nansum(faulty) - faulty[read].sum())
        covered, error = spot_check_of(len(labelled) - len(read), left)
        orders = (listed(found_at(faulty, rows, stops)) for rows in (fixed, read))
        faults = f"{np.nansum(faulty):.0f} of {len(labelled):,}"
        line(
            name,
            faults,
            listed(stops),
            *orders,
            f"{foreseen.sum():.0f}",
            left,
            f"{error:.0f}",
            f"{covered:.0%}",
        )


def recorded_verdicts(audit, data):
    table = pl.read_parquet(data / "fault-labels/model-verdicts.parquet")
    runs = table.with_columns(item=pl.col("doc_id").cast(pl.String)).group_by("judge", "prompt")
    return {", ".join(name): _by_row(audit, run, "says_faulty") for name, run in runs}


def with_judges(audit, verdicts):
    return fault_model.gather(suspects(audit).suspicion, groups(audit).task, signs(audit), verdicts)


def judge_table(data):
    audit, everything = opened(data, "MMLU, 10 models")
    runs, rng = recorded_verdicts(audit, data), np.random.default_rng(0)
    seen = np.where(np.isnan(list(runs.values())).all(axis=0), np.nan, everything)

    def agreement(said):
        return np.nansum(said * seen) / np.nansum(said + seen)  # half the F1 score

    def found(faulty, stops, *panels):
        reads = (review(with_judges(audit, panel), faulty, stops[-1])[0] for panel in panels)
        return ", ".join(
            f"{n:.{int(len(panels) > 1)}f}" for n in np.mean([found_at(faulty, r, stops) for r in reads], 0)
        )

    def simulated(right, faulty):
        return [[np.where(rng.random(len(faulty)) < right, faulty, 1 - faulty)] for _ in range(DRAWS)]

    best = max(sorted(runs), key=lambda name: agreement(runs[name]))
    stops = {"seen": (25, 100, 150), "all": (100, 200, 300)}
    heading(
        "Judge",
        f"Of {np.sum(seen >= 0)} judged items, in {listed(stops['seen'])}",
        f"Of all {np.sum(everything >= 0):,}, in {listed(stops['all'])}",
    )
    for name, panels in {
        "None": [[]],
        f"The recorded run that agrees best ({best})": [[runs[best]]],
        f"The mean of the {len(runs)} recorded runs": [[said] for said in runs.values()],
        "Simulated, right 9 times in 10": simulated(0.9, everything),
        "Simulated, at random": simulated(0.5, everything),
    }.items():
        line(name, found(seen, stops["seen"], *panels), found(everything, stops["all"], *panels))


def leak_table(data):
    audit, _ = opened(data, LITE)
    items, leaks = audit.items(), labels_of(audit, data / REVIEWED[LITE][-1], "leaks_patch")
    heading("Leaks", "Chance", "High mean", "`leak`")
    scores = (judged(items[name].to_numpy(), leaks)[0] for name in ("model_mean", "leak"))
    line(LITE, *(f"{figure:.3f}" for figure in (leaks.mean(), *scores)))


def suspicion_table(data):
    heading("Leaderboard", "Chance", "Low mean", "`suspicion`", "First 100", "Five models", "Half the tasks")
    for name, (board, labels) in BOARDS.items():
        audit = benchtui.load(data / f"leaderboards/{board}.parquet")
        items, faulty = audit.items(), labels_of(audit, data / f"fault-labels/{labels}.parquet")
        precision, first = judged(items["suspicion"].to_numpy(), faulty)
        plain = judged(-items["model_mean"].to_numpy(), faulty)[0]
        few, half = with_less_data(audit, faulty)
        cells = [f"{figure:.3f}" for figure in (np.nanmean(faulty), plain, precision, few, half)]
        line(name, *cells[:3], f"{first:.0%}", *cells[3:])


if __name__ == "__main__":
    for table in (suspicion_table, queue_table, judge_table, leak_table):
        table(Path(sys.argv[1]) if len(sys.argv) > 1 else DATA)
