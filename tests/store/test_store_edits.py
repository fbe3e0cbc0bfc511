import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchtui import InputError, Policy
from benchtui.policy.composite import Composite
from benchtui.sources.fetch import olmes_folder
from benchtui.store.marks import with_marks
from benchtui.store.rankings import with_rankings
from benchtui.store.store import Store
from tests.policy.first_format import FORMAT_1
from tests.saved import flagged_ids


def state(store):
    return {row: tuple(rest) for row, *rest in store.marks().select("row", "flag", "reason", "note").rows()}


def test_marks_are_saved_as_they_are_made(bench):
    store = bench()
    assert store.mark([1, 6], "flagged", "noisy", "see run 3").summary == "flag 2 items"
    assert store.mark(2, "kept").summary == "keep a 2"
    store.set_note(3, "odd")
    assert state(bench()) == {
        1: ("flagged", "noisy", "see run 3"),
        2: ("kept", None, None),
        3: (None, None, "odd"),
        6: ("flagged", "noisy", "see run 3"),
    }
    assert flagged_ids(store) == [("a", "1"), ("b", "1")]


def test_a_reason_belongs_to_its_status_and_a_note_to_the_item(bench):
    store = bench()
    store.mark([0, 1, 2], "flagged", "noisy", "note")
    store.mark([0, 3], "flagged")
    store.mark(1, "kept")
    store.mark(2, "")
    assert [state(store)[row] for row in range(3)] == [
        ("flagged", "noisy", "note"),
        ("kept", None, "note"),
        (None, None, "note"),
    ]


def test_a_colleagues_note_does_not_take_over_the_flag(bench):
    bench().mark(0, "flagged")
    bob = bench("bob")
    bob.set_note([0, 1], "agreed")
    assert bob.marks()["marked_by"].to_list() == ["ana", "bob"]


def test_reading_and_empty_edits_make_no_file(bench):
    store = bench()
    store.start_from(Policy(risk=3))
    store.set_position("dominated", None)
    results = [store.mark([], "flagged"), store.mark(1, ""), store.undo(), store.redo(), store.position("q")]
    assert results == [None] * 5
    assert store.refresh() == [] and not store.path.exists()


def test_with_marks_follows_the_tables_rows(bench, dataset):
    store = bench()
    store.mark(7, "flagged", note="n")
    table = dataset.items.with_row_index("row")[[9, 7, 0]]
    assert with_marks(table, store.marks()).select("flag", "note").rows() == [
        (None, None),
        ("flagged", "n"),
        (None, None),
    ]


def test_undo_and_redo_cover_every_kind_of_edit_across_restarts(bench):
    def everything(store):
        return state(store), store.policy(), dict(store.named_policies()), store.rankings().rows()

    store = bench()
    steps = [everything(store)]
    for edit in (
        lambda: store.mark(range(8), "flagged", "bulk"),
        lambda: store.set_note(1, "n"),
        lambda: store.set_policy(store.policy().excluding(flagged_ids(store))),
        lambda: store.set_policy(store.policy().replace(pins={"a": {"1": 2}}, rule="macro", judges=["j"])),
        lambda: store.set_policy(Policy(composite=Composite(components={"a": {"weight": 2}}))),
        lambda: store.save_policy("paper", Policy(missing="drop")),
        lambda: store.delete_policy("paper"),
        lambda: store.rank(4, "automation", ["analyzing_data", "scheduling_work"]),
    ):
        edit()
        steps.append(everything(store))
        assert steps[-1] != steps[-2]
    for action, expected in [*(("undo", s) for s in steps[-2::-1]), *(("redo", s) for s in steps[1:])]:
        store.close()
        store = bench()
        assert getattr(store, action)() is not None
        assert everything(store) == expected
    assert store.redo() is None


def test_several_edits_are_one_step_or_none(bench):
    def correct(flag):
        store.set_policy(store.policy().replace(risk=2))
        store.mark(3, flag)

    store = bench()
    store.start_from(Policy(mix=0.1))
    with pytest.raises(InputError):
        store.together("mend a 3", lambda: correct("neither"))
    assert not store.path.exists()
    store.together("mend a 3", lambda: correct("flagged"))
    store.close()
    store = bench()
    edit = store.undo()
    assert (edit.summary, edit.count, store.rows_of(edit)) == ("mend a 3", 1, [3])
    assert (state(store), store.policy()) == ({}, Policy(mix=0.1))
    store.redo()
    assert (list(state(store)), store.policy()) == ([3], Policy(mix=0.1, risk=2))


def test_a_new_edit_ends_redo_and_the_log_only_grows(bench):
    store = bench()
    store.mark(0, "flagged")
    store.undo()
    store.mark(1, "flagged")
    assert store.redo() is None
    with sqlite3.connect(store.path) as file:
        assert file.execute("SELECT kind FROM edits").fetchall() == [("marks",), ("undo",), ("marks",)]
        assert file.execute("PRAGMA journal_mode").fetchone() == ("delete",)


