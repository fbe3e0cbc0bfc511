"""Trials, noise and ungraded runs under corrected keys, on a case worked out by hand."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

import benchtui
from benchtui.audit.items.item_runs import item_runs
from benchtui.audit.measures.noise import noise
from benchtui.benchmark.decisions import Correction, Decisions

pytestmark = pytest.mark.filterwarnings("ignore:Some runs got no verdict", "ignore:No place")

#: By model, each item's trials. Every key is A, and "x" got no verdict although it answered B.
SAID = {"one": ["BBx", "AAA", "AAC", "ACA", "AAA"], "two": ["BCC", "AAA", "CAA", "CCA", "AAA"]}
KEYS = {"q": {"0": 1}}


def items(first_key=0):
    table = {"task": "q", "item": range(5), "text": list("vwxyz"), "choices": [["k", "l", "m"]] * 5}
    return pl.DataFrame(table).with_columns(answer=pl.Series([first_key, 0, 0, 0, 0]))


def runs(ungraded_score=0.0, said=SAID):
    return pl.DataFrame(
        {"task": "q", "item": item, "model": model, "trial": trial, "graded": letter != "x"}
        | {"response": letter.replace("x", "B"), "score": {"x": ungraded_score, "A": 1.0}.get(letter, 0.0)}
        for model, own in said.items()
        for item, letters in enumerate(own)
        for trial, letter in enumerate(letters)
    )


@pytest.mark.parametrize(
    ("logged", "how", "right"),
    [(0.0, "source", 2 / 3), (0.0, "omit", 1), (None, "source", 1), (None, "fail", 2 / 3)],
)
def test_an_ungraded_run_counts_as_the_policy_says_under_a_new_key(logged, how, right):
    sources = runs(logged), items()
    audit = benchtui.load(*sources).with_policy(keys=KEYS, ungraded=how)
    assert audit.scores().filter(item="0")["score"].to_list() == approx([right, 1 / 3])
    scored = audit.freeze().score(*sources).sort("model")
    assert scored["score"].to_list() == approx([(right + 10 / 3) / 5, (1 / 3 + 3) / 5])


@pytest.mark.parametrize("fixed_in_the_items", [False, True])
def test_noise_and_runs_follow_the_new_key(fixed_in_the_items):
    said = {"one": ["ABB", *SAID["one"][1:]], "two": ["BBB", *SAID["two"][1:]]}
    audit = benchtui.load(runs(said=said), items(int(fixed_in_the_items)))
    audit = audit if fixed_in_the_items else audit.with_policy(keys=KEYS)
    assert (noise(audit).mean[0], noise(audit).sigma[0]) == approx((5 / 6, (1 / 6) ** 0.5))
    assert [run.passed for run in item_runs(audit, 0) if run.model == "one"] == [False, True, True]


def test_findings_are_those_of_runs_that_were_scored_under_the_new_key():
    logged = runs(said={model: [own[0].replace("x", "A"), *own[1:]] for model, own in SAID.items()})
    again = logged.with_columns(score=pl.when(item=0).then(pl.col("response") == "B").otherwise("score"))
    ours, right = (
        audit.findings()["findings"]
        for audit in (benchtui.load(logged, items()).with_policy(keys=KEYS), benchtui.load(again, items(1)))
    )
    for name in ("saturation", "repeats"):
        assert ours[name]["figures"] == approx(right[name]["figures"])


def test_noise_that_cannot_be_regraded_is_not_used():
    seeds = runs().filter(model="two").select("task", "item", "score", seed="trial", checkpoint=pl.lit("end"))
    audit = benchtui.load(seeds.with_columns(score=pl.col("seed") / 4), items())
    corrections = {0: Correction(1), 1: Correction(text="New?"), 2: Correction(text="X", cosmetic=True)}
    sigma = noise(audit.with_decisions(Decisions(corrections=corrections))).sigma
    np.testing.assert_allclose(sigma, [np.nan, np.nan, 0.25, 0.25, 0.25])


@pytest.mark.parametrize("trials", [1, 2])
def test_a_model_or_an_item_with_no_graded_run_counts_when_such_runs_fail(trials):
    said = {"one": ["A", "A", "x", "A", "C"], "two": ["A", "C", "x", "C", "C"], "broken": ["x"] * 5}
    said = {model: [letter * trials for letter in own] for model, own in said.items()}
    audit = benchtui.load(runs(None, said), items())

    def board(how):
        return audit.with_policy(ungraded=how).leaderboard().select("weighted", "rank_weighted").rows()

    assert board("fail") == [(approx(0.6), 1), (approx(0.2), 2), (0, 3)]
    assert board("source") == board("omit") == [(0.75, 1), (0.25, 2), (None, None)]


def test_a_gate_is_as_undecided_in_an_edition_as_in_its_audit():
    sources = runs(None, {"one": ["A", "A", "x", "A", "A"], "two": ["A"] * 5}), items()
    audit = benchtui.load(*sources).with_policy(composite={"gates": {"most": {"at_least": 0.9}}})
    assert audit.leaderboard("gates").sort("model")["status"].to_list() == ["inconclusive", "pass"]
    assert audit.freeze().score(*sources).sort("model")["gates"].to_list() == ["inconclusive", "pass"]
