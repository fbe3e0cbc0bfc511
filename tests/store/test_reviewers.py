import os

import pytest

from benchtui import InputError
from benchtui.benchmark.decisions import Correction
from benchtui.export.flag_lists import read_flag_list
from benchtui.export.reviews import decisions_frame
from benchtui.export.tables import save_table
from benchtui.store.agreement import agreements
from benchtui.store.store import Store


@pytest.fixture
def own(dataset, tmp_path):
    """Opens a file of its own for each name."""
    return lambda name, author=None: Store(dataset, tmp_path / f"{name}.db", author or name)


def hand_over(giver, taker, frame=None):
    save_table(giver.marks() if frame is None else frame, path := giver.path.with_suffix(".csv"))
    return taker.merge(read_flag_list(path, taker.dataset), path.name)


def decided(store):
    return store.decisions().select("row", "marked_by", "flag", "fault", "reason").rows()


def test_a_kind_of_fault_belongs_to_a_flag(bench):
    store = bench()
    store.mark([0, 1], "flagged", fault="wrong key")
    store.mark(0, "flagged", "checked")
    store.mark(1, "kept", "the key is right")
    assert bench().marks().select("fault", "reason").rows() == [
        ("wrong key", "checked"),
        (None, "the key is right"),
    ]
    for flag, fault in (("kept", "unclear"), ("flagged", "wrong")):
        with pytest.raises(InputError, match="kind of fault"):
            store.mark(2, flag, fault=fault)


@pytest.mark.parametrize("shared_file", [True, False])
def test_each_decision_stays_its_authors_through_a_conflict(bench, own, shared_file):
    ana, bob = (bench(), bench("bob")) if shared_file else (own("ana"), own("bob"))
    ana.mark([0, 1], "flagged", "vague", fault="unclear")
    bob.mark(0, "flagged", "two readings")
    bob.mark(1, "kept", "fine")
    if not shared_file:
        assert hand_over(ana, bob).conflicts.rows() == [("a", "1", "kept", "flagged", "ana")]
    expected = [
        (0, "ana", "flagged", "unclear", "vague"),
        (0, "bob", "flagged", None, "two readings"),
        (1, "ana", "flagged", "unclear", "vague"),
        (1, "bob", "kept", None, "fine"),
    ]
    assert decided(bob) == expected
    assert bob.marks().select("flag", "conflict").rows() == [("flagged", None), ("kept", True)]
    assert bob.marks()["decisions"][1] == "ana flagged (unclear): vague | bob kept: fine"
    bob.mark(1, "flagged", "ana is right")
    assert bob.marks().select("flag", "reason", "conflict").row(1) == ("flagged", "ana is right", False)
    assert decided(bob) == expected and bob.notices() == []
    if not shared_file:
        hand_over(ana, bob)
        assert bob.marks()["conflict"][1] is False
        hand_over(bob, carol := own("carol"), decisions_frame(bob.decisions(), bob.marks()))
        assert decided(carol) == expected and carol.marks()["flag"].to_list() == ["flagged"] * 2
    bob.undo()
    assert bob.marks()["conflict"][1]


def test_kappa(own):
    """They agree on 8 of 10 and chance gives 0.6 * 0.6 + 0.4 * 0.4, so kappa is 0.28 / 0.48."""
    ana, bob = own("ana"), own("bob")
    for store, flags in ((ana, [0, 1, 2, 3]), (bob, [0, 1, 2, 4])):
        store.mark(range(10), "kept")
        store.mark(flags, "flagged")
    hand_over(bob, ana)
    assert agreements(ana.decisions()) == [("ana", "bob", 10, 8, 0, pytest.approx(7 / 12))]
    assert agreements(ana.decisions().filter(flag="flagged"))[0].kappa is None


def test_an_author_revises_their_own_decision_and_an_old_list_does_not_undo_that(own):
    ana, bob = own("ana"), own("bob")
    ana.mark(0, "flagged")
    old = ana.marks()
    hand_over(ana, bob)
    ana.mark(0, "kept")
    hand_over(ana, bob)
    for taker in (ana, bob):
        assert hand_over(ana, taker, old).changes.is_empty()
        assert decided(taker) == [(0, "ana", "kept", None, None)]


def test_two_people_with_one_login_stay_two_reviewers(own):
    mine, theirs = own("mine", "root"), own("theirs", "root")
    mine.mark(0, "kept")
    theirs.mark([0, 1], "flagged")
    assert hand_over(theirs, mine).conflicts.height == 1
    assert mine.decisions()["marked_by"].to_list() == ["root", "root (theirs.csv)", "root (theirs.csv)"]
    assert hand_over(theirs, mine).changes.is_empty()


@pytest.mark.parametrize(("umask", "mode"), [(0o002, 0o664), (0o077, 0o600)])
def test_a_new_file_respects_the_umask(bench, umask, mode):
    before = os.umask(umask)
    try:
        (store := bench()).mark(0, "flagged")
    finally:
        os.umask(before)
    assert store.path.stat().st_mode & 0o777 == mode


@pytest.mark.parametrize("shared_file", [True, False])
def test_two_keys_for_one_item_are_a_conflict_until_it_is_settled(bench, own, shared_file):
    ana, bob = (bench(), bench("bob")) if shared_file else (own("ana"), own("bob"))
    for store, keys in ((ana, (1, 2)), (bob, (1, 3))):
        for row, key in enumerate(keys):
            store.correct(row, Correction(key))
    if not shared_file:
        assert hand_over(ana, bob).conflicts.rows() == [("a", "1", "flagged, key D", "flagged, key C", "ana")]
    assert bob.marks().filter("conflict")["decisions"].to_list() == [
        "ana flagged (key C) | bob flagged (key D)"
    ]
    assert bob.in_force().corrections == {0: Correction(1), 1: Correction(3)}
    assert (
        "agree on 1 of 2 items, and correct 1 in different ways" in agreements(bob.decisions())[0].sentence()
    )
    bob.correct(1, Correction(2))
    assert not bob.marks()["conflict"].any() and bob.in_force().corrections[1] == Correction(2)
    assert agreements(bob.decisions())[0].agreed == 1


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "md"])
def test_a_list_carries_corrections_and_merging_applies_them(own, tmp_path, suffix):
    ana, bob = own("ana"), own("bob")
    made = [Correction(1), Correction((0, 2)), Correction("1|2"), Correction(0, 'A "b",\nc', {1: "é"}, True)]
    for row, correction in enumerate([*made, Correction(2)]):
        ana.correct(row, correction)
    bob.mark(0, "flagged")
    bob.mark(4, "kept")
    save_table(decisions_frame(ana.decisions(), ana.marks()), path := tmp_path / f"ana.{suffix}")
    merge = bob.merge(read_flag_list(path, bob.dataset), path.name)
    assert (merge.corrected, merge.conflicts["item"].to_list()) == (4, ["4"])
    assert bob.in_force().corrections == dict(enumerate(made))
    assert bob.merge(read_flag_list(path, bob.dataset), path.name).changes.is_empty()
    bob.undo()
    assert not bob.in_force().corrections


def test_an_old_list_does_not_bring_back_a_key_that_its_author_changed(own):
    ana = own("ana")
    ana.correct(0, Correction(1))
    old = ana.marks()
    ana.correct(0, Correction(2))
    hand_over(ana, ana, old)
    assert ana.in_force().corrections == {0: Correction(2)} and not ana.marks()["conflict"].any()
