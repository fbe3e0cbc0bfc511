import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from benchtui.analysis import ranks
from benchtui.analysis.ranks import Reordering, rank

SCORES = st.sampled_from([0.0, 0.3, 0.1 + 0.2, 0.5, 1.0, np.nan])


@given(st.lists(st.tuples(SCORES, SCORES), min_size=1, max_size=8))
def test_a_pair_is_reversed_only_if_both_orders_are_strict(scores):
    before, after = np.array(scores).T
    models = range(len(scores))
    expected = [
        [a, b]
        for a in models
        for b in models
        if before[a] > before[b] + 1e-12 and after[b] > after[a] + 1e-12
    ]
    found = Reordering(rank(before), rank(after))
    assert (sorted(found.pairs.tolist()), len(found)) == (expected, len(expected))


def test_pairs_found_in_blocks_come_from_the_top_down(monkeypatch):
    monkeypatch.setattr(ranks, "CELLS", 10_000)
    before, after = np.arange(1, 301), np.random.default_rng(0).permutation(300) + 1
    found = Reordering(before, after)
    places = [(after[second], after[first]) for first, second in found.pairs]
    assert places == sorted(set(places))
    assert len(places) == np.triu(after[:, None] > after).sum()
    assert found.tau == approx(1 - 2 * len(places) / found.compared)


def test_tau_needs_two_orders():
    assert Reordering(np.array([1, 1, 0]), np.array([1, 2, 3])).tau is None
    assert Reordering(np.array([1, 2, 0]), np.array([2, 1, 3])).tau == approx(-1)
