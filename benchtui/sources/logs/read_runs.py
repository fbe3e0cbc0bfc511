"""Reads the logs one at a time, checks each, and keeps only the scores that will be written."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from contextvars import copy_context
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchtui import progress
from benchtui.dataset import Floats
from benchtui.errors import InputError
from benchtui.sources.logs import choice_metrics
from benchtui.sources.logs.find import Found, find_reader
from benchtui.sources.logs.match_items import Catalog, ItemRows
from benchtui.sources.logs.model import ReaderContext, TaskLog
from benchtui.sources.logs.runs_table import RunName
from benchtui.text import counted, encodable

TOLERANCE = 1e-4  # harnesses may round an aggregate to four places
_LOWER_IS_BETTER = re.compile(
    r"(^|[_.])(perplexity|ppl|bits_per_byte|bpb|loss|nll|wer|cer|ter|mse|mae|rmse|brier|ece|error_rate|edit_distance)($|[_.,])"
)


@dataclass(frozen=True)
class Measure:
    """One log's scores under one metric. Higher is better."""

    metric: str
    rows: ItemRows
    scores: Floats
    repeats: NDArray[np.int64] | None


@dataclass(frozen=True)
class KeptLog:
    """What is kept of one log."""

    path: Path
    harness: str
    task: str
    repeat: str
    shots: object
    revision: object
    rows: ItemRows
    leaderboard: Measure | None
    panel: Measure | None


@dataclass
class Run:
    name: RunName
    parts: list[KeptLog] = field(default_factory=list)


@dataclass
class RunSet:
    catalog: Catalog = field(default_factory=Catalog)
    runs: dict[str, Run] = field(default_factory=dict)
    #: Each warning, and the files that it is about.
    warnings: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
    broken: dict[Path, str] = field(default_factory=dict)
    foreign: list[Path] = field(default_factory=list)
    #: Every metric that some log offers.
    metrics: dict[str, None] = field(default_factory=dict)
    derivable: dict[str, None] = field(default_factory=dict)


def read_runs(files: Sequence[Found], metric: str | None, panel_metric: str | None, strict: bool) -> RunSet:
    wanted = {name.partition(",")[0] for name in (metric, panel_metric) if name}
    context = ReaderContext(choice_metrics=bool(wanted & set(choice_metrics.NAMES)))
    read = RunSet(broken=context.broken)
    headlines: dict[tuple[str, str], str] = {}
    for found, log in _logs(files, context, read, strict):
        rows = read.catalog.place(log)
        read.metrics |= dict.fromkeys(log.metrics)
        if log.has_logprobs and any(item.answer is not None for item in log.items):
            read.derivable = dict.fromkeys(choice_metrics.NAMES)
        if log.reported_items and (count := len(set(log.ids))) < log.reported_items:
            log.warnings.append(
                f"it holds {count:,} of the {log.reported_items:,} items that the harness scored"
            )
        if not log.metrics:
            log.warnings.append("it has no item scores")
        first = _resolve(log, metric) if metric else _headline(log, headlines)
        second = _resolve(log, panel_metric) if panel_metric else first
        measures = {name: _measure(log, name, rows) for name in dict.fromkeys([first, second]) if name}
        leaderboard, panel = (measures[name] if name else None for name in (first, second))
        name = _run_name(found, log)
        part = KeptLog(
            log.path, log.harness, log.task, log.repeat, log.shots, log.revision, rows, leaderboard, panel
        )
        read.runs.setdefault(name.id, Run(name)).parts.append(part)
        for warning in log.warnings:
            read.warnings[warning].append(log.path)
    read.foreign = [path for path in read.foreign if path.resolve() not in context.consulted]
    if alone := [path for path in context.summaries if path.resolve() not in context.consulted]:
        text = (
            "no item-level log goes with it, so its run is left out. It takes --log_samples or --save-details"
        )
        read.warnings[text] = alone
    return read


def _logs(
    files: Sequence[Found], context: ReaderContext, read: RunSet, strict: bool
) -> Iterator[tuple[Found, TaskLog]]:
    sizes = [found.path.stat().st_size if found.path.exists() else 0 for found in files]
    done, total = 0, sum(sizes)
    for found, size in zip(files, sizes, strict=True):
        progress.report("Reading logs", done, total)
        logs: list[TaskLog] = []
        try:
            with _as_share(done, size, total):
                if reader := find_reader(found):
                    logs = list(reader(found.path, context))
                else:
                    read.foreign.append(found.path)
        except InputError as error:
            context.broken[found.path] = str(error)
        if strict and context.broken:
            raise InputError(
                f"{next(iter(context.broken.values()))} Nothing was imported, because of --strict."
            )
        done += size
        yield from ((found, log) for log in logs)


def _as_share(before: int, size: int, total: int) -> AbstractContextManager[None]:
    """Pass one file's progress on to the present listener as progress through all the files."""
    outside = copy_context()

    def listener(label: str, done: float, of: float | None) -> None:
        outside.run(progress.report, "Reading logs", before + size * done / (of or 1), total)

    return progress.listening(listener)


def _run_name(found: Found, log: TaskLog) -> RunName:
    folder = log.path.parent
    name = _tidy(
        "/".join(filter(None, [*folder.relative_to(found.base).parts, log.label])) or folder.name or "run"
    )
    return RunName(name, _tidy((folder / log.label).as_posix()), _tidy(log.model or "") or name)


def _tidy(name: str) -> str:
    return encodable(name).strip()


def _headline(log: TaskLog, headlines: dict[tuple[str, str], str]) -> str | None:
    """The harness's main metric, or the one that an earlier run of the task took, so that they compare."""
    own = log.main if log.main in log.metrics else next(iter(log.metrics), None)
    if own is None:
        return None
    earlier = headlines.setdefault((log.harness, log.task), own)
    if earlier in log.metrics:
        return earlier
    log.warnings.append(f"it lacks {earlier}, which other runs of {log.task} use, so it is scored by {own}")
    return own


def _resolve(log: TaskLog, name: str) -> str | None:
    """A metric by its name. Without a filter, the name stands for the metric under the first filter."""
    bare = name.removesuffix(",none")
    found = bare if bare in log.metrics else next((m for m in log.metrics if m.startswith(f"{name},")), None)
    if found is None and log.metrics:
        log.warnings.append(f"it has no {name}, so gives no scores where that is used")
    return found


def _measure(log: TaskLog, metric: str, rows: ItemRows) -> Measure:
    scores = log.metrics[metric]
    mean, reported = log.mean(metric), log.reported.get(metric)
    if mean is not None and reported is not None and abs(mean - reported) > TOLERANCE * max(1, abs(reported)):
        log.warnings.append(
            f"the mean of {metric} is {mean:.5g}, which differs from the harness's own {reported:.5g}"
        )
    missing = np.isnan(scores)
    if missing.any():
        log.warnings.append(f"no {metric} for {counted(int(missing.sum()), 'row')}: missing, not zero")
    if not log.higher_is_better.get(metric, not _LOWER_IS_BETTER.search(metric.lower())):
        log.warnings.append(f"lower is better for {metric}, so its scores are negated and labelled -{metric}")
        metric, scores = f"-{metric}", 0 - scores
    repeats = (
        None
        if log.repeats is None or len(set(log.repeats)) < 2
        else np.array(log.repeats, np.int64)[~missing]
    )
    if missing.any():
        rows, scores = rows[~missing], scores[~missing]
    return Measure(metric, rows, scores, repeats)
