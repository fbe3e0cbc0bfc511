import pytest

import benchtui
from benchtui.store.policy_files import read_policy_file
from tests.policy.first_format import FORMAT_1
from tests.ui.datasets import load_table


@pytest.fixture
def ui(workbench, olmes):
    ui = workbench(olmes.with_policy(FORMAT_1))
    ui.press("5")
    return ui


def test_the_default_weights_say_how_little_was_measured(ui):
    assert "20,627 items count like 13,801 equal ones" in ui.text
    assert "welfare 1.7%!" in ui.text
    assert "0.8609" in ui.text


def test_choosing_a_rule_moves_the_leaderboard_and_is_undone(ui):
    ui.press("W", "3")
    assert ui.store.policy().rule == "macro"
    assert "0.8457" in ui.text
    ui.press("u")
    assert "0.8609" in ui.text


def test_typing_previews_and_saves_only_when_accepted(ui):
    ui.press("j", "j", "+", "k", "enter")
    assert "149 items count like 95 " in ui.text
    ui.type("100")
    assert "149 items count like 40 " in ui.text
    ui.press("escape")
    assert "like 40 " not in ui.text
    assert ui.store.policy().risk == 1
    ui.press("+", "+", "right", "-")
    assert ui.store.policy().risk == 5


def test_a_bad_value_is_explained_and_changes_nothing(ui):
    ui.press("j", "enter")
    ui.type("-3")
    ui.press("enter")
    assert "risk cannot be -3" in ui.prose
    ui.press("escape", "j", "-")
    assert "The policy is unchanged" in ui.prose
    assert ui.store.policy() == FORMAT_1


def test_multipliers_pins_and_exclusions(ui):
    ui.press("*")
    ui.type("hellaswag")
    ui.press("enter")
    ui.type("0")
    ui.press("enter")
    assert ui.store.policy().family_multipliers == {"hellaswag": 0}
    ui.press("d")
    assert not ui.store.policy().family_multipliers

    row = ui.session.state.row
    ui.press("@")
    ui.type("7")
    ui.press("enter")
    assert ui.session.audit.items()["weight"][row] == 7
    ui.press("0")
    assert "20,626 items" in ui.text
    ui.press("0")
    assert "20,627 items" in ui.text


def test_policies_are_saved_compared_and_written_as_toml(ui, tmp_path):
    path = tmp_path / "macro.toml"
    ui.press("W", "3")
    for name in ("by task", str(path)):
        ui.press(">")
        ui.type(name)
        ui.press("enter")
    assert read_policy_file(path).policy.rule == ui.store.named_policy("by task").rule == "macro"

    ui.press("D", ">")
    ui.type(str(path))
    ui.press("enter", "n")
    assert read_policy_file(path).policy.rule == "macro"

    ui.press("c", "1")
    assert "0.8457 → 0.8" in " ".join(ui.text.split())
    ui.press("escape", "<", "3")
    ui.type(str(path))
    ui.press("enter")
    assert ui.store.policy().rule == "macro"


def test_a_missing_price_can_be_supplied_on_screen(workbench, tmp_path):
    (tmp_path / "slopes.csv").write_text("item,beta_data,beta_rl,sigma\n1,0.1,0,0.1\n2,0.2,0,0.1\n")
    ui = workbench(benchtui.load(tmp_path / "slopes.csv"))
    ui.press("5")
    assert "No weights" in ui.text
    ui.press(*"j" * [setting.label for setting in ui.pane.view.settings].index("DATA"), "enter")
    ui.type("2")
    ui.press("enter")
    assert ui.session.audit.items()["cost"].to_list() == pytest.approx([2, 1])


def test_scores_alone_get_only_the_settings_that_matter(workbench, shared):
    ui = workbench(benchtui.load(shared / "leaderboards/mmlu-83-models.parquet"))
    ui.press("5")
    assert [setting.label for setting in ui.pane.view.settings] == ["rule", "exclude where"]
    assert "Every item counts the same." in ui.text and "Not in this data" in ui.text
    ui.press("+", "+")
    assert ui.store.policy().rule == "macro"
    ui.press("+")
    assert ui.store.policy().rule is None


def test_exclusions_show_the_ranking_on_all_items_beside_the_present_one(workbench, tmp_path):
    scores = {"item": [1, 2, 3] * 2, "model": list("aaabbb"), "score": [1, 1, 0, 0, 0, 1]}
    ui = workbench(load_table(tmp_path, scores).with_policy(exclude_where="item < 3"))
    ui.press("5")
    assert "swaps 1 of 1 pair" in ui.prose
    assert "1 ▲1 b 0.3333 → 1.0000" in " ".join(ui.text.split())


def test_accepting_a_number_as_offered_keeps_its_digits(workbench, small):
    ui = workbench(small.with_policy(risk=1.23456789))
    ui.press("5", "j", "enter", "enter")
    assert ui.session.policy.risk == 1.23456789
