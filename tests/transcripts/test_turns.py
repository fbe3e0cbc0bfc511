import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchtui import InputError
from benchtui.benchmark.transcript import readable
from benchtui.sources.transcripts.read import TranscriptReader
from benchtui.sources.transcripts.shapes import turns_of
from tests.transcripts.agent_runs import atif, shell_step


def brief(turns):
    return [(turn.role, turn.name, turn.text.strip(), *["failed"] * turn.failed) for turn in turns]


def read(transcript):
    return brief(TranscriptReader().turns(str(transcript)))


ASKED, CALLED = ("user", "", "Sum it."), ("call", "add", "a: 1\nb: 2")
USER, ARGUMENTS = {"role": "user", "content": "Sum it."}, {"a": 1, "b": 2}
OPENAI_CALL = {
    "role": "assistant",
    "tool_calls": [{"function": {"name": "add", "arguments": '{"a":1,"b":2}'}}],
}
SHAPES = {
    "atif": (
        atif(
            {"source": "user", "message": [{"type": "text", "text": "Sum it."}, {"type": "image"}]},
            shell_step("On it.", "ls", "a.py") | {"reasoning_content": "Hm."},
        ),
        [
            ("user", "", "Sum it.\n[image]"),
            ("thinking", "", "Hm."),
            ("agent", "", "On it."),
            ("call", "bash", "ls"),
            ("result", "", "a.py"),
        ],
    ),
    "mini-swe-agent, commands in text": (
        {
            "trajectory_format": "mini-swe-agent-1",
            "info": {"exit_status": "LimitsExceeded", "submission": ""},
            "messages": [
                USER,
                {"role": "assistant", "content": "Look.\n\n```bash\ncat a.py\n```"},
                {"role": "user", "content": "<returncode>1</returncode>\n<output>\nNo file\n</output>"},
            ],
        },
        [
            ASKED,
            ("agent", "", "Look."),
            ("call", "bash", "cat a.py"),
            ("result", "exit 1", "No file", "failed"),
            ("end", "LimitsExceeded", "", "failed"),
        ],
    ),
    "mini-swe-agent, the Responses API": (
        {
            "trajectory_format": "mini-swe-agent-1.1",
            "info": {"exit_status": "Submitted", "submission": "diff"},
            "messages": [
                USER,
                {
                    "object": "response",
                    "output": [{"type": "function_call", "name": "add", "arguments": ARGUMENTS}],
                },
                {"type": "function_call_output", "output": "3"},
                {"role": "exit", "content": "diff"},
            ],
        },
        [ASKED, CALLED, ("result", "", "3"), ("end", "Submitted", "diff")],
    ),
    "tau-bench": (
        {
            "reward": 0,
            "info": {"task": {"actions": [{"name": "add", "kwargs": {"a": 5}}]}},
            "traj": [USER, OPENAI_CALL, {"role": "tool", "name": "add", "content": "3"}],
        },
        [ASKED, CALLED, ("result", "add", "3"), ("end", "expected actions", "add\n5")],
    ),
    "tau2": (
        {
            "task_id": "1",
            "reward_info": {"db_check": {"db_match": True}, "nl_assertions": [{"met": False}, {"met": True}]},
            "messages": [
                {
                    "role": "assistant",
                    "content": None,
                    "tool_calls": [{"name": "add", "arguments": ARGUMENTS}],
                },
                {"role": "tool", "content": "No.", "error": True},
            ],
        },
        [CALLED, ("result", "", "No.", "failed"), ("end", "nl assertion", "met: false", "failed")],
    ),
    "inspect": (
        {
            "epoch": 1,
            "attachments": {"f0": "Sum it."},
            "scores": {"match": {"value": 0, "explanation": "Wrong."}},
            "messages": [
                {"role": "user", "content": "attachment://f0"},
                {
                    "role": "assistant",
                    "content": [{"type": "reasoning", "reasoning": "c2VhbGVk", "redacted": True}],
                    "tool_calls": [{"function": "add", "arguments": ARGUMENTS}],
                },
                {"role": "tool", "function": "add", "content": "", "error": {"message": "Timed out."}},
            ],
        },
        [
            ASKED,
            ("thinking", "", "[not kept]"),
            CALLED,
            ("result", "add", "Timed out.", "failed"),
            ("end", "scored by match", "value: 0\nexplanation: Wrong."),
        ],
    ),
    "anthropic": (
        [
            {"role": "assistant", "content": [{"type": "tool_use", "name": "add", "input": ARGUMENTS}]},
            {
                "role": "user",
                "content": [{"type": "tool_result", "content": [{"type": "text", "text": "3"}]}],
            },
        ],
        [CALLED, ("result", "", "3")],
    ),
    "unknown": ({"history": "all of it"}, [("log", "", "history: all of it")]),
}


