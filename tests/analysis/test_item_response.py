import numpy as np
import pytest

from benchtui.analysis import item_response
from benchtui.analysis.item_response import fit, logistic
from tests.analysis.item_responses import log_likelihood, mirt_curves, simulated_scores


@pytest.mark.parametrize("gaps", [0, 0.4])
def test_the_true_parameters_are_recovered_with_their_signs(gaps):
    scores, slope, difficulty, ability = simulated_scores(300, 600, reversed_share=0.1)
    scores[np.random.default_rng(1).random(scores.shape) < gaps] = np.nan
    found = fit(scores)
    assert (np.sign(found.slope) == np.sign(slope)).all()
    assert np.abs(found.slope - slope).mean() < 0.2
    assert np.abs(-found.intercept / found.slope - difficulty).mean() < 0.15
    assert np.abs(found.ability - ability).mean() < 0.15


def test_it_agrees_with_mirt_and_fits_as_well():
    scores = simulated_scores(40, 400)[0]
    ours, theirs = fit(scores)[:2], mirt_curves(scores)
    assert np.abs(np.subtract(ours, theirs)).mean() < 0.06
    assert log_likelihood(scores, *ours) > log_likelihood(scores, *theirs) - 2


def test_graded_scores_give_their_own_curve():
    _, slope, difficulty, ability = simulated_scores(200, 200)
    found = fit(logistic(slope[:, None] * (ability - difficulty[:, None])))
    assert found.slope == pytest.approx(slope, rel=0.1)


def test_abilities_from_a_sample_of_the_items_serve_for_all(monkeypatch):
    scores = simulated_scores(500, 100)[0]
    whole = fit(scores)
    monkeypatch.setattr(item_response, "SAMPLED_ITEMS", 200)
    assert np.nanmean(np.abs(fit(scores).slope - whole.slope)) < 0.12


def test_an_item_with_one_score_throughout_has_no_curve():
    scores = simulated_scores(30, 20)[0]
    scores[0], scores[1], scores[2] = 1, 0, np.nan
    assert np.isnan(fit(scores).slope[:4]).tolist() == [True, True, True, False]
    assert np.isnan(fit(np.ones((3, 5))).slope).all()
