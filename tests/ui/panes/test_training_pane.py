import polars as pl

import benchtui
from tests.audit.tasks.test_training import write_run


def test_a_task_shows_its_curve_and_leads_to_its_items(workbench, tmp_path):
    ui = workbench(benchtui.load(write_run(tmp_path, items=30))).press("9")
    assert "1 rising" in ui.text and "1 saturated" in ui.text
    assert "learns ──" in ui.text and "20k" in ui.text
    ui.press("j", "L")
    assert "forgets ──" in ui.text
    ui.press("e").type(str(tmp_path / "tasks.csv")).press("enter")
    assert pl.read_csv(tmp_path / "tasks.csv")["trend"].head(2).to_list() == ["rising", "falling"]
    ui.press("enter")
    assert ui.pane.id == "items"
    assert ui.session.audit.dataset.items["task"].gather(ui.pane.listed()).to_list() == ["forgets"] * 30


def test_seeds_are_overlaid_and_another_run_can_judge(workbench):
    ui = workbench(benchtui.load()).press("9")
    assert "(5 seeds)" in ui.text
    ui.choose("m", "RL")
    assert "RL effort (prompt)" in ui.text and "(5 seeds)" not in ui.text
    ui.choose("s", "task")
    assert "arithmetic ──" in ui.text
