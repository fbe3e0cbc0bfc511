"""What a server's error is about. Servers agree on no status or code, so it is read from their words."""

import json
import re

ABOUT_FORMAT = re.compile(r"response.?format|schema|json.?(object|mode)|grammar|structured|guided", re.I)
ABOUT_TEMPERATURE = re.compile(
    r"temperature|only (?:the default \()?1(?:\.0)?\b.* (?:allowed|supported)", re.I
)
ABOUT_KEY = re.compile(
    r"api.?key\W+(?:is |has )?(?:not valid|invalid|expired)|(?:invalid|incorrect) (?:x-)?api.?key", re.I
)
#: An item that is too long, or that a filter blocks.
ABOUT_ITEM = re.compile(
    r"context.(?:length|window|size|limit)|too (?:long|large)|too many (?:input )?tokens"
    r"|maximum (?:number of|model|prompt)|(?:input|prompt).{0,40}(?:exceed|longer than|must have less)"
    r"|content.?(?:filter|policy|management)",
    re.I,
)
#: A chat template without a system turn says so, or asks for turns that alternate. Gemini has its own term.
ABOUT_SYSTEM_ROLE = re.compile(
    r"\bsystem\b.{0,30}\b(?:role|message|prompt|instruction)|\broles?\b.{0,60}\bsystem\b"
    r"|developer instruction|roles must alternate|only user and assistant roles",
    re.I,
)
_REPLY_LIMIT = r"max_?(?:completion_?|new_?|output_?)?tokens"
#: The length of reply that was asked for is more than the server allows, alone or on top of the prompt.
ABOUT_REPLY_LIMIT = re.compile(
    rf"{_REPLY_LIMIT}.{{0,80}}(?:too (?:large|high)|exceed|at most|less than|range|maximum|>|<=)"
    r"|\d+ (?:in|for) the completion|requested \d+ output tokens",
    re.I,
)
#: Such a complaint names the prompt if a shorter one might have been taken.
NAMES_PROMPT = re.compile(r"input|prompt|messages", re.I)
_RETRY_DELAY = re.compile(r'"retryDelay"\s*:\s*"(\d+(?:\.\d+)?)s"')


def retry_delay(body: str) -> float | None:
    """Seconds that Gemini asks us to wait. It sends no header, but a google.rpc.RetryInfo in the body."""
    found = _RETRY_DELAY.search(body)
    return float(found[1]) if found else None


def sentence_in(body: str) -> str:
    """The sentence in a server's error, wherever that server keeps it."""
    try:
        parsed = json.loads(body)
    except (ValueError, RecursionError):
        return body
    match parsed[0] if isinstance(parsed, list) and parsed else parsed:
        case {"error": {"message": str(said)}} | {"error": str(said)} | {"message": str(said)}:
            return said
        case {"detail": str(said)}:
            return said
    return body
