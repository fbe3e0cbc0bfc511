from threading import Event

import numpy as np
import pytest

import benchtui
from benchtui.ui.panes.items import pane as items_pane
from tests.saved import flagged_ids
from tests.ui.datasets import SMALL, load_table


def listed(ui):
    return [ui.session.state.name(int(row)) for row in ui.pane.listed()]


def selected(ui):
    return ui.session.state.name(ui.session.state.row)


def test_first_screen_of_the_real_data_has_measured_rows(workbench, olmes):
    ui = workbench(olmes)
    assert "● Green 6 ▲ Automate 124 ◆ Augment 25 ▼ Red 162" in ui.prose
    assert ui.lines[0].endswith("olmes")
    assert ui.lines[1].endswith("optimal weights")
    assert ui.lines[4].split()[-4:-1] == ["beaten", "by", "weight"]
    assert all("$" in line for line in ui.lines[5:14])
    assert "edits are saved as you go" in ui.text
    assert "welfare" in ui.press("j").lines[-2]


def test_items_with_only_text_are_listed_on_request(workbench, tmp_path):
    (tmp_path / "text.csv").write_text("task,item,text\na,1,Why?\na,2,How?\n")
    (tmp_path / "scores.csv").write_text("task,item,model,score\na,1,m,1\n")
    ui = workbench(benchtui.load(tmp_path / "scores.csv", tmp_path / "text.csv"))
    assert listed(ui) == ["a 1"]
    assert "H adds 1 that" in ui.text
    assert len(listed(ui.press("H"))) == 2
    assert selected(ui.press("H", "J").type("a 2").press("enter")) == "a 2"


def test_a_wide_table_keeps_the_question_in_view(workbench, small):
    ui = workbench(small, size=(160, 48))
    assert any("Name a fish." in line and "$400" in line for line in ui.lines)


def test_quadrant_tabs_narrow_the_list_and_count_under_the_filter(workbench, small):
    ui = workbench(small)
    assert listed(ui.press("tab")) == ["a 1"]
    assert listed(ui.press("shift+tab", "shift+tab")) == ["b 2"]
    ui.press("escape", "/").type("name").press("enter")
    assert "All 2 ● Green 0 ▲ Automate 0 ◆ Augment 0 ▼ Red 2" in ui.prose


def test_filter_applies_while_typing_and_escape_restores(workbench, small):
    ui = workbench(small).press("/").type("fish")
    assert listed(ui) == ["a 3"]
    assert len(listed(ui.press("escape"))) == 6


def test_sql_filter_completes_columns_and_values(workbench, small):
    ui = workbench(small).press("/").type("fami").press("tab").type(" = ")
    assert "'a' · 'b'" in ui.text
    ui.press("tab").type(" and item = 10").press("enter")
    assert listed(ui) == ["a 10"]


def test_wrong_filter_is_explained_in_place_and_keeps_the_prompt(workbench, small):
    ui = workbench(small).press("/").paste("cots > 1").press("enter")
    assert "Did you mean 'cost'?" in ui.prose
    assert "Filter › cots > 1" in ui.text
    assert len(listed(ui)) == 6


def test_keys_typed_ahead_of_a_filter_act_on_its_result(workbench, small):
    ui = workbench(small).press(*"/bird", "enter", "f", wait=False).settle()
    assert flagged_ids(ui.store) == [("a", "10")]


def test_sort_by_any_column_and_reverse(workbench, small):
    ui = workbench(small).press("s").type("cost").press("enter")
    assert listed(ui) == ["b 1", "a 10", "a 3", "a 2", "a 1", "b 2"]
    assert listed(ui.press("S"))[0] == "b 2"
    assert "cost/+0.1↑" in ui.text


def test_choose_columns(workbench, small):
    ui = workbench(small).press("|", "delete").type("item author ").press("enter")
    assert ui.lines[4].split() == ["item", "author"]


def test_columns_off_the_edge_scroll_into_view(workbench, olmes):
    ui = workbench(olmes)
    assert "axis" not in ui.lines[4]
    assert "axis" in ui.press(*"llll").lines[4]
    assert ui.lines[4].split()[:2] == ["task", "item"]


def test_jump_clears_a_filter_that_hides_the_item(workbench, small):
    ui = workbench(small).press("tab", "J").type("b 1").press("enter")
    assert selected(ui) == "b 1"
    assert selected(ui.press("J").type("2").press("enter")) == "b 2"
    assert "There is no item 'z 9'" in ui.press("J").type("z 9").press("enter").prose


