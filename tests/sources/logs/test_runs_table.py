import json
import shutil
from pathlib import Path

import pytest

import benchtui
from benchtui import progress
from benchtui.sources.logs import output
from benchtui.sources.logs.importer import import_logs
from tests.sources.logs.log_writers import TIME, choice_row, inspect_json, lm_eval, sample


@pytest.fixture
def three(logs):
    for name, first in (("base", -1.0), ("more", -0.5), ("most", -0.1)):
        lm_eval(logs / name, [choice_row(n, (first, -2.0, -3.0)) for n in range(3)])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_one_run_in_several_roles(three, out, bring, table):
    runs = (
        "Run,Model,Seed,Axis,Effort,Role\n"
        "base,,,,,\nbase,,,,,anchor\nbase,,,*,0,\nbase,,1,,,\n"
        "more,,,SFT,100,\nmore,,2,,,\nmost,,,rl,2e3,\n"
    )
    bring("--panel-metric", "gold_prob", runs=runs)
    assert table("scores", "model", "score") == [("org/m", 1), ("org/m", 0), ("org/m", 0)]
    assert set(table("effort_panel", "axis", "effort")) == {("sft", 0), ("rl", 0), ("sft", 100), ("rl", 2000)}
    assert set(table("seed_panel", "seed")) == {"1", "2"}
    assert table("items", "anchor_score") == pytest.approx([0.66524, 0.24473, 0.09003], abs=1e-5)
    dataset = benchtui.load(out).dataset
    assert dataset.seed_panel.repeat == "training seed"
    assert dataset.effort_panel.frame.collect().height == 12


def test_runs_of_one_model_stay_apart_unless_their_items_differ(logs, bring, table):
    inspect_json(logs / "a.json", [sample(1)], task="one")
    inspect_json(logs / "b.json", [sample(1)], task="two")
    bring()
    assert set(table("scores", "model")) == {"org/i"}
    shutil.copytree(logs, logs.parent / "again")
    shutil.move(logs.parent / "again", logs)
    bring()
    assert len(set(table("scores", "model"))) == 3


def test_a_pattern_keeps_models_seeds_apart(logs, bring, table):
    for name in ("a/seed1/step5", "a/seed2/step5", "b/seed1/step5", "b/seed2/step5", "other"):
        lm_eval(logs / name)
    assert "no part was given to other" in bring("--pattern", "{model}/seed{seed}/step{checkpoint}").err
    assert set(table("seed_panel", "checkpoint")) == {"a@5", "b@5"}


def test_names_that_spell_out_the_seed_are_one_model(logs, bring, table):
    for seed in (1, 2):
        lm_eval(logs / f"s{seed}", model=f"org/m-1b-seed{seed}")
    bring("--pattern", "s{seed}")
    assert set(table("seed_panel", "seed", "checkpoint")) == {("1", "final"), ("2", "final")}


def test_replicates_at_one_effort_are_all_kept(three, out, bring):
    bring(runs="run,axis,effort\nbase,pt,0\nmo*,pt,1\n")
    assert benchtui.load(out).dataset.effort_panel.frame.collect().height == 9


@pytest.mark.parametrize(
    ("runs", "message"),
    [
        ("name,seed\nbase,1\n", "no run column"),
        ("run,axis\nbase,pt\n", "needs an effort"),
        ("run,axis,effort\nbase,pt,lots\n", "lots"),
        ("run,role\nbase,boss\n", "'boss' is unknown"),
        ("run,seed\nbsae,1\n", "no log gave"),
        ("run,seed\nbase,1\nmore,1\n", "scores some items twice"),
        ("run,model,seed\nbase,a,1\nmore,b,2\n", "no model has two seeds"),
        ("run,model,role\nbase,a,anchor\nmore,b,anchor\n", "anchor is one model"),
    ],
)
def test_a_bad_table_is_refused(three, out, bring, runs, message):
    assert message in bring(runs=runs, status=2).err
    assert not out.exists()


@pytest.mark.parametrize("pattern", ["{sead}", "plain", "{axis}", "{seed}{seed}", "none-{seed}"])
def test_a_bad_pattern_is_refused(three, bring, pattern):
    assert "--pattern" in bring("--pattern", pattern, status=2).err


def test_run_ids_do_not_depend_on_where_the_logs_are(three, logs, out, run, bring):
    bring()
    first = contents(out)
    assert f"\nbase/{TIME},org/m," in first["runs.csv"].decode()
    moved = logs.rename(logs.with_name("moved"))
    run("import", *moved.iterdir(), "-o", out)
    assert contents(out) == first


