"""Which dominated items come first, what removing them costs, and the list that hands them over."""

import io

import numpy as np
import polars as pl
import pytest
from pytest import approx

import benchtui
from benchtui.audit.items.queues import first_queue, queue
from benchtui.audit.items.verdicts import verdicts
from benchtui.audit.ranks.removal import removal


@pytest.fixture(scope="module")
def valued(olmes):
    families = dict.fromkeys(olmes.dataset.items["family"].unique(), 2.0)
    return olmes.with_policy(benchtui.Policy(family_welfare=families))


def test_items_beaten_beyond_their_intervals_that_weigh_little_come_first(valued):
    items = valued.items().with_columns(verdicts(valued)).with_row_index()
    expected = items.filter(pl.col("weight") <= 1, verdict="robust")
    retired, dominated = queue(valued, "retire").rows, queue(valued, "dominated").rows
    assert 100 < len(retired) < len(dominated) / 2 and first_queue(valued) == "retire"
    assert sorted(retired) == expected["index"].to_list()
    assert items["weight"].gather(retired).is_sorted()
    assert (dominated[: len(retired)] == retired).all()
    assert (items["weight"].gather(dominated) > 1).is_sorted()
    assert sorted(dominated) == items.filter(pl.col("dominated_by") > 0)["index"].to_list()


def test_the_cost_of_removal_is_worked_out_by_hand(tmp_path):
    # The weights are 1, 2, 2.5 and 4.5 tenths. B solves the first two items, and A the third.
    columns = {"item": [1, 2, 3, 4], "welfare": [1.0, 2, 2.5, 4.5]}
    pl.DataFrame(columns).write_csv(tmp_path / "items.csv")
    scores = [
        (item, model, float(item in solved))
        for model, solved in (("A", {3}), ("B", {1, 2}))
        for item in columns["item"]
    ]
    pl.DataFrame(scores, ["item", "model", "score"], orient="row").write_csv(tmp_path / "scores.csv")
    cost = removal(benchtui.load(tmp_path), [1, 0])
    assert [(step.items, step.moved, step.swapped) for step in cost.steps] == [(1, 2, 1), (2, 2, 1)]
    assert [step.weight for step in cost.steps] == approx([0.1, 0.3])
    # An item adds the square of its welfare.
    assert [step.welfare for step in cost.steps] == approx(np.array([1, 5]) / 31.5)
    assert cost.above_average == 0


def test_a_flag_list_leads_with_its_grounds_and_has_the_fingerprint(run, tmp_path):
    run("flag", "data/example", "--where", "dominated_by > 50", "--reason", "beaten")
    listed = pl.read_csv(
        io.StringIO(run("items", "data/example", "--flagged", "--format", "csv").out), infer_schema=False
    )
    assert listed.columns[:13] == [
        *("task", "item", "reason", "verdict", "dominated_by", "dominator_task", "dominator_item"),
        *("weight", "welfare", "cost", "sigma", "text", "fingerprint"),
    ]
    assert listed["fingerprint"].unique().item() in run("ranks", "data/example", "--format", "json").out
