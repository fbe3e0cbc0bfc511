import numpy as np
import polars as pl
import pytest

from benchtui.analysis.subset import Sampler, _curves, estimate, weighted_mean
from benchtui.analysis.subset_trials import organisation, trials

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def leaderboard(items, models, seed=0):
    random = np.random.default_rng(seed)
    logits = random.uniform(0.3, 2.5, (items, 1)) * random.normal(size=models) + random.normal(
        0, 2, (items, 1)
    )
    return (random.logistic(size=logits.shape) < logits).astype(float), np.arange(items) % 4


def drawn(scores, weights, tasks, size, seed=0):
    return Sampler(scores, weights, tasks).draw(size, np.random.default_rng(seed))


def test_a_hundred_of_arcs_items_beat_random_ones_on_both_tests(shared):
    long = pl.read_parquet(shared / "leaderboards/arc-212-models.parquet")
    wide = long.pivot("model", index="doc_id", values="score").drop("doc_id")
    found = trials(
        wide.to_numpy().astype(float), np.ones(len(wide)), np.zeros(len(wide), int), wide.columns, [100], 0
    )
    assert [(trial.test, trial.models) for trial in found] == [
        ("other organisations", 212),
        ("best fifth", 42),
    ]
    for trial in found:
        assert trial.random_error == pytest.approx(0.035, abs=0.004)
        assert trial.error <= 0.7 * trial.random_error
        assert trial.coverage >= 0.93


@pytest.mark.parametrize("models", [6, 60])
def test_a_subset_estimates_the_weighted_score_of_new_models(models):
    scores, tasks = leaderboard(800, models + 200)
    known, new = scores[:, :models], scores[:, models:]
    weights = np.where(known.mean(axis=1) < 0.5, 6.0, 1.0) * (tasks > 0)  # far from the plain mean
    subset = drawn(known, weights, tasks, 120)
    result, truth = estimate(subset, new[subset.rows]), weighted_mean(new, weights)
    assert subset.modelled == (models == 60)
    assert len(set(subset.rows)) == 120 and weights[subset.rows].all() and (subset.weights > 0).all()
    assert np.abs(result.score - truth).mean() < 0.035 < 0.1 < np.abs(new.mean(axis=0) - truth).mean()
    assert np.mean((result.low <= truth) & (truth <= result.high)) >= 0.93
    assert np.mean(result.high - result.low) < 0.2


@pytest.mark.parametrize("models", [1, 2, 25])
@pytest.mark.parametrize("size", [1, 2, 39, 40, 99])
def test_any_size_works_with_gaps_and_one_heavy_item(models, size):
    scores, tasks = leaderboard(40, models)
    scores[::7, 0] = np.nan
    weights = np.append(1000.0, np.ones(39))
    subset = drawn(scores * 100, weights, tasks, size)
    assert len(set(subset.rows)) == min(size, 40) and subset.weights.sum() == pytest.approx(1)
    assert size == 1 or 0 in subset.rows


def test_every_item_gives_the_full_score_and_a_gap_is_no_zero():
    scores, tasks = leaderboard(50, 30)
    subset = drawn(scores, np.ones(50), tasks, 50)
    new = np.column_stack([scores[:, 0], np.where(tasks == 0, np.nan, 1), np.full(50, np.nan)])
    score, low, high = estimate(subset, new)
    assert (score[0], low[0], high[0]) == pytest.approx([scores[:, 0].mean()] * 3)
    assert score[1] == pytest.approx(1) and low[1] < 1 and np.isnan(score[2])


def test_the_seed_decides_the_draw():
    scores, tasks = leaderboard(300, 30)
    first, again, other = (drawn(scores, np.ones(300), tasks, 30, seed).rows.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_rounding_errors_in_the_fit_do_not_decide_the_draw(monkeypatch):
    random = np.random.default_rng(0)
    patterns = random.random((40, 30)) < np.linspace(0.2, 0.8, 30)
    scores = np.repeat(patterns, 10, axis=0).astype(float)
    exact = drawn(scores, np.ones(400), np.zeros(400, int), 30)
    curves = _curves(scores[:, np.argsort(scores.mean(axis=0), kind="stable")])
    monkeypatch.setattr(
        "benchtui.analysis.subset._curves", lambda _: [c + random.normal(0, 1e-6, c.shape) for c in curves]
    )
    assert np.array_equal(drawn(scores, np.ones(400), np.zeros(400, int), 30).rows, exact.rows)


def test_names_with_too_few_organisations_hold_out_other_models():
    scores, tasks = leaderboard(100, 6)
    found = trials(scores, np.ones(100), tasks, [f"sim-{n}" for n in range(6)], [20], 0)
    assert [trial.test for trial in found] == ["other models", "best fifth"]
    assert trials(scores[:, :2], np.ones(100), tasks, ["a", "b"], [20], 0) == []
    assert set(map(organisation, ["Qwen/Qwen2-7B", "qwen_qwen1.5", "Qwen1.5-72B"])) == {"qwen"}
