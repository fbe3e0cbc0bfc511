"""Weights, gates and win rates in an edition that has a task which no reference ran."""

import polars as pl
import pytest
from pytest import approx

import benchtui

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ITEMS = pl.DataFrame({"task": task, "item": n, "text": f"{task} {n}?"} for task in "xyz" for n in range(10))


def results(**solved):
    """By model and task, how many of the ten items are solved."""
    return pl.DataFrame(
        {"task": task, "item": n, "model": model, "score": float(n < count)}
        for model, counts in solved.items()
        for task, count in zip("xyz", counts, strict=False)
        for n in range(10)
    )


REFERENCES, NEW = results(a=(8, 6), b=(5, 4), c=(2, 2)), results(all=(7, 5, 1), some=(7, 5))


def scored(composite, sources=(REFERENCES, ITEMS), new=NEW):
    return benchtui.load(*sources).with_policy(composite=composite).freeze().score(new, ITEMS).sort("model")


@pytest.mark.parametrize(
    ("stated", "right"), [({"weight": 3}, 1.5 / 5), ({"weight": 0}, 0.6), ({"direction": "lower"}, 2.1 / 3)]
)
def test_the_policy_can_state_how_the_task_counts(stated, right):
    found = scored({"components": {"z": stated}})
    assert found["score"].to_list() == approx([right, 0.6]) and found["place"].to_list() == [2, 2]


@pytest.mark.parametrize(
    ("part", "sources", "right"),
    [
        ({"where": "task <> 'y'"}, (REFERENCES, ITEMS), ["fail", "pass"]),
        ({"component": "z"}, (REFERENCES, ITEMS), ["fail", "inconclusive"]),
        ({"component": "x"}, (ITEMS,), ["pass", "pass"]),
        ({}, (ITEMS,), ["fail", "inconclusive"]),
    ],
)
def test_a_gate_covers_it(part, sources, right):
    assert scored({"gates": {"g": {"at_least": 0.5, **part}}}, sources)["gates"].to_list() == right


@pytest.mark.parametrize(
    ("composite", "cause"),
    [
        ({"aggregate": "win-rate"}, "needs ranked models"),
        ({"components": {"w": {"weight": 2}}}, "is no task"),
    ],
)
def test_a_policy_that_cannot_work_is_refused_without_a_leaderboard_too(composite, cause):
    with pytest.raises(benchtui.InputError, match=cause):
        scored(composite, (ITEMS,))


def test_a_copy_of_the_best_model_shares_its_place_under_a_win_rate():
    found = scored({"aggregate": "win-rate"}, new=results(copy=(8, 6)))
    assert found.select("score", "place").row(0) == (approx(2.5 / 3), 1)
