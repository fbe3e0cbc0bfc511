"""Opening a table whose headers do not say which column is which."""

import pytest

import benchtui
from benchtui.errors import UnknownColumns
from benchtui.store.store import Store
from benchtui.ui.shell.startup import Opening, Workspace
from tests.ui.driving import Driver

TABLE = "model,item,my points,remark\nm1,q1,1,[b]good\nm1,q2,0,poor\nm2,q1,1,fine\nm2,q2,1,fine\n"


@pytest.fixture
def ui(tmp_path, request):
    name, text = getattr(request, "param", ("results.csv", TABLE))

    def open_sources(chosen):
        audit = benchtui.load(tmp_path / name, map=chosen.mapping, recode=chosen.recode)
        return Workspace(audit, Store(audit.dataset))

    (tmp_path / name).write_text(text)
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
    ui.press("right", "enter", wait=False).until(
        lambda: any(ui.app.frame.opening.chosen) and ui.app.frame.dialog
    )
    assert "is not a number" in ui.prose
    assert ui.press("enter").session


NESTED = "".join(f'{{"note": "a", "out": {{"merit": {merit}}}, "score": 9}}\n' for merit in ("1", "null"))
QUIZ = "ask,first,second,third,pick\nWho?,a,b,c,B\nWhy?,d,e,f,C\n"


@pytest.mark.parametrize("ui", [("m.jsonl", NESTED)], indirect=True)
def test_places_that_are_no_column_and_typed_options(ui):
    assert "out.merit @row @file" in ui.prose
    ui.press("down", "left", "enter", "e", wait=False)
    assert "--map score=out.merit --map" in ui.text
    ui.press(*"item=@row", "space", *"--recode", "space", *"null=0", wait=False).press("enter")
    assert ui.session.audit.dataset.scores.values.tolist() == [[1], [0]]


@pytest.mark.parametrize("ui", [("quiz.csv", QUIZ)], indirect=True)
def test_several_columns_as_the_options(ui):
    ui.press("home", "up", "up", "up", wait=False)
    assert "Which column holds the options?" in ui.text
    ui.press("right", "space", "right", "space", "right", "space", "enter", wait=False)
    ui.press("up", "up", "home", "right", "right", "right", "right", "enter", "home", wait=False).press(
        "enter"
    )
    assert ui.session.audit.dataset.items.select("choices", "answer").row(0) == (["a", "b", "c"], 1)
    assert "--map choices=first,second,third" in ui.prose


def test_escape_leaves_with_the_usual_message(ui):
    ui.press("escape")
    assert isinstance(ui.app.refusal, UnknownColumns)
