"""What one of mini-swe-agent's trajectories says of its run."""

import re
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field

from benchtui.sources.logs import jsonio
from benchtui.sources.logs.harnesses.inspect_items import message_text
from benchtui.sources.logs.trials import Measured, total

_TASK = re.compile(r"\{\{\s*task\s*\}\}")
_TEMPLATE_CODE = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)


class Usage(Struct, gc=False):
    prompt_tokens: float | None = None
    completion_tokens: float | None = None


class Response(Struct, gc=False):
    usage: Usage | None = None


class Extra(Struct, gc=False):
    response: Response | str | None = None
    timestamp: float | None = None


class Message(Struct, gc=False):
    role: str | None = None
    content: Raw = Raw(b"null")
    extra: Extra | None = None
    timestamp: float | None = None


class Stats(Struct):
    instance_cost: float | None = None
    api_calls: float | None = None


class Section(Struct):
    model_name: str | None = None
    instance_template: str = ""


class Config(Struct):
    agent: Section = field(default_factory=Section)
    model: Section = field(default_factory=Section)


class Info(Struct):
    exit_status: str | None = None
    submission: str | None = None
    model_stats: Stats = field(default_factory=Stats)
    config: Config = field(default_factory=Config)


class Trajectory(Struct):
    info: Info
    messages: list[Message] = []


class AgentRun(Measured, kw_only=True):
    model: str | None = None
    statement: str | None = None
    exit_status: str | None = None
    has_patch: bool | None = None


def read_trajectory(path: Path) -> AgentRun:
    trajectory = jsonio.document(path, Trajectory)
    info, messages = trajectory.info, trajectory.messages
    responses = [each.extra.response for each in messages if each.extra]
    usages = [each.usage for each in responses if isinstance(each, Response) and each.usage]
    times = [time for each in messages if (time := each.timestamp or (each.extra and each.extra.timestamp))]
    asked: Any = next(
        (jsonio.decode(each.content, object, path) for each in messages if each.role == "user"), None
    )
    return AgentRun(
        model=info.config.model.model_name,
        statement=_statement(message_text(asked) or "", info.config.agent.instance_template),
        exit_status=info.exit_status or "unfinished",
        has_patch=bool(info.submission),
        usd=info.model_stats.instance_cost,
        input_tokens=total(usage.prompt_tokens for usage in usages),
        output_tokens=total(usage.completion_tokens for usage in usages),
        seconds=max(times) - min(times) if len(times) > 1 else None,
        steps=info.model_stats.api_calls,
        transcript=str(path),
    )


def _statement(prompt: str, template: str) -> str | None:
    """What stands in the prompt where its template has the task."""
    before, after, *_ = [*_TASK.split(template), "", ""]
    start, end = _TEMPLATE_CODE.split(before)[-1].strip(), _TEMPLATE_CODE.split(after)[0].strip()[:80]
    if not _TASK.search(template):
        start, end = "Consider the following PR description:", "</pr_description>"
    inner = prompt.partition(start)[2] if start and start in prompt else prompt
    return (inner.rpartition(end)[0] if end and end in inner else inner).strip() or None
