"""Opening a table whose headers do not say which column is which."""

import pytest

import benchtui
from benchtui.errors import UnknownColumns
from benchtui.store.store import Store
from benchtui.ui.shell.startup import Opening, Workspace
from tests.ui.driving import Driver

TABLE = "model,item,my points,remark\nm1,q1,1,[b]good\nm1,q2,0,poor\nm2,q1,1,fine\nm2,q2,1,fine\n"


@pytest.fixture
def ui(tmp_path):
    def open_sources(chosen):
        audit = benchtui.load(tmp_path / "results.csv", map=chosen)
        return Workspace(audit, Store(audit.dataset))

    (tmp_path / "results.csv").write_text(TABLE)
    driver = Driver(None, opening=Opening.start(open_sources))
    yield driver.until(lambda: driver.app.frame.dialog)
    driver.close()


def test_shows_the_first_rows_and_opens_with_the_chosen_column(ui):
    assert "Which column holds the score?" in ui.text
    assert "m1 q1 1 [b]good" in ui.prose
    ui.press("enter")
    assert ui.session.audit.dataset.scores.values.tolist() == [[1, 1], [0, 1]]
    assert "--map 'score=my points'" in ui.text


def test_a_wrong_choice_is_explained_and_asked_again(ui):
    ui.press("right", "enter", wait=False).until(lambda: ui.app.frame.opening.chosen and ui.app.frame.dialog)
    assert "is not a number" in ui.prose
    assert ui.press("enter").session


def test_escape_leaves_with_the_usual_message(ui):
    ui.press("escape")
    assert isinstance(ui.app.refusal, UnknownColumns)
