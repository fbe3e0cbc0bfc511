"""Logs opened with no import step."""

import polars as pl
import pytest

import benchtui
from benchtui.errors import InputError
from benchtui.sources.logs.direct import holds_logs, open_logs
from tests.sources.logs import log_writers as w


def test_opening_gives_the_tables_of_an_import_and_leaves_the_logs_alone(logs, out, bring):
    w.lm_eval(logs / "a", [w.choice_row(0, acc_norm=0.0)])
    notes = w.write(logs / "notes.jsonl", [{"item": 0, "welfare": 3}])
    bring()
    before = sorted(logs.rglob("*"))
    opened = open_logs([logs])
    assert sorted(logs.rglob("*")) == before
    for name in ("items.parquet", "scores.parquet"):
        assert pl.read_parquet(opened.folder / name).equals(pl.read_parquet(out / name))
    assert opened.others == [notes]
    assert "acc was taken over acc_norm. To choose, add --map score=NAME" in opened.notes[0].detail
    with pytest.raises(InputError, match=r"--map score='ac'.*Did you mean 'acc'"):
        open_logs([logs], "ac")


def test_a_users_table_is_no_log_even_if_its_columns_fit_one(logs, out, bring, tmp_path):
    assert not holds_logs(w.write(tmp_path / "mine.jsonl", [{"doc_id": 0, "target": "B", "score": 1}]))
    assert not holds_logs(w.write(tmp_path / "samples_mine.jsonl", [{"item": 0, "score": 1}]))
    assert holds_logs(w.write(tmp_path / "renamed.jsonl", [w.choice_row(0)]))
    w.lm_eval(logs / "deep" / "down")
    assert holds_logs(logs)
    bring()
    logs.rename(out / "logs")
    assert not holds_logs(out)


def test_a_command_takes_logs_and_a_metric(logs, run):
    for model in "ab":
        w.lm_eval(logs / model, [w.choice_row(0, acc_norm=float(model == "b"))], model=model)
    outcome = run("ranks", logs, "--map", "score=acc_norm", "--format", "csv")
    assert pl.read_csv(outcome.out.encode())["model"].to_list() == ["b", "a"]


@pytest.mark.parametrize("case", ["helm/hellaswag/*", "lm-eval/v0.4.0-json-array-mmlu/*"])
def test_a_runs_own_folder_opens_as_its_import_does(shared, run, out, case):
    (folder,) = (shared / "harness-logs").glob(case)
    run("import", folder, "-o", out)
    expected = benchtui.load(out).dataset.scores
    for sources in ([folder], sorted(folder.iterdir())):
        scores = benchtui.load(*sources).dataset.scores
        assert (scores.models, scores.values.tolist()) == (expected.models, expected.values.tolist())


@pytest.mark.parametrize("name", ["llm-judge", "item-level-evals", "heldout_raters"])
def test_logs_open_whatever_their_folder_is_called(shared, tmp_path, name):
    run = shared / "harness-logs/lm-eval/v0.4.9.2-generation-math"
    (tmp_path / name).mkdir()
    for file in run.iterdir():
        (tmp_path / name / file.name).symlink_to(file)
    assert benchtui.load(tmp_path / name).dataset.scores.values.shape == (10, 1)
