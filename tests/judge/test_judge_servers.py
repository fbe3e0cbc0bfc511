"""The ways of particular servers, as their sources and issue trackers show them."""

import json
import re

import pytest

from benchtui.judge import run as running

WINDOW = 4096


@pytest.fixture
def judge(run, server, tmp_path):
    def judge(*texts, more=()):
        items, output = tmp_path / "items.csv", tmp_path / "out.jsonl"
        items.write_text("item,text\n" + "".join(f"{at},{text}\n" for at, text in enumerate(texts)))
        options = ("--endpoint", server.url, "--model", "m", "-o", output, "--concurrency", "1", *more)
        outcome = run("judge", items, *options)
        saved = output.read_text().splitlines() if output.exists() else []
        return outcome, [json.loads(line) for line in saved]

    return judge


def tokens(request):
    return sum(len(re.findall(r"[^\W_]{1,7}|\S", turn["content"])) for turn in request["messages"])


def counting(reply, count):
    return reply[0], reply[1] | {"usage": {"prompt_tokens": count, "completion_tokens": 60}}


@pytest.mark.parametrize("kept", [WINDOW, WINDOW - 1, WINDOW // 2 + 2])
def test_a_prompt_that_ollama_cut_is_a_failure(judge, server, kept):
    server.otherwise = lambda request: counting(
        server.good(), kept if tokens(request) > WINDOW else tokens(request)
    )
    # The second is cut by so little that its count of words cannot show it.
    outcome, saved = judge("Short?", "a + " * 1800, "word " * 20_000, "a + " * 1000)
    assert outcome.status == 1
    assert [line["ok"] for line in saved[::2]] == [True, False, False, True]
    assert f"cut the prompt to {kept:,} tokens" in saved[2]["error"]
    assert "OLLAMA_CONTEXT_LENGTH" in outcome.err


def test_a_whole_prompt_as_long_as_a_window_is_kept(judge, server):
    server.script = [counting(server.good(), 2048), counting(server.good(), 2056)]
    outcome, saved = judge("Short?")
    assert (outcome.status, len(saved), len(server.requests)) == (0, 2, 3)


def test_a_count_that_leaves_out_cached_tokens_is_no_cut(judge, server):
    server.otherwise = counting(server.good(), 0)
    assert judge("word " * 5000)[0].status == 0


def test_a_second_try_that_lost_the_item_is_a_failure(judge, server):
    server.script = [counting(server.says("Hm."), 1900), counting(server.good(), 1400)]
    assert [line["ok"] for line in judge("+ " * 600)[1]] == [False, True]


def test_gemini_is_given_the_wait_in_its_body(judge, server):
    def busy(delay):
        details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
        return 429, [json.dumps([{"error": {"message": "Quota exceeded.", "details": details}}]).encode()]

    server.script = [busy("0.3s"), server.good(), busy("3600s")]
    outcome, saved = judge("Short?")
    assert server.requests[1]["at"] - server.requests[0]["at"] >= 0.3
    assert (outcome.status, len(saved)) == (2, 1)
    assert "wait of 60 minutes" in outcome.err


ON_TOP_OF_THE_PROMPT = [
    "'max_tokens' or 'max_completion_tokens' is too large: 9000. This model's maximum context length is "
    "4096 tokens and your request has 737 input tokens (9000 > 4096 - 737).",
    "This model's maximum context length is 4096 tokens. However, you requested 9737 tokens (737 in the "
    "messages, 9000 in the completion).",
]


@pytest.mark.parametrize(
    "message",
    [
        "max_tokens is too large: 9000. This model supports at most 4096 completion tokens.",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        *ON_TOP_OF_THE_PROMPT,
    ],
)
def test_a_reply_limit_that_no_item_could_meet_stops_the_run(judge, server, message):
    server.otherwise = server.error(400, message)
    outcome, saved = judge("One?", "Two?", more=("--max-tokens", "9000"))
    assert (outcome.status, saved) == (2, [])
    assert "Lower --max-tokens from 9,000" in outcome.err
    assert len(server.requests) <= 2


@pytest.mark.parametrize("message", ON_TOP_OF_THE_PROMPT)
def test_a_reply_limit_that_only_a_long_item_breaks_fails_that_item(judge, server, message, monkeypatch):
    monkeypatch.setattr(running, "GIVE_UP_AFTER", 2)
    server.otherwise = lambda request: server.error(400, message) if tokens(request) > 3000 else server.good()
    assert [line["ok"] for line in judge("word " * 3000, "Short?")[1]] == [False, False, True, True]


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "System role not supported"),
        (400, "Unsupported value: 'messages[0].role' does not support 'system' with this model."),
        (400, "Developer instruction is not enabled for models/gemma-3-27b-it"),
        (500, "Conversation roles must alternate user/assistant/user/assistant/..."),
    ],
)
def test_a_server_without_a_system_role_gets_the_instructions_from_the_user(judge, server, status, message):
    server.otherwise = lambda request: (
        server.error(status, message) if request["messages"][0]["role"] == "system" else server.good()
    )
    outcome, _ = judge("Short?")
    refused, taken, _ = server.requests
    assert outcome.status == 0 and "no system role" in outcome.err
    assert taken["messages"] == [
        {"role": "user", "content": "\n\n".join(turn["content"] for turn in refused["messages"])}
    ]
    assert taken["response_format"] == refused["response_format"]
