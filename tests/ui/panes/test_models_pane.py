import numpy as np
import polars as pl
import pytest

import benchtui
from tests.audit.ranks.boards import TWO_TASKS, audit_of
from tests.ui.datasets import load_quiz

ESSAY = "[bold]Because\x1b[2J\n" + "of many reasons " * 200 + "THE END"


@pytest.fixture
def answered(tmp_path):
    """Ann is always right. Bob errs twice, and once at length."""
    items = {
        "task": ["sums", "sums", "words"],
        "item": [0, 1, 0],
        "text": ["One and one?", "Two and two?", "Why?"],
    }
    items |= {"choices": [["two", "three"], ["four", "five"], None], "answer": [0, 0, None]}
    pl.DataFrame(items).write_parquet(tmp_path / "items.parquet")
    said = {"ann": [(1, "A"), (1, "A"), (1, "So.")], "bob": [(0, "B"), (1, "A"), (0, ESSAY)]}
    rows = [
        (task, item, model, *answer)
        for model, answers in said.items()
        for task, item, answer in zip(items["task"], items["item"], answers, strict=True)
    ]
    scores = pl.DataFrame(rows, ["task", "item", "model", "score", "response"], orient="row")
    scores.write_parquet(tmp_path / "scores.parquet")
    return benchtui.load(tmp_path / "items.parquet", tmp_path / "scores.parquet")


@pytest.fixture
def opened(workbench, tmp_path):
    return lambda tasks: workbench(audit_of(tasks), db=tmp_path / "audit.db")


def test_one_models_wrong_answers(workbench, answered):
    ui = workbench(answered).press("8", "j", "enter")
    assert "Wrong on 2 of 3 items" in ui.text
    assert "sums 2 0.5000 0.7500 1" in ui.prose
    ui.press("enter")
    assert "One and one?" in ui.text and "chose B: three" in ui.text
    ui.press("f")
    assert ui.session.state.marks.rows().tolist() == [0]
    ui.press("j", "A", "G")
    assert "THE END" in ui.prose


def test_two_models_side_by_side(workbench, answered):
    ui = workbench(answered).press("8", "space", "j", "space")
    assert "Too close to call. A alone is right on 2 items, and B on 0." in ui.prose
    assert "A − B is +0.6667 on 3 items" in ui.prose
    ui.press("G", "enter")
    assert any("So." in line and "[bold]Because" in line for line in ui.lines)
    ui.press("i")
    assert (ui.pane.id, ui.session.state.filter.rows.tolist()) == ("items", [2])


def test_it_follows_a_corrected_key(workbench, answered):
    ui = workbench(answered, size=(160, 48)).press("8", "enter", "space", "enter")
    ui.call(ui.session.edit_policy, answered.policy.replace(keys={"sums": {"0": 1}}))
    assert "A alone is right on 1 item, and B on 1." in ui.settle().prose
    assert "✓B three" in ui.press("enter", "G").text


def test_each_of_several_keys_is_ticked(workbench, tmp_path):
    ui = workbench(load_quiz(tmp_path), size=(160, 48)).press("3", "c", ",").type("B,D").press("enter")
    ui.press("8", "m").type("ada").press("enter", "enter", "enter")
    assert "✓B big largest" in ui.text and "✓D far largest" in ui.text and "✓A" not in ui.text


def test_the_first_page_says_what_sets_a_model_apart(workbench, tmp_path):
    ui = workbench(load_quiz(tmp_path)).press("8", "G")
    assert "3 that only it misses, 1 unanswered" in ui.prose  # flo: items 2, 3 and 4, and item 0
    assert "strongest" not in ui.text and "ungraded" not in ui.text
    ui.press("i", "1")
    assert (ui.pane.id, ui.session.state.filter.rows.tolist()) == ("items", [2, 3, 4])


def test_strengths_are_leads_over_all_models_on_tasks_that_are_large_enough(opened):
    def solving(count, of=10):
        return [1] * count + [0] * (of - count)

    tasks = {
        "exam_law": {"A": solving(9), "B": solving(8), "C": solving(7)},
        "exam_sums": {"A": solving(6), "B": solving(0), "C": solving(0)},
        "tiny": {"A": [1], "B": [0], "C": [0]},
    }
    ui = opened(tasks).press("8")
    assert "A 0.7619 sums law 8" in ui.prose
    assert "strongest exam_sums +0.40 weakest exam_law +0.10" in ui.prose
    bars = next(line for line in ui.resize(160, 48).lines if "exam_sums" in line).split()
    assert bars[1::3] == ["+0.40", "+0.10"] and len(bars[5]) == round(len(bars[2]) / 4)


def test_with_no_responses_or_text_at_any_size(opened):
    ui = opened(TWO_TASKS).press("8", "space", "j", "enter", "enter")
    assert "No response was saved" in ui.text
    for size in ((160, 48), (20, 6), (80, 24)):
        ui.resize(*size).press("tab", "j")
    ui.press("escape", "escape", "f")
    assert "3 models" in ui.text
    assert ui.session.state.marks.flagged == 0


def test_models_with_nothing_in_common_are_refused(opened):
    ui = opened({"t": {"A": [1, None], "B": [None, 1]}}).press("8", "space", "j", "space")
    assert "no item in common" in ui.prose


def test_finding_one_of_thousands(opened):
    values = np.random.default_rng(0).integers(2, size=(5000, 6))
    ui = opened({"t": {f"m{at}": each for at, each in enumerate(values.tolist())}}).press("8", "m")
    ui.type("m4321").press("enter", "enter")
    assert f"Wrong on {6 - values[4321].sum()} of 6 items" in ui.text
    assert "Wrong answers" in ui.text and "By task" not in ui.text  # there is only one task
