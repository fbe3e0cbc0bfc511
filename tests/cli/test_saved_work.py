"""Decisions hold in every command, and are found again when the sources change their names."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import benchtui
from benchtui import Policy
from benchtui.benchmark.decisions import Correction
from benchtui.store.policy_files import policy_with_decisions, write_policy
from benchtui.store.store import Store

#: Every key is A. Correcting item 0 to B and excluding item 3 gives the scores below.
RESPONSES = {"m": "AAAA", "n": "BBAC"}
ORIGINAL, DECIDED = {"m": 1, "n": 1 / 4}, {"m": 2 / 3, "n": 2 / 3}


def write_results(path, responses=RESPONSES, order=range(4), choices=("x", "y", "z"), text="Question {}?"):
    """Item n is the question `order[n]`. The responses are lettered as if the choices were x, y, z."""
    rows = [
        {"item": item, "model": model, "score": int(said[at] == "A"), "answer": "ABC"[choices.index("x")]}
        | {"response": "ABC"[choices.index("xyz"["ABC".index(said[at])])], "choices": list(choices)}
        | ({"text": text.format(at)} if text else {})
        for model, said in responses.items()
        for item, at in enumerate(order)
    ]
    pl.DataFrame(rows).write_ndjson(path)


def decide(*sources):
    store = Store(benchtui.load(*sources, original=True, policy="default").dataset)
    store.correct(0, Correction(1))
    store.exclude(3)
    return store


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_results("results.jsonl")
    return decide("results.jsonl")


@pytest.fixture
def scores(run):
    def scores(*words):
        outcome = run("ranks", *words, "--format", "json")
        assert outcome.status == 0, outcome.err
        return pytest.approx({each["model"]: each["weighted"] for each in json.loads(outcome.out)["models"]})

    return scores


def test_decisions_hold_under_every_policy_unless_left_out(store, scores, run):
    store.save_policy("named", Policy(rule="macro"))
    Path("p.toml").write_text('rule = "uniform"')
    for policy in ((), ("--policy", "default"), ("--policy", "named"), ("--policy", "p.toml")):
        assert scores("results.jsonl", *policy) == DECIDED
    assert scores("results.jsonl", "--original") == ORIGINAL
    assert "Decisions: 1 corrected, 1 excluded, 1 flagged or kept" in run("audit", "results.jsonl").err
    for original, expected in ((False, DECIDED), (True, ORIGINAL)):
        board = benchtui.load("results.jsonl", original=original).with_policy(Policy()).leaderboard()
        assert dict(board["model", "weighted"].rows()) == pytest.approx(expected)


def test_a_decision_changes_the_fingerprint_and_a_flag_does_not(store):
    def fingerprint():
        return benchtui.load("results.jsonl").ranks()["fingerprint"]

    before = fingerprint()
    store.mark(1, "flagged")
    assert fingerprint() == before
    store.exclude(1)
    assert fingerprint() != before


def test_keeping_an_item_takes_back_its_correction_and_exclusion(store, scores, run):
    said = run("flag", "results.jsonl", "--where", "true", "--keep").out
    assert "1 correction taken back, 1 exclusion taken back" in said
    assert scores("results.jsonl") == ORIGINAL


def test_from_workbench_fails_where_nothing_is_saved(store, run):
    write_results("other.jsonl", {"o": "ABAB", "p": "BAAA"}, text="Another {}?")
    outcome = run("freeze", "other.jsonl", "--from-workbench", "-o", "edition")
    assert outcome.status == 2 and "No work is saved" in outcome.err and not Path("edition").exists()
    assert run("ranks", "results.jsonl", "--from-workbench").status == 0


@pytest.mark.parametrize(
    "change",
    [{"order": [3, 2, 0, 1]}, {"choices": ("z", "x", "y")}, {"text": "Question\u00a0 {}? "}],
    ids=str,
)
def test_decisions_and_written_policies_follow_their_items(store, scores, change):
    policy = policy_with_decisions(Policy(), store.in_force(), store.dataset.items)
    write_policy("p.toml", policy, store.dataset.items)
    store.save_policy("named", policy)
    write_results("results.jsonl", **change)
    assert scores("results.jsonl") == DECIDED
    for name in ("p.toml", "named"):
        assert scores("results.jsonl", "--original", "--policy", name) == DECIDED


def test_a_policy_file_says_which_items_it_cannot_follow(store, scores, run):
    write_policy("p.toml", Policy(keys={"all": {"0": 1}}), store.dataset.items)
    write_results("results.jsonl", text="Reworded {}?")
    words = ("results.jsonl", "--original", "--policy", "p.toml")
    assert "Its settings for 1 item (first: all 0) are not applied" in run("ranks", *words).err
    assert scores(*words) == ORIGINAL


@pytest.mark.parametrize("text", ["Question {}?", None])
def test_saved_work_is_found_after_a_rename_and_a_new_first_file(tmp_path, monkeypatch, scores, text):
    monkeypatch.chdir(tmp_path)
    write_results("results.jsonl", text=text)
    decide("results.jsonl")
    shutil.move("results.jsonl", "renamed.jsonl")
    assert scores("renamed.jsonl") == DECIDED
    write_results("a.jsonl", {"a": "BAAB"}, text=text)
    assert scores("a.jsonl", "renamed.jsonl") == {**DECIDED, "a": 1}


def test_another_benchmark_with_the_same_ids_takes_no_decisions(store, scores):
    write_results("other.jsonl", {"m": "ABAA", "n": "BAAC"}, text=None)
    assert scores("other.jsonl") == {"m": 3 / 4, "n": 2 / 4}


def test_a_choice_of_audits_is_not_made_in_silence(store, scores, run):
    shutil.copy(store.path, store.path.with_name("second.db"))
    shutil.move("results.jsonl", "renamed.jsonl")
    outcome = run("ranks", "renamed.jsonl")
    assert outcome.status == 2 and "2 saved audits" in outcome.err
    assert scores("renamed.jsonl", "--db", store.path) == DECIDED
    assert scores("renamed.jsonl", "--original", "--policy", "default") == ORIGINAL


def test_an_earlier_audit_whose_source_is_gone_is_not_passed_over(tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    write_results("results.jsonl", text=None)
    with closing(sqlite3.connect(decide("results.jsonl").path)) as file, file:
        file.execute("UPDATE sessions SET items = substr(items, 1, 64)")  # all that format 2 recorded
    shutil.copy("results.jsonl", "renamed.jsonl")
    assert "To use that work, add --db" in run("ranks", "renamed.jsonl").err
    Path("results.jsonl").unlink()
    outcome = run("freeze", "renamed.jsonl", "-o", "edition")
    assert outcome.status == 2 and "1 saved audit may be of this benchmark" in outcome.err


def test_piped_tables_have_an_audit_each(tmp_path):
    def piped(scores, *words):
        table = "item,model,score\n" + "".join(f"{n},m,{score}\n" for n, score in enumerate(scores))
        command = [sys.executable, "-m", "benchtui", *words]
        return subprocess.run(command, input=table, text=True, capture_output=True, check=True).stderr

    piped("101", "flag", "-", "--where", "true")
    assert "3 flagged" in piped("101", "reviews", "-")
    assert "3 flagged" not in piped("011", "reviews", "-")
