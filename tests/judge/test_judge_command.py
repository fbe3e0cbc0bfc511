import json
import shlex
import signal
import subprocess
import sys
import threading

import pytest

import benchtui
from benchtui.analysis.activities import builtin_activities
from benchtui.judge import run as running
from benchtui.judge.questions.activities import QUESTION
from benchtui.judge.results import open_log


@pytest.fixture
def items(tmp_path):
    path = tmp_path / "items.csv"
    path.write_text("task,item,text\nsums,007,What is 2+2?\nsums,8,What is 3+3?\nlaw,1,Is it fair?\nlaw,2,\n")
    return path


@pytest.fixture
def output(tmp_path):
    return tmp_path / "rankings.jsonl"


@pytest.fixture
def arguments(server, items, output):
    return ["judge", items, "--endpoint", server.url, "--model", "m", "-o", output, "--concurrency", "1"]


@pytest.fixture
def judge(run, arguments):
    return lambda *more: run(*arguments, *more)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def judged(items, output):
    return benchtui.load(items, output).items(where="welfare_auto IS NOT NULL")


def test_every_item_with_text_is_ranked_under_both_framings(judge, server, output):
    outcome = judge()
    assert outcome.status == 0
    assert "Left out 1 item with no text" in outcome.err
    assert "6 model-labelled rankings" in outcome.err
    assert "4,200 in and 360 out" in outcome.err
    saved = lines(output)
    assert len({(line["task"], line["item"], line["perspective"]) for line in saved}) == 6
    assert len(saved[0].pop("text_hash")) == 16
    assert saved[0] == {
        "format": 1,
        "task": "law",
        "item": "1",
        "perspective": "automation",
        "rater": "m",
        "ranked_gwa_ids": list(server.ranking),
        "rationale": "Because.",
        "labelled_by": "model",
        "ok": True,
        "error": None,
        "model": "m",
        "prompt_version": 1,
    }


def test_the_output_is_a_source_of_welfare(judge, server, items, output):
    judge()
    values = dict(builtin_activities().select("id", "auto").iter_rows())
    expected = sum(values[name] / rank for rank, name in enumerate(server.ranking, 1)) / (137 / 60)
    table = judged(items, output)
    assert table["item"].to_list() == ["1", "007", "8"]
    assert table["welfare_auto"].to_list() == pytest.approx([expected] * 3)


def test_the_suggested_command_uses_the_new_judge(judge, run, tmp_path):
    earlier = tmp_path / "earlier.csv"
    earlier.write_text("task,item,perspective,ranked_gwa_ids\nlaw,2,automation,getting_information\n")
    suggested = shlex.split(judge(earlier).err.partition("Open them with: benchtui")[2])
    assert "4 of 4 items" in run("items", *suggested, "--where", "welfare_auto IS NOT NULL").err


def test_a_bad_reply_is_asked_again_with_the_reason(judge, server):
    server.script = [server.good(ranking=[server.ranking[0]] * 5)]
    assert judge().status == 0
    assert "repeats analyzing_data" in server.requests[1]["messages"][-1]["content"]


def test_a_failure_is_recorded_gives_no_welfare_and_is_retried(judge, server, items, output):
    server.script = [server.says("4"), server.says("4"), server.says('{"rationale": "So', "length")]
    outcome = judge()
    assert outcome.status == 1
    assert "2 calls failed" in outcome.err
    assert "--max-tokens" in outcome.err
    assert [(line["ok"], line["ranked_gwa_ids"]) for line in lines(output)[:2]] == [(False, None)] * 2
    assert len(judged(items, output)) == 2
    server.requests.clear()
    assert judge().status == 0
    assert len(server.requests) == 2
    assert len(judged(items, output)) == 3


def test_nothing_is_paid_for_twice(judge, server, output):
    for more, calls in [(["--sample", "1"], 2), (["--sample", "2"], 4), ([], 6), ([], 6)]:
        judge(*more)
        assert len(server.requests) == len(lines(output)) == calls


@pytest.mark.parametrize(("lost", "repeated"), [(1, 0), (2, 1), (90, 1)])
def test_a_half_written_last_line_is_survived(judge, server, items, output, lost, repeated):
    judge()
    whole = output.read_bytes()
    output.write_bytes(whole[:-lost])
    assert len(judged(items, output)) == 3
    judge()
    assert len(server.requests) == 6 + repeated
    judge("--rater", "second")
    assert output.read_bytes().startswith(whole)
    assert len(lines(output)) == 12


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("my notes", "line 1"),
        ('{"item": 1}\n', "line 1"),
        ('{"item": 1}', "line 1"),
        ('{"format":2}', "Upgrade"),
    ],
)
def test_another_file_is_left_alone(judge, server, output, content, message):
    output.write_text(content)
    outcome = judge()
    assert (outcome.status, output.read_text(), server.requests) == (2, content, [])
    assert message in outcome.err


def test_two_measurements_are_not_mixed(judge, server, items):
    judge()
    assert "Give -o another file, or --rater" in judge("--model", "other", "--rater", "m").err
    items.write_text(items.read_text().replace("2+2", "5+5"))
    assert "sums 007 with other text" in judge().err
    assert len(server.requests) == 6


def test_two_runs_do_not_share_a_file(judge, output):
    with open_log(output, QUESTION):
        assert "Another `benchtui judge`" in judge().err


