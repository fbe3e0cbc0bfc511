"""The card prints no command that cannot work. `make harness-loop` runs the rest."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import benchtui
from tests.edition.cards import commands, option
from tests.sources.logs.log_writers import choice_row, header, lm_eval, sample, write

CASES = Path(__file__).parents[1] / "fixtures" / "misread-logs"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def frozen(run):
    def frozen(case, *options):
        shutil.copytree(CASES / case / "logs", "logs")
        assert run("freeze", "logs", *options, "-o", "v1").status == 0

    return frozen


def test_the_metric_and_the_shots_are_the_references(run, frozen):
    frozen("card-omits-metric-and-shots", "--map", "score=acc_norm")
    assert [option(words, "--num_fewshot") for words in commands("v1", "lm_eval")] == ["2"]
    assert commands("v1", "inspect") == []
    scored = {
        each["model"]: each
        for each in json.loads(run("score", "v1", "logs", "--format", "json").out)["models"]
    }
    assert scored["ref2"]["score"] == pytest.approx(1 / 3) and scored["ref2"]["place"]
    other = run("score", "v1", "logs", "--map", "score=acc", "--format", "json")
    assert [each["place"] for each in json.loads(other.out)["models"]] == [None, None]
    assert "metric acc, not acc_norm" in other.err


def test_a_group_is_asked_for_once_and_keeps_its_own_shots(frozen):
    frozen("card-group-duplicate")
    (words,) = commands("v1", "lm_eval")
    assert option(words, "--tasks") == "suite" and "--num_fewshot" not in words


def test_inspect_is_called_as_the_ranked_models_called_it(frozen):
    frozen("card-inspect-first-arguments")
    (words,) = commands("v1", "inspect")
    assert "-T" not in words and commands("v1", "lm_eval") == []
    assert len(json.loads(Path(option(words, "--run-config")).read_text())["eval_config"]["sample_id"]) == 12


def test_a_string_argument_stays_a_string(frozen):
    frozen("card-inspect-argument-types")
    assert [option(words, "-T") for words in commands("v1", "inspect")] == ['release="1.10"']


def test_tasks_with_other_shots_get_a_command_each_and_are_checked_one_by_one(run):
    def logs(folder, model, shots):
        for time, (task, count) in enumerate(shots.items()):
            rows = [choice_row(n, question=f"{task} {n}?") for n in range(3)]
            configs = {task: {"num_fewshot": count}}
            lm_eval(
                Path(folder, model),
                rows,
                model=model,
                task=task,
                time=f"2025-01-02T03-04-0{time}",
                configs=configs,
            )

    logs("logs", "old", {"red": 0, "blue": 5})
    logs("new", "like", {"red": 0, "blue": 5})
    logs("new", "unlike", {"red": 5, "blue": 0})
    run("freeze", "logs", "-o", "v1")
    asked = {option(words, "--tasks"): option(words, "--num_fewshot") for words in commands("v1", "lm_eval")}
    assert asked == {"red": "0", "blue": "5"}
    scored = json.loads(run("score", "v1", "new", "--format", "json").out)["models"]
    assert {each["model"]: each["place"] for each in scored} == {"like": 1, "unlike": None}


def test_ids_that_are_not_positions_get_no_command(reference):
    benchtui.load(reference.with_columns(item=pl.col("item").cast(int) + 70)).freeze().save("v1")
    assert commands("v1", "lm_eval") == commands("v1", "inspect") == []
    assert not Path("v1/lm-eval-samples.json").exists()
    assert Path("v1/ids/words.txt").read_text().split() == [str(70 + n) for n in range(16)]


@pytest.mark.parametrize("name", ["--help", "a,b", "../up"])
def test_a_name_is_never_an_option_or_a_path(reference, name):
    benchtui.load(reference.with_columns(pl.col("task").replace("sums", name))).freeze().save("-v1")
    assert commands("-v1", "lm_eval") == []
    assert commands("-v1", "benchtui") == [["benchtui", "score", "./-v1", "./-v1-runs"]]
    assert len(list(Path("-v1/ids").iterdir())) == 2 and list(Path().iterdir()) == [Path("-v1")]


def test_an_inspect_task_named_as_an_option_gets_no_command():
    write(Path("logs/a.json"), header(task="--help", samples=[sample(n) for n in range(3)]))
    benchtui.load("logs").freeze().save("v1")
    assert commands("v1", "inspect") == []


def test_new_logs_go_outside_the_audited_folder():
    lm_eval(Path("logs/old"))
    benchtui.load("logs").freeze().save("logs/v1")
    assert [option(words, "--output_path") for words in commands("logs/v1", "lm_eval")] == ["../v1-runs"]
