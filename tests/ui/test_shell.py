import threading
from queue import SimpleQueue

import pytest

import benchtui
from benchtui import progress
from benchtui.errors import InputError
from benchtui.store.store import Store
from benchtui.ui import app
from benchtui.ui.actions import PANES
from benchtui.ui.panes.triage.pane import TriagePane
from benchtui.ui.shell import jobs, saver
from benchtui.ui.shell.config import Config
from tests.saved import flagged_ids
from tests.ui.datasets import SMALL, load_quiz, load_table


def test_help_explains_the_pane_in_front(workbench, small):
    ui = workbench(small, size=(120, 100)).press("4", "?")
    for words in ("Help: Triage", "Keep the item, and move on.", "comparable", "Undo the last edit."):
        assert words in ui.prose
    assert "Help" not in ui.press("escape").text


def test_palette_runs_another_panes_action(workbench, small):
    ui = workbench(small).press(":").type("triage: keep").press("enter")
    assert ui.pane.id == "triage"
    assert ui.store.marks()["flag"].to_list() == ["kept"]


def test_sources_name_the_store_and_each_file(workbench, small):
    ui = workbench(small, size=(120, 40)).press("O")
    squeezed = ui.prose.replace(" ", "")
    assert ui.store.path.name in squeezed
    assert "items.parquet" in squeezed


def test_every_pane_has_a_tab_and_the_name_is_whole_at_80_columns(workbench, tmp_path, with_panels):
    assert "arc-212-models" in workbench(load_table(tmp_path, SMALL, "arc-212-models.parquet")).lines[0]
    ui = workbench(with_panels)
    header = " ".join(ui.lines[:2])
    assert all(f"{key} {name.title()} " in header for name, key in PANES.items())
    assert ui.click(ui.lines[1].index("Evidence"), 1).pane.id == "evidence"


def test_one_warning_leads_until_it_is_read(workbench, small):
    ui = workbench(small).press("j")
    first, *others = (notice.title for notice in ui.pane.all_notices)
    assert first in ui.lines[-2]
    assert not any(title in ui.lines[-2] for title in others)
    assert ui.press("w", "escape").lines[-2].strip().startswith(f"⚠ {len(others) + 1} warning")


def test_simulated_data_is_labelled_at_any_width(workbench, with_panels):
    ui = workbench(with_panels)
    assert all("simulated" in ui.resize(width, 24).lines[0] for width in (40, 80, 160))


def test_undo_and_redo_cover_flags_notes_and_policy(workbench, small):
    ui = workbench(small).press("f", "n").type("hm").press("enter", "X", "enter")
    assert ui.session.audit.decisions.excluded == {0}
    assert "out" in ui.lines[5]
    ui.press("u", "u", "u")
    assert not ui.session.audit.decisions.excluded
    assert ui.store.marks().is_empty()
    assert "nothing to undo" in ui.press("u").text
    ui.press("U", "U", "U")
    assert ui.session.state.marks.get(0)["note"] == "hm"
    assert ui.session.audit.decisions.excluded


def test_a_refused_policy_leaves_the_old_one(workbench, small):
    ui = workbench(small)
    ui.call(ui.session.edit_policy, small.policy.replace(missing="block"))
    assert "The policy is unchanged." in ui.prose
    assert ui.session.policy == ui.store.policy() == small.policy


def test_a_failed_save_is_not_shown_as_saved(workbench, small, tmp_path):
    ui = workbench(small, db=tmp_path / "audit.db").press("f")
    (tmp_path / "audit.db").write_bytes(b"damaged" * 200)
    ui.press("j", "f")
    assert "It was left as it is" in ui.prose
    assert "1 flagged · ✗ last edit not saved" in ui.lines[-1]
    ui.call(ui.session.edit_policy, small.policy.replace(rule="macro"))
    assert ui.session.audit.policy.rule is None
    assert (tmp_path / "audit.db").read_bytes() == b"damaged" * 200


def test_another_workbenchs_edits_appear(workbench, small, monkeypatch):
    monkeypatch.setattr(saver, "POLL_SECONDS", 0.01)
    ui = workbench(small).press("f")
    other = Store(small.dataset, author="kim")
    other.mark([2], "flagged")
    other.set_policy(small.policy.replace(rule="macro"))
    ui.until(lambda: ui.session.audit.policy.rule == "macro").settle()
    assert "2 flagged" in ui.lines[-1]
    assert "kim" in ui.text
    ui.press("u")
    assert flagged_ids(ui.store) == [("a", "3")]


def test_sources_with_the_same_ids_are_offered_an_audit(workbench, small, tmp_path):
    workbench(small).press("f").close()
    small.dataset.items.select("task", "item", welfare=1).write_parquet(tmp_path / "other.parquet")
    ui = workbench(benchtui.load(tmp_path / "other.parquet"))
    assert "the same items were audited before" in ui.prose
    assert "1 flagged" in ui.press("enter").lines[-1]


@pytest.fixture
def held(monkeypatch):
    """Triage's first computation reports progress, and does not end until this is set."""
    release, compute, calls = threading.Event(), TriagePane.compute, []

    def slowly(pane, state):
        calls.append(state)
        while len(calls) == 1 and not release.wait(0.002):
            progress.report("Crunching", 1, 4)
        return compute(pane, state)

    monkeypatch.setattr(TriagePane, "compute", slowly)
    monkeypatch.setattr(jobs, "QUIET", 0)
    yield release
    release.set()


