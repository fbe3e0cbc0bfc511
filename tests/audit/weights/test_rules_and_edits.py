"""Small cases, worked out by formula, through the public API."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

from benchtui import Audit, InputError, Policy, load
from benchtui.audit.derived import derived
from benchtui.audit.fingerprint import fingerprint
from benchtui.audit.items.dominance import dominance
from benchtui.audit.items.queues import queue
from benchtui.audit.items.table import item_table, search
from benchtui.audit.weights.relevance import features, idle_rules, idle_settings
from benchtui.audit.weights.rules import WEIGHERS
from benchtui.audit.weights.weights import weights
from benchtui.benchmark.dataset import Dataset, Scores
from benchtui.policy.rules import RULES
from benchtui.present.item_standing import percentiles, why_weight
from benchtui.sources.simulate import Simulation, simulate


def audit_of(scores=None, **columns):
    base = {"task": ["a", "a", "a", "b"], "item": ["1", "2", "10", "007"], "family": ["f", "f", "f", "g"]}
    return Audit(Dataset(pl.DataFrame(base | columns, strict=False), scores))


@pytest.fixture
def audit():
    return audit_of(welfare=[1.0, 2, 3, 2], cost=[1.0, 2, np.inf, 4], sigma=[0.1, 0.2, 0.1, 0.1])


def shown(audit, **changes):
    return audit.with_policy(**changes).items()["weight"].to_list()


def mean_one(*values):
    return approx(list(np.array(values) / np.mean(values)))


def test_each_rule(audit):
    assert shown(audit, rule="uniform") == [1, 1, 1, 1]
    assert shown(audit, rule="macro") == mean_one(1, 1, 1, 3)
    assert shown(audit, rule="welfare") == mean_one(1, 2, 3, 2)
    assert shown(audit, rule="precision") == mean_one(4, 1, 4, 4)
    # m / sigma^2 is 1, 1/16, 0 and 1/16, so r is 1/16.
    assert shown(audit) == mean_one(16 / 17, 1, 0, 1)
    assert "its welfare 2.00 (typical), cost $2.00 (typical) and noise 0.200 (high)" in why_weight(audit, 1)
    assert "no kind of training improves it" in why_weight(audit, 2)


def test_a_table_can_give_its_own_weights(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("item,model,score,Weight\n1,a,1,3\n2,a,0,1\n3,a,0,0\n1,b,0,3\n2,b,1,1\n3,b,1,0\n")
    audit = load(path, policy=Policy(rule="given"))
    assert shown(audit) == mean_one(3, 1, 0)
    assert [model["weighted"] for model in audit.ranks()["models"]] == approx([0.75, 0.25])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([1, None, 2, 1], "1 of 4 lack one: a 2 has none"),
        ([1, 2, -1, 1], "a 10 has -1"),
        (["1", "high", "1", "1"], "a 2 has 'high'"),
        ([0] * 4, "none above 0"),
    ],
)
def test_unusable_given_weights_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        shown(audit_of(cost=[1.0] * 4, source_weight=given), rule="given")


def test_every_rule_has_a_formula_and_every_need_is_known(audit):
    assert WEIGHERS.keys() == RULES.keys() - {"optimal-partial"}  # It resolves to optimal or macro.
    assert idle_rules(features(audit)) == {"optimal-partial", "optimal-shared", "given"}
    assert {"mix", "estimates", "missing"} <= idle_settings(features(audit))


def test_manual_edits(audit):
    audit = audit.with_policy(rule="uniform")
    edits = {
        "family_multipliers": {"f": 2},
        "task_multipliers": {"b": 3},
        "item_multipliers": {"a": {"10": 5}},
    }
    assert shown(audit, **edits) == mean_one(2, 2, 10, 3)
    assert shown(audit, pins={"b": {"007": 2.5}}) == approx([0.5, 0.5, 0.5, 2.5])
    assert shown(audit, excluded={"a": ["2"]}) == [1, None, 1, 1]
    assert shown(audit, exclude_where="item < 5") == [None, None, 1, 1]
    assert "1 item that the data does not have" in audit.with_policy(excluded={"b": ["7"]}).warnings()[0]


@pytest.mark.parametrize("where", ["model_mean > 0.9", "irt_discrimination < 0", "irt_difficulty > 1"])
def test_items_can_be_excluded_by_what_models_scored(tmp_path, where):
    simulate(tmp_path, Simulation(items=200, models=30, panels=False))
    audit = load(tmp_path / "scores.parquet")
    expected = audit.items(where).select("task", "item")
    assert 0 < expected.height < 200
    assert (
        audit.with_policy(exclude_where=where).items("weight IS NULL").select("task", "item").equals(expected)
    )


def test_missing_values():
    audit = audit_of(welfare=[1.0, 3, None, 2], sigma=[0.1] * 4).with_policy(rule="welfare")
    assert audit.items()["imputed"].to_list() == [None, None, "welfare", None]
    assert audit.items()["welfare"][2] is None
    assert "imputed welfare 2.00" in why_weight(audit, 2)
    assert shown(audit, missing="drop") == approx([0.5, 1.5, None, 1])
    with pytest.raises(InputError, match="lacks welfare on 1 item"):
        shown(audit, missing="block")


def test_only_the_default_rule_falls_back():
    audit = audit_of(welfare=[1.0, 2, 3, 2])
    assert shown(audit) == mean_one(1, 2, 3, 2)
    assert any("No item has a usable cost" in warning for warning in audit.warnings())
    with pytest.raises(InputError, match="optimal needs cost"):
        shown(audit, rule="optimal")
    scored = audit_of(Scores(("m",), np.arange(4), np.ones((4, 1))))
    assert shown(scored) == mean_one(1, 1, 1, 1)
    assert shown(scored, rule="optimal-partial") == mean_one(1, 1, 1, 3)
    assert shown(audit_of(text=["w", "x", "y", "z"])) == [None] * 4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rule": "optimal-shared"}, "needs slopes"),
        ({"rule": "given"}, "needs a weight column"),
        ({"prices": {"sft": 1}}, "no source has slopes"),
        ({"family_multipliers": {"f": 0, "g": 0}}, "Every weight is zero: the multipliers"),
        ({"task_multipliers": {"c": 2}}, "task_multipliers names 'c'"),
        ({"pins": {"a": {"1": 4}}}, "pins add up to 4"),
        ({"exclude_where": "sigma > 0"}, "Every item is excluded"),
        ({"exclude_where": "weight > 1"}, "exclude_where can use.*names 'weight'"),
        ({"exclude_where": "irt_difficulty > 1"}, "needs models' scores"),
        ({"judges": ["x"]}, "judge 'x'"),
        ({"risk": 0}, "risk cannot be 0"),
        ({"mix": float("nan")}, "mix cannot be nan"),
        ({"rule": "best"}, "Choose from uniform"),
        ({"rsik": 1}, "Did you mean 'risk'"),
    ],
)
def test_refusals(audit, changes, message):
    with pytest.raises(InputError, match=message):
        shown(audit, **changes)


def test_slopes_need_prices_and_the_first_axis_wins_a_tie():
    audit = audit_of(beta_rl=[0.5, 0.0, -1, None], beta_data=[1.0, 0.0, 0.1, None])
    with pytest.raises(InputError, match="--price data=USD"):
        audit.items()
    priced = audit.with_policy(prices={"data": 1})
    assert priced.items()["cost"].to_list() == approx([0.1, np.inf, 1, None])
    assert priced.items()["cheapest_axis"].to_list() == ["RL", None, "DATA", None]
    assert "the paper's prices (RL $0.5)" in priced.warnings()[0]
    assert queue(priced, "stuck").rows.tolist() == [1]


def test_a_filtered_item_keeps_its_estimate_for_weights_but_is_not_compared():
    audit = audit_of(cost=[1.0] * 4, sigma=[0.1, 0.2, 0.0, 0.3], mean_score=[0.1, 0.95, 0.5, 0.5])
    table = audit.with_policy(pareto="cost-noise").items()
    assert table["sigma"].to_list() == [0.1, 0.2, 0.0, 0.3]
    assert table["sigma_filter"].to_list() == [None, "mean score above 0.9", "variance below 1e-06", None]
    assert table["dominated_by"].to_list() == [0, None, None, 1]
    assert table["imputed"].to_list() == [None, None, "sigma", None]
    assert audit.with_policy(filtered="impute").items()["imputed"].to_list() == [
        None,
        "cost,sigma",
        "cost,sigma",
        None,
    ]
    relaxed = audit.with_policy(pareto="cost-noise", mean_max=1, variance_min=0)
    assert relaxed.items()["dominated_by"].to_list() == [1, 2, 0, 3]
    assert relaxed.with_policy(within_family=True).items()["dominated_by"].to_list() == [1, 2, 0, 0]


def test_weaker_models_queue():
    weak, strong = [0, 0, 1, 1.0], [1, 1, 0, 1.0]
    audit = audit_of(Scores(tuple("abcdefghij"), np.arange(4), np.array([weak, strong] * 5).T))
    assert queue(audit, "weaker-win").rows.tolist() == [2]
    assert "5 of the 5 weaker models and 0 of the 5 stronger" in queue(audit, "weaker-win").reason(2)


@pytest.mark.parametrize(
    ("where", "items"),
    [
        ("item = 2", ["2"]),
        ("item = 007", ["007"]),
        ("item IN (1, 10)", ["1", "10"]),
        ("item > 2", ["10", "007"]),
        ("item BETWEEN 2 AND 7", ["2", "007"]),
        ("task = 'item = 2'", []),
        ("quadrant = 'purple'", []),
        ("cost > 3 and family = 'f'", ["10"]),
    ],
)
def test_filters(audit, where, items):
    assert audit.items(where)["item"].to_list() == items


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("cots > 1", "Did you mean 'cost'"),
        ("cost >", "not valid SQL"),
        ("cost > 1 sigma", "not valid SQL"),
        ("cost", "not true or false"),
        ("cost > 'x'", "cannot be applied"),
    ],
)
def test_wrong_filters(audit, where, message):
    with pytest.raises(InputError, match=message):
        audit.items(where)


def test_search_and_sort():
    audit = audit_of(text=["Red fox", "a [fox]", None, "x"], choices=[["p"], ["RED"], None, []])
    assert search(item_table(audit), "red FOX").to_list() == [True, True, False, False]
    assert search(item_table(audit), "[fox").to_list() == [False, True, False, False]
    assert audit.items(sort="-item")["item"].to_list() == ["10", "007", "2", "1"]
    assert audit.items(sort="choices")["item"][-1] == "10"


def test_an_edit_recomputes_only_what_read_the_field(audit):
    riskier = audit.with_policy(risk=9)
    assert dominance(riskier) is dominance(audit)
    assert weights(riskier) is not weights(audit)
    assert weights(audit.with_policy(threshold=4)) is weights(audit)


def test_a_sweep_depends_on_what_it_reads_through_its_variants(audit):
    @derived
    def at_high_risk(inputs):
        return weights(inputs.varied(risk=50))

    assert at_high_risk(audit) is at_high_risk(audit.with_policy(risk=2))
    assert at_high_risk(audit.with_policy(rule="uniform")).rule == "uniform"


def test_a_policy_cannot_be_changed_in_place():
    prices = {"sft": 1.0}
    policy = Policy(prices=prices)
    prices["sft"] = 2
    assert policy.prices["sft"] == 1
    with pytest.raises(TypeError):
        policy.prices["sft"] = 3
    with pytest.raises(AttributeError):
        policy.risk = 3


def test_the_composite_can_be_given_as_plain_data():
    assert Policy(composite={"aggregate": "minimum"}).composite.aggregate == "minimum"
    with pytest.raises(InputError, match="aggregate"):
        Policy(composite={"agregate": "minimum"})


def test_an_item_is_not_said_to_beat_its_equals(audit):
    assert percentiles(audit, 2) == {"welfare": 0.75, "cost": 0, "sigma": 0.25}


def test_a_setting_or_a_key_changes_the_fingerprint(audit):
    others = [audit.with_policy(filtered="impute"), audit.with_policy(keys={"a": {"1": 0}})]
    assert len({fingerprint(each) for each in (audit, audit.with_policy(), *others)}) == 3
