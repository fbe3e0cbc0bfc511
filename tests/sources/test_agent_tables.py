"""Tables of agents' runs: counts of successes and trials, and a row for each run."""

import json

import polars as pl
import pytest

import benchtui
from benchtui.errors import InputError
from tests.sources.results import means

COUNTS = {"a": {"dock": (1, 4), "load": (2, 2)}, "b": {"dock": (0, 4), "load": (1, 5)}}


def lines(shape):
    return "".join(json.dumps({"agent": model} | shape(own)) + "\n" for model, own in COUNTS.items())


def objects(own):
    return {task: {"successes": won, "trials": tried} for task, (won, tried) in own.items()}


def rows(header):
    cells = ((model, task, *pair) for model, own in COUNTS.items() for task, pair in own.items())
    return "\n".join([header, *(",".join(map(str, row)) for row in cells)])


FILES = {
    "object.jsonl": lines(lambda own: {"results": objects(own)}),
    "flat.jsonl": lines(objects),
    "list.jsonl": lines(
        lambda own: {"tasks": [{"task": name} | each for name, each in objects(own).items()]}
    ),
    "long.csv": rows("model,item,successes,trials"),
    "tasks.csv": rows("agent,task,n_passed,n_attempts"),
}


@pytest.mark.parametrize("name", FILES)
def test_counts_are_trials(tmp_path, name):
    (path := tmp_path / name).write_text(FILES[name])
    data = benchtui.load(path).dataset
    assert means(data) == {"a": 0.625, "b": 0.1}
    assert data.items["item"].to_list() == ["dock", "load"]
    assert data.scores.runs.frame().select(pl.len(), pl.sum("score")).collect().row(0) == (15, 4)


def test_counts_give_the_chance_of_any_pass(tmp_path):
    (path := tmp_path / "long.csv").write_text(rows("model,item,won,of"))
    data = benchtui.load(path, map={"score": "won", "trials": "of"}, samples="pass@2").dataset
    assert means(data) == {"a": 0.75, "b": 0.2}


@pytest.mark.parametrize("counts", ["5,4", "0.5,4", "-1,4", "1,", "1,1e12"])
def test_impossible_counts_are_refused(tmp_path, counts):
    (path := tmp_path / "long.csv").write_text(f"model,item,successes,trials\na,1,1,2\na,2,{counts}\n")
    with pytest.raises(InputError, match=r"row 3: .* cannot come of|share of successes"):
        benchtui.load(path)


def test_no_trials_is_a_missing_score(tmp_path):
    (path := tmp_path / "long.csv").write_text("model,item,successes,trials\na,1,1,2\na,2,0,0\n")
    assert means(benchtui.load(path).dataset) == {"a": 0.5}


def test_terminal_benchs_table_keeps_each_run(shared):
    path = shared / "agents/terminal-bench-2/runs.parquet"
    runs = benchtui.load(path).dataset.scores.runs.frame("graded", "seconds", "usd").collect()
    given = pl.read_parquet(path)
    assert (len(runs), runs["graded"].not_().sum()) == (32_803, 926)
    assert runs.select("seconds", "usd").sum().row(0) == pytest.approx(
        given["agent_seconds", "usd"].sum().row(0)
    )
