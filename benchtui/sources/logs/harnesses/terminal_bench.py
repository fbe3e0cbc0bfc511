"""Terminal-Bench's first harness: a run's `results.json`, which repeats that of each trial's folder."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec import Struct, json

from benchtui.sources.logs import jsonio
from benchtui.sources.logs.model import Harness, Item, Layout, ReaderContext, RunFolder, TaskLog, plain_stem
from benchtui.sources.logs.totals import Total
from benchtui.sources.logs.trials import Job, Trial, agent_logs, failed_tests, mean_score, seconds_between
from benchtui.text import counted

NAME = "Terminal-Bench"
METRIC = "is_resolved"
RESULTS = "results.json"
_ATTEMPT = re.compile(r"\.(\d{1,6})-of-\d+")


class Result(Struct, gc=False):
    task_id: str
    trial_name: str = ""
    instruction: str | None = None
    is_resolved: bool | None = None
    failure_mode: str | None = None
    parser_results: dict[str, str] | None = None
    total_input_tokens: float | None = None
    total_output_tokens: float | None = None
    agent_started_at: str | None = None
    agent_ended_at: str | None = None


class Results(Struct):
    results: list[Result]
    accuracy: float | None = None


class Metadata(Struct):
    agent_name: str | None = None
    model_name: str | None = None
    dataset_name: str | None = None
    agent_kwargs: Any = None


@dataclass
class Run:
    stated: Results | None = None
    own_files: list[Result] = field(default_factory=list)


def _runs(context: ReaderContext) -> dict[Path, Run]:
    runs: dict[Path, Run] = context.memory.setdefault(NAME, defaultdict(Run))
    return runs


def read_run(path: Path, context: ReaderContext) -> Iterator[TaskLog]:
    stated = jsonio.document(path, Results)
    _runs(context)[path].stated = stated
    return iter(())


def read_trial(path: Path, context: ReaderContext) -> Iterator[TaskLog]:
    result = jsonio.document(path, Result)
    _runs(context)[path.parent.parent.parent / RESULTS].own_files.append(result)
    return iter(())


def gather(context: ReaderContext) -> list[TaskLog]:
    jobs = []
    for path, run in context.memory.pop(NAME, {}).items():
        results = run.stated.results if run.stated else []
        names = {result.trial_name for result in results}
        later = [result for result in run.own_files if result.trial_name not in names]
        items = _items([*results, *later])
        trials = [_trial(result, items[result.task_id], path.parent) for result in (*results, *later)]
        about = context.companion(path.with_name("run_metadata.json"), Metadata) or Metadata()
        job = Job(
            path=path if run.stated else path.parent,
            label="" if plain_stem(path) == "results" else plain_stem(path),
            # Runs that were saved without their metadata are nearly always of the core tasks too.
            task=(about.dataset_name or "terminal-bench").removesuffix("-core"),
            model=about.model_name,
            scaffold=about.agent_name,
            setup=json.encode(about.agent_kwargs or {}, order="sorted"),
            trials=trials,
        )
        if run.stated and run.stated.accuracy is not None:
            job.totals = [
                Total(path, "accuracy", run.stated.accuracy, mean_score(trials[: len(results)], METRIC))
            ]
        if run.stated and later:
            job.warnings = [f"{counted(len(later), 'trial')} ended after the run's results were written"]
        jobs.append(job)
    return agent_logs(NAME, jobs, METRIC)


def _items(results: list[Result]) -> dict[str, Item]:
    """Each task's statement and the names of its tests, from whichever trial got that far."""
    texts = {result.task_id: result.instruction.strip() for result in results if result.instruction}
    tests = {result.task_id: result.parser_results for result in results if result.parser_results}
    return {
        name: Item(texts.get(name), evidence=(("tests", "\n".join(tests[name])),) if name in tests else ())
        for name in (result.task_id for result in results)
    }


def _trial(result: Result, item: Item, folder: Path) -> Trial:
    attempt = _ATTEMPT.search(result.trial_name)
    failed = [name for name, status in (result.parser_results or {}).items() if status != "passed"]
    screen = folder.joinpath(result.task_id, result.trial_name, "panes", "post-agent.txt")
    return Trial(
        id=result.task_id,
        item=item,
        number=int(attempt[1]) if attempt else None,
        scores={METRIC: float(bool(result.is_resolved))},  # its accuracy counts no verdict as a failure
        graded=result.is_resolved is not None,
        feedback=failed_tests(failed) or None,
        exception=None if result.failure_mode in ("unset", "none") else result.failure_mode,
        # Agents that do not count their tokens log 0.
        input_tokens=result.total_input_tokens or None,
        output_tokens=result.total_output_tokens or None,
        seconds=seconds_between(result.agent_started_at, result.agent_ended_at),
        transcript=str(screen) if screen.is_file() else None,
    )


HARNESS = Harness(
    name=NAME,
    layouts=[
        Layout(read_run, [{"results", "results[].is_resolved", "results[].trial_name", "results[].task_id"}]),
        Layout(read_trial, [{RESULTS, "trial_name", "task_id", "is_resolved"}]),
    ],
    folders=[
        RunFolder(
            read_trial,
            RESULTS,
            [{"panes", "sessions"}, {"panes", "commands.txt"}, {"sessions", "agent-logs"}],
        )
    ],
    gather=gather,
    marks=[{"results[].is_resolved", "results[].failure_mode"}, {"is_resolved", "failure_mode"}],
    companions=[{"run_id", "agent_name"}, {"harness", "run_config"}],
)