@pytest.mark.parametrize("name", SHAPES)
def test_each_tools_run_becomes_turns(name):
    run, turns = SHAPES[name]
    assert brief(turns_of(run)) == read(json.dumps(run)) == turns


KEYS = (
    "schema_version steps trajectory_format messages reward_info task_id traj reward epoch role content type"
)
KEYS += " tool_calls function arguments observation results info error scores output text source message"
VALUES = st.recursive(
    st.sampled_from([None, 1, True, "", "tool", "assistant", "tool_use", "image"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=6)
    ),
)


@given(value=VALUES, name=st.sampled_from(list(SHAPES)[:6]), key=st.sampled_from(KEYS.split()))
def test_a_damaged_run_still_gives_text(value, name, key):
    for run in (
        value,
        SHAPES[name][0] | {key: value},
        SHAPES[name][0] | {"messages": [value], "steps": [value]},
    ):
        assert all(isinstance(turn.text + turn.name, str) for turn in turns_of(run))


def test_a_run_is_found_by_its_place_in_a_file(tmp_path):
    (folder := tmp_path / "run #2").mkdir()
    runs = [[{"role": "user", "content": word}] for word in ("first", "second")]
    (folder / "a.json").write_text(json.dumps({"cost": float("nan"), "a/b": runs}))
    (folder / "a.jsonl").write_text("\n\n".join(json.dumps({"messages": run}) for run in runs))
    with zipfile.ZipFile(folder / "a.eval", "w") as archive:
        archive.writestr("samples/#1.json", json.dumps({"messages": runs[1]}))
    for place in ("a.json#/a~1b/1", "a.jsonl#L3", "a.eval#samples/#1.json"):
        assert read(f"{folder}/{place}") == [("user", "", "second")]
    for place, cause in (("a.json#/a~1b/2", "no longer has a run"), ("b.json", "is not there")):
        with pytest.raises(InputError, match=cause):
            read(f"{folder}/{place}")


def test_a_continued_run_is_followed_within_its_folder_and_only_once(tmp_path):
    for name, following in (("a", "../elsewhere/b.json"), ("b", "a.json")):
        run = atif({"source": "user", "message": name}, continued_trajectory_ref=following)
        (tmp_path / f"{name}.json").write_text(json.dumps(run))
    assert [text for role, _, text in read(tmp_path / "a.json") if role == "user"] == ["a", "b"]


def test_a_plain_log_is_shown_without_its_terminal_codes(tmp_path):
    (tmp_path / "agent.log").write_bytes(b"\x1b[1;32mok\x1b[0m\r50%\r\n\x1b]52;c;eA==\x07\xff\x1bP")
    (turn,) = TranscriptReader().turns(str(tmp_path / "agent.log"))
    assert readable(turn.text) == "ok\n50%\n\ufffd\ufffdP"


def test_a_long_log_is_cut_into_parts_at_its_lines_and_loses_nothing():
    text = "".join(f"line {n}\n" for n in range(1, 9000)) + "x" * 120_000
    turns = TranscriptReader().turns(text)
    assert "".join(turn.text for turn in turns) == text and len(turns) == 5
    assert turns[1].name.replace(",", "") == f"from {turns[1].text.splitlines()[0]}"


def test_real_runs_have_the_calls_that_their_files_count(shared):
    folder = shared / "agents" / "transcripts"
    paths = sorted(folder.glob("mini-swe-agent/trajs/*/*.json"))
    for path in paths:
        run, turns = json.loads(path.read_text()), read(path)
        replies = [each["content"] for each in run["messages"] if each["role"] == "assistant"]
        assert sum(turn[0] == "call" for turn in turns) == sum(text.count("```bash") == 1 for text in replies)
        assert turns[-1][1:3] == (run["info"]["exit_status"], run["info"]["submission"].strip())
    runs = json.loads((path := folder / "tau2" / "airline-16.json").read_text())["simulations"]
    for at, run in enumerate(runs):
        names = [each["name"] for message in run["messages"] for each in message.get("tool_calls") or []]
        assert [turn[1] for turn in read(f"{path}#/simulations/{at}") if turn[0] == "call"] == names
    assert (len(paths), len(runs)) == (12, 16)
