"""The whole job on the real data, by keys that the screen itself names."""

import polars as pl
import pytest

from benchtui.audit.items.queues import queue
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.store.store import Store
from tests.saved import flagged_ids


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
def test_flag_twenty_in_one_family_exclude_them_and_hand_over(workbench, olmes, tmp_path, monkeypatch, size):
    monkeypatch.chdir(tmp_path)
    ui = workbench(olmes, size=size).press("4")
    assert "m family" in ui.lines[-1]
    ui.press("m", "2")
    assert "family = 'mmlu'" in ui.text

    for _ in range(19):
        assert "│ beaten by " in ui.text
        assert "dominate it" in ui.prose
        ui.press("f")
    ui.press("r").type("a trick question").press("enter")
    assert "20 flagged · saved" in ui.lines[-1]

    assert "X excludes" in ui.text
    assert "Exclude 20 flagged items?" in ui.press("X").text and not ui.session.audit.decisions.excluded
    assert "Excluded 20 flagged items. 6 shows the leaderboard" in ui.press("enter").text
    assert "claude-3-opus" in ui.press("6").text
    assert leaderboard(ui.session.audit).items == leaderboard(olmes).items - 20
    assert "14,022" in ui.text

    ui.press("4", "e", "enter", "enter")
    handed = pl.read_csv(tmp_path / "flagged.csv", infer_schema=False)
    worst = olmes.items()[queue(olmes, "dominated").rows].filter(family="mmlu").head(20)
    assert (handed["weight"].cast(float) <= 1).all() and handed.columns[:3] == ["task", "item", "reason"]
    assert sorted(handed["dominated_by"].cast(int)) == sorted(worst["dominated_by"])
    assert handed["reason"].str.contains("^dominated by|^a trick question").all()
    assert not handed["dominator_item"].has_nulls()

    colleague = workbench(olmes, store=Store(olmes.dataset, tmp_path / "theirs.db", "colleague"))
    colleague.press(":").type("import flags").press("enter").type("flagged.csv").press("enter")
    assert flagged_ids(colleague.store) == flagged_ids(ui.store)
