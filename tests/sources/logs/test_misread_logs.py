"""Made-up runs of the harnesses, each with its right result.

tests/fixtures/misread-logs/index.json gives each case's commands. Its `card-` cases are tested with editions.
"""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "fixtures" / "misread-logs"
CASES = {case["case"]: case for case in json.loads((FOLDER / "index.json").read_text())}


def ranks(means, items):
    def check(result):
        assert {row["model"]: row["uniform"] for row in result["models"]} == pytest.approx(means)
        assert result["provenance"]["items"] == items

    return check


def scores(score, place=None):
    def check(result):
        (row,) = result["models"]
        assert row["score"] == pytest.approx(score)
        assert row["coverage"] == pytest.approx(1)
        assert place in (None, row["place"])

    return check


def keys_are_places(items):
    answers = {item["item"]: item["answer"] for item in items}
    assert [answers[name] for name in ("0", "4", "12", "16", "20")] == [3, 0, 2, 2, 3]


def no_duplicates(items):
    assert len(items) > 5 and not any(item.get("duplicate_of") for item in items)


def passages_and_options(items):
    no_duplicates(items)
    assert items[0]["passage"] == "Card 0 was found by the marsh."
    assert items[0]["text"] == "Where was the card found?"
    assert items[0]["choices"] == ["shoal cedar", "dune pebble oasis", "marsh grove dune pebble", "marsh"]


def every_key_is_found(items):
    assert len(items) == 48 and None not in [item["answer"] for item in items]
    assert [item["answer"] for item in items if item["item"] == "0"] == [3, 3]


CHECKS = {
    "lm-eval-shuffled-letters": scores(1, place=1),
    "helm-reasoning-rescored": ranks({"good": 1, "poor": 0.25}, 4),
    "lighteval-reasoning-rescored": ranks({"good": 1, "poor": 0.25}, 4),
    "inspect-prose-rescored": ranks({"mockllm/a": 4 / 12}, 12),
    "inspect-epochs-rescored": ranks({"mockllm/a": 2 / 12, "mockllm/b": 3 / 12}, 12),
    "lm-eval-subset-wrong-response": scores(1),
    "inspect-unparsed-answer": ranks({"mockllm/a": 0, "mockllm/b": 1 / 12}, 12),
    "lm-eval-lenient-rescoring": ranks({"m1": 2 / 24}, 24),
    "lm-eval-letter-is-an-option": keys_are_places,
    "lm-eval-passage-and-options-lost": passages_and_options,
    "inspect-images": no_duplicates,
    "lm-eval-chat-template": scores(0.25),
    "lm-eval-shots-in-text": scores(0.875),
    "lm-eval-key-not-found": every_key_is_found,
}
#: Cases that are still misread. One that starts to pass fails until it is taken off this list.


@pytest.mark.parametrize("name", CHECKS)
def test_a_run_gives_its_right_result(run, monkeypatch, tmp_path, name):
    monkeypatch.chdir(FOLDER / name)
    for command in CASES[name]["command"]:
        words = [tmp_path / word if word == "v1" else word for word in command]
        if words[0] == "audit":
            words[0] = "items"
        outcome = run(*words, *([] if "-o" in words else ["--format", "json"]))
        assert outcome.status == 0, outcome.err
    CHECKS[name](json.loads(outcome.out))
