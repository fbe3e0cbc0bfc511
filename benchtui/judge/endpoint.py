"""One OpenAI-compatible chat endpoint: retries, back-off, and finding out what the server accepts."""

import json
import math
import random
import re
import threading
from time import monotonic
from typing import Any

import httpx
from msgspec import Struct

from benchtui.errors import InputError
from benchtui.judge.prompt import REPLY_SCHEMA, Message
from benchtui.network import RETRY_STATUSES, is_loopback, open_client, retry_after, web_address
from benchtui.text import encodable, one_line

ATTEMPTS = 5
FIRST_WAIT = 1.0  # seconds; doubles with each attempt
LONGEST_WAIT = 600.0  # if a server asks for more, the run stops and says so
MAX_REPLY_BYTES = 1 << 20
_COMPLAINT_STATUSES = (400, 413, 422, 500, 501)

#: From the strictest down. A server that refuses one is offered the next.
_FORMATS: dict[str, dict[str, Any] | None] = {
    "JSON schema": {
        "type": "json_schema",
        "json_schema": {"name": "ranking", "strict": True, "schema": REPLY_SCHEMA},
    },
    "JSON mode": {"type": "json_object"},
    "plain text": None,
}
_ABOUT_FORMAT = re.compile(r"response.?format|schema|json.?(object|mode)|grammar|structured|guided", re.I)
_ABOUT_TEMPERATURE = re.compile(
    r"temperature|only (?:the default \()?1(?:\.0)?\b.* (?:allowed|supported)", re.I
)
_ABOUT_KEY = re.compile(
    r"api.?key\W+(?:is |has )?(?:not valid|invalid|expired)|(?:invalid|incorrect) (?:x-)?api.?key", re.I
)
#: Servers agree on no status or code for an item that is too long, or that a filter blocks.
_ABOUT_ITEM = re.compile(
    r"context.(?:length|window|size|limit)|too (?:long|large)|too many (?:input )?tokens"
    r"|maximum (?:number of|model|prompt)|(?:input|prompt).{0,40}(?:exceed|longer than|must have less)"
    r"|content.?(?:filter|policy|management)",
    re.I,
)
_KEY_PROBLEMS = {401: "Check OPENAI_API_KEY.", 402: "Check the account.", 403: "Check OPENAI_API_KEY."}


class CallFailed(Exception):
    """This call got no reply. Others still may."""


class ItemRefused(CallFailed):
    """The server works, but will not take this item."""


class Stopped(Exception):
    """The run is ending, and this call was not made."""


class Reply(Struct, frozen=True):
    text: str
    cut_short: bool