def test_roll_up_and_drill_down(workbench, small):
    ui = workbench(small).press("b")
    assert ui.lines[5].split()[:3] == ["a", "4", "4"]
    assert listed(ui.press("j", "enter")) == ["b 1", "b 2"]


def test_flag_a_range_then_everything_filtered(workbench, small):
    ui = workbench(small).press("v", "j", "f").type("weak").press("enter")
    assert flagged_ids(ui.store) == [("a", "1"), ("a", "2")]
    ui.press("/").type("task = 'b'").press("enter", "F", "enter")
    assert ui.store.marks()["reason"].to_list() == ["weak", "weak", "task = 'b'", "task = 'b'"]
    assert "4 flagged · saved" in ui.lines[-1]


def test_the_selection_comes_back_from_triage(workbench, small):
    ui = workbench(small).press("4", "F", "enter", "1")
    assert selected(ui) == "a 10"


def test_rows_from_another_pane_keep_their_order(workbench, small):
    ui = workbench(small).press("3")
    ui.call(ui.session.show_items, np.array([4, 0]), "the drivers")
    assert listed(ui) == ["b 1", "a 1"]
    assert "2 items · the drivers" in ui.text


def test_imputed_weights_and_filtered_values_are_marked(workbench, small):
    row = next(line for line in workbench(small).lines if line.split()[:2] == ["b", "2"])
    assert "(0.020)" in row
    assert "~" in row


def test_better_than_does_not_count_ties(workbench, tmp_path):
    ui = workbench(load_table(tmp_path, SMALL | {"cost": [5.0, 5.0, 5.0, 5.0, 9.0, 9.0]}), size=(160, 48))
    assert "better than 33%" in next(line for line in ui.lines if "cost  " in line and "━" in line)


def test_items_stay_visible_when_the_policy_gives_no_weights(workbench, small):
    ui = workbench(small.with_policy(missing="block")).press("j")
    assert len(listed(ui)) == 6
    assert "no weights under this policy" in ui.text


def test_large_data_is_shown_before_it_is_computed(workbench, small, monkeypatch):
    monkeypatch.setattr(items_pane, "LARGE", 1)
    stages, show, half_shown = [], items_pane.ItemsPane.show, Event()

    def record(pane, view):
        stages.append(view.stage)
        show(pane, view)
        if view.stage == 1:
            half_shown.set()

    monkeypatch.setattr(items_pane.ItemsPane, "show", record)
    # So few items would be finished before the middle stage is drawn.
    monkeypatch.setattr(items_pane, "all_warnings", lambda audit: half_shown.wait(10) and [])
    assert "weight" in workbench(small).lines[4]
    assert stages == [0, 1, 2]


@pytest.mark.parametrize("keys", [(), ("3",), ("4",), ("f",), ("n",), ("e",), ("r",), ("O",)])
def test_users_text_is_never_markup_or_an_escape(workbench, tmp_path, keys):
    hostile = "[b]x[/][@click=app.quit]\x1b[31m\x07"
    columns = SMALL | {"task": [hostile] * 4 + ["b"] * 2, "text": [hostile] * 6, hostile: [hostile] * 6}
    ui = workbench(load_table(tmp_path, columns, "[b]x.parquet"), size=(200, 50)).press(*keys)
    assert "[b]x[/]" in ui.text
    assert "\x1b" not in ui.text
    assert "\x07" not in ui.text


def test_mouse_selects_a_row_a_quadrant_and_a_pane(workbench, small):
    ui = workbench(small)
    assert selected(ui.click(10, 7)) == "a 3"
    assert listed(ui.click(ui.lines[2].index("Green"), 2)) == ["a 1"]
    assert ui.click(ui.lines[0].index("Triage"), 0).pane.id == "triage"


def test_a_word_in_quotes_does_not_make_a_filter_wait_for_the_weights(workbench, tmp_path):
    (tmp_path / "gaps.csv").write_text("task,item,cost,sigma\nweights,1,5,0.1\nother,2,,0.2\n")
    ui = workbench(benchtui.load(tmp_path / "gaps.csv").with_policy(missing="block"))
    ui.press("/").paste("task like '%weight%'").press("enter")
    assert ui.pane.view.items[ui.pane.listed()]["task"].to_list() == ["weights"]
