"""Tables of stated welfare, a probability beside 0/1 scores, and several training runs."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

import benchtui
from benchtui import InputError
from benchtui.audit.tasks.curves import training_runs
from benchtui.audit.tasks.table import task_table
from benchtui.audit.weights.total_noise import total_score_noise
from tests.audit.weights.test_stated_welfare import SCORES, by_item


@pytest.fixture
def stated(tmp_path):
    def load(text, scores=SCORES):
        (tmp_path / "scores.csv").write_text(scores)
        (tmp_path / "values.csv").write_text(text)
        return benchtui.load(tmp_path / "scores.csv", tmp_path / "values.csv")

    return load


@pytest.mark.parametrize(
    "text",
    [
        "task,welfare\nmmlu_law,4\nmmlu_art,1.5\nsums,0\n",
        "Subject;Welfare\nMMLU Law ;4\nmmlu;1,5\nsums;0\n",
        "task,family,welfare,why\nmmlu_law,mmlu,4,hard\n,mmlu,1.5,\nsums,,0,\n",
        "task,welfare_auto,welfare_aug\nmmlu_law,5,5\nmmlu_art,2,3\nsums,1,1\n",
    ],
)
def test_a_table_states_welfare_by_task_or_family(stated, text):
    audit = stated(text)
    assert by_item(audit, "welfare") == {"mmlu_art 1": 1.5, "mmlu_art 2": 1.5, "mmlu_law 1": 4, "sums 1": 0}
    assert dict(audit.leaderboard()["model", "weighted"].rows()) == approx({"a": 4 / 7, "b": 3 / 7})
    assert by_item(audit.with_policy(task_welfare={"mmlu_law": 9}), "welfare")["mmlu_law 1"] == 9


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("task,welfare\nlaw,4\n", "has no task law.*mmlu_law"),
        ("task,welfare\nsums,4\nsums,3\n", "two different welfare values"),
        ("family,welfare\nmmlu,-1\n", "is negative"),
        ("task,welfare_auto,welfare_aug\nsums,3,\n", "only one of"),
    ],
)
def test_a_table_that_cannot_be_followed_is_refused(stated, text, words):
    with pytest.raises(InputError, match=words):
        stated(text)


def test_a_table_and_a_policy_give_the_same_weights_to_the_tasks_left_out(stated, tmp_path):
    listed = stated("task,welfare\nmmlu_law,5\n")
    edited = benchtui.load(tmp_path / "scores.csv").with_policy(task_welfare={"mmlu_law": 5})
    assert by_item(listed, "weight") == by_item(edited, "weight")
    assert any("3 other items, whose welfare counts as 1" in text for text in listed.warnings())


def test_a_row_for_a_task_that_is_not_open_is_named(stated):
    notes = stated("task,welfare\nsums,4\nmmlu_lwa,2\n").dataset.notes
    assert any("no task mmlu_lwa. Did you mean 'mmlu_law'" in note.detail for note in notes)


def test_whole_benchmarks_keep_their_welfare_as_items(stated):
    audit = stated("task,welfare\nx,3\ny,1\n", "model,task,score\na,x,0.9\na,y,0.1\nb,x,0.2\nb,y,0.6\n")
    assert audit.dataset.items["welfare"].to_list() == [3, 1]


def test_noise_comes_from_the_probability_and_the_totals_from_the_scores(shared, tmp_path):
    seeds = pl.read_parquet(shared / "training-runs/bert-seeds.parquet").filter(
        pl.col("doc_id") < 300, task="hans"
    )
    seeds.write_parquet(path := tmp_path / "seeds.parquet")
    spread = seeds.group_by("doc_id").agg(pl.col("score", "p_gold").cast(pl.Float64).std()).sort("doc_id")
    audit, own = benchtui.load(path), benchtui.load(path, map={"score": "score"})
    assert audit.items()["sigma"].to_list() == approx(spread["p_gold"].to_list(), abs=1e-6)
    assert own.items()["sigma"].to_list() == approx(spread["score"].to_list())
    assert (audit.items()["z"].count(), own.items()["z"].count()) == (300, 0)
    totals = seeds.group_by("seed").agg(pl.col("score").mean())["score"]
    assert total_score_noise(audit).uniform == approx(totals.std())


@pytest.mark.parametrize("apart", [False, True])
def test_every_run_is_kept_for_its_curves(tmp_path, apart):
    def run(name, steps, rates):
        rows = [
            (name, item, 100 * step, float(item < 10 * rate))
            for step, rate in zip(steps, rates, strict=True)
            for item in range(10)
        ]
        return pl.DataFrame(rows, ["model", "item", "step", "score"], orient="row")

    runs = [
        run("long", range(1, 9), np.arange(1, 9) / 10),
        run("short", range(1, 7), np.arange(7, 1, -1) / 10),
    ]
    for at, frame in enumerate(runs if apart else [pl.concat(runs)]):
        frame.write_csv(tmp_path / f"{at}.csv")
    audit = benchtui.load(tmp_path)
    assert [each.name for each in training_runs(audit)] == ["long", "short"]
    assert [task_table(audit, name)["trend"].item() for name in (None, "short")] == ["rising", "falling"]
