"""Decisions, passages and projects in the workbench."""

import benchtui
from benchtui.benchmark.decisions import Correction
from benchtui.store.policy_files import read_policy_file
from tests.ui.datasets import load_quiz


def test_decisions_outlast_a_reset_of_the_policy_and_have_lines_of_their_own(workbench, tmp_path):
    ui = workbench(load_quiz(tmp_path), size=(120, 40)).press("4", "c", "b", "f", "X", "enter", "5", "D")
    decided = ui.session.audit.decisions
    assert decided.corrections == {0: Correction(1)} and len(decided.excluded) == 1
    ui.press(">").type(str(tmp_path / "p.toml")).press("enter")
    written = read_policy_file(tmp_path / "p.toml")
    assert written.policy.keys == {"quiz": {"0": 1}} and len(written.hashes["quiz"]) == 2
    labels = [setting.label for setting in ui.pane.view.settings]
    ui.press("g", *"j" * labels.index("excluded"), "d")
    assert not ui.session.audit.decisions.excluded and ui.session.audit.decisions.corrections
    assert ui.press("u").session.audit.decisions.excluded == decided.excluded


def test_a_project_gets_the_starting_policy_and_undo_carries_on_in_it(workbench, tmp_path):
    ui = workbench(load_quiz(tmp_path).with_policy(seed=7)).press("f", "j", "f")
    earlier = ui.store.path
    ui.press("P").type(str(tmp_path / "project")).press("enter")
    ui.press("enter")
    assert benchtui.load(tmp_path / "project").policy.seed == 7
    assert "already the project" in ui.press("P").prose
    ui.press("u", "u")
    assert benchtui.load(tmp_path / "project").items()["flag"].count() == 1
    assert benchtui.load(tmp_path / "quiz.parquet", db=earlier).items()["flag"].count() == 2


def test_a_passage_shows_above_its_question_and_leaves_room_for_it(workbench, tmp_path):
    ui = workbench(load_quiz(tmp_path, passage="Long ago, " + "the planets went round. " * 60))
    for pane in "14":
        ui.press(pane)
        assert ui.prose.index("Long ago") < ui.prose.rindex("Which planet is the largest?"), pane
        assert "far largest" in ui.prose
