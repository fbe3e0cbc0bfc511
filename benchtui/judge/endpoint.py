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
from benchtui.judge import complaints, cut_prompts
from benchtui.judge.prompt import Message, Question
from benchtui.network import RETRY_STATUSES, is_loopback, open_client, retry_after, web_address
from benchtui.text import encodable, one_line

ATTEMPTS = 5
FIRST_WAIT = 1.0  # seconds; doubles with each attempt
LONGEST_WAIT = 600.0  # if a server asks for more, the run stops and says so
MAX_REPLY_BYTES = 1 << 20
_COMPLAINT_STATUSES = (400, 413, 422, 500, 501)

#: From the strictest down. A server that refuses one is offered the next.
_FORMATS = ("JSON schema", "JSON mode", "plain text")
_KEY_PROBLEMS = {401: "Check OPENAI_API_KEY.", 402: "Check the account.", 403: "Check OPENAI_API_KEY."}


class CallFailed(Exception):
    """This call got no reply. Others still may."""


class ItemRefused(CallFailed):
    """The server works, but will not take this item."""


class _NoRoomForReply(ItemRefused):
    """The prompt and the longest reply together are more than the server takes."""


class Stopped(Exception):
    """The run is ending, and this call was not made."""


class Reply(Struct, frozen=True):
    text: str
    cut_short: bool
    prompt_tokens: int  # by the server's count; 0 if it gave none


class Endpoint:
    """Threads share one of these, and so share what it has learnt and any pause the server asked for."""

    def __init__(
        self, url: str, model: str, question: Question, *, key: str = "", timeout: float, max_tokens: int
    ) -> None:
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
        self.reply_format = _FORMATS[0]
        self.has_system_role = True
        schema = {"name": question.noun, "strict": True, "schema": question.schema}
        constraints = [{"type": "json_schema", "json_schema": schema}, {"type": "json_object"}, None]
        self._constraints = dict(zip(_FORMATS, constraints, strict=True))
        #: Tokens as the server counted them, over the replies that said.
        self.tokens_in = self.tokens_out = 0
        self._settings: dict[str, Any] = {"temperature": 0, "max_tokens": max_tokens}
        self._timeout = timeout
        self._paused_until = 0.0
        self._reached = self._answered = False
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

    def ask(self, messages: list[Message], after: Reply | None = None) -> Reply:
        """Raises CallFailed for this call, and InputError where no other call could succeed either.

        `after` is the reply to the earlier turns of these messages.
        """
        try:
            reply = self._call(messages)
        except _NoRoomForReply:
            if not self._answered:
                self._check_room(messages[0])
            raise
        if self._was_cut(messages, reply.prompt_tokens, after):
            raise ItemRefused(
                f"the server cut the prompt to {reply.prompt_tokens:,} tokens. Give the model a longer "
                "context (for Ollama, OLLAMA_CONTEXT_LENGTH)"
            )
        return reply

    def _check_room(self, instructions: Message) -> None:
        """Stop the run if the server has no room for a reply even to an empty item."""
        try:
            self._call([instructions, {"role": "user", "content": "{}"}])
        except _NoRoomForReply as refusal:
            raise self._limit_too_high(str(refusal)) from None

    def _limit_too_high(self, problem: str) -> InputError:
        return InputError(
            f"{self.address} answered {problem.rstrip('.')}. Lower --max-tokens from {self.max_tokens:,}."
        )

    def _was_cut(self, messages: list[Message], tokens: int, after: Reply | None) -> bool:
        if tokens < cut_prompts.SMALLEST_WINDOW:
            return False
        # Ollama first drops whole earlier turns, and so the item itself.
        if tokens < max(cut_prompts.fewest_tokens(messages), after.prompt_tokens if after else 0):
            return True
        if not cut_prompts.fills_a_window(tokens):
            return False
        try:
            return self._call(cut_prompts.lengthened(messages)).prompt_tokens == tokens
        except ItemRefused:  # a server that refuses a long prompt does not cut one
            return False

    def _call(self, messages: list[Message]) -> Reply:
        attempt = 0
        while True:
            self._wait(0)
            with self._lock:
                reply_format, settings = self.reply_format, dict(self._settings)
                sent = messages if self.has_system_role else _without_system_role(messages)
            request = {"model": self.model, "messages": sent, **settings}
            if constraint := self._constraints[reply_format]:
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
                problem = f"HTTP {response.status_code}: {self._clean(complaints.sentence_in(body))}".rstrip(
                    ": "
                )
                if response.status_code in _COMPLAINT_STATUSES:
                    self._refuse_if_too_long(response.status_code, complaints.sentence_in(body), problem)
                    if self._adapt(body, reply_format, request):
                        continue
                self._refuse_unless_passing(response, body, problem)
                asked = retry_after(response) or complaints.retry_delay(body)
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
            text, cut_short = encodable(text), choice.get("finish_reason") == "length"
            filtered = choice.get("finish_reason") in ("content_filter", "refusal")
            if not (message or filtered):
                raise LookupError
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise CallFailed(
                f"the reply is not a chat completion: {self._clean(complaints.sentence_in(body))}"
            ) from None
        sent, received = (
            _count(completion.get("usage"), f"{part}_tokens") for part in ("prompt", "completion")
        )
        with self._lock:
            self._answered = True
            self.tokens_in += sent
            self.tokens_out += received
        if refusal := message.get("refusal"):
            raise ItemRefused(f"the model refused: {self._clean(str(refusal))}")
        if filtered:
            raise ItemRefused(f"the server withheld the reply ({choice['finish_reason']})")
        return Reply(text, cut_short, sent)

    def _refuse_if_too_long(self, status: int, said: str, problem: str) -> None:
        if complaints.ABOUT_REPLY_LIMIT.search(said):
            if complaints.NAMES_PROMPT.search(said):
                raise _NoRoomForReply(problem)
            raise self._limit_too_high(problem)
        if status == 413 or complaints.ABOUT_ITEM.search(said):
            raise ItemRefused(problem)

    def _adapt(self, body: str, reply_format: str, request: dict[str, Any]) -> bool:
        """Give up the part of a request that the server complained of. False if there is none."""
        with self._lock:
            if "max_tokens" in request and re.search(
                r"(?s)(?=.*support).*max_completion_tokens", body[:2000]
            ):
                self._settings.pop("max_tokens", None)
                self._settings["max_completion_tokens"] = self.max_tokens
            elif _has_system_role(request["messages"]) and complaints.ABOUT_SYSTEM_ROLE.search(body):
                self.has_system_role = False
            elif "response_format" in request and complaints.ABOUT_FORMAT.search(body):
                if self.reply_format == reply_format:
                    self.reply_format = _FORMATS[_FORMATS.index(reply_format) + 1]
            elif "temperature" in request and complaints.ABOUT_TEMPERATURE.search(body):
                self._settings.pop("temperature", None)
            else:
                return False
        return True

    def _refuse_unless_passing(self, response: httpx.Response, body: str, problem: str) -> None:
        status = response.status_code
        if status in _KEY_PROBLEMS or (status == 400 and complaints.ABOUT_KEY.search(body)):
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


def _count(usage: object, key: str) -> int:
    count = usage.get(key) if isinstance(usage, dict) else None
    return count if isinstance(count, int) else 0


def _has_system_role(messages: list[Message]) -> bool:
    return any(message["role"] == "system" for message in messages)


def _without_system_role(messages: list[Message]) -> list[Message]:
    """Put the instructions at the start of the user's first turn."""
    instructions, first, *rest = messages
    return [first | {"content": f"{instructions['content']}\n\n{first['content']}"}, *rest]
