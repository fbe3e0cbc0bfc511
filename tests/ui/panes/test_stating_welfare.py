import benchtui
from tests.audit.weights.test_stated_welfare import SCORES


def leader(ui):
    at = next(at for at, line in enumerate(ui.lines) if "Leaderboard" in line)
    return ui.lines[at + 1].split()[-2]


def test_values_are_stated_with_the_leaderboard_in_view_then_saved_and_undone(workbench, tmp_path):
    (tmp_path / "scores.csv").write_text(SCORES)
    ui = workbench(benchtui.load(tmp_path / "scores.csv")).press("2")
    assert "There is no welfare data yet" in ui.prose and leader(ui) == "b"
    ui.press("j", "j", "E").type("5")
    assert leader(ui) == "a" and not ui.store.policy().task_welfare  # a preview
    ui.press("enter")
    assert ui.store.policy().task_welfare == {"mmlu_law": 5}
    assert "law 5.00 stated 62.5%" in ui.prose
    ui.press("-", "-", "+")
    assert ui.store.policy().task_welfare == {"mmlu_law": 4.5}
    ui.press("d")
    assert leader(ui) == "b" and not ui.store.policy().task_welfare
    assert leader(ui.press("u")) == "a"
    assert "Type a number of 0 or more" in ui.press("E").type("-1").press("enter").prose


def test_tasks_are_picked_by_name_or_all_at_once(workbench, olmes):
    ui = workbench(olmes).press("2", "E", "m", "enter", "E").type("1.5").press("enter")
    assert "14,908 items can be compared" in ui.prose
    ui.press("m").type("law, medic").press("enter", "E").type("4").press("enter")
    assert set(ui.store.policy().task_welfare.values()) == {1.5, 4}
    assert {task for task, value in ui.store.policy().task_welfare.items() if value == 4} == {
        "mmlu_college_medicine",
        "mmlu_international_law",
        "mmlu_medical_genetics",
        "mmlu_professional_law",
        "mmlu_professional_medicine",
    }
    assert "share of picks" in ui.press("b").text