def test_slow_work_shows_progress_and_can_be_cancelled(workbench, small, held):
    ui = workbench(small).press("4", wait=False)
    ui.until(lambda: any(job.share for job in ui.app.jobs.slow())).call(ui.session.repaint, wait=False)
    assert "Crunching 25% Esc stop" in ui.prose
    assert "Cancelled" in ui.press("escape").text
    assert "beaten by a 1" in ui.press("4").text


@pytest.mark.parametrize("patience", [0, 2])
def test_keys_typed_while_a_pane_loads_reach_it_and_its_menu(workbench, small, held, monkeypatch, patience):
    monkeypatch.setattr(app, "KEYS_WAIT_AT_MOST", patience)
    ui = workbench(small).press("4", "r", *"6 q", "enter", "tab", "6", wait=False)
    held.set()
    assert ui.settle().store.marks()["reason"].to_list() == ["6 q"]
    assert ui.pane.id == "triage"


@pytest.mark.parametrize("keys", ["4 tab 6", "4 m 6", "Z 6", "f X 6", "6 W 1", "8 enter A 6", "4 c b 6"])
def test_keys_typed_at_once_do_what_they_do_one_by_one(workbench, tmp_path, keys):
    audit = load_quiz(tmp_path)
    slow = workbench(audit, db=tmp_path / "slow.db").press(*keys.split())
    quick = workbench(audit, db=tmp_path / "quick.db").press(*keys.split(), wait=False).settle()
    assert (quick.pane.id, type(quick.app.frame.dialog)) == (slow.pane.id, type(slow.app.frame.dialog))


def test_stopping_a_pane_drops_the_keys_that_waited_for_it(workbench, small, held):
    ui = workbench(small).press("4", "f", "escape", wait=False).settle()
    assert "Cancelled" in ui.text
    assert ui.store.marks().is_empty()


def test_moving_in_a_slow_pane_does_not_hold_you_there(workbench, small, held, monkeypatch):
    monkeypatch.setattr(app, "KEYS_WAIT_AT_MOST", 0)
    assert workbench(small).press("4", "j", "5", wait=False).settle().pane.id == "weights"


def test_a_key_without_a_use_says_so(workbench, small):
    assert "r does nothing here. ? lists the keys." in workbench(small).press("r").text


def test_q_bound_in_one_pane_does_not_quit_there(workbench, small):
    ui = workbench(small, config=Config(keys={"triage.keep": ("q",)})).press("4", "q")
    assert ui.store.marks()["flag"].to_list() == ["kept"]


def test_a_stale_result_never_replaces_a_newer_one():
    posted, shown, release = SimpleQueue(), [], threading.Event()
    runner = jobs.Jobs(lambda *call: posted.put(call), shown.append, lambda: None)
    runner.start("view", lambda: release.wait() and "old", shown.append)
    runner.start("view", lambda: "skipped", shown.append)
    runner.start("view", lambda: "new", shown.append)
    release.set()
    while runner.busy:
        function, *arguments = posted.get()
        function(*arguments)
    assert shown == ["new"]


def test_an_input_error_is_shown_in_place_of_the_pane(workbench, small, monkeypatch):
    def refuse(pane, state):
        raise InputError("Add a [b]table[/b].")

    monkeypatch.setattr(TriagePane, "compute", refuse)
    assert "Add a [b]table[/b]." in workbench(small).press("4", "o", "j").text


def test_a_fault_in_drawing_is_reported_and_the_session_goes_on(workbench, small, monkeypatch):
    monkeypatch.setattr("benchtui.ui.panes.triage.head.head", lambda *_: 1 / 0)
    ui = workbench(small)
    ui.strict = False
    assert "could not draw this: ZeroDivisionError" in ui.press("4").text
    assert "1 flagged" in ui.press("f").text


def test_remapped_keys_work_and_show_in_the_footer(workbench, small):
    ui = workbench(small, config=Config(keys={"app.flag": ("!",), "move.down": ("ctrl+n",)}))
    assert "! flag" in ui.lines[-1]
    assert flagged_ids(ui.press("f", "j", "ctrl+n", "!").store) == [("a", "2")]


def test_ascii_leaves_nothing_else_in_any_pane(workbench, with_panels):
    ui, usual = (workbench(with_panels, size=(160, 48), config=Config(ascii=only)) for only in (True, False))
    for key in PANES.values():
        text = ui.press(key).text
        assert text.isascii()
        assert text.count("?") == usual.press(key).text.count("?")  # every symbol has a stand-in


def test_no_color_keeps_the_cursor_visible(workbench, small, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    ui = workbench(small)
    styles = [[segment.style for segment in strip if segment.style] for strip in ui.strips]
    assert all(style.color is None or style.color.is_default for line in styles for style in line)
    assert [y for y, line in enumerate(styles) if any(style.reverse for style in line)] == [0, 5]


def test_theme_changes_from_the_palette(workbench, small):
    ui = workbench(small)

    def backgrounds():
        return {segment.style.bgcolor.triplet for segment in ui.strips[5]}

    assert all(sum(colour) < 100 for colour in backgrounds())
    ui.press(":").type("theme").press("enter", "2")
    assert all(sum(colour) > 700 for colour in backgrounds())
