"""The reported inputs that are tables. The harnesses' logs among them are tested with the log readers."""

import json

import numpy as np
import pytest

from tests.conftest import SHARED

REPORTED = SHARED.parent / "reported"
INDEX = REPORTED / "index.json"
CASES = json.loads(INDEX.read_text()) if INDEX.exists() else []
TABLES = {case["case"]: case for case in CASES if case["command"][0][0] != "import"}
THREE = {"gpt2": 2 / 3, "llama": 2 / 3, "qwen": 0.25}
FOUR = {"gpt2": 0.2333, "llama": 0.5, "mistral": 0.5667, "qwen": 0.5333}


def ranks(means):
    def check(outcome):
        board = {row["model"]: row["uniform"] for row in json.loads(outcome.out)["models"]}
        assert board == pytest.approx(means, abs=1e-4) if isinstance(means, dict) else set(board) == means

    return check


def refused(*words):
    def check(outcome):
        assert outcome.status == 2 and all(word in outcome.err for word in words)

    return check


def lists(count, answers=None):
    def check(outcome):
        items = json.loads(outcome.out)
        assert len(items) == count and answers in (None, [item.get("answer") for item in items])

    return check


def says_nothing_of(word):
    def check(outcome):
        assert outcome.status == 0 and word not in outcome.err + outcome.out

    return check


#: A check for each command of the cases whose right result is in words.
CHECKS = {
    "headerless-matrix": [refused("no header row")],
    "metrics-read-as-models": [refused("look like metrics", "--map score=COLUMN")],
    "unknown-id-column": [refused("--map item=COLUMN")],
    "judge-failure-code": [refused("4 scores", "exactly -1", "--recode=-1=missing")],
    "statistics-beside-models": [ranks({"gpt2", "llama", "qwen", "human"})],
    "mixed-scales": [refused("gpt2 run to 100", "divide")],
    "items-named-mean": [lists(4)],
    "float-ids": [ranks({"a": 0.5, "b": 0})],
    "table-in-shards": [says_nothing_of("protocol")],
    "pandas-defaults": [
        ranks(THREE),
        ranks({"gpt2": np.mean([0.3, 0.1, 0.4]), "llama": 0.6, "qwen": 0.75}),
        ranks(set(THREE)),
        ranks(set(THREE)),
        ranks(FOUR),
        ranks(FOUR),
    ],
    "arrow-files": [lists(6), lists(6), refused("NumPy file", "to_csv")],
    "choice-labels": [lists(6, [1, 2, 0, 3, 1, 0])],
    "huge-scores": [refused("too large")],
}


@pytest.mark.parametrize("name", TABLES or [None])
def test_a_reported_table_gives_the_right_result(run, shared, monkeypatch, tmp_path, name):
    case = TABLES[name]
    monkeypatch.chdir(REPORTED / name)
    checks = CHECKS[name] if isinstance(case["right"], str) else [ranks(case["right"])]
    for command, check in zip(case["command"], checks, strict=True):
        more = ["--columns", "item,answer"] if name == "choice-labels" else []
        written = ["-o", tmp_path / "report.html"] if "-o" in command else ["--format", "json"]
        outcome = run(*command, *written, *more)
        print(outcome.err)
        check(outcome)
