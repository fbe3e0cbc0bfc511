import benchtui
from benchtui.audit.ranks.reversal import explain_reversal
from benchtui.audit.weights.total_noise import total_score_noise
from benchtui.sources.simulate import Simulation, simulate


def test_from_a_model_to_its_reversal_to_the_driving_item(workbench, olmes):
    macro = olmes.with_policy(rule="macro")
    ui = workbench(macro)
    ui.press("6")
    assert "3 reversals" in ui.text
    assert "within noise" in ui.text
    ui.press("enter")
    assert "swaps places with no model" in ui.prose

    ui.press("m")
    ui.type("1106")
    ui.press("enter", "enter", "enter")
    why = explain_reversal(macro, "openai/gpt-4-1106-preview", "google/gemini-1.5-pro-preview-0409")
    assert f"Tipping point: {why.tipping_point:.0%}" in ui.text
    assert f"×{why.fragility:.4g}" in ui.text
    ui.press("j", "enter")
    assert (ui.pane.id, ui.session.state.row) == ("inspect", why.drivers["row"][1])


def test_a_subset_shows_the_mean_over_all_items_too(workbench, olmes):
    ui = workbench(olmes.with_policy(missing="drop"), size=(160, 48))
    ui.press("6")
    assert "116 of 14,042 scored items" in ui.text
    assert "7 reversals" in ui.text
    assert "0.8504" in next(line for line in ui.lines if "claude-3-opus" in line)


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


def test_without_scores_it_says_which_table_would_fill_it(workbench, shared):
    ui = workbench(benchtui.load(shared / "olmes-audit"))
    ui.press("6")
    assert "benchtui import" in ui.prose
