import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

from tests.audit.ranks.boards import TWO_TASKS, WITH_A_GAP, write_scores

A_AND_B = ("--model", "A", "--model", "B")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scores(tmp_path / "scores.csv", WITH_A_GAP)


@pytest.fixture
def compare(run):
    def compare(*options, policy=None):
        if policy:
            Path("policy.toml").write_text(policy)
            options += ("--policy", "policy.toml")
        outcome = run("compare", "scores.csv", *options, "--format", "json")
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out)

    return compare


def test_two_real_models(run, shared):
    path, names = shared / "leaderboards/mmlu-10-responses.parquet", ["openai/gpt-4-0613", "meta/llama-3-70b"]
    found = json.loads(run("compare", path, "--model", names[0], "--model", names[1], "--format", "json").out)
    wide = pl.read_parquet(path).pivot("model", index=["task", "doc_id"], values="score")
    won, lost = (int((wide[a] > wide[b]).sum()) for a, b in (names, names[::-1]))
    assert [found[key] for key in ("models", "items", "only_first", "only_second")] == [
        names,
        14_042,
        won,
        lost,
    ]
    assert (found["gap"], found["p"]) == pytest.approx(((won - lost) / 14_042, 0))
    expected = stats.ttest_rel(*(wide[name] for name in names)).confidence_interval()
    assert (found["gap_lo"], found["gap_hi"]) == pytest.approx(expected, abs=5e-4)
    assert found["task_gap_hi"] - found["task_gap_lo"] > 3 * (found["gap_hi"] - found["gap_lo"])
    assert sum(task["gap"] * task["items"] for task in found["tasks"]) == pytest.approx(won - lost)


def test_the_weights_apply(run, compare):
    write_scores(Path("scores.csv"), TWO_TASKS)
    found = compare(*A_AND_B, "--rule", "macro")
    assert (found["gap"], found["leaderboard_gap"], found["score_first"]) == pytest.approx((0, 0, 0.75))
    prose = " ".join(run("compare", "scores.csv", *A_AND_B, "--rule", "macro").out.split())
    assert "The scores are the leaderboard's, under the rule macro." in prose
    assert "Too close to call. A alone is right on 2 items, and B on 1." in prose


@pytest.mark.parametrize("options", [("--rule", "macro"), ("--resample", "task")])
def test_every_command_gives_the_same_test(run, compare, options):
    rng, ability = np.random.default_rng(0), {"A": 0.7, "B": 0.7, "C": 0.4}
    tasks = {
        f"t{n}": {m: (rng.random(n) < p).astype(int) for m, p in ability.items()} for n in range(10, 50, 4)
    }
    write_scores(Path("scores.csv"), tasks)

    def result(command, *more):
        return json.loads(run(command, "scores.csv", *options, *more, "--format", "json").out)

    tests = result("ranks", "--show", "tests")["tests"]
    assert {each["differ"] for each in tests} == {True, False}
    for expected in tests:
        found = compare("--model", expected.pop("ahead"), "--model", expected.pop("behind"), *options)
        assert {key: found[key] for key in expected} == pytest.approx(expected)
    pairs = result("audit")["findings"]["neighbouring-ranks"]["tables"]["pairs"]
    assert [each["p"] for each in pairs] == pytest.approx([tests[0]["p"], tests[2]["p"]])


def test_only_a_named_gap_or_a_sure_one_gets_a_forecast(compare):
    write_scores(
        Path("scores.csv"), {"t": {"A": [1] * 22 + [0] * 78, "B": [0] * 80 + [1] * 20, "C": [0] * 100}}
    )
    assert compare(*A_AND_B)["items_needed"] is None
    assert compare(*A_AND_B, "--gap", 0.05)["items_needed"] == pytest.approx(2.8**2 * 0.42 / 0.05**2, rel=0.1)
    assert 25 < compare("--model", "A", "--model", "C")["items_needed"] < 35


