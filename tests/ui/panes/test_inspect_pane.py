import polars as pl

from benchtui.audit.measures.cost import effort_curves
from benchtui.audit.measures.welfare import welfare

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
    assert "No model has a score on this item" in ui.text
    ui = inspect(ui.press("escape"), "mmlu_electrical_engineering 80")
    assert "Solved by 5 of 10 models" in ui.text
    assert "✓A 500 MVA" in ui.text


def test_panels_give_points_a_band_and_the_spread_of_seeds(workbench, with_panels):
    ui = workbench(with_panels, size=WIDE).press("3")
    cheapest = min(effort_curves(with_panels, ui.session.state.row), key=lambda curve: curve.cost)
    assert f"Dotted: {cheapest.axis.upper()}'s 95% band" in ui.prose
    assert ui.text.count("●") > 2
    assert "Spread of 5 training seeds" in ui.text
    assert "nominal 95%" in ui.prose
    assert f"Dotted: {cheapest.axis.upper()}'s" not in ui.press("a").prose
    assert "log scale" in ui.press("s").text


def test_says_why_an_item_fails_a_filter_and_what_is_lacking(workbench, small):
    ui = inspect(workbench(small, size=WIDE), "b 2")
    assert "Set aside: mean score above 0.9" in ui.prose
    assert "Set aside: fails the noise filter" in ui.prose
    assert "A table of model, item and score" in ui.prose


def test_steps_through_the_list_it_came_from_and_goes_back(workbench, small):
    ui = workbench(small).press("4", "enter", "l")
    assert ui.lines[1].split()[:2] == ["a", "3"]
    assert ui.press("escape").pane.table.cursor == 1


def test_tab_reaches_every_section_on_a_small_screen(workbench, olmes):
    ui = workbench(olmes).press("3")
    seen = "".join(ui.press("tab").text for _ in range(4))
    assert all(title in seen for title in ("Cost $", "Noise sigma", "Automation", "Solved by"))


def test_own_ranking_is_saved_used_and_undone(workbench, with_panels):
    ui = workbench(with_panels, size=WIDE).press("3")
    row, before = ui.session.state.row, welfare(with_panels).auto
    ui.press("r", "enter", "delete").type("judging getting ").press("left", "enter").type("mine").press(
        "enter"
    )
    own = ui.store.rankings().row(0, named=True)
    assert (own["rater"], own["rationale"]) == ("analyst", "mine")
    assert own["ranked_gwa_ids"] == ["getting_information", "judging_qualities"]
    assert ui.session.audit.policy.judges == ("analyst", with_panels.dataset.judges[0])
    after = welfare(ui.session.audit).auto
    assert pl.Series(after).ne_missing(pl.Series(before)).arg_true().to_list() == [row]
    assert "By analyst (a person's ranking): mine" in ui.prose
    ui.press("u", "u", "u")  # the judges, the starting policy, and the ranking
    assert welfare(ui.session.audit).auto[row] == before[row]
    assert ui.store.rankings().is_empty()


def test_withdrawing_the_last_ranking_restores_the_judge(workbench, with_panels):
    ui = workbench(with_panels).press("3", "r", "enter", "enter", "enter")
    assert "analyst" in ui.session.audit.policy.judges
    ui.press("r", "enter", "delete", "enter")
    assert ui.session.audit.policy.judges == with_panels.dataset.judges[:1]
    assert ui.pane.view
