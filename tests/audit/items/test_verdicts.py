import numpy as np
import polars as pl
import pytest

from benchtui.analysis import robust
from benchtui.analysis.activities import ACTIVITY_IDS
from benchtui.api import Audit
from benchtui.audit.items import verdicts as module
from benchtui.audit.items.dominance import dominance, nearest_dominator
from benchtui.audit.items.verdicts import checks, shown_dominators, verdict, verdict_notices, verdicts
from benchtui.audit.measures.primitives import filtered, primitives
from benchtui.audit.measures.welfare import framing_scores
from benchtui.benchmark.dataset import Dataset
from benchtui.progress import Cancelled, listening
from tests.policy.first_format import FORMAT_1


def made_up(items=260, second_judge=120):
    """Few distinct values, so ties abound; a judge who ranks some items; a strong answer effect."""
    rng = np.random.default_rng(0)
    answer = rng.integers(2, size=items)
    table = pl.DataFrame(
        {
            "task": np.repeat(["a", "b"], items // 2),
            "item": [str(n) for n in range(items)],
            "family": np.repeat(["a", "b"], items // 2),
            "answer": answer,
            "cost": rng.integers(1, 9, items) * 100.0,
            "sigma": rng.integers(1, 6, items) * (0.01 + 0.03 * answer),
        }
    )
    for name in ("cost", "sigma"):
        rank, width = pl.col(name).rank(), pl.Series(rng.integers(0, 25, items))
        table = table.with_columns(
            (rank - width).alias(f"{name}_rank_lo"), (rank + width).alias(f"{name}_rank_hi")
        )
    ranked = [
        {
            "row": row,
            "perspective": framing,
            "rater": rater,
            "ranked_gwa_ids": rng.choice(ACTIVITY_IDS[:8], rng.integers(1, 6), replace=False).tolist(),
        }
        for rater, rows in (("one", range(items)), ("two", rng.choice(items, second_judge, replace=False)))
        for row in rows
        for framing in ("automation", "augmentation")
    ]
    return Audit(Dataset(table, rankings=pl.DataFrame(ranked), judges=("one", "two")), FORMAT_1)


def by_definition(audit):
    """[j, i] for j dominating i, and for j doing so robustly, from every pair."""
    axes, items = audit.policy.pareto, audit.dataset.items

    def dominates(other):
        used = primitives(other)
        columns = [-score for score in framing_scores(other)] * (axes != "cost-noise")
        values = np.column_stack(columns + [used.cost, used.sigma] * (axes != "welfare")).round(9)
        return (values[:, None] <= values).all(axis=2) & (values[:, None] < values).any(axis=2)

    plain = dominates(audit)
    if audit.policy.within_family:
        plain &= items["family"].to_numpy()[:, None] == items["family"].to_numpy()
    strong = plain.copy()
    for change in [{"judges": ("two", "one")}, {"top": 3}, {"top": 4}, {"rank_weights": "equal"}]:
        strong &= dominates(audit.with_policy(**change))
    for name in ("cost", "sigma") * (axes != "welfare"):
        factor = (getattr(primitives(audit), name) / getattr(filtered(audit), name)).round(9)
        strong &= items[f"{name}_rank_hi"].to_numpy()[:, None] < items[f"{name}_rank_lo"].to_numpy()
        strong &= factor[:, None] <= factor
    return plain, strong


@pytest.mark.parametrize("pareto", ["all", "welfare", "cost-noise"])
@pytest.mark.parametrize("setting", [{}, {"within_family": True}, {"adjust_position": True}])
def test_verdicts_match_a_check_of_every_pair(pareto, setting, monkeypatch):
    monkeypatch.setattr(robust, "BLOCK", 64)
    monkeypatch.setattr(robust, "CHUNK", 100)
    audit = made_up().with_policy(pareto=pareto, **setting)
    assert bool(primitives(audit).adjusted) == ("adjust_position" in setting)
    plain, strong = by_definition(audit)
    expected = [
        "robust" if firm else "fragile" if beaten else None
        for beaten, firm in zip(plain.any(axis=0), strong.any(axis=0), strict=True)
    ]
    assert {"robust", "fragile", None} == set(expected)
    assert verdicts(audit).to_list() == expected
    for row, (label, shown) in enumerate(zip(expected, shown_dominators(audit), strict=True)):
        assert (strong if label == "robust" else plain)[shown, row] if label else shown == -1
        assert verdict(audit, row)[:2] == (label, shown if label else None)
        own_task = (audit.dataset.items["task"] == audit.dataset.items["task"][row]).to_numpy()
        assert own_task[shown] or not (strong if label == "robust" else plain)[own_task, row].any()
        if label:
            assert own_task[nearest_dominator(audit, row)] == plain[own_task, row].any()


@pytest.mark.parametrize(("pareto", "firm", "dominated"), [("all", 7, 106), ("welfare", 202, 309)])
def test_the_release(olmes, pareto, firm, dominated):
    labels = verdicts(olmes.with_policy(FORMAT_1, pareto=pareto))
    assert ((labels == "robust").sum(), labels.count()) == (firm, dominated)


def test_an_edited_price_outdates_the_published_intervals(olmes):
    edited = olmes.with_policy(prices={"sft": 2})
    labels = verdicts(edited)
    assert labels.drop_nulls().unique().to_list() == ["fragile"]
    assert labels.count() == (dominance(edited).counts > 0).sum()
    assert "published prices" in verdict(edited, labels.is_not_null().arg_true()[0]).reason
    assert [notice.code for notice in verdict_notices(edited)] == ["outdated-intervals"]
    assert (verdicts(edited.with_policy(pareto="welfare")) == "robust").sum() == 202
    assert (verdicts(olmes.with_policy(FORMAT_1, prices={"sft": 0.2})) == "robust").sum() == 7


def test_nothing_to_check_gives_no_verdict():
    items = made_up().dataset.items.select("task", "item", "family", "cost", "sigma")
    audit = Audit(Dataset(items)).with_policy(pareto="cost-noise")
    row = int(np.argmax(dominance(audit).counts))
    assert (checks(audit), verdicts(audit).count()) == ((), 0)
    assert verdict(audit, row)[:2] == (None, shown_dominators(audit)[row])
    assert [notice.code for notice in verdict_notices(audit)] == ["no-checks"]


def test_a_search_that_runs_out_guesses_nothing(monkeypatch):
    exact = verdicts(made_up())
    monkeypatch.setattr(robust, "BLOCK", 64)
    monkeypatch.setattr(module, "BUDGET", 1)
    audit = made_up()
    bounded = verdicts(audit)
    assert 0 < bounded.count() < exact.count()
    assert (bounded == exact).all()
    assert [notice.code for notice in verdict_notices(audit)] == ["unsettled-verdicts"]
    for row in (bounded.is_null() & exact.is_not_null()).arg_true():
        assert verdict(audit, row).label == exact[row]


def test_the_search_can_be_cancelled():
    def cancel(label, done, total):
        if label == "Testing the verdicts":
            raise Cancelled

    with listening(cancel), pytest.raises(Cancelled):
        verdicts(made_up())