def test_importing_again_keeps_every_edit(three, logs, out, bring, table):
    bring()
    edited = (
        (out / "runs.csv").read_text().replace("org/m,,", "org/m,1,", 1).replace("org/m,,", "org/m,2,", 1)
    )
    (out / "runs.csv").write_text(edited)
    (out / "mine.txt").write_text("mine")
    (out / "benchtui.json").write_text('{"format": 1, "prices": {"pt": 3}}')
    for options in ((), ("--runs", out / "runs.csv")):
        bring(*options)
        assert set(table("seed_panel", "seed")) == {"1", "2"}
    bring(runs="run,role\nmo*,skip\n")
    assert set(table("scores", "model")) == {"org/m"}
    assert not (out / "seed_panel.parquet").exists()
    assert "skip" in (out / "runs.new.csv").read_text()
    assert (out / "runs.csv").read_text() == edited
    assert (out / "mine.txt").read_text() == "mine"
    assert json.loads((out / "benchtui.json").read_text())["prices"] == {"pt": 3}
    assert json.loads((out / "benchtui.json").read_text())["format"] == 2


def test_a_table_that_no_import_wrote_is_not_replaced(three, out, bring):
    out.mkdir()
    (out / "scores.parquet").write_text("mine")
    assert "was not written by an import" in bring(status=2).err
    assert contents(out) == {"scores.parquet": b"mine"}


def test_a_formula_in_a_models_name_stays_text(logs, out, bring, table):
    lm_eval(logs, model="=1+1")
    bring()
    assert ",'=1+1," in (out / "runs.csv").read_text()
    bring("--runs", out / "runs.csv")
    assert set(table("scores", "model")) == {"=1+1"}


def test_cancelling_while_writing_changes_nothing(three, logs, out, bring):
    bring()
    before = contents(out)

    def cancel(label, done, total):
        if label.startswith("Writing"):
            raise progress.Cancelled

    with progress.listening(cancel), pytest.raises(progress.Cancelled):
        import_logs([logs], out, metric="gold_prob")
    assert contents(out) == before


def test_a_failed_swap_is_rolled_back(three, out, bring, monkeypatch):
    bring()
    before, rename = (out / "scores.parquet").read_bytes(), Path.rename

    def fail_once(source, target):
        if source.name == "runs.csv" and target.parent == out:
            raise OSError("no room")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", fail_once)
    assert "no room" in bring("--metric", "gold_prob", status=2).err
    assert (out / "scores.parquet").read_bytes() == before
    monkeypatch.setattr(Path, "rename", rename)
    bring()


def test_writing_in_pieces_gives_the_same_rows(three, bring, table, monkeypatch):
    bring()
    whole = table("scores", "item", "model", "score")
    monkeypatch.setattr(output, "PIECE_ROWS", 2)
    bring()
    assert table("scores", "item", "model", "score") == whole


def test_a_skipped_run_leaves_no_items_behind(three, logs, bring, table):
    lm_eval(logs / "aside", task="shapes")
    bring(runs="run,role\naside,skip\n")
    assert set(table("items", "task")) == set(table("scores", "task")) == {"colours"}


def test_models_commits_are_not_a_difference_of_protocol(logs, out, bring):
    for name in "ab":
        lm_eval(logs / name, model=name, config={"model_revision": "main", "model_sha": name * 40})
    bring()
    protocols = json.loads((out / "benchtui.json").read_text())["protocols"]
    assert protocols["a"] == protocols["b"] == {"source": "lm-evaluation-harness", "metric": "acc"}


@pytest.mark.parametrize(
    ("runs", "column", "amounts", "last"),
    [
        ("run,step\nbase,0\nmore,step500\nmost,1k\n", "step", [0, 500, 1000], "org/m@1k"),
        ("run;step\nbase;0\nmore;500\nmost;1.000.000\n", "step", [0, 500, 1e6], "org/m@1.000.000"),
        ("run,tokens\nbase,0\nmore,2e9\nmost,4e9\n", "tokens", [0, 2e9, 4e9], "org/m@4000000000"),
    ],
)
def test_steps_or_tokens_give_a_training_curve(three, out, bring, table, runs, column, amounts, last):
    bring("--panel-metric", "gold_prob", runs=runs)
    assert table("checkpoints", "model", column)[::3] == [("org/m", amount) for amount in amounts]
    assert table("checkpoints", "score")[::3] == pytest.approx([0.66524, 0.76616, 0.83014], abs=1e-4)
    assert table("scores", "model")[-1] == last
    curve = (out / "checkpoints.parquet").read_bytes()
    bring("--panel-metric", "gold_prob", "--runs", out / "runs.csv")
    assert (out / "checkpoints.parquet").read_bytes() == curve


def test_a_pattern_may_give_the_tokens(logs, bring, table):
    for name in ("at-500M", "at-2.1B"):
        lm_eval(logs / name)
    bring("--pattern", "at-{tokens}")
    assert set(table("checkpoints", "tokens")) == {5e8, 2.1e9}


def test_different_models_are_no_curve(three, out, bring):
    assert "no training curve" in bring(runs="run,model,tokens\nbase,a,1\nmore,b,2\nmost,c,3\n").err
    assert not (out / "checkpoints.parquet").exists()
