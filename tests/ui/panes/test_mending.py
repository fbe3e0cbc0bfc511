"""Correcting keys and wording by keyboard, in Triage and in Inspect."""

from contextlib import nullcontext

import polars as pl
import pytest

import benchtui
from benchtui.benchmark.decisions import Correction
from benchtui.ui.app import Workbench
from benchtui.ui.widgets.text_box import TextBox
from tests.ui.datasets import QUESTIONS, load_quiz


@pytest.fixture
def quiz(tmp_path):
    return load_quiz(tmp_path)


def saved(ui):
    assert ui.session.audit.decisions.corrections == ui.store.in_force().corrections
    return ui.store.in_force().corrections


def test_a_question_is_reworded_in_place_and_its_results_go_until_that_is_undone(workbench, quiz):
    ui = workbench(quiz).press("4", "E", "enter", "backspace").type(" by mass?").press("enter")
    assert "Do their results still count?" in ui.prose
    assert "largest by mass?" in ui.press("escape").text  # back in the box, with nothing lost
    ui.press("enter", "n")
    assert saved(ui) == {0: Correction(text="Which planet is the largest by mass?")}
    assert "left out until it is run again" in ui.prose and "largest by mass?" in ui.text
    assert f"The question was: {QUESTIONS[0]}" in ui.press("3").prose
    assert "No response" in ui.press("A").text
    assert "Its results count again" in ui.press("E", "tab", "y").prose
    assert not saved(ui.press("u", "u"))


def test_several_keys_and_an_option_add_up_and_are_taken_back_apart(workbench, quiz):
    ui = workbench(quiz).press("3", "c", ",").type("a,x").press("enter")
    assert "There is no option 'x'" in ui.prose
    ui.press("backspace", "b", "enter")
    assert "now A or B. 4 models gain it, 0 lose it." in ui.prose
    ui.press("E", "c", "ctrl+u").type("new").press("enter", "y")
    assert saved(ui) == {0: Correction((0, 1), options={2: "new"}, cosmetic=True)}
    assert all(
        words in ui.prose
        for words in ("✓A red largest", "✓B big largest (corrected key)", "C new (reworded)")
    )
    assert saved(ui.press("c", "delete")) == {0: Correction(options={2: "new"}, cosmetic=True)}
    assert not saved(ui.press("E", "delete"))


@pytest.mark.parametrize(("answer", "rows"), [("y", [1, 3]), ("n", [1])])
def test_a_fix_is_offered_to_the_twin_as_part_of_one_step(workbench, quiz, answer, rows):
    ui = workbench(quiz).press("3", "]", "c", "b")
    assert "quiz 3 asks the same" in ui.prose
    assert saved(ui.press(answer)) == dict.fromkeys(rows, Correction(1))
    assert not saved(ui.press("u"))


def test_a_free_text_answer_is_typed(workbench, tmp_path):
    said = {"model": [*"abc"] * 2, "item": [1] * 3 + [2] * 3, "response": ["13", "13", "12", "x", "y", "z"]}
    results = pl.DataFrame(said).with_columns(answer=pl.lit("12"), text=pl.format("Sum {}?", "item"))
    results.write_csv(tmp_path / "results.csv")
    ui = workbench(benchtui.load(tmp_path / "results.csv")).press("3", "c")
    assert "2 strong models said 13" in ui.prose
    assert "now 13. 2 models gain it, 1 loses it." in ui.type("13").press("enter").prose
    assert "13 (corrected key; it was 12)" in ui.prose
    assert not saved(ui.press("c", "backspace", "enter"))


def test_the_users_own_editor_is_used_and_its_failure_loses_nothing(workbench, quiz, monkeypatch):
    monkeypatch.setattr(Workbench, "suspend", lambda app: nullcontext())
    monkeypatch.setenv("VISUAL", "false")
    ui = workbench(quiz).press("3", "E", "enter").type(" Say.").press("tab")
    assert "Set EDITOR" in ui.prose and "largest? Say." in ui.text
    monkeypatch.setenv("VISUAL", r"sed -i s/Say./\\tWhy?/")
    assert saved(ui.press("tab", "y"))[0].text == "Which planet is the largest? \tWhy?"


def test_the_box_changes_only_what_is_typed():
    text, found = "def f():\r\n\treturn '\x1b[31m漢字'\n" + "word " * 9, []
    box = TextBox("Code", text, found.append, lambda _: None)
    assert all(line.cell_len == 28 and "\x1b" not in line.plain for line in box.draw(28, 20)[1:-1])
    for key in ("pageup", "home", "down", "end", "!", "ctrl+n", "escape"):
        box.press(key, None)
    assert not box.closed
    box.press("enter", None)
    assert found == [text.replace("'\n", "'!\n\n")]
