"""What a Harbor task asks, from its own folder or else from the opening of a trial's transcript."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from benchtui.errors import InputError
from benchtui.sources.formats.encoding import Decoder, byte_blocks
from benchtui.sources.logs.model import UNKNOWN, Item, ReaderContext, TaskLog
from benchtui.text import encodable

MEMORY = "Harbor tasks"
OPENING_BYTES = (1 << 16, 1 << 20)  # the second, if a long system prompt comes first
TRIALS_TRIED = 3
_FIRST_REQUEST = re.compile(r'"source":\s*"user",[^{}]*?"message":\s*(?=")')
#: The prompts around the statement of Terminus, mini-swe-agent and OpenHands. Others are given it as it is.
_WRAPPERS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"\nTask Description:\n(.*)\n\nCurrent terminal state:",
        r"\APlease solve this issue: (.*)\n\nYou can execute bash commands",
        r"- NEW TASK DESCRIPTION -+\n(.*)\n-+ END OF NEW TASK DESCRIPTION",
    )
]
#: Comments at the top of a statement that mark it as test data. Harbor does not show them to the agent.
_CANARY = re.compile(r"\A(?:[ \t]*(?:<!--|#).*canary.*\n)+\s*", re.IGNORECASE)


def read(path: Path, context: ReaderContext) -> Iterator[TaskLog]:
    context.memory.setdefault(MEMORY, {})[path.parent.name] = path.parent
    return iter(())


def without_runs(harness: str, context: ReaderContext) -> list[TaskLog]:
    """The tasks as items alone, for a table of scores to join. Each folder of them is a benchmark."""
    names: dict[Path, list[str]] = defaultdict(list)
    for name, folder in context.memory.get(MEMORY, {}).items():
        names[folder.parent].append(name)
    return [
        TaskLog(
            path=folder,
            harness=harness,
            model=None,
            task=folder.parent.name if folder.name == "tasks" else folder.name,
            ids=own,
            items=[describe(name, (), context) for name in own],
            is_a_run=False,
        )
        for folder, own in names.items()
    ]


def describe(name: str, trials: Sequence[str], context: ReaderContext) -> Item:
    """The item of the task with this name, which ran in these trials' folders."""
    if folder := context.memory.get(MEMORY, {}).get(name.rpartition("/")[2]):
        tests = sorted(folder.glob("tests/test*.py")) or [folder / "tests/test.sh"]
        evidence = {
            "tests": _text(tests, context),
            "solution": _text([folder / "solution/solve.sh"], context),
        }
        shown = tuple((column, text) for column, text in evidence.items() if text)
        return Item(_CANARY.sub("", _text([folder / "instruction.md"], context)) or None, evidence=shown)
    statement = next(filter(None, map(_first_request, trials[:TRIALS_TRIED])), None)
    return Item(statement) if statement else UNKNOWN


def _text(paths: Sequence[Path], context: ReaderContext) -> str:
    texts = []
    for path in filter(Path.is_file, paths):
        try:
            texts.append("".join(Decoder(path).text(byte_blocks(path))).strip())
        except InputError as error:
            context.broken[path] = str(error)
    return "\n\n".join(texts)


def _first_request(trial: str) -> str | None:
    """Only the opening is read, since a job's transcripts can run to gigabytes."""
    for size in OPENING_BYTES:
        with suppress(OSError, ValueError), open(f"{trial}/agent/trajectory.json", "rb") as file:
            opening = file.read(size).decode(errors="ignore")
            if found := _FIRST_REQUEST.search(opening):
                message: str = json.JSONDecoder().raw_decode(opening, found.end())[0]
                inner = next(filter(None, (wrapper.search(message) for wrapper in _WRAPPERS)), None)
                return encodable(inner[1] if inner else message).strip()
    return None


def transcript(trial: str) -> str | None:
    """The ATIF transcript or, for an agent that writes none, its own log."""
    if os.path.isfile(atif := f"{trial}/agent/trajectory.json"):
        return atif
    with suppress(OSError):
        names = sorted(
            name for name in os.listdir(f"{trial}/agent") if name.endswith((".traj.json", ".txt", ".log"))
        )
        return next((f"{trial}/agent/{name}" for name in names), None)
    return None
