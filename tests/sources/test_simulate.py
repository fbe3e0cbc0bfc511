import shutil

import numpy as np
import polars as pl
import pytest

import benchtui
from benchtui.sources import simulate as simulator
from benchtui.sources.simulate import Simulation, simulate

KEY = ["task", "item"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(simulator, "BLOCK_CELLS", 10_000)  # so that every table is written in several blocks
        simulate(folder := tmp_path_factory.mktemp("sim"), Simulation(items=1500, seeds=8))
    return folder


def test_it_opens_labelled_and_complete_without_its_raw_folder(folder):
    audit = benchtui.load(folder)
    data = audit.dataset
    assert data.about.simulated and "simulated" in audit.warnings()[0]
    assert data.scores.values.shape == (1500, 10) and len(data.judges) == 2
    assert data.seed_panel is None and data.effort_panel is None and "true_sigma" not in data.items
    assert audit.items().select(pl.col("welfare", "cost", "sigma", "text").null_count()).row(0) == (
        0,
        0,
        0,
        0,
    )


@pytest.mark.parametrize("name", ["items", "primitives", "rankings", "scores", "raw/seed_panel"])
def test_a_file_copied_out_is_still_labelled(folder, tmp_path, name):
    shutil.copy(folder / f"{name}.parquet", tmp_path / "mine.parquet")
    assert benchtui.load(tmp_path / "mine.parquet").dataset.about.simulated


def test_the_primitives_are_what_the_panels_give(folder):
    stated, fitted = benchtui.load(folder).items(), benchtui.load(folder / "raw").items()
    for name in ("beta_pt", "beta_sft", "beta_rl", "anchor_score", "sigma", "mean_score"):
        np.testing.assert_allclose(fitted[name], stated[name], rtol=1e-6, atol=1e-15)


def test_the_estimates_centre_on_the_truth(folder):
    both = pl.read_parquet(folder / "primitives.parquet").join(
        pl.read_parquet(folder / "raw/truth.parquet"), on=KEY
    )
    assert (both["sigma"] ** 2 / both["true_sigma"] ** 2).mean() == pytest.approx(1, abs=0.03)
    efforts = simulator.EFFORTS[1]
    errors = (both["beta_sft"] - both["true_beta_sft"]) / both["true_effort_noise"]
    errors *= np.sqrt(((efforts - efforts.mean()) ** 2).sum())
    assert (errors.mean(), errors.std()) == pytest.approx((0, 1), abs=0.08)
    for panel in simulator.PANELS:
        assert pl.read_parquet(folder / "raw" / panel)["score"].is_between(0, 1).all()


def test_an_answer_is_wrong_exactly_where_the_truth_says(folder):
    items = pl.read_parquet(folder / "items.parquet").join(
        pl.read_parquet(folder / "raw/truth.parquet"), on=KEY
    )
    sums = items.filter(family="arithmetic").with_columns(
        pl.col("text").str.extract_all(r"\d+").cast(pl.List(int))
    )
    wrong = [
        int(choices[at]) != a + b * c for (a, b, c), choices, at in sums["text", "choices", "answer"].rows()
    ]
    assert any(wrong) and wrong == sums["true_miskeyed"].to_list()


def test_the_seed_decides_and_no_panels_changes_nothing_else(run, tmp_path):
    def tables(*args):
        assert run("simulate", "-o", tmp_path / "s", "--items", 30, *args).status == 0
        return {path.name: pl.read_parquet(path).rows() for path in tmp_path.rglob("*.parquet")}

    first = tables()
    assert tables("--no-panels") == {name: rows for name, rows in first.items() if "panel" not in name}
    assert tables("--seed", 1)["primitives.parquet"] != first["primitives.parquet"]


@pytest.mark.parametrize(("items", "models"), [(1, 1), (3, 0)])
def test_the_smallest_sizes_open(tmp_path, items, models):
    simulate(tmp_path / "s", Simulation(items=items, models=models, checkpoints=1))
    assert benchtui.load(tmp_path / "s").items().height == items


def test_it_never_writes_over_other_data(run, tmp_path):
    (tmp_path / "items.parquet").write_text("mine")
    outcome = run("simulate", "-o", tmp_path)
    assert outcome.status == 2 and "new or empty folder" in outcome.err
    assert (tmp_path / "items.parquet").read_text() == "mine"


@pytest.mark.parametrize("args", [("--items", 0), ("--seeds", 1), ("--seed", -1), ("--items", 10**9)])
def test_impossible_sizes_are_refused(run, tmp_path, args):
    assert run("simulate", "-o", tmp_path / "s", *args).status == 2
    assert not (tmp_path / "s").exists()


def test_responses_agree_with_the_scores_and_point_at_wrong_keys(tmp_path):
    simulate(tmp_path, Simulation(items=600, models=20, panels=False))
    items, scores, truth = (
        pl.read_parquet(tmp_path / f"{name}.parquet") for name in ("items", "scores", "raw/truth")
    )
    option = pl.col("response").replace_strict(list("ABCD"), range(4))
    rows = (
        scores.join(items, on=["task", "item"]).join(truth, on=["task", "item"]).with_columns(option=option)
    )
    assert ((rows["option"] == rows["answer"]) == rows["score"].cast(bool)).all()
    assert ((rows["answer"] != rows["true_answer"]) == rows["true_miskeyed"]).all()
    missed = rows.filter("true_miskeyed", score=0)
    assert (missed["option"] == missed["true_answer"]).mean() > 0.8
