"""Triage on nothing but models' answers and the items' text."""

import numpy as np
import pytest

import benchtui
from benchtui.audit.items.queues import queue
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.benchmark.decisions import Correction
from benchtui.store.store import Store
from benchtui.text import score
from tests.ui.datasets import QUESTIONS, load_quiz


@pytest.fixture
def quiz(tmp_path):
    return load_quiz(tmp_path)


def marks(ui):
    return ui.store.marks().select("item", "flag", "fault", "reason").rows()


def test_opens_on_the_suspects_with_the_votes_for_each_option(workbench, quiz):
    ui = workbench(quiz).press("4")
    assert "Tab Suspects" in ui.text
    assert "Which planet is the largest?" in ui.text
    assert (
        "5 strong models (✓ is the key): 1 ━···· ✓A red largest 4 ━━━━· B big largest 0 ····· C old largest"
        in ui.prose
    )
    assert "f flag  t fault  c fix key  o keep" in ui.lines[-1]


def test_a_kind_of_fault_a_reason_to_keep_and_the_hit_rate(workbench, quiz):
    ui = workbench(quiz).press("4", "t")
    assert "2 several right" in ui.text
    assert "D far largest" in ui.text  # the menu leaves the question in view
    ui.press("2", "R").type("only hard").press("enter")
    assert [mark[:3] for mark in marks(ui)] == [("0", "flagged", "several right"), ("7", "kept", None)]
    assert marks(ui)[1][3] == "only hard"
    assert "hit rate 50% ⚑✓" in ui.text


def test_accepting_the_rival_answer_rescores_and_is_undone_in_one_step(workbench, quiz):
    ui = workbench(quiz).press("4", "c", "enter")
    assert "now B. 4 models gain it, 1 loses it." in ui.prose
    assert "change place" in ui.prose
    assert ui.session.audit.decisions.corrections == ui.store.in_force().corrections == {0: Correction(1)}
    assert marks(ui)[0][:3] == ("0", "flagged", "wrong key")
    assert "✓B big largest (corrected key)" in ui.press("g").prose
    assert "or is corrected" in ui.press("X").prose
    ui.press("u")
    assert not ui.session.audit.decisions.corrections
    assert not marks(ui)


def test_another_letter_becomes_the_key_and_the_old_one_comes_back(workbench, quiz):
    ui = workbench(quiz).press("4", "c", "a")
    assert "already the key" in ui.text
    assert ui.press("c", "d").session.audit.decisions.corrections == {0: Correction(3)}
    assert not ui.press("g", "c", "delete").session.audit.decisions.corrections
    assert not marks(ui)


def test_a_long_question_keeps_its_end_and_all_ten_options(workbench, tmp_path):
    choices = [[f"option {at} " + "of many words " * 12 for at in range(10)]] * 8
    text = ["A long story. " * 200 + "Who is liable?", *QUESTIONS[1:]]
    ui = workbench(load_quiz(tmp_path, text=text, choices=choices)).press("4")
    assert all(f"option {at}" in ui.text for at in range(10))
    assert "more lines in Inspect" in ui.text
    assert "liable?" in ui.text


def test_twins_are_side_by_side_and_defects_are_named(workbench, quiz):
    ui = workbench(quiz).press("4").choose("tab", "Duplicates")
    assert any(line.count("Which gas do plants take in?") == 2 for line in ui.lines)
    assert marks(ui.press("f")) == [("3", "flagged", "duplicate", "repeats quiz 1")]
    assert "repeated option" in ui.press("4").choose("tab", "Defects in the text").prose.lower()


def test_conflicts_show_both_decisions_and_kappa_until_settled(workbench, quiz):
    for author, flagged, kept in (("ana", [0, 1], [2, 3]), ("bob", [0], [1, 2, 3])):
        store = Store(quiz.dataset, author=author)
        store.mark(flagged, "flagged", "bad")
        store.mark(kept, "kept", "fine")
        store.close()
    ui = workbench(quiz).press("4").choose("tab", "Reviewers disagree")
    for words in ("agree on 3 of 4 items", "kappa is 0.50", "ana flagged", "bob kept", QUESTIONS[1]):
        assert words in ui.prose
    assert "The queue is empty" in ui.press("o").text


def test_a_mark_on_an_edited_item_waits_for_review(workbench, quiz, tmp_path):
    workbench(quiz).press("f").close()
    edited = load_quiz(tmp_path, text=["Which planet is the heaviest?", *QUESTIONS[1:]])
    ui = workbench(edited).press("4").choose("tab", "Marks to check")
    assert "heaviest" in ui.text
    assert "0 flagged" in ui.lines[-1]
    assert "1 flagged" in ui.press("f").lines[-1]
    assert "The queue is empty" in ui.text


def test_twenty_real_suspects_a_corrected_key_and_the_leaderboard_moves(workbench, shared):
    audit = benchtui.load(
        shared / "leaderboards/mmlu-10-responses.parquet", shared / "olmes-text/items.parquet"
    )
    ui = workbench(audit).press("4")
    for number in range(20):
        row = queue(ui.session.audit, "suspects").rows[number]
        assert ui.session.state.row == row
        shown = ui.prose
        assert "strong models" in shown
        assert all(
            " ".join(option.split())[:30] in shown for option in audit.dataset.items["choices"][int(row)]
        )
        ui.press(*(["c", "enter"] if number == 0 else ["t", "4"] if number % 2 else ["o"]))
    assert "20 read · hit rate 55%" in ui.text
    before, after = leaderboard(audit), leaderboard(ui.session.audit)
    moved = np.flatnonzero(after.weighted > before.weighted)
    assert any(score(before.weighted[at]) != score(after.weighted[at]) for at in moved)
    assert all(score(after.weighted[at]) in ui.press("6").text for at in moved[:3])
