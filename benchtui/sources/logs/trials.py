"""Agents' trials, which lie in many files, gathered into one log for each agent and benchmark."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from benchtui.benchmark.runs import FIELDS
from benchtui.sources.logs.model import UNKNOWN, Item, TaskLog, occurrences
from benchtui.sources.logs.totals import Total

FEEDBACK_LENGTH = 2000
#: The name of a job that says when it ran and not who did, as 2025-08-10__05-27-18 or run2 does.
_NUMBERED = re.compile(r"(?:run|job|results|[\d_.-])+")


class Measured(Struct, kw_only=True, gc=False):
    """What an agent spent on a run, and where its transcript is."""

    usd: float | None = None
    input_tokens: float | None = None
    output_tokens: float | None = None
    seconds: float | None = None
    steps: float | None = None
    #: A file, and after a # the place in it.
    transcript: str | None = None


class Trial(Measured, kw_only=True):
    """One try of one agent at one item."""

    id: str
    item: Item = UNKNOWN
    #: The source's own number for it, if it has one.
    number: int | None = None
    #: By metric, as its source counts them. Empty if the source leaves this trial out of its total.
    scores: Mapping[str, float]
    #: Whether a verifier gave a verdict. A trial with an exception often has one.
    graded: bool = True
    exception: str | None = None
    #: Why it failed, where that is not in the transcript: the tests, or the exception's message.
    feedback: str | None = None


def trial_log(
    path: Path, harness: str, model: str | None, task: str, trials: Sequence[Trial], main: str
) -> TaskLog:
    """The trials as a log. `path` is their file or their folder, and `main` the usual metric's name."""
    ids = [trial.id for trial in trials]
    numbers = [trial.number for trial in trials if trial.number is not None]
    if len(numbers) < len(ids) or len({*zip(ids, numbers, strict=True)}) < len(ids):
        numbers = [earlier + 1 for earlier in occurrences(ids)]
    names = dict.fromkeys(name for trial in trials for name in trial.scores)
    metrics = {
        name: np.array([trial.scores.get(name, np.nan) for trial in trials], np.float64)
        for name in sorted(names, key=lambda name: name != main)
    }
    return TaskLog(
        path=path,
        harness=harness,
        model=model,
        task=task,
        ids=ids,
        items=[trial.item for trial in trials],
        repeats=numbers,
        metrics=metrics,
        main=main if main in metrics else None,
        measurements=measurements(trials, next(iter(metrics), main)),
    )


def measurements(trials: Sequence[Trial], metric: str) -> dict[str, Sequence[Any]]:
    """The columns that some trial fills."""
    columns = {
        name: list(map(attrgetter(name), trials)) for name in Trial.__struct_fields__ if name in FIELDS
    }
    columns["outcome"] = [_outcome(trial.graded, trial.scores.get(metric)) for trial in trials]
    columns["feedback"] = [text and text[:FEEDBACK_LENGTH] for text in columns["feedback"]]
    return {name: values for name, values in columns.items() if set(values) != {None}}


def _outcome(graded: bool, score: float | None) -> str:
    if not graded or score is None:
        return "ungraded"
    return "passed" if score >= 1 else "failed" if score <= 0 else "partial"


def failed_tests(names: Sequence[str], heading: str = "Failed") -> str:
    return "\n".join([f"{heading}:", *names]) if names else ""


def mean_score(trials: Iterable[Trial], metric: str) -> float | None:
    """The mean over trials, which is what agents' harnesses report."""
    scores = [trial.scores[metric] for trial in trials if metric in trial.scores]
    return sum(scores) / len(scores) if scores else None


def seconds_between(start: str | None, end: str | None) -> float | None:
    try:
        return (datetime.fromisoformat(end or "") - datetime.fromisoformat(start or "")).total_seconds()
    except (ValueError, TypeError):
        return None


def total(amounts: Iterable[float | None]) -> float | None:
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None


class Job(Struct, kw_only=True):
    """One agent's trials on one benchmark, from one start of its harness."""

    #: Its folder, or its file.
    path: Path
    #: What tells it from others in that folder.
    label: str = ""
    task: str
    model: str | None
    scaffold: str | None
    #: Anything else that makes it another agent, such as its version and options.
    setup: object = None
    #: How it was run, where that makes scores hard to compare.
    settings: dict[str, str] = {}
    trials: list[Trial]
    totals: list[Total] = []
    warnings: list[str] = []

    @property
    def place(self) -> Path:
        """What its name stands for: the folder, unless the file is named for it."""
        return self.path if self.label or self.path.is_dir() else self.path.parent


def agent_logs(harness: str, jobs: Sequence[Job], main: str) -> list[TaskLog]:
    """A log for each agent. Its jobs in one folder are repeats, which is how leaderboards take them.

    An agent is named by its model, and by its scaffold too where the jobs have several.
    """
    scaffolds = {job.scaffold for job in jobs} - {None}
    alike: dict[object, list[Job]] = defaultdict(list)
    for job in jobs:
        known = job.model or job.scaffold or _NUMBERED.fullmatch(job.label or job.place.name)
        key = job.place.parent, job.task, job.model, job.scaffold, job.setup, *job.settings.items()
        alike[key if known else job.place].append(job)
    logs = []
    for own in alike.values():
        job, trials = own[0], [trial for job in own for trial in job.trials]
        both = job.model and job.scaffold and len(scaffolds) > 1
        name = f"{job.scaffold}__{job.model}" if both else job.model or job.scaffold
        log = trial_log(job.path, harness, name, job.task, trials, main)
        log.label, log.settings = job.label, job.settings
        log.totals = [each for job in own for each in job.totals]
        log.warnings = [each for job in own for each in job.warnings]
        if len(own) > 1:
            log.path, log.label = job.place.parent, ""
            log.model = name or log.path.name
            log.notes.append("jobs in one folder that are set up alike are one agent's repeats")
        logs.append(log)
    folders = Counter(log.path for log in logs)
    for log in logs:
        log.label = log.label or (f"{log.model}" if folders[log.path] > 1 else "")
    return logs
