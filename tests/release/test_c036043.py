"""What the second release wrote still opens whole: two reviewers' audit, a policy and three editions."""

import json

import pytest

import benchtui
from tests.release.recorded import assert_same_table, lost_keys, recorded

SOURCES = ("answers.csv", "items.jsonl")
SAVED = (*SOURCES, "--db", "audit.db")
POLICY = (*SOURCES, "--policy", "policy.toml")


@pytest.fixture(autouse=True)
def release(enter):
    enter("c036043")


def test_a_policy_gives_the_same_leaderboard(printed):
    columns = ["model", "uniform", "weighted", "rank_uniform", "rank_weighted", "items_scored"]
    assert_same_table("ranks.csv", printed("ranks", *POLICY, "--format", "csv"), columns)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ranks.json", ("ranks", *POLICY, "--show", "all")),
        ("audit.json", ("audit", *POLICY)),
        ("compare.json", ("compare", *SOURCES, "--model", "model-0", "--model", "model-11")),
        ("score-full.json", ("score", "full", "new.csv")),
        ("diff.json", ("diff", "full", "small")),
    ],
)
def test_json_keeps_its_keys(printed, name, words):
    assert lost_keys(name, printed(*words, "--format", "json")) == []


def test_both_reviewers_marks_remain(printed):
    columns = ["task", "item", "flag", "reason", "note", "fault", "marked_by", "marked_at"]
    assert_same_table("marked.csv", printed("items", *SAVED, "--marked", "--format", "csv"), columns)


def test_the_saved_keys_exclusions_and_weights_give_the_same_edition(printed):
    printed("freeze", *SAVED, "--from-workbench", "--exclude-flagged", "-o", "again")
    then, now = (benchtui.Edition.load(name) for name in ("full", "again"))
    columns = ["task", "item", "weight", "corrected_key"]
    assert now.items().select(columns).rows() == then.items().select(columns).rows()
    changed = json.loads(printed("diff", "full", "again", "--format", "json"))
    assert [changed[kind] for kind in ("added", "removed", "edited", "reweighted", "models")] == [[]] * 5


def test_a_named_policy_keeps_its_keys_and_exclusions(printed):
    printed("freeze", *SAVED, "--policy", "other keys", "-o", "other")
    keys = {
        (task, item): key
        for task, item, key in benchtui.Edition.load("other").items()["task", "item", "corrected_key"].rows()
    }
    assert keys["sums", "8"] == 3 and ("words", "9") not in keys


@pytest.mark.parametrize("name", ["full", "text", "small"])
def test_an_edition_scores_as_it_did(printed, name):
    now = json.loads(printed("score", name, "new.csv", "items.jsonl", "--format", "json"))
    then = recorded(f"score-{name}.json")
    assert now["edition"] == then["edition"]
    for model, was in zip(now["models"], then["models"], strict=True):
        # An interval that was too narrow has been widened to Wilson's.
        assert was["score_lo"] - 0.02 < model["score_lo"] <= was.pop("score_lo") + 1e-9
        assert was["score_hi"] + 0.02 > model["score_hi"] >= was.pop("score_hi") - 1e-9
        assert {key: model[key] for key in was} == pytest.approx(was)
