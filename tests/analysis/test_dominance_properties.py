import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchtui.analysis.dominance import count_dominators, dominator_counts, frontier

# Few distinct values, so that ties are common; 1 + 1e-12 ties with 1 after rounding.
tied = arrays(
    float,
    st.tuples(st.integers(1, 30), st.integers(1, 4)),
    elements=st.sampled_from([-2.0, 0.0, 1.0, 1 + 1e-12, 1 + 1e-8, 5.0, np.inf]),
)


def beats(values):
    """[i, j] says that j dominates i."""
    a = np.round(values, 9)
    return (a[None] <= a[:, None]).all(axis=2) & (a[None] < a[:, None]).any(axis=2)


@given(tied)
def test_counts_and_frontier_match_brute_force(values):
    expected = beats(values).sum(axis=1)
    counts, estimated = dominator_counts(values.T)
    assert counts.tolist() == expected.tolist()
    assert not estimated.any()
    assert frontier(values).tolist() == (expected == 0).tolist()
    among = np.arange(len(values)) % 2 == 0
    assert count_dominators(values, among).tolist() == beats(values)[:, among].sum(axis=1).tolist()


def test_counts_hold_across_blocks():
    values = np.random.default_rng(0).integers(30, size=(4500, 3)).astype(float)
    assert count_dominators(values).tolist() == beats(values).sum(axis=1).tolist()


def test_estimates_are_marked_and_the_frontier_stays_exact():
    values = np.random.default_rng(0).normal(size=(12_000, 3))
    exact, (counts, estimated) = count_dominators(values), dominator_counts(values.T, exact_items=100)
    assert ((counts == 0) == (exact == 0)).all()
    assert (estimated == (exact > 0)).all()
    assert np.abs(counts - exact).max() < 0.04 * len(values)
