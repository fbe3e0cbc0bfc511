import numpy as np
import polars as pl

import benchtui
from benchtui.audit.measures.cost import costs, effort_curves
from benchtui.audit.measures.slope_tests import cost_p
from benchtui.audit.measures.welfare import welfare
from tests.ui.datasets import load_quiz, load_table

WIDE = (160, 60)


def inspect(ui, name):
    return ui.press("J").type(name).press("enter", "enter")


def test_summaries_are_drawn_as_fitted_lines_with_published_intervals(workbench, olmes):
    ui = inspect(workbench(olmes, size=WIDE), "mathqa 1372")
    for words in ("Cost $128 for +0.10 by SFT", "Fitted lines only", "published 95%", "reference, z 0.316"):
        assert words in ui.prose
    assert "●" not in "".join(line[:60] for line in ui.lines)


def test_ranking_rationale_and_models(workbench, olmes):
    ui = inspect(workbench(olmes, size=WIDE), "mathqa 2")
    assert "Automation 2.89" in ui.text
    assert "Augmentation 1.97" in ui.text
    assert "model-labelled" in ui.text
    assert "models' scores, but this one does not" in ui.prose
    ui = inspect(ui.press("escape"), "mmlu_electrical_engineering 80")
    assert "Solved by 5 of 10 models" in ui.text
    assert "✓A 500 MVA" in ui.text


def test_panels_give_points_a_band_and_the_spread_of_seeds(workbench, with_panels):
    ui = workbench(with_panels, size=WIDE).press("3")
    cheapest = min(effort_curves(with_panels, ui.session.state.row), key=lambda curve: curve.cost)
    assert f"Dotted: {cheapest.axis.upper()}'s 95% band" in ui.prose
    assert ui.text.count("●") > 2
    assert "Spread of 5 training seeds" in ui.text
    assert "first; 95% interval" in ui.prose
    assert f"Dotted: {cheapest.axis.upper()}'s" not in ui.press("p").prose
    assert "log scale" in ui.press("L").text


def test_says_why_an_item_fails_a_filter_and_what_is_lacking(workbench, small):
    ui = inspect(workbench(small, size=WIDE), "b 2")
    assert "Set aside: mean score above 0.9" in ui.prose
    assert "Set aside: fails the noise filter" in ui.prose
    assert "A table of model, item and score" in ui.prose


def test_steps_through_the_list_it_came_from_and_goes_back(workbench, small):
    ui = workbench(small).press("4", "enter", "l")
    assert ui.lines[2].split()[:2] == ["a", "3"]
    assert ui.press("escape").pane.table.cursor == 1


def test_laying_out_the_list_again_does_not_undo_a_step(workbench, small):
    ui = workbench(small).press("4", "enter", "l")
    stepped_to = ui.session.state.row
    assert ui.call(ui.app.panes["triage"].on_resize).session.state.row == stepped_to


def test_tab_reaches_every_section_on_a_small_screen(workbench, olmes):
    ui = workbench(olmes).press("3")
    seen = "".join(ui.press("tab").text for _ in range(5))
    assert all(title in seen for title in ("Cost $", "Seed noise", "Automation", "Solved by"))


def test_scores_alone_give_the_results_and_one_line_for_what_is_missing(workbench, tmp_path):
    ui = workbench(load_quiz(tmp_path), size=(100, 40)).press("3")
    for words in (
        "✗ B bo",
        "Estimated from 6 models",
        "model's estimated ability",
        "Not in this data: welfare",
    ):
        assert words in ui.prose
    assert not any(title in ui.text for title in ("Cost ", "Noise ", "Automation"))


def test_long_and_hostile_responses_stay_text(workbench, tmp_path):
    said = "[b]x[/]\x1b[31m\x07\nsecond line " + "words " * 300 + "the end"
    answers = {
        "task": "a",
        "item": "1",
        "model": ["x", "y"],
        "score": [1, 0],
        "response": [said, "a short one"],
    }
    ui = workbench(load_table(tmp_path, answers))
    for keys in ("4", "3"):
        assert not {"\x1b", "\x07"} & set(ui.press(keys).text)
    assert "[b]x[/]" in ui.text
    assert "the end" not in ui.prose
    assert "the end" in ui.press("A", "enter", "G").prose


def test_epochs_of_different_models_are_not_joined(workbench, shared):
    audit = benchtui.load(shared / "harness-logs/inspect/eval-deflate-3-models-5-epochs")
    ui = workbench(audit, size=(100, 80)).press("3")
    assert "A digit counts the epochs" in ui.prose
    assert "checkpoint" not in ui.text


def test_a_cost_that_may_be_noise_is_marked_and_the_weight_has_an_interval(workbench, with_panels):
    ui = workbench(with_panels, size=(100, 80)).press("3")
    unsure = (cost_p(with_panels) > 0.05) & np.isfinite(costs(with_panels).cost)
    ui.call(ui.session.select, int(unsure.argmax()))
    assert "? for +0.10" in ui.text
    assert "Its 95% interval" in ui.prose


def test_own_ranking_is_saved_used_and_undone(workbench, with_panels):
    ui = workbench(with_panels, size=WIDE).press("3")
    row, before = ui.session.state.row, welfare(with_panels).auto
    ui.press("#", "enter", "delete").type("judging getting ").press("left", "enter").type("mine").press(
        "enter"
    )
    own = ui.store.rankings().row(0, named=True)
    assert (own["rater"], own["rationale"]) == ("analyst", "mine")
    assert own["ranked_gwa_ids"] == ["getting_information", "judging_qualities"]
    assert ui.session.audit.policy.judges == ("analyst", with_panels.dataset.judges[0])
    after = welfare(ui.session.audit).auto
    assert pl.Series(after).ne_missing(pl.Series(before)).arg_true().to_list() == [row]
    assert "By analyst (a person's ranking): mine" in ui.prose
    ui.press("u")
    assert welfare(ui.session.audit).auto[row] == before[row]
    assert ui.store.rankings().is_empty()


def test_withdrawing_the_last_ranking_restores_the_judge(workbench, with_panels):
    ui = workbench(with_panels).press("3", "#", "enter", "enter", "enter")
    assert "analyst" in ui.session.audit.policy.judges
    ui.press("#", "enter", "delete", "enter")
    assert ui.session.audit.policy.judges == with_panels.dataset.judges[:1]
    assert ui.pane.view
