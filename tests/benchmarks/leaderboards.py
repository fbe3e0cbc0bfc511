"""Leaderboards with thousands of models or tasks. The commands are timed by the CPU that they use."""

import os
import resource
from time import process_time
from typing import NamedTuple

import numpy as np
import polars as pl

from tests.benchmarks.inputs import FOLDER
from tests.benchmarks.measure import PROGRAM, Result, medians, megabytes, run_program, within

REPLICATES = 1000  # the default policy's


class Cost(NamedTuple):
    cpu: float
    seconds: float
    peak_memory: int


def simulated_scores(items, models, tasks=20):
    """A long table of 0/1 scores. The tasks differ in size, so that the rule macro swaps some models."""
    path = FOLDER / f"scores-{items}-items-{models}-models-{tasks}-tasks.parquet"
    if not path.exists():
        random = np.random.default_rng(0)
        ability, difficulty = (random.normal(size=count).astype(np.float32) for count in (models, items))
        extra = random.choice(tasks, items - tasks, p=random.dirichlet(np.full(tasks, 3.0)))
        names = [f"task-{task}" for task in np.sort(np.append(np.arange(tasks), extra))]
        solved = random.random((models, items), np.float32) < 1 / (1 + np.exp(difficulty - ability[:, None]))
        keys = pl.LazyFrame({"task": names, "item": range(items)})
        who = pl.LazyFrame({"model": [f"simulated/model-{model}" for model in range(models)]})
        table = who.join(keys, how="cross", maintain_order="left_right")
        FOLDER.mkdir(parents=True, exist_ok=True)
        scores = pl.LazyFrame({"score": solved.ravel().astype(np.int8)})
        pl.concat([table, scores], how="horizontal").sink_parquet(scratch := path.with_suffix(".part"))
        scratch.rename(path)
    return path


def cost(command, scores, *options, output="txt", environment=()):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, target = used(), FOLDER / f"{command}.{output}"
    options = ("--rule", "macro", *options)
    form = ("--format", "table") if output == "txt" else ()
    run = run_program("env", *environment, PROGRAM, command, scores, *options, *form, "-o", target, "--force")
    target.unlink()
    return Cost(used() - start, run.seconds, run.peak_memory)


def memory(work, peak, most):
    return Result(work, megabytes(peak), "", f"at most {megabytes(most)}", megabytes(peak), peak <= most)


def many_models():
    few, many = simulated_scores(2000, 500), simulated_scores(2000, 5000)
    trials = [("ranks", path, output) for path in (many, few) for output in ("txt", "json")]
    trials.append(("report", many, "html"))
    runs = [[cost(command, path, output=output) for command, path, output in trials] for _ in range(3)]
    table, json, small_table, small_json, report = (Cost(*run) for run in np.median(runs, axis=0))
    for work, ours, baseline in (
        ("`ranks`", table, small_table),
        ("`ranks` as JSON, with every reversal", json, small_json),
    ):
        work = f"{work}, 2,000 items by 5,000 models"
        yield within(f"{work}: CPU", ours.cpu, "500 models", baseline.cpu, 10)
        yield memory(f"{work}: memory", ours.peak_memory, 800e6)
    work = "`report`, 2,000 items by 5,000 models"
    yield within(f"{work}: CPU", report.cpu, "`ranks`", table.cpu, 3)
    yield memory(f"{work}: memory", report.peak_memory, 1e9)


def many_tasks():
    paths = [simulated_scores(20_000, 200, tasks) for tasks in (2000, 20)]
    many, few = medians(*(lambda path=path: cost("ranks", path).cpu for path in paths), repeats=3)
    yield within("`ranks`, 20,000 items by 200 models in 2,000 tasks: CPU", many, "20 tasks", few, 2)


def many_scores():
    run, work = cost("ranks", simulated_scores(20_000, 5000)), "`ranks`, 20,000 items by 5,000 models"
    random = np.random.default_rng(0)
    # Each resample is scored twice: uniform, and weighted.
    draws, scores = random.random((2 * REPLICATES, 20_000)), random.random((20_000, 5000))
    start = process_time()
    np.matmul(draws, scores)
    yield within(f"{work}: CPU", run.cpu, "its bootstrap's matrix product", process_time() - start, 5)
    yield memory(f"{work}: memory", run.peak_memory, 3e9)


def blas_threads():
    path, work = simulated_scores(200_000, 10), "`ranks`, 200,000 items by 10 models"
    threads = [[f"OPENBLAS_NUM_THREADS={count}"] for count in (os.cpu_count(), 1)]
    runs = np.median([[cost("ranks", path, environment=each) for each in threads] for _ in range(3)], axis=0)
    every, one = (Cost(*run) for run in runs)
    yield within(f"{work}: CPU", every.cpu, "one BLAS thread", one.cpu, 1.5)
    yield within(f"{work}: clock", every.seconds, "one BLAS thread", one.seconds, 1)


ROWS = [many_models, many_tasks, many_scores, blas_threads]
