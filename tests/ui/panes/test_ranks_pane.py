import pytest

import benchtui
from benchtui.audit.ranks.reversal import explain_reversal
from benchtui.audit.weights.total_noise import total_score_noise
from benchtui.sources.simulate import Simulation, simulate
from tests.audit.ranks.boards import TWO_TASKS, WITH_A_GAP, write_scores
from tests.policy.first_format import FORMAT_1


@pytest.fixture
def load(tmp_path):
    def audit(tasks, **policy):
        return benchtui.load(write_scores(tmp_path / "scores.csv", tasks)).with_policy(
            rule="uniform", **policy
        )

    return audit


def test_from_a_model_to_its_reversal_to_the_driving_item(workbench, olmes):
    macro = olmes.with_policy(rule="macro")
    ui = workbench(macro)
    ui.press("6")
    assert "The weights swap 3 pairs" in ui.text
    assert "within noise" in ui.text
    ui.press("enter")
    assert "swaps places with no model" in ui.prose

    ui.press("m")
    ui.type("1106")
    ui.press("enter", "enter", "enter")
    why = explain_reversal(macro, "openai/gpt-4-1106-preview", "google/gemini-1.5-pro-preview-0409")
    assert f"Tipping point: {why.tipping_point:.0%}" in ui.text
    assert f"×{why.fragility:.4g}" in ui.text
    assert macro.dataset.items["text"][why.drivers["row"][0]][:20] in ui.text
    ui.press("j", "enter")
    assert (ui.pane.id, ui.session.state.row) == ("inspect", why.drivers["row"][1])


def test_a_subset_shows_the_mean_over_all_items_too(workbench, olmes):
    ui = workbench(olmes.with_policy(FORMAT_1, missing="drop"))
    ui.press("6")
    assert "116 of 14,042 scored items" in ui.text
    assert "swap 7 pairs" in ui.text
    assert "0.8504" in next(line for line in ui.lines if "claude-3-o" in line)


def test_212_models_scroll_and_resample_by_task_says_why_it_cannot(workbench, shared):
    audit = benchtui.load(shared / "olmes-audit", shared / "leaderboards/arc-212-models.parquet")
    ui = workbench(audit)
    ui.press("6", "G")
    assert "212 models" in ui.text
    assert any(line.startswith(" 212│") for line in ui.lines)
    ui.press("b", "2")
    assert "untested" in ui.text


def test_a_seed_panel_shows_how_the_total_moves(workbench, tmp_path):
    simulate(tmp_path / "sim", Simulation(items=60, models=3))
    audit = benchtui.load(tmp_path / "sim", tmp_path / "sim/raw")
    ui = workbench(audit)
    ui.press("6")
    assert f"±{total_score_noise(audit).weighted:.4f} weighted" in ui.text


def test_exclusions_are_compared_first_and_the_weights_by_a_key(workbench, load):
    ui = workbench(load(TWO_TASKS, excluded={"big": ["1", "3"]}, task_multipliers={"big": 2}))
    ui.press("6")
    assert "Excluding 2 items swaps 1 of 3 pairs of models (Kendall's tau 0.333)." in ui.text
    assert "The exclusions swap 1 pair" in ui.text
    assert any("0.9000 #1" in line and " A " in line for line in ui.lines)
    ui.press("enter", "enter")
    assert "A's lead over B goes from -0.3 (no exclusions) to +0.167." in ui.text
    ui.press("c")
    assert "The weights swap no pair" in ui.text


def test_the_unranked_are_named_above_the_best(workbench, load):
    ui = workbench(load(WITH_A_GAP))
    assert "1 model not ranked, for missing results: D." in ui.press("6").text


def test_one_model_gets_its_score_and_only_the_evidence_that_it_has(workbench, load):
    ui = workbench(load({"t": {"A": [1, 0, 1, 1]}}))
    assert "0.7500" in ui.press("6").text
    assert "Add a second model" in ui.text
    assert "Scores" in ui.press("V", "p").text
    assert "Tests" not in ui.text


def test_without_scores_it_says_which_table_would_fill_it(workbench, shared):
    ui = workbench(benchtui.load(shared / "olmes-audit"))
    ui.press("6")
    assert "benchtui import" in ui.prose
