"""One run's JSON as turns. The tool that wrote it is told by its keys."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from benchtui.benchmark.transcript import Role, Turn
from benchtui.sources.transcripts.messages import as_text, call, message_turns, objects

Run = dict[str, Any]
_ATIF_ROLES: dict[str, Role] = {"user": "user", "agent": "agent"}
_COMMAND_BLOCK = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\n")
_OUTPUT = re.compile(r"\s*<returncode>(-?\d+)</returncode>\s*")
_LONGEST_PART = 50_000  # characters
_TAU_CHECKS = {
    "db_check": "db_match",
    "env_assertions": "met",
    "action_checks": "action_match",
    "nl_assertions": "met",
    "communicate_checks": "met",
}


def _atif(run: Run) -> Iterator[Turn]:
    """Harbor's Agent Trajectory Interchange Format."""
    for step in objects(run["steps"]):
        if thought := step.get("reasoning_content"):
            yield Turn("thinking", as_text(thought))
        if message := step.get("message"):
            role = _ATIF_ROLES.get(as_text(step.get("source")), "system")
            yield Turn(role, as_text(message), "carried over" if step.get("is_copied_context") else "")
        for each in objects(step.get("tool_calls")):
            yield call(each.get("function_name"), each.get("arguments"))
        for observation in objects([step.get("observation")]):
            for result in objects(observation.get("results")):
                delegated = result.get("subagent_trajectory_ref")
                yield Turn(
                    "result", as_text(result.get("content") or delegated), "subagent" if delegated else ""
                )


def _mini_swe_agent(run: Run) -> Iterator[Turn]:
    """Without tool calls, a command is a block in the reply, and its output comes back as the user's."""
    has_spoken = False
    for turn in message_turns(objects(run["messages"])):
        has_spoken = has_spoken or turn.role in ("agent", "call")
        if turn.role == "agent" and len(parts := _COMMAND_BLOCK.split(turn.text)) == 2:
            command, _, after = parts[1].rpartition("\n```")
            yield from [Turn("agent", parts[0])] if parts[0].strip() else []
            yield Turn("call", command or after, "bash")
            yield from [Turn("agent", after)] if command and after.strip() else []
        elif turn.role in ("user", "result") and has_spoken:
            yield _output(turn.text)
        elif turn.role != "end":  # `info` says the same, in every version
            yield turn
    for info in objects([run.get("info")]):
        if status := as_text(info.get("exit_status")):
            said = as_text(info.get("submission") or info.get("exception_str"))
            yield Turn("end", said, status, failed=status != "Submitted")


def _output(text: str) -> Turn:
    if not (code := _OUTPUT.match(text)):
        return Turn("result", text)
    output = text[code.end() :].removeprefix("<output>").removesuffix("</output>")
    failed = code[1] != "0"
    return Turn("result", output, f"exit {code[1]}" if failed else "", failed)


def _tau2(run: Run) -> Iterator[Turn]:
    yield from message_turns(objects(run.get("messages")))
    if not run.get("messages") and run.get("ticks"):
        yield Turn("system", "This is a voice run. It is kept as ticks of audio, which are not shown.")
    for reward in objects([run["reward_info"]]):
        for name, verdict in _TAU_CHECKS.items():
            for check in objects(reward.get(name)) or objects([reward.get(name)]):
                if check.get(verdict) is False:
                    yield Turn("end", as_text(check), name.removesuffix("s").replace("_", " "), failed=True)
        if counted := reward.get("reward_breakdown"):
            yield Turn("end", as_text(counted), "what counts towards the reward")


def _tau_bench(run: Run) -> Iterator[Turn]:
    yield from message_turns(objects(run["traj"]))
    for info in objects([run.get("info")]):
        if "error" in info:
            yield Turn("end", as_text(info.get("traceback") or info["error"]), "error", failed=True)
        for task in objects([info.get("task")]):
            wanted = [call(each.get("name"), each.get("kwargs")) for each in objects(task.get("actions"))]
            yield Turn("end", "\n\n".join(f"{each.name}\n{each.text}" for each in wanted), "expected actions")


def _inspect(run: Run) -> Iterator[Turn]:
    stored = next(iter(objects([run.get("attachments")])), {})
    for turn in message_turns(objects(run["messages"])):
        key = turn.text.removeprefix("attachment://") if len(turn.text) < 100 else ""
        yield Turn(turn.role, as_text(stored[key]), turn.name, turn.failed) if key in stored else turn
    for name in ("limit", "error"):
        for cause in objects([run.get(name)]):
            yield Turn("end", as_text(cause.get("traceback") or cause), name, failed=True)
    for scores in objects([run.get("scores")]):
        for scorer, score in scores.items():
            for each in objects([score]):
                said = {key: each[key] for key in ("value", "answer", "explanation") if each.get(key)}
                yield Turn("end", as_text({"value": each.get("value"), **said}), f"scored by {scorer}")


def _chat(run: Run) -> Iterator[Turn]:
    return message_turns(objects(run["messages"]))


#: By the keys that mark it, each tool's reader. The first that fits is used.
_SHAPES: dict[tuple[str, ...], Callable[[Run], Iterator[Turn]]] = {
    ("schema_version", "steps"): _atif,
    ("trajectory_format", "messages"): _mini_swe_agent,
    ("reward_info", "task_id"): _tau2,
    ("traj", "reward"): _tau_bench,
    ("epoch", "messages"): _inspect,
    ("messages",): _chat,
}


def log_turns(text: str) -> list[Turn]:
    """Plain text in parts, because a turn is laid out whole when it comes into view."""
    turns, start, line = [], 0, 1
    while start < len(text):
        limit = start + _LONGEST_PART
        end = limit if limit >= len(text) else text.rfind("\n", start, limit) + 1 or limit
        turns.append(Turn("log", text[start:end], f"from line {line:,}" if start else ""))
        start, line = end, line + text.count("\n", start, end)
    return turns


def turns_of(run: Any) -> list[Turn]:
    """JSON of no known shape is shown whole."""
    if isinstance(run, list) and len(objects(run)) == len(run):
        return list(message_turns(run))
    for keys, read in _SHAPES.items():
        if isinstance(run, dict) and all(key in run for key in keys):
            return list(read(run))
    return log_turns(as_text(run))