def test_two_workbenches_see_each_other(bench):
    one, two = bench(), bench()
    one.mark(0, "flagged")
    two.mark(1, "kept")
    assert [edit.summary for edit in one.refresh()] == ["keep a 1"]
    assert [edit.summary for edit in two.refresh()] == ["flag a 0"]
    before = one.marks()
    assert one.refresh() == [] and one.marks() is before
    assert state(one) == state(two) == {0: ("flagged", None, None), 1: ("kept", None, None)}


def test_undo_leaves_another_workbenchs_work(bench):
    one = bench()
    one.mark([0, 1, 2], "flagged", "mine")
    two = bench()  # the same author, opened while the first is running
    assert two.undo() is None
    two.mark(1, "kept")
    two.mark(2, "flagged")
    one.undo()
    assert {row: mark[0] for row, mark in state(one).items()} == {1: "kept", 2: "flagged"}
    assert one.undo() is None
    two.close()
    assert bench("bob").undo() is None


def test_simultaneous_notes_are_both_kept(bench):
    one, two = bench(), bench("bob")
    one.set_note(0, "first")
    two.set_note(0, "second")
    assert state(two)[0][2] == "first | second"
    two.set_note(0, "agreed wording")
    assert state(two)[0][2] == "agreed wording"


def test_policy_edits_combine_setting_by_setting(bench):
    one, two = bench(), bench()
    one.set_policy(Policy(risk=2, prices={"pt": 1}, excluded={"a": ["1"]}))
    two.set_policy(Policy(mix=0.2, prices={"rl": 3}, excluded={"a": ["2"]}))
    assert bench().policy() == Policy(risk=2, mix=0.2, prices={"pt": 1, "rl": 3}, excluded={"a": ["1", "2"]})
    one.undo()
    assert one.policy() == Policy(mix=0.2, prices={"rl": 3}, excluded={"a": ["2"]})


def test_policy_edits_that_clash_leave_a_valid_policy(bench):
    one, two = bench(), bench()
    one.set_policy(Policy(mean_min=0.8))
    two.set_policy(Policy(mean_max=0.2))
    assert bench().policy() == Policy(mean_min=0.8)


def test_a_name_taken_a_moment_ago_is_not_overwritten(bench):
    one, two = bench(), bench()
    one.save_policy("p", Policy(risk=2))
    with pytest.raises(InputError, match="Another workbench"):
        two.save_policy("p", Policy(risk=3))
    assert bench().named_policy("p").risk == 2


def test_starting_values_are_saved_only_with_an_edit(bench):
    store = bench()
    store.set_policy(Policy(mix=0.1))
    store.start_from(Policy(rule="macro"))
    store.mark(0, "flagged")
    assert (store.policy(), bench().policy()) == (Policy(rule="macro"), Policy(mix=0.1))
    store.set_policy(store.policy().replace(risk=5))
    assert bench().policy() == Policy(rule="macro", risk=5)
    store.undo()
    assert store.policy() == Policy(rule="macro")


def test_threads_share_a_store(bench):
    stores = [bench(), bench()]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda row: stores[row % 2].mark(row, "flagged"), range(10)))
    assert len(state(bench())) == 10


def test_a_changed_item_is_reported_until_it_is_marked_again(bench, dataset):
    bench().mark([0, 1], "flagged")
    edited = replace(dataset, items=dataset.items.with_columns(pl.col("text").replace("Q1", "Q1, fixed")))
    store = bench(on=edited)
    assert store.marks()["text_changed"].to_list() == [False, True]
    assert "first: a 1" in store.notices()[0].text
    store.mark(1, "flagged")
    assert store.notices() == []
    assert bench(on=replace(dataset, items=dataset.items.drop("text"))).notices() == []


def test_a_bulk_flag_is_one_edit(bench, dataset):
    items = pl.select(item=pl.int_range(12_000).cast(pl.String)).with_columns(task=pl.lit("a"), text="item")
    store = bench(on=replace(dataset, items=items))
    assert store.mark(range(12_000), "flagged").count == 12_000
    edited = replace(dataset, items=items[1:].with_columns(pl.col("text").replace("77", "new")))
    assert bench(on=edited).marks().filter("text_changed")["item"].to_list() == ["77"]
    store.undo()
    assert store.marks().is_empty()


def test_marks_follow_ids_when_the_sources_change(bench, dataset):
    bench().mark([0, 6], "flagged")
    store = bench(on=replace(dataset, items=dataset.items[5:]))
    assert store.marks().select("row", "task", "item").rows() == [(1, "b", "1"), (None, "a", "0")]
    assert [notice.code for notice in store.notices()] == ["marks-absent"]
    assert flagged_ids(store) == [("b", "1")]


