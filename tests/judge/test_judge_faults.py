import json
from hashlib import sha256

import pytest

import benchtui
from benchtui.judge.prompt import BadReply, Item
from benchtui.judge.questions.faults import QUESTION


def verdict(says_faulty=True, fault="wrong key", fix="Make B the key", reason="3 + 3 is 6."):
    return json.dumps({"reason": reason, "says_faulty": says_faulty, "fault": fault, "fix": fix})


@pytest.fixture
def sources(tmp_path):
    """Five models, all of which miss item 2, and two of which miss item 3."""
    items, scores = tmp_path / "items.jsonl", tmp_path / "scores.csv"
    records = [
        {"task": "sums", "item": n, "text": f"{n} + 4?", "choices": ["5", "6", "7", "8"], "answer": key}
        for n, key in [(1, "A"), (2, "A"), (3, "C"), (4, "D")]
    ]
    items.write_text("\n".join(map(json.dumps, records)))
    rows = [f"m{m},sums,{n},{int(n != 2 and (n != 3 or m > 1))}" for m in range(5) for n in range(1, 5)]
    scores.write_text("\n".join(["model,task,item,score", *rows]))
    return items, scores


@pytest.fixture
def output(tmp_path):
    return tmp_path / "verdicts.jsonl"


@pytest.fixture
def judge(run, server, sources, output):
    server.otherwise = server.says(verdict())
    options = ("--endpoint", server.url, "--model", "m", "-o", output, "--concurrency", "1")
    return lambda *more: run("judge", *sources, *options, *more)


def test_the_likeliest_suspects_get_a_verdict(judge, server, output):
    outcome = judge("--ask", "faults", "--sample", "2")
    assert outcome.status == 0 and "2 model-labelled verdicts" in outcome.err
    first, second = (json.loads(line) for line in output.read_text().splitlines())
    assert (first["item"], second["item"], first["judge"], first["labelled_by"]) == ("2", "3", "m", "model")
    assert [first[key] for key in QUESTION.answer_keys] == [
        True,
        "wrong key",
        "Make B the key",
        "3 + 3 is 6.",
    ]
    assert json.loads(server.requests[0]["messages"][1]["content"]) == {
        "question": "2 + 4?",
        "options": {"A": "5", "B": "6", "C": "7", "D": "8"},
        "key": "A",
    }
    judge("--ask", "faults")
    assert len(server.requests) == 4


def test_two_kinds_of_answer_do_not_share_a_file(judge, output):
    judge("--ask", "faults")
    before = output.read_text()
    assert "answers to another question" in judge().err
    assert output.read_text() == before


def test_a_task_is_shown_with_its_solution_and_tests():
    shown = QUESTION.shown({"text": "Fix it.", "patch": "+x", "test_patch": "+assert x", "family": "f"})
    assert shown == {"question": "Fix it.", "reference_solution": "+x", "tests": "+assert x"}


def test_a_sound_item_has_no_fault_or_fix():
    answer = QUESTION.answer_in(verdict(False, "none", "Nothing."))
    assert (answer["says_faulty"], answer["fault"], answer["fix"]) == (False, None, None)


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (verdict("no"), "not true or false"),
        (verdict(False), "is false, but"),
        (verdict(fault="none"), "is true, but"),
        (verdict(fault=["leak"]), "not a kind of fault"),
        (verdict(fix=3), "fix is not text"),
        (verdict(reason=""), "reason is missing"),
    ],
)
def test_a_muddled_verdict_is_refused(reply, fault):
    with pytest.raises(BadReply, match=fault):
        QUESTION.answer_in(reply)


def test_a_changed_prompt_needs_a_new_version():
    item = Item("t", "1", QUESTION.shown({"text": "Q", "choices": ["a", "b"], "answer": 1, "images": "0"}))
    sent = [QUESTION.messages(item, ""), QUESTION.schema, QUESTION.correction("x", BadReply("y"))]
    assert (QUESTION.version, sha256(json.dumps(sent).encode()).hexdigest()[:12]) == (1, "88b1d2362d1c")


def test_the_output_is_a_source_even_with_failed_calls(judge, server, sources, output):
    server.script = [server.error(400, "context length")]
    assert judge("--ask", "faults").status == 1
    assert benchtui.load(*sources, output).dataset.verdicts.height == 3
    judge("--ask", "faults")
    dataset = benchtui.load(*sources, output).dataset
    assert dataset.verdicts.row(1) == (1, "m", True, "wrong key", "Make B the key", "3 + 3 is 6.")
    assert dataset.items["answer"].to_list() == [0, 0, 2, 3]
    assert not [note for note in dataset.notes if note.status != "read" or "not used" in note.detail]
