"""Chat messages as turns: those of OpenAI's two APIs, Anthropic's, Inspect's and tau2's."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from benchtui.benchmark.transcript import Role, Turn

_ROLES: Mapping[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "agent", "ai", "model"), "agent"),
    **dict.fromkeys(("tool", "function", "environment"), "result"),
    "exit": "end",
}
_MEDIA = ("image", "image_url", "input_image", "audio", "input_audio", "video", "document", "file")


def objects(value: Any) -> list[dict[str, Any]]:
    """The objects in a list, or none if it is not one."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def as_text(value: Any) -> str:
    """Any value as a person would read it: an object has a line for each key, and text is not escaped."""
    if isinstance(value, str) or value is None:
        return value or ""
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_value_text(each)}" for key, each in value.items())
    if value and isinstance(value, list) and all("type" in part for part in objects(value) or [{}]):
        return "\n".join(map(_part_text, value))
    return _value_text(value)


def _value_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _part_text(part: Any) -> str:
    if not isinstance(part, dict):
        return as_text(part)
    return f"[{part['type']}]" if part.get("type") in _MEDIA else as_text(part.get("text", part))


def call(name: Any, arguments: Any) -> Turn:
    if isinstance(arguments, str) and arguments.startswith("{"):
        with suppress(ValueError):  # A model may write arguments that are not JSON.
            arguments = json.loads(arguments)
    if isinstance(arguments, dict) and len(arguments) == 1:  # such as a shell's command
        (arguments,) = arguments.values()
    return Turn("call", as_text(arguments), as_text(name))


def message_turns(messages: Iterable[dict[str, Any]]) -> Iterator[Turn]:
    for message in messages:
        inner = objects(message.get("tool_messages")) or objects(message.get("output"))
        if "role" not in message and "type" in message:  # an item of the Responses API
            yield from _part_turns(message, "agent")
        elif inner and not message.get("content"):
            yield from message_turns(inner)
        else:
            yield from _turns(message)


def _turns(message: dict[str, Any]) -> Iterator[Turn]:
    said = as_text(message.get("role"))
    role, content = _ROLES.get(said, "system"), message.get("content")
    if thought := message.get("reasoning_content"):
        yield Turn("thinking", as_text(thought))
    if role == "result":
        error = message.get("error")
        text = as_text(content) or (as_text(error.get("message")) if isinstance(error, dict) else "")
        yield Turn(role, text, as_text(message.get("name") or message.get("function")), bool(error))
    elif isinstance(content, list):
        for part in content:
            yield from _part_turns(part, role) if isinstance(part, dict) else [Turn(role, as_text(part))]
    elif content:
        yield Turn(role, as_text(content), "" if said in _ROLES else said)
    elif content is None and "role" not in message:  # a shape that we do not know is shown, never dropped
        yield Turn(role, as_text(message))
    for each in objects(message.get("tool_calls")):
        function = each.get("function", each)
        if isinstance(function, dict):
            yield call(function.get("name"), function.get("arguments"))
        else:  # Inspect's
            yield call(function, each.get("arguments"))


def _part_turns(part: dict[str, Any], role: Role) -> Iterator[Turn]:
    match part.get("type"):
        case "tool_use" | "server_tool_use" | "function_call":
            yield call(part.get("name"), part.get("input", part.get("arguments")))
            if "result" in part:  # Inspect's, for a tool that the provider ran
                yield Turn("result", as_text(part["result"]), failed=bool(part.get("error")))
        case "tool_result" | "function_call_output":
            text = as_text(part.get("content", part.get("output")))
            yield Turn("result", text, failed=bool(part.get("is_error")))
        case "thinking" | "reasoning" | "redacted_thinking":
            own = None if part.get("redacted") else part.get("thinking") or part.get("reasoning")
            yield Turn("thinking", as_text(own or part.get("summary") or "[not kept]"))
        case _:
            if text := _part_text(part):
                yield Turn(role, text)