def test_rankings_become_another_rater(bench, dataset):
    store = bench()
    store.rank(2, "automation", ["analyzing_data"])
    store.rank(2, "automation", ["thinking_creatively", "analyzing_data"], "on reflection")
    store.rank(3, "augmentation", ["analyzing_data"])
    store.rank(3, "augmentation", [])
    judged = with_rankings(dataset, store.rankings().with_columns(rater=pl.lit("judge")))
    both = with_rankings(judged, bench().rankings())
    assert both.judges == ("judge", "ana")
    assert both.rankings.filter(rater="ana").select("row", "ranked_gwa_ids", "labelled_by").rows() == [
        (2, ["thinking_creatively", "analyzing_data"], "human")
    ]
    with pytest.raises(InputError, match="Did you mean 'analyzing_data'"):
        store.rank(0, "automation", ["analysing_data"])


def test_each_author_resumes_each_queue(bench):
    bench().set_position("dominated", 7)
    assert [bench().position("dominated"), bench().position("noisy"), bench("bob").position("dominated")] == [
        7,
        None,
        None,
    ]


def test_the_first_source_chooses_the_file(dataset, private_home):
    paths = [Store(replace(dataset, sources=s)).path for s in [("/x/a",), ("/x/a", "/x/b"), ("/y/a",)]]
    assert paths[0] == paths[1] != paths[2] and paths[0].is_relative_to(private_home)
    assert Store(replace(dataset, sources=(str(olmes_folder().resolve()),))).path.name == "olmes.db"
    example = Path(__file__).resolve().parents[2] / "data" / "example"
    assert Store(replace(dataset, sources=(str(example),))).path.name == "example.db"


def test_an_audit_of_the_same_ids_is_only_offered(dataset):
    dataset = replace(dataset, items=dataset.items.drop("text"))
    first = Store(replace(dataset, sources=("/x/a", "/x/b")))
    first.mark(0, "flagged")
    assert Store(replace(dataset, items=dataset.items[1:], sources=("/other",))).offers() == []
    assert Store(replace(dataset, items=dataset.items[1:], sources=("/x/b", "/x/a"))).path == first.path
    moved = replace(dataset, sources=("/moved/a",))
    store = Store(moved)
    (offer,) = store.offers()
    store.adopt(offer)
    store.mark(1, "flagged")
    first.refresh()
    assert list(state(first)) == list(state(Store(moved))) == [0, 1]


def test_format_1_still_opens(bench, tmp_path):
    with sqlite3.connect(tmp_path / "audit.db") as file:
        file.executescript((Path(__file__).parent / "fixtures" / "format-1.sql").read_text("utf-8"))
    before = (tmp_path / "audit.db").read_bytes()
    store = bench()
    assert state(store) == {
        1: ("flagged", "noisy", "café"),
        2: ("kept", None, None),
        6: ("flagged", "noisy", None),
    }
    assert store.marks()["text_changed"].to_list() == [False] * 3
    assert store.policy() == FORMAT_1.replace(risk=2, prices={"sft": 2})
    assert store.in_force().excluded == {1, 6}
    assert store.named_policies() == {"paper": FORMAT_1.replace(missing="drop")}
    assert store.rankings()["ranked_gwa_ids"].to_list() == [["analyzing_data"]]
    assert store.position("dominated") == 3
    assert store.path.read_bytes() == before
    assert store.redo().summary == "flag b 4"
    with sqlite3.connect(store.path) as file:
        assert file.execute("PRAGMA user_version").fetchone() == (3,)
    assert state(bench()) == state(store) and len(state(store)) == 4


ROWS = st.lists(st.integers(0, 3), min_size=1, max_size=3)
STEP = st.tuples(
    ROWS, st.sampled_from(["flagged", "kept", "", "note", "undo", "redo"]), st.sampled_from(["", "x", "y"])
)


@given(st.lists(STEP, max_size=8))
def test_any_sequence_matches_a_plain_model(dataset, tmp_path_factory, steps):
    store = Store(dataset, tmp_path_factory.mktemp("model") / "audit.db")
    past, future = [{}], []
    for rows, action, text in steps:
        if action == "undo" and len(past) > 1:
            future.append(past.pop())
        elif action == "redo" and future:
            past.append(future.pop())
        if action in ("undo", "redo"):
            getattr(store, action)()
        else:
            now = dict(past[-1])
            for row in rows:
                flag, reason, note = now.get(row, (None, None, None))
                new = (flag, reason, text) if action == "note" else (action, action and text, note)
                now[row] = tuple(each or None for each in new)
            now = {row: mark for row, mark in now.items() if any(mark)}
            if now != past[-1]:
                past, future = [*past, now], []
            store.set_note(rows, text) if action == "note" else store.mark(rows, action, text)
        assert state(store) == past[-1]
    assert state(Store(dataset, store.path)) == past[-1]
