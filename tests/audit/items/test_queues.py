import benchtui
from benchtui.audit.items.queues import bookmark_key, queue
from benchtui.store.store import Store
from tests.audit.items.leaderboards import answered


def test_bookmark_keys_are_those_that_audits_have_stored():
    policy = benchtui.Policy(pareto="welfare", within_family=True, adjust_position=True)
    assert bookmark_key("dominated", policy) == "dominated welfare within adjusted"
    assert bookmark_key("weaker-win", policy) == "weaker-win"


def test_reviewers_who_disagree_fill_the_conflict_queue(tmp_path, monkeypatch):
    audit = answered(tmp_path, ["AB", "AA", "BB"])
    for author, status in (("ana", "flagged"), ("bo", "kept")):
        monkeypatch.setenv("BENCHTUI_AUTHOR", author)
        store = Store(audit.dataset, tmp_path / "audit.db")
        store.mark([1], status, "a reason")
    store.mark([2], "flagged", "a reason")
    found = queue(audit, "conflicts", store.marks())
    assert found.rows.tolist() == [1] and "ana" in found.reason(1) and "bo" in found.reason(1)
    assert len(queue(audit, "review", store.marks()).rows) == 0
