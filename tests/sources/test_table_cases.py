"""Made-up tables in the shapes that tools write, each with its right result.

tests/fixtures/tables/index.json gives each case's commands, and what once went wrong with it.
"""

import json
from pathlib import Path

import numpy as np
import pytest

FOLDER = Path(__file__).parents[1] / "fixtures" / "tables"
CASES = {case["case"]: case for case in json.loads((FOLDER / "index.json").read_text())}
QUIZ_KEYS = [1, 0, 3, 2, 1, 0, 3, 2]
THREE = {"gpt2": 2 / 3, "llama": 2 / 3, "qwen": 0.25}
FOUR = {"gpt2": 0.2333, "llama": 0.5, "mistral": 0.5667, "qwen": 0.5333}


def ranks(means, items=None):
    def check(outcome):
        assert items in (None, json.loads(outcome.out)["provenance"]["items"])
        board = {row["model"]: row["uniform"] for row in json.loads(outcome.out)["models"]}
        assert board == pytest.approx(means, abs=1e-4) if isinstance(means, dict) else set(board) == means

    return check


def refused(*words):
    def check(outcome):
        assert outcome.status == 2 and all(word in outcome.err for word in words)

    return check


def lists(count, answers=None):
    def check(outcome):
        items = json.loads(outcome.out)
        assert len(items) == count and answers in (None, [item.get("answer") for item in items])

    return check


def by_pier(outcome):
    """The eight items of the ferry quiz, in the order of its files."""
    items = sorted(json.loads(outcome.out), key=lambda item: item["text"])
    assert [item["text"] for item in items] == [f"Which ferry calls at pier {n}?" for n in range(21, 29)]
    assert [len(item["choices"]) for item in items] == [4] * 8
    return items


def is_the_quiz(outcome):
    assert [item["answer"] for item in by_pier(outcome)] == QUIZ_KEYS


def keys_point_at_the_right_text(outcome):
    hours = ["dawn", "noon", "dusk", "night"]
    right = [f"the {hours[key]} ferry {n}" for n, key in enumerate(QUIZ_KEYS, 2)]
    assert [item["choices"][item["answer"]] for item in by_pier(outcome)] == right


def no_output_is_a_key(outcome):
    items = json.loads(outcome.out)
    assert len(items) == 8
    for item, key in zip(items, QUIZ_KEYS, strict=True):
        assert item.get("answer") in (None, key) and item.get("answer_text") in (None, "ABCD"[key])


def has_a_task_for_each_file(outcome):
    tasks = [item["task"].removesuffix("_test") for item in json.loads(outcome.out)]
    assert tasks == ["fares"] * 4 + ["routes"] * 4


def marks_the_repeat(outcome):
    items = json.loads(outcome.out)
    assert len(items) == 8
    assert [place for place, item in enumerate(items) if item["duplicate_of"]] in ([1], [5], [1, 5])


def offers_item_and_score(outcome):
    refused("--map item=instruction", "--map score=preference")(outcome)
    assert "a model" not in outcome.err


def ranks_with_any_label(means):
    def check(outcome):
        board = {row["model"]: row["uniform"] for row in json.loads(outcome.out)["models"]}
        found = {name: mean for name in means for label, mean in board.items() if name in label}
        assert len(board) == len(means) and found == pytest.approx(means)

    return check


def says_nothing_of(word):
    def check(outcome):
        assert outcome.status == 0 and word not in outcome.err + outcome.out

    return check


#: A check for each command of the cases whose right result is more than each model's mean.
CHECKS = {
    "headerless-matrix": [refused("no header row")],
    "metrics-read-as-models": [refused("look like metrics", "--map score=COLUMN")],
    "unknown-id-column": [refused("--map item=COLUMN")],
    "judge-failure-code": [refused("4 scores", "exactly -1", "--recode=-1=missing")],
    "statistics-beside-models": [ranks({"gpt2", "llama", "qwen", "human"})],
    "mixed-scales": [refused("gpt2 run to 100", "divide")],
    "items-named-mean": [lists(4)],
    "float-ids": [ranks({"a": 0.5, "b": 0})],
    "table-in-shards": [says_nothing_of("protocol")],
    "pandas-defaults": [
        ranks(THREE),
        ranks({"gpt2": np.mean([0.3, 0.1, 0.4]), "llama": 0.6, "qwen": 0.75}),
        ranks(set(THREE)),
        ranks(set(THREE)),
        ranks(FOUR),
        ranks(FOUR),
    ],
    "arrow-files": [lists(6), lists(6), refused("NumPy file", "to_csv")],
    "choice-labels": [lists(6, [1, 2, 0, 3, 1, 0])],
    "huge-scores": [refused("too large")],
    "answer-column-is-output": [no_output_is_a_key],
    "file-per-subject-items": [has_a_task_for_each_file],
    "null-means-failed": [ranks({"marlin-s": 0.25, "marlin-l": 0.5625})],
    "file-per-seed": [ranks({"marlin-s": 0.375, "marlin-l": 0.75}, items=8)],
    "constant-options-dropped": [is_the_quiz],
    "headerless-quiz": [is_the_quiz],
    "nested-question": [is_the_quiz],
    "options-with-scores": [is_the_quiz],
    "label-is-key": [is_the_quiz],
    "short-option-columns": [is_the_quiz],
    "right-and-wrong-columns": [keys_point_at_the_right_text],
    "duplicate-item-refused": [marks_the_repeat],
    "id-taken-for-model": [offers_item_and_score],
    "verdict-in-the-cell": [ranks_with_any_label(CASES["verdict-in-the-cell"]["right"])],
}
#: Columns that a case's check needs and `items` does not give unasked.
COLUMNS = {"choice-labels": "item,answer"}


@pytest.mark.parametrize("name", CASES)
def test_a_table_gives_its_right_result(run, monkeypatch, tmp_path, name):
    case = CASES[name]
    monkeypatch.chdir(FOLDER / name)
    for command, check in zip(case["command"], CHECKS.get(name) or [ranks(case["right"])], strict=True):
        more = ["--columns", COLUMNS[name]] if name in COLUMNS else []
        written = ["-o", tmp_path / "report.html"] if "-o" in command else ["--format", "json"]
        outcome = run(*command, *written, *more)
        print(outcome.err)
        check(outcome)
