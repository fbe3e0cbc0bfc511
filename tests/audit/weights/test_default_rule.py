"""With no rule given, the score is the one that the benchmark's own authors would publish."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

import benchtui
from benchtui.audit.weights.weights import weights
from tests.audit.partial_data import benchmark


@pytest.fixture
def samples(tmp_path):
    """Ten samples of 164 problems, most of which are always or never solved. It gives the pass rate too."""
    rng = np.random.default_rng(0)
    passed = rng.random((164, 10)) < rng.beta(0.2, 0.7, (164, 1))
    item, sample = np.indices(passed.shape).reshape(2, -1)
    table = pl.DataFrame({"item": item, "model": "m", "sample": sample, "score": passed.ravel().astype(int)})
    table.write_csv(tmp_path / "samples.csv")
    return tmp_path / "samples.csv", passed.mean()


def test_several_samples_give_the_pass_rate(samples):
    path, pass_rate = samples
    audit = benchtui.load(path)
    assert audit.leaderboard()["weighted"].item() == approx(pass_rate)
    assert audit.with_policy(rule="optimal-partial").leaderboard()["weighted"].item() < pass_rate - 0.02


def test_welfare_is_not_mixed_with_the_noise_of_samples(samples, tmp_path):
    welfare = np.arange(1.0, 165)
    pl.DataFrame({"item": range(164), "welfare": welfare}).write_csv(tmp_path / "welfare.csv")
    audit = benchtui.load(samples[0], tmp_path / "welfare.csv")
    assert audit.items()["weight"].to_list() == approx(welfare / welfare.mean())
    assert any("by welfare alone" in warning for warning in audit.warnings())


@pytest.mark.parametrize(
    ("columns", "rule", "uses"),
    [
        (["sigma"], "uniform", ()),
        (["cost"], "uniform", ()),
        (["cost", "sigma"], "optimal", ("cost", "sigma")),
        (["welfare"], "optimal", ("welfare",)),
        (["welfare", "sigma"], "optimal", ("welfare", "sigma")),
    ],
)
def test_what_is_ground_for_weights(columns, rule, uses):
    found = weights(benchmark(columns=columns))
    assert (found.rule, found.uses) == (rule, uses)


def test_one_training_run_is_no_ground_for_weights(tmp_path):
    rng = np.random.default_rng(0)
    item, tokens = np.indices((30, 8)).reshape(2, -1)
    score = 0.2 + 0.05 * tokens + rng.normal(0, 0.03, len(item))
    pl.DataFrame({"item": item, "tokens": (tokens + 1) * 10**9, "score": score}).write_csv(
        tmp_path / "run.csv"
    )
    audit = benchtui.load(tmp_path / "run.csv")
    assert weights(audit).rule == "uniform"
    assert weights(audit.with_policy(rule="optimal-partial")).uses == ("cost", "sigma")


def test_mmlu_pro_has_its_published_best_score(shared):
    board = benchtui.load(shared / "leaderboards/mmlu-pro-29-models.parquet").leaderboard()
    assert board["weighted"][0] == approx(0.702, abs=5e-4)
