"""Tables that score one model on one item several times."""

import pytest

from benchtui.benchmark.dataset import CHECKPOINT, SAMPLE
from benchtui.errors import InputError
from tests.sources.results import means, said

PASSES = {"q1": [1, 0, 0, 1], "q2": [0, 0, 0, 0], "q3": [1, 1, 1, 0]}
ROWS = [(item, at, score) for item, scores in PASSES.items() for at, score in enumerate(scores)]
SAMPLED = {
    "numbered": {"m.jsonl": [{"id": item, "trial": at, "score": score} for item, at, score in ROWS]},
    "counted": {"m.jsonl": [{"task_id": item, "sample_id": at, "passed": score} for item, at, score in ROWS]},
    "unnumbered": {
        "m.jsonl": [
            {"task_id": item, "result": "passed" if score else "failed", "passed": score, "ms": 7 * n}
            for n, (item, _, score) in enumerate(ROWS)
        ]
    },
    "lists": {"m.json": PASSES},
    "printed lists": {"m.csv": "id,correct\n" + "".join(f'{item},"{own}"\n' for item, own in PASSES.items())},
    "columns": {
        "s.csv": "model,id,trial_1,trial_2,trial_3,trial_4\n"
        + "".join(f"m,{item},{str(own)[1:-1]}\n" for item, own in PASSES.items())
    },
    "evalplus": {
        "m.json": {
            "hash": "x",
            "eval": {
                item: [
                    {
                        "task_id": item,
                        "solution": "f",
                        "base_status": "pass",
                        "plus_status": ("timeout", "pass")[one],
                    }
                    for one in own
                ]
                for item, own in PASSES.items()
            },
        }
    },
}


@pytest.mark.parametrize("form", SAMPLED)
def test_samples_give_their_mean_and_sampling_noise(opened, form):
    data = opened(SAMPLED[form])
    assert data.scores.models == ("m",) and data.scores.values.ravel().tolist() == [0.5, 0, 0.75]
    assert data.seed_panel.repeat == SAMPLE and data.seed_panel.frame.collect().height == 12


@pytest.mark.parametrize(
    ("rule", "right"), [("pass@1", [0.5, 0, 0.75]), ("pass@2", [5 / 6, 0, 1]), ("pass^2", [1 / 6, 0, 0.5])]
)
def test_pass_rates_are_the_unbiased_ones(opened, rule, right):
    scores = opened(SAMPLED["unnumbered"], samples=rule).scores
    assert scores.values.ravel().tolist() == pytest.approx(right) and scores.protocols["m"]["metric"] == rule


@pytest.mark.parametrize(
    ("files", "rule", "message"),
    [
        (SAMPLED["lists"], "pass@5", "fewer than 5 samples"),
        (SAMPLED["lists"], "best", "write mean"),
        ({"m.json": {"q1": [0.5, 1], "q2": [1, 1]}}, "pass@2", "other than 0 and 1"),
        ({"s.csv": "id,gpt2,llama\n1,1,0\n"}, "pass@2", "a row for each sample"),
    ],
)
def test_a_pass_rate_that_the_data_cannot_give_is_refused(opened, files, rule, message):
    with pytest.raises(InputError, match=message):
        opened(files, samples=rule)


def test_noise_is_within_a_model(opened):
    rows = "".join(
        f"{model},1,{trial},{score}\n" for model, score in (("a", 0), ("b", 1)) for trial in (1, 2)
    )
    data = opened({"s.csv": "model,item,trial,score\n" + rows})
    assert data.seed_panel.frame.collect().select("checkpoint", "score").n_unique() == 2


def test_conditions_are_not_averaged_as_samples(opened):
    rows = [
        {"id": item, "temperature": heat, "passed": score} for heat in (0.2, 0.8) for item, _, score in ROWS
    ]
    with pytest.raises(InputError, match=r"--select temperature=0\.2"):
        opened({"m.jsonl": rows})
    assert means(opened({"m.jsonl": rows}, select={"temperature": "0.2"})) == {"m": 0.4167}


def test_no_suggestion_picks_the_score(opened):
    table = "id,result,ms,passed\n1,passed,11,1\n2,failed,12,0\n3,passed,13,1\n4,failed,14,0\n1,failed,15,0\n"
    with pytest.raises(InputError, match="duplicate key") as refusal:
        opened({"m.csv": table})
    assert "--select" not in str(refusal.value)


def test_trials_beside_a_leaderboard_add_no_model(opened):
    data = opened({**SAMPLED["numbered"], "s.csv": "model,id,score\na,q1,1\nb,q1,0\n"})
    assert data.scores.models == ("a", "b") and data.seed_panel


def checkpoints(column, model="m", points=(100, 200, 300)):
    return [
        {"model": model, column: point, "item": item, "score": item * at / 10}
        for at, point in enumerate(points)
        for item in (1, 2)
    ]


@pytest.mark.parametrize(
    ("column", "points", "axis"),
    [
        ("step", (100, 200, 300), "step"),
        ("tokens", (100, 200, 300), "tokens"),
        ("ckpt", ("s100", "s200", "s300"), "step"),
    ],
)
def test_one_training_run_is_an_effort_panel(opened, column, points, axis):
    data = opened({"run.jsonl": checkpoints(column, points=points)})
    panel = data.effort_panel
    assert panel.repeat == CHECKPOINT and data.seed_panel is None and axis in data.about.effort_units
    assert panel.frame.filter(row=1).collect().rows() == [
        (1, axis, 100, 0),
        (1, axis, 200, 0.2),
        (1, axis, 300, 0.4),
    ]
    assert data.scores.values.tolist() == [[0.2], [0.4]]


def test_several_runs_are_not_pooled(opened):
    data = opened({"runs.jsonl": checkpoints("step", "big") + checkpoints("step", "small", (5, 9))})
    assert data.effort_panel.frame.collect()["effort"].min() == 100 and "--select model=small" in said(data)
    assert means(data) == {"big": 0.3, "small": 0.15}


@pytest.mark.parametrize("column", ["step", "tokens"])
def test_a_step_or_tokens_column_does_not_stop_a_table_ranking(opened, column):
    files = {
        "s.csv": f"model,{column},item,score\na,10,1,0\na,10,2,1\nb,20,1,1\nb,20,2,1\nc,30,1,1\nc,30,2,1\n"
    }
    data = opened(files)
    assert data.effort_panel is None and means(data) == {"a": 0.5, "b": 1, "c": 1}
    pooled = opened(files, mapping={"effort": column})
    assert pooled.effort_panel.frame.collect().height == 6 and means(pooled) == means(data)
