"""What you saw is what you get: one audit gives one score, wherever it is asked for."""

import json
import re
import shutil

import polars as pl
import pytest

import benchtui
from benchtui.cli.options import Options, open_audit
from benchtui.text import score
from tests.ui.datasets import ANSWERS, load_quiz

TASKS = ["long"] * 6 + ["short"] * 2
NEW = {"gus": "BAACAAAB"}


def write_answers(path, answers):
    rows = [
        (task, item, model, int(letter == "A"), letter)
        for model, letters in answers.items()
        for item, (task, letter) in enumerate(zip(TASKS, letters, strict=True))
    ]
    pl.DataFrame(rows, ["task", "item", "model", "score", "response"], orient="row").write_csv(path)


def by_hand(letters):
    """Each task counts equally, and the key of item 0 is B."""
    right = [letter == key for letter, key in zip(letters, "BAAAAAAA", strict=True)]
    return (sum(right[:6]) / 6 + sum(right[6:]) / 2) / 2


def test_a_corrected_key_and_a_new_rule_give_one_score_everywhere(workbench, run, tmp_path, monkeypatch):
    def opened(*sources):
        audit, store, _ = open_audit(Options(sources), quiet=True, will_ask=True)
        return workbench(audit, store=store, size=(160, 48))

    def printed(*words):
        outcome = run(*words)
        assert outcome.status == 0, outcome.err
        return outcome.out

    (data := tmp_path / "data").mkdir()
    monkeypatch.chdir(tmp_path)
    answers = {**ANSWERS, "flo": "CACDBCDB"}
    load_quiz(data, task=TASKS)
    write_answers("data/answers.csv", answers)
    ui = opened("data/quiz.parquet", "data/answers.csv").press("4")
    assert "Which planet is the largest?" in ui.text
    ui.press("c", "b", "P").type("project").press("enter", "enter")
    assert "Edits now go to the project" in ui.prose
    ui.press("5").choose("W", "macro").close()

    shutil.rmtree(data)
    shutil.move("project", "moved")
    write_answers("gus.csv", NEW)
    printed("add", "moved", "gus.csv")
    expected = {model: by_hand(letters) for model, letters in (answers | NEW).items()}
    assert expected["gus"] == pytest.approx(2 / 3)

    screen = opened("moved").press("6").text
    report = printed("report", "moved", "--format", "markdown", "-o", "-")
    for model, value in expected.items():
        for shown in (screen, report):
            assert re.search(rf"\b{model}\b.*{re.escape(score(value))}", shown), model
    ranked = json.loads(printed("ranks", "moved", "--format", "json"))["models"]
    assert {each["model"]: each["weighted"] for each in ranked} == pytest.approx(expected)
    pair = json.loads(printed("compare", "moved", "--model", "gus", "--model", "ada", "--format", "json"))
    assert pair["gap"] == pytest.approx(expected["gus"] - expected["ada"])
    assert dict(benchtui.load("moved").leaderboard()["model", "weighted"].rows()) == pytest.approx(expected)
    printed("freeze", "moved", "-o", "moved/editions/v1")
    for source, models in (("gus.csv", NEW), ("moved", expected)):
        scored = json.loads(printed("score", "moved/editions/v1", source, "--format", "json"))["models"]
        assert {each["model"]: each["score"] for each in scored} == pytest.approx(
            {m: expected[m] for m in models}
        )