class Endpoint:
    """Threads share one of these, and so share what it has learnt and any pause the server asked for."""

    def __init__(self, url: str, model: str, *, key: str = "", timeout: float, max_tokens: int) -> None:
        base = web_address(url, "--endpoint")
        if base.userinfo:
            raise InputError("--endpoint holds a user name or password. Put the key in OPENAI_API_KEY.")
        self._key = key.strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise InputError("OPENAI_API_KEY holds a space or a character that no key has. Set it again.")
        path = base.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self._url = base.copy_with(path=f"{path}/chat/completions")
        self.address = self.redact(str(self._url.copy_with(query=None)))
        self.key_is_exposed = bool(self._key) and base.scheme == "http" and not is_loopback(base)
        self.model = model
        self.max_tokens = max_tokens
        self.stop = threading.Event()
        self.reply_format = next(iter(_FORMATS))
        #: Tokens as the server counted them, over the replies that said.
        self.tokens_in = self.tokens_out = 0
        self._settings: dict[str, Any] = {"temperature": 0, "max_tokens": max_tokens}
        self._timeout = timeout
        self._paused_until = 0.0
        self._reached = False
        self._lock = threading.Lock()
        self._client = open_client(self._url, timeout)
        if self._key:
            self._client.headers["Authorization"] = f"Bearer {self._key}"

    @property
    def temperature_refused(self) -> bool:
        return "temperature" not in self._settings

    def close(self) -> None:
        self._client.close()

    def redact(self, text: str) -> str:
        """Some servers quote the key back, whole or with its middle starred out."""
        if len(self._key) < 8:  # a placeholder such as "EMPTY", or a letter that any sentence has
            return re.sub(rf"\b{re.escape(self._key)}\b", "[key]", text) if self._key else text
        for spelling in (self._key, json.dumps(self._key)[1:-1]):
            text = text.replace(spelling, "[key]")
        return re.sub(rf"{re.escape(self._key[:3])}[\w-]*\*{{3,}}[\w-]*", "[key]", text)

    def ask(self, messages: list[Message]) -> Reply:
        """Raises CallFailed for this call, and InputError where no other call could succeed either."""
        attempt = 0
        while True:
            self._wait(0)
            with self._lock:
                reply_format, settings = self.reply_format, dict(self._settings)
            request = {"model": self.model, "messages": messages, **settings}
            if constraint := _FORMATS[reply_format]:
                request["response_format"] = constraint
            asked = None
            try:
                response, body = self._post(request)
            except httpx.HTTPError as error:
                timed_out = isinstance(error, httpx.TimeoutException)
                cause = self._clean(str(error) or type(error).__name__)
                problem = f"no reply in {self._timeout:g} s" if timed_out else cause
                if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) and not self._reached:
                    raise InputError(
                        f"Cannot reach {self.address}: {problem}. Check --endpoint, and that it is running."
                    ) from None
            else:
                if response.is_success:
                    return self._reply(body)
                problem = f"HTTP {response.status_code}: {self._clean(_complaint(body))}".rstrip(": ")
                if response.status_code in _COMPLAINT_STATUSES:
                    if response.status_code == 413 or _ABOUT_ITEM.search(_complaint(body)):
                        raise ItemRefused(problem)
                    if self._adapt(body, reply_format, settings):
                        continue
                self._refuse_unless_passing(response, body, problem)
                asked = retry_after(response)
                self._pause(asked, problem)
            attempt += 1
            if attempt == ATTEMPTS:
                raise CallFailed(f"{problem} (tried {ATTEMPTS} times)")
            if not asked:
                self._wait(FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(1, 1.5))

    def _post(self, request: dict[str, Any]) -> tuple[httpx.Response, str]:
        deadline = monotonic() + self._timeout
        body = bytearray()
        headers = {"Content-Type": "application/json"}
        with self._client.stream("POST", self._url, content=json.dumps(request), headers=headers) as response:
            self._reached = True
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise CallFailed(f"the reply is over {MAX_REPLY_BYTES:,} bytes")
                if monotonic() > deadline:  # httpx times each read, so a trickle would never end
                    raise httpx.ReadTimeout("")
        return response, body.decode(errors="replace")

    def _reply(self, body: str) -> Reply:
        try:
            completion = json.loads(body)
            choice = completion["choices"][0]
            text = (message := choice.get("message") or {}).get("content") or ""
            if isinstance(text, list):
                text = "".join(part.get("text", "") for part in text)
            # A lone surrogate is valid in JSON, and cannot be written as UTF-8.
            reply = Reply(encodable(text), choice.get("finish_reason") == "length")
            filtered = choice.get("finish_reason") in ("content_filter", "refusal")
            if not (message or filtered):
                raise LookupError
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise CallFailed(f"the reply is not a chat completion: {self._clean(_complaint(body))}") from None
        match completion.get("usage"):
            case {"prompt_tokens": int(sent), "completion_tokens": int(received)}:
                with self._lock:
                    self.tokens_in += sent
                    self.tokens_out += received
        if refusal := message.get("refusal"):
            raise ItemRefused(f"the model refused: {self._clean(str(refusal))}")
        if filtered:
            raise ItemRefused(f"the server withheld the reply ({choice['finish_reason']})")
        return reply

    def _adapt(self, body: str, reply_format: str, settings: dict[str, Any]) -> bool:
        """Give up the part of a request that the server complained of. False if there is none."""
        with self._lock:
            if "max_tokens" in settings and re.search(
                r"(?s)(?=.*support).*max_completion_tokens", body[:2000]
            ):
                self._settings.pop("max_tokens", None)
                self._settings["max_completion_tokens"] = self.max_tokens
            elif _FORMATS[reply_format] and _ABOUT_FORMAT.search(body):
                if self.reply_format == reply_format:
                    names = list(_FORMATS)
                    self.reply_format = names[names.index(reply_format) + 1]
            elif "temperature" in settings and _ABOUT_TEMPERATURE.search(body):
                self._settings.pop("temperature", None)
            else:
                return False
        return True

    def _refuse_unless_passing(self, response: httpx.Response, body: str, problem: str) -> None:
        status = response.status_code
        if status in _KEY_PROBLEMS or (status == 400 and _ABOUT_KEY.search(body)):
            remedy = _KEY_PROBLEMS.get(status, _KEY_PROBLEMS[401]) if self._key else "Set OPENAI_API_KEY."
        elif status == 429 and "insufficient_quota" in body:
            remedy = "The account has no quota left."
        elif status in (404, 405):
            remedy = "Check --model, and --endpoint, which usually ends in /v1."
        elif 300 <= status < 400:
            remedy = "The key is not sent on to another address, so give the final one as --endpoint."
        elif status in RETRY_STATUSES:
            return
        else:
            raise CallFailed(problem)
        raise InputError(f"{self.address} answered {problem.rstrip('.')}. {remedy}")

    def _pause(self, seconds: float | None, problem: str) -> None:
        if seconds is None:
            return
        if seconds > LONGEST_WAIT:
            raise InputError(
                f"{self.address} answered {problem.rstrip('.')}, and asks for a wait of "
                f"{math.ceil(seconds / 60):,} minutes. Run the same command after that."
            )
        with self._lock:
            self._paused_until = max(self._paused_until, monotonic() + seconds)

    def _wait(self, seconds: float) -> None:
        until = monotonic() + seconds
        while not self.stop.is_set():
            if (left := max(until, self._paused_until) - monotonic()) <= 0:
                return
            self.stop.wait(left)
        raise Stopped

    def _clean(self, text: str) -> str:
        return encodable(one_line(self.redact(text)))[:300]


def _complaint(body: str) -> str:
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
