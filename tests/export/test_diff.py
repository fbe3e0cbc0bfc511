import json
from pathlib import Path

import pytest

from tests.audit.ranks.boards import TWO_TASKS, write_scores


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scores(tmp_path / "scores.csv", TWO_TASKS)


@pytest.fixture
def old(run):
    run("ranks", "scores.csv", "--rule", "uniform", "-o", "old.json")
    return "old.json"


def test_diff_of_equal_results(run, old):
    Path("windows.json").write_text(Path(old).read_text(), encoding="utf-16")
    outcome = run("diff", old, "windows.json")
    assert outcome.status == 0
    assert outcome.out.startswith("The data is the same.\n\nThe policy and the seed are the same.")
    assert outcome.out.endswith("The results are the same.\n")


def test_diff_says_first_what_changed_in_the_data_and_the_policy(run, old):
    write_scores(Path("scores.csv"), {**TWO_TASKS, "small": {**TWO_TASKS["small"], "A": [0, 0]}})
    run("ranks", "scores.csv", "--rule", "macro", "--seed", "4", "-o", "new.json")
    blocks = run("diff", old, "new.json").out.split("\n\n")
    assert blocks[0] == "The data changed:\n  scores of A: changed"
    assert blocks[1] == "The policy changed:\n  rule: uniform -> macro\n  seed: 0 -> 4"
    assert "B 2 1 0.6667 0.7500 +0.0833" in " ".join(" ".join(blocks).split())
    found = json.loads(run("diff", old, "new.json", "--format", "json").out)
    assert found["policy"][0] == {"key": "rule", "old": "uniform", "new": "macro"}


def test_diff_notices_an_edited_result(run, old):
    result = json.loads(Path(old).read_text())
    result["models"][1]["weighted_hi"] = 0.123
    Path("new.json").write_text(json.dumps(result))
    shown = run("diff", old, "new.json").out
    assert "differ under one fingerprint" in shown and "models[B].weighted_hi: 1 -> 0.123" in shown


def test_diff_of_two_audits(run, old):
    for name, sigma in (("a", 0.1), ("b", 0.3)):
        Path("noise.csv").write_text(f"item,sigma,mean_score\n1,{sigma},0.5\n")
        run("audit", "noise.csv", "-o", f"{name}.json")
    shown = run("diff", "a.json", "b.json").out
    assert shown.startswith("The data changed:\n  column sigma: changed") and "0.2 -> 0.6" in shown
    assert "two of one command" in run("diff", "a.json", old).err


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:200], "not valid JSON"),
        (lambda text: "[1, 2]", "not a saved result"),
        (lambda text: "[" * 100_000, "not valid JSON"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "Upgrade"),
        (lambda text: text.replace('"rank_weighted": 1', '"rank_weighted": "first"'), "rank_weighted"),
    ],
)
def test_diff_refuses_other_files(run, old, damage, words):
    Path("bad.json").write_text(damage(Path(old).read_text()))
    outcome = run("diff", old, "bad.json")
    assert (outcome.status, "bad.json" in outcome.err, words in outcome.err) == (2, True, True)


def test_results_say_which_condition_was_selected(run, tmp_path):
    scores = tmp_path / "scores.csv"
    rows = [
        f"{model},{item},{shots},{(item + shots + len(model)) % 2}"
        for model in ("a", "bb")
        for item in range(3)
        for shots in (0, 5)
    ]
    scores.write_text("\n".join(["model,item,shots,score", *rows]))
    for shots in (0, 5):
        run("ranks", scores, "--select", f"shots={shots}", "-o", tmp_path / f"{shots}.json")
    assert "--select shots: 0 -> 5" in run("diff", tmp_path / "0.json", tmp_path / "5.json").out
    run("report", scores, "--select", "shots=5", "-o", tmp_path / "report.html")
    assert "narrowed to shots = 5" in (tmp_path / "report.html").read_text()
