import json
import shutil
from pathlib import Path

import polars as pl

from tests.edition.conftest import answers


def test_a_project_numbers_its_editions_and_keeps_a_leaderboard_of_each(run, files, reference):
    assert run("freeze", *files).status == 2
    run("init", "project", *files)
    assert "editions/v1" in run("freeze", "project").out
    later = answers({"may": 0.6, "june": 1.0, "july": 0.1}, seed=2)
    for (model,), rows in later.group_by("model"):
        rows.write_csv(f"{model}.csv")
        assert run("score", "project", f"{model}.csv").status == 0
    later.filter(model="june").head(5).write_csv("short.csv")
    run("score", "project/editions/v1", "short.csv", "scores.csv")
    shutil.move("project", "moved")
    board = json.loads(run("score", "moved", "--format", "json").out)
    means = pl.concat([reference, later]).group_by("model").agg(pl.col("score").mean().round(9))
    assert {each["model"]: round(each["score"], 9) for each in board} == dict(means.rows())
    ranks = means.select("model", pl.col("score").rank("min", descending=True))
    assert {each["model"]: each["rank"] for each in board} == dict(ranks.rows())
    assert "(reference)" in run("score", "moved").out
    with next(Path("moved/leaderboards").iterdir()).open("a") as file:
        file.write("<<<<<<< HEAD\n")
    assert "Line 5 of" in run("score", "moved").err


def test_flagging_by_the_models_own_results_says_who_gains(run, tmp_path, monkeypatch):
    """Only `sharp` solves the hard item, and it slips on two that the others all solve."""
    monkeypatch.chdir(tmp_path)
    Path("s.csv").write_text("item,steady,plain,sharp\n1,1,1,0\n2,1,1,0\n3,0,0,1\n4,1,0,1\n5,0,0,0\n")
    where = '"score:steady" = 1 AND "score:plain" = 1'
    assert "Who gains: sharp from 2 to 1." in run("flag", "s.csv", "--where", where, "--dry-run").err
    assert "gains" not in run("flag", "s.csv", "--where", "item < 3").err
    assert "Who gains: sharp from 2 to 1." in " ".join(
        run("freeze", "s.csv", "--exclude-flagged", "-o", "e").out.split()
    )
