"""Holm's correction in blocks, against statsmodels on every pair."""

import numpy as np
import pytest
from pytest import approx
from statsmodels.stats.multitest import multipletests

from benchtui.analysis import ranks
from benchtui.analysis.gap_tests import GapTests


@pytest.mark.parametrize(("units", "gaps"), [(500, False), (500, True), (14, False), (6, False)])
def test_some_pairs_are_corrected_as_they_are_among_all(units, gaps, monkeypatch):
    monkeypatch.setattr(ranks, "CELLS", 1500)
    random = np.random.default_rng(0)
    scores = random.normal(0, 0.05, 61)
    resampled = scores + random.normal(0, 0.01, (100, 61))
    scores[1], resampled[:, 1] = scores[0], resampled[:, 0]  # twins
    scores[3], resampled[:, 3] = scores[2] + 0.1, resampled[:, 2] + 0.1  # a constant gap
    scores[60] = resampled[:, 60] = np.nan
    if gaps:
        resampled[random.random(resampled.shape) < 0.1] = np.nan
    tests = GapTests(scores, resampled, units)
    p = tests.p(*np.triu_indices(60, 1))
    assert tests.gaps_among(np.arange(60)).p == approx(p, rel=1e-6, abs=1e-200)
    expected = multipletests(p, method="holm")[1]
    for some in (
        *random.integers(len(p), size=(5, 40)),
        np.arange(1, len(p)),
        np.argsort(p)[700:703],
        np.argsort(p)[-3:],
    ):
        assert tests.holm(p[some]) == approx(expected[some], rel=1e-6, abs=1e-200)
        adjusted, significant = tests.holm_and_count(p[some])
        assert adjusted == approx(expected[some], rel=1e-6, abs=1e-200)
        assert significant == (expected < 0.05).sum()
    assert (expected < 0.05).any() == (units == 500)
