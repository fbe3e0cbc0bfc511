import socket
import time
from contextlib import closing
from email.utils import formatdate

import httpx
import pytest

from benchtui.errors import InputError
from benchtui.judge.endpoint import ATTEMPTS, CallFailed, Endpoint
from benchtui.judge.questions.activities import QUESTION, REPLY_SCHEMA
from benchtui.network import retry_after

KEY = "made-up-key-0123456789"


def connect(url, key="", timeout=30):
    return closing(Endpoint(url, "m", QUESTION, key=key, timeout=timeout, max_tokens=99))


def ask(url, **options):
    with connect(url, **options) as endpoint:
        return endpoint.ask([{"role": "user", "content": "hello"}])


@pytest.mark.parametrize(
    ("suffix", "path"),
    [
        ("", "/v1/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/x/chat/completions?api-version=1", "/x/chat/completions?api-version=1"),
    ],
)
def test_the_request(server, suffix, path):
    ask(server.url.removesuffix("/v1") + suffix)
    (request,) = server.requests
    assert (request["path"], request["key"], request["max_tokens"]) == (path, None, 99)
    assert request["response_format"]["json_schema"]["schema"] == REPLY_SCHEMA


def test_passing_trouble_is_retried(server):
    server.script = [server.error(503), None, server.error(429)]
    assert "Because" in ask(server.url).text
    assert len(server.requests) == 4


def test_lasting_trouble_fails_the_call(server):
    server.otherwise = server.error(500, "out of memory")
    with pytest.raises(CallFailed, match="HTTP 500: out of memory"):
        ask(server.url)
    assert len(server.requests) == ATTEMPTS


def test_retry_after_is_honoured(server):
    server.script = [server.error(429, headers={"Retry-After": "0.3"})]
    ask(server.url)
    assert server.requests[1]["at"] - server.requests[0]["at"] >= 0.3


def test_retry_after_may_be_a_date_or_nonsense():
    def seconds(value):
        return retry_after(httpx.Response(429, headers={"Retry-After": value}))

    assert seconds(formatdate(time.time() + 500, usegmt=True)) == pytest.approx(500, abs=60)
    assert [seconds(value) for value in (formatdate(0), "-3", "soon", "nan", "")] == [0, 0, None, None, None]


def test_a_trickle_times_out(server):
    def trickle():
        for _ in range(1000):
            time.sleep(0.01)
            yield b" "

    server.otherwise = lambda request: (200, trickle())
    with pytest.raises(CallFailed, match=r"no reply in 0\.1 s"):
        ask(server.url, timeout=0.1)


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ([b"<html>\x1b[2J"], "not a chat completion: <html>\ufffd"),
        ({"choices": []}, "not a chat completion"),
        ({"error": "overloaded"}, "overloaded"),
        ([b" " * (2 << 20)], "over 1,048,576 bytes"),
    ],
)
def test_a_strange_reply_fails_the_call(server, body, fault):
    server.otherwise = (200, body)
    with pytest.raises(CallFailed, match=fault):
        ask(server.url)


def test_what_a_server_refuses_is_given_up_once(server):
    def fussy(request):
        if "max_tokens" in request:
            return server.error(400, "max_tokens is not supported. Use max_completion_tokens")
        if "temperature" in request:
            return server.error(400, "Unsupported value: temperature")
        return (
            server.error(422, "unknown field response_format")
            if "response_format" in request
            else server.good()
        )

    server.otherwise = fussy
    with connect(server.url) as endpoint:
        endpoint.ask([])
        tried = [request.get("response_format", {}).get("type") for request in server.requests]
        endpoint.ask([])
    assert tried == ["json_schema"] * 3 + ["json_object", None]
    assert len(server.requests) == 6
    assert server.requests[-1]["max_completion_tokens"] == 99


def test_an_item_that_is_too_long_does_not_cost_the_schema(server):
    server.script = [server.error(400, "the request exceeds the context size")]
    with connect(server.url) as endpoint:
        with pytest.raises(CallFailed, match="context size"):
            endpoint.ask([])
        assert endpoint.reply_format == "JSON schema"


@pytest.mark.parametrize(
    ("status", "said", "headers", "remedy"),
    [
        (401, f"bad key {KEY}", {}, "Check OPENAI_API_KEY"),
        (401, f"bad key {KEY[:6]}******{KEY[-4:]}", {}, "Check OPENAI_API_KEY"),
        (404, "no such model", {}, "Check --model"),
        (429, "insufficient_quota", {}, "no quota left"),
        (429, "slow down", {"Retry-After": "3600"}, "wait of 60 minutes"),
        (307, "moved", {"Location": "/elsewhere"}, "give the final one"),
    ],
)
def test_hopeless_trouble_stops_at_once_without_the_key(server, status, said, headers, remedy):
    server.otherwise = server.error(status, said, headers)
    with pytest.raises(InputError, match=remedy) as refusal:
        ask(server.url, key=KEY)
    assert [request["key"] for request in server.requests] == [f"Bearer {KEY}"]
    assert "6789" not in str(refusal.value).replace(server.url, "")


def test_a_server_that_is_down_is_explained():
    with socket.socket() as reserved:  # bound and not listening, so that nothing else can have the port
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="Cannot reach"):
            ask(f"http://127.0.0.1:{reserved.getsockname()[1]}")


def test_loopback_does_not_go_through_a_proxy(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    ask(server.url)
    assert server.requests[0]["path"] == "/v1/chat/completions"  # a proxy would be sent the whole address


def test_bad_settings_are_refused_without_being_shown(server):
    for url, key in [
        (server.url.removeprefix("http://"), ""),
        (server.url.replace("//", "//me:secret@"), ""),
        (server.url, "secret\nkey"),
    ]:
        with pytest.raises(InputError) as refusal:
            ask(url, key=key)
        assert "secret" not in str(refusal.value)
    assert not server.requests