def test_two_seeds_of_one_recipe_do_not_differ(run, tmp_path):
    """Each seed leans its own way on all the items at once, which the draw of items cannot show."""
    rng = np.random.default_rng(0)
    right = rng.random((2000, 6)) < np.linspace(0.45, 0.55, 6)
    item, seed = np.indices(right.shape).reshape(2, -1)
    runs = pl.DataFrame({"item": item, "seed": seed, "score": right.ravel().astype(int)})
    runs.write_csv("seeds.csv")
    runs.select("item", "score", model=pl.format("seed {}", "seed")).write_csv("scores.csv")
    pair = ("--model", "seed 5", "--model", "seed 0")
    alone = json.loads(run("compare", "scores.csv", *pair, "--format", "json").out)
    found = json.loads(run("compare", "scores.csv", "seeds.csv", *pair, "--format", "json").out)
    assert (alone["differ"], found["differ"], found["p"]) == (True, False, alone["p"])
    assert found["seed_gap"] == pytest.approx(stats.t.ppf(0.975, 5) * 2**0.5 * right.mean(axis=0).std(ddof=1))
    ranks = json.loads(run("ranks", "scores.csv", "seeds.csv", "--format", "json").out)
    assert {model["tier"] for model in ranks["models"]} == {1}


def test_an_item_that_one_model_lacks_is_left_out(compare):
    found = compare("--model", "B", "--model", "D")
    assert (found["items"], found["items_unshared"], found["gap"]) == (2, 4, -0.5)
    assert "only one of the two" in found["warnings"][0]


def test_exclusions_apply(compare):
    found = compare(*A_AND_B, policy="exclude_where = \"task = 'big'\"")
    assert (found["items"], found["items_excluded"], found["gap"]) == (2, 4, -0.5)


def test_a_lower_score_can_be_the_better(compare):
    policy = '[composite.components.small]\ndirection = "lower"\nbaseline = 1.0\nreference = 0.0'
    found = compare(*A_AND_B, policy=policy)
    assert (found["only_first"], found["only_second"], found["gap"]) == pytest.approx((3, 0, 0.5))


def test_corrected_keys_apply_and_responses_stay_text(run, compare):
    rows = [("t", n, m, int(said == "A"), said) for n in range(3) for m, said in (("A", "A"), ("B", "B"))]
    rows += [("t", 3, "A", 1, "=1+1\n\x1b[2J"), ("t", 3, "B", 0, "no")]
    pl.DataFrame(rows, ["task", "item", "model", "score", "response"], orient="row").write_csv("scores.csv")
    assert compare(*A_AND_B)["gap"] == 1
    found = compare(*A_AND_B, "--show", "items", policy='[keys.t]\n"0" = 1')
    assert (found["only_first"], found["only_second"]) == (3, 1)
    assert [
        found["differing_items"][-1][key] for key in ("item", "response_first", "response_second")
    ] == list("0AB")
    text = run("compare", "scores.csv", *A_AND_B).out
    assert "=1+1" in text and "\x1b" not in text


def test_other_formats_hold_one_table(run):
    run("compare", "scores.csv", *A_AND_B, "-o", "summary.csv")
    run("compare", "scores.csv", *A_AND_B, "--show", "items", "-o", "items.csv")
    assert pl.read_csv("summary.csv").select("first", "items", "only_first").rows() == [("A", 6, 2)]
    assert pl.read_csv("items.csv").select("task", "item").rows() == [("big", 1), ("big", 3), ("small", 1)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "A"], "Name two models"),
        ([*A_AND_B, "--gap", "0"], "--gap cannot be 0"),
        (["--model", "A", "--model", "A"], "named twice"),
        (["--model", "A", "--model", "Z"], "No model is named 'Z'. Choose from A, B, C, D."),
        ([*A_AND_B, "--show", "items", "--show", "tasks", "--format", "csv"], "holds one table"),
    ],
)
def test_a_wrong_request_gets_one_message(run, options, message):
    outcome = run("compare", "scores.csv", *options)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_models_with_nothing_in_common(run):
    write_scores(Path("scores.csv"), {"t": {"A": [1, None], "B": [None, 1]}})
    assert "no item in common" in run("compare", "scores.csv", *A_AND_B).err