def test_a_dry_run_sends_and_writes_nothing(judge, run, server, items, output):
    outcome = run("judge", items, "--model", "m", "-o", output, "--dry-run")
    assert outcome.out.startswith("6 calls for 3 items")
    assert "600 out" in outcome.out
    assert judge("--dry-run").out == outcome.out
    assert not server.requests
    assert not output.exists()
    judge("--sample", "1")
    assert judge("--dry-run").out.startswith("4 calls for 3 items under two framings; 2 rankings already")


def test_there_is_no_default_endpoint(run, items, output):
    outcome = run("judge", items, "--model", "m", "-o", output)
    assert outcome.status == 2
    assert "--endpoint" in outcome.err


def test_where_narrows(judge, output):
    assert "No item matches" in judge("--where", "task = 'none'").err
    assert "text to judge" in judge("--where", "item = 2").err
    judge("--where", "task = 'sums'")
    assert {line["item"] for line in lines(output)} == {"007", "8"}


def test_the_key_is_sent_and_never_kept(judge, server, output, monkeypatch):
    key = "made-up-key-0123456789"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    server.script = [server.error(400, f"header was {key}"), server.good(f"Your key is {key}")]
    outcome = judge()
    assert server.requests[0]["key"] == f"Bearer {key}"
    assert output.read_text().count("[key]") == 2
    assert key not in outcome.out + outcome.err + output.read_text()


def test_a_refused_key_leaves_no_file(judge, server, output):
    server.otherwise = server.error(401)
    outcome = judge()
    assert (outcome.status, output.exists()) == (2, False)
    assert "Set OPENAI_API_KEY" in outcome.err


def test_a_failing_server_stops_the_run(judge, server, output, monkeypatch):
    monkeypatch.setattr(running, "GIVE_UP_AFTER", 3)
    server.script, server.otherwise = [server.good()], server.error(400, "unloaded")
    assert "Stopped after 3 failed calls" in judge().err
    assert [line["ok"] for line in lines(output)] == [True, False, False, False]


def test_calls_overlap_up_to_the_limit(judge, server):
    three, under_way, seen = threading.Barrier(3, timeout=30), [], []

    def respond(request):
        under_way.append(request)
        three.wait()
        seen.append(len(under_way))
        under_way.pop()
        return server.good()

    server.otherwise = respond
    assert judge("--concurrency", "3").status == 0
    assert max(seen) == 3


def test_ctrl_c_saves_the_call_under_way_and_the_run_resumes(arguments, judge, server, output):
    asked, answer = threading.Event(), threading.Event()
    server.script = [server.good(), lambda request: (asked.set(), answer.wait(60), server.good())[2]]
    with subprocess.Popen(
        [sys.executable, "-m", "benchtui", *map(str, arguments)],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        assert asked.wait(60)
        assert len(lines(output)) == 1
        process.send_signal(signal.SIGINT)
        assert any("Saving the calls" in line for line in process.stderr)
        answer.set()
        assert "Interrupted" in process.stderr.read()
    assert (process.returncode, len(lines(output))) == (130, 2)
    judge()
    assert len(server.requests) == 6


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "This model's maximum context length is 2048 tokens."),
        (400, "The input token count (9000) exceeds the maximum number of tokens allowed."),
        (413, ""),
        (500, "the request exceeds the available context size"),
    ],
)
def test_items_that_are_too_long_do_not_stop_the_run(judge, server, output, monkeypatch, status, message):
    monkeypatch.setattr(running, "GIVE_UP_AFTER", 2)
    server.script = [server.error(status, message)] * 4
    assert judge().status == 1
    assert [line["ok"] for line in lines(output)] == [False] * 4 + [True] * 2


def test_a_resumed_run_asks_for_untried_items_first(judge, server, output, monkeypatch):
    monkeypatch.setattr(running, "GIVE_UP_AFTER", 2)
    server.otherwise = lambda request: server.error(400, "no") if "fair" in str(request) else server.good()
    assert "Stopped after 2" in judge().err
    judge()
    assert [line["ok"] for line in lines(output)] == [False] * 2 + [True] * 4 + [False] * 2


@pytest.mark.parametrize(
    "message", ["`temperature` is deprecated for this model.", "only 1 is allowed for this model"]
)
def test_a_server_that_refuses_the_temperature_uses_its_own(judge, server, message):
    server.otherwise = lambda request: (
        server.error(400, message) if "temperature" in request else server.good()
    )
    outcome = judge()
    assert outcome.status == 0 and "refused temperature 0" in outcome.err
    assert all("response_format" in request for request in server.requests)


def test_a_bad_key_stops_the_run_whatever_its_status(judge, server):
    error = {"code": 400, "message": "API key not valid. Please pass a valid API key."}
    server.otherwise = 400, [json.dumps([{"error": error}]).encode()]
    outcome = judge()
    assert outcome.status == 2 and "HTTP 400: API key not valid" in outcome.err
    assert "OPENAI_API_KEY" in outcome.err and len(server.requests) == 1


def test_a_refusal_is_recorded_with_its_cause_and_not_asked_again(judge, server, output):
    server.script = [
        (200, {"choices": [{"message": {"content": None, "refusal": "I cannot help."}}]}),
        (200, {"choices": [{"finish_reason": "content_filter"}]}),
    ]
    judge()
    assert [line["error"] for line in lines(output)[:3]] == [
        "the model refused: I cannot help.",
        "the server withheld the reply (content_filter)",
        None,
    ]
    assert len(server.requests) == 6
