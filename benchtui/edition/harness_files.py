"""The files and commands that run an edition's items in lm-evaluation-harness and in Inspect."""

import json
import re
import shlex
from contextlib import suppress
from typing import NamedTuple

import polars as pl

from benchtui.benchmark.dataset import HARNESS_TASK
from benchtui.errors import InputError
from benchtui.export.samples import samples_json
from benchtui.sources.logs.harnesses.inspect_ai import split_task
from benchtui.text import listed

SAMPLES_FILE = "lm-eval-samples.json"
_INSPECT = "inspect eval {} --model MODEL --run-config {} --log-dir logs"
_MOST_COMMANDS = 5  # beyond which they are given as a loop


class HarnessRun(NamedTuple):
    harness: str
    files: dict[str, str]  # by their path in the edition
    commands: list[str]  # none where the harness cannot run these ids
    remarks: list[str]


def harness_runs(items: pl.DataFrame, folder: str) -> list[HarnessRun]:
    """The commands are for the folder above the edition's, whose name is folder."""
    return [_lm_eval(items, folder), _inspect(items, folder)]


def _lm_eval(items: pl.DataFrame, folder: str) -> HarnessRun:
    harness, tasks = "lm-evaluation-harness", items["task"].unique().sort().to_list()
    try:
        samples = samples_json(items)
    except InputError as error:
        return HarnessRun(harness, {}, [], [f"It cannot run these items. {error}"])
    # --tasks does not know a task that is written inside a group's file, but --samples uses its full name.
    names = list(dict.fromkeys(task.partition("::")[0] for task in tasks))
    words = ["--tasks", ",".join(names), "--samples", f"{folder}/{SAMPLES_FILE}"]
    command = f"lm_eval --model MODEL {shlex.join(words)} --log_samples --output_path logs"
    remarks = [
        "Add --model_args for your model, and --include_path for tasks of your own. Do not add "
        "--cache_requests, which ignores the list of items."
    ]
    if groups := sorted({task.partition("::")[0] for task in tasks if "::" in task}):
        remarks.append(f"Any other task of {listed(groups)} runs in full, and is ignored when scoring.")
    return HarnessRun(harness, {SAMPLES_FILE: samples}, [command], remarks)


def _inspect(items: pl.DataFrame, folder: str) -> HarnessRun:
    called = pl.col(HARNESS_TASK).first(ignore_nulls=True) if HARNESS_TASK in items else pl.lit(None)
    tasks = items.group_by("task", maintain_order=True).agg("item", called=called)
    plain = tasks["task"].str.contains(r"^[a-z0-9_][a-z0-9_-]{0,79}$").all()
    files, commands = {}, []
    for number, (name, ids, logged) in enumerate(tasks.iter_rows(), 1):
        # The number keeps apart the tasks whose names differ only in case or punctuation.
        stem = name if plain else f"{number}-{re.sub(r'[^A-Za-z0-9_-]+', '-', name).strip('-')[:80]}"
        # Inspect takes the start of an id for a task's name if it is one.
        prefix = f"{split_task(name)[0]}:"
        ids = [prefix + item if item.startswith(prefix) else item for item in ids]
        files[f"inspect/{stem}.json"] = json.dumps({"eval_config": {"sample_id": ids}}) + "\n"
        config = shlex.quote(f"{folder}/inspect/{stem}.json")
        commands.append(_INSPECT.format(shlex.join(_inspect_call(name, logged)), config))
    if plain and len(commands) > _MOST_COMMANDS and not tasks["called"].count():
        each = _INSPECT.format('"$(basename "$ids" .json)"', '"$ids"')
        commands = [f"for ids in {shlex.quote(folder)}/inspect/*.json; do", f"  {each}", "done"]
    remark = "For a task of your own, put its file before its name, as in tasks.py@name."
    return HarnessRun("Inspect", files, commands, [remark] if tasks["called"].has_nulls() else [])


def _inspect_call(name: str, logged: str | None) -> list[str]:
    """Give a task and its arguments as its log called them, or else as its name tells."""
    with suppress(ValueError):  # a user's table may have anything in that column
        words = shlex.split(logged or "")
        if words and not words[0].startswith("-") and set(words[1::2]) <= {"-T"} and len(words) % 2:
            return words
    task, arguments = split_task(name)
    return [task, *(word for argument, value in arguments.items() for word in ("-T", f"{argument}={value}"))]
