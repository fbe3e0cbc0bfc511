"""Exclusions in the lists that reviewers exchange."""

import polars as pl
import pytest

import benchtui
from benchtui.store.store import Store


@pytest.fixture
def scores(tmp_path):
    table = {"item": [*range(5)] * 2, "model": [*"aaaaabbbbb"], "score": [0, 0, 1, 1, 0, 1, 1, 1, 0, 0]}
    pl.DataFrame(table).write_csv(tmp_path / "scores.csv")
    return tmp_path / "scores.csv"


@pytest.mark.parametrize("export", ["reviews", "items"])
def test_a_list_carries_exclusions(run, scores, tmp_path, export):
    dataset, listed = benchtui.load(scores).dataset, tmp_path / "list.csv"
    ann, bob = (Store(dataset, tmp_path / f"{name}.db", name) for name in ("ann", "bob"))
    ann.mark([0, 2], "flagged")
    ann.exclude([0, 1, 2, 3])
    bob.mark([2, 3], "kept")

    def merge():
        run(export, scores, "--db", ann.path, "-o", listed)
        said = run("flag", scores, "--db", bob.path, "--from", listed)
        bob.refresh()
        return said.out + said.err

    assert "2 conflicts; 2 excluded as the list says" in merge()
    assert bob.in_force().excluded == {0, 1}
    assert benchtui.load(scores, db=bob.path).leaderboard()["weighted"].to_list() == pytest.approx(
        [2 / 3, 1 / 3]
    )
    bob.exclude(1, False)
    assert "Nothing changed" in merge() and bob.in_force().excluded == {0}
