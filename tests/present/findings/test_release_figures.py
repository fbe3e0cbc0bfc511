"""The findings on the paper's release, against the reference values and independent computations."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import stats

from benchtui.audit.findings.split import MATH_TASKS, math_split, split_by
from benchtui.audit.items.table import item_table
from benchtui.audit.items.verdicts import verdicts
from benchtui.present.findings import groups
from benchtui.present.findings.summary import findings, findings_summary


@pytest.fixture(scope="module")
def found(olmes):
    return olmes.findings()["findings"]


def by(records, *keys):
    return {tuple(r[key] for key in keys) if len(keys) > 1 else r[keys[0]]: r for r in records}


def test_loading_mass(found):
    figures = found["loading-mass"]["figures"]
    assert list(figures["slots"]["automation"].values()) == [94, 692, 325, 461]
    assert list(figures["items_by_quadrant"].values()) == [6, 124, 25, 162]
    assert figures["green_share"] == pytest.approx(0.0598, abs=5e-5)
    assert "5.98% green becomes 0.13% at a threshold of 3.5" in found["robustness"]["sentence"]


def test_dominance_between_math_and_general(olmes, found):
    as_measured = olmes.with_policy(adjust_position=False)
    table = by(groups.finding(as_measured, math_split(as_measured)).tables[0].records, "axes", "group")
    assert found["groups"]["tables"]["dominance"][:2] == [
        table["welfare", name] for name in ("math", "general")
    ]
    math, general = table["welfare", "math"], table["welfare", "general"]
    assert [math[key] for key in ("items", "frontier", "dominated_by_other")] == [52, 0, 52]
    assert (math["median_dominators"], general["frontier"]) == (170.5, 8)
    assert general["dominated_by_other"] / general["items"] == pytest.approx(0.513, abs=5e-4)
    assert (table["all", "math"]["frontier"], table["all", "general"]["frontier"]) == (3, 40)
    assert table["cost-noise", "math"]["frontier"] + table["cost-noise", "general"]["frontier"] == 14


def test_the_gaps_with_their_intervals_and_tests(found):
    auto, aug = found["groups"]["tables"]["gaps"][:2]
    assert (auto["gap"], aug["gap"]) == pytest.approx((0.235, 0.648), abs=5e-4)
    assert (auto["low"], auto["high"]) == pytest.approx((0.07, 0.45), abs=0.015)
    assert (aug["low"], aug["high"]) == pytest.approx((0.26, 0.77), abs=0.015)
    assert auto["p_first_worse"] == pytest.approx(0.04, abs=0.007)
    assert aug["p_first_worse"] < 0.001
    assert auto["unit"] == aug["unit"] == "task"


def test_the_preset_is_a_filter_like_any_other(olmes, found):
    split = split_by(item_table(olmes), f"task IN {MATH_TASKS}")
    typed = findings_summary(olmes, split)["findings"]
    assert typed["groups"]["tables"]["gaps"] == found["groups"]["tables"]["gaps"]


def test_cheapest_axis(olmes, found):
    figures = found["cheapest-axis"]["figures"]
    assert {axis: each["items"] for axis, each in figures["cheapest"].items()} == {
        "SFT": 7506,
        "RL": 5273,
        "PT": 2129,
    }
    assert figures["median_cost"] == pytest.approx(4236.5, abs=0.05)
    assert f"RL leads, with {6771 / 14908:.1%}" in found["cheapest-axis"]["caveat"]
    assert figures["random_sign_shares"] == pytest.approx({"SFT": 0.55, "RL": 0.27, "PT": 0.18}, abs=0.006)
    dearer = olmes.with_policy(prices={"sft": 2}).findings()["findings"]["cheapest-axis"]
    assert [each["items"] for each in dearer["figures"]["cheapest"].values()] == [6771, 5487, 2650]
    assert {record["rank_lo"] for record in dearer["tables"]["cost_quantiles"]} == {None}


@pytest.mark.parametrize(
    ("key", "table", "file"),
    [("cheapest-axis", "cost_quantiles", "cost.csv"), ("noise-by-family", "sigma_quantiles", "noise.csv")],
)
def test_the_quantile_tables_list_the_papers_items(shared, found, key, table, file):
    def read(name):
        rows = pl.read_csv(shared / "olmes-audit" / name).cast({"doc_id": pl.String}).rows(named=True)
        return by(rows, "task", "doc_id")

    published, in_the_paper, records = read(file), read("item_topics.csv"), found[key]["tables"][table]
    assert len(records) == 35
    for record in records:
        item = record["task"], record["item"]
        assert item in in_the_paper
        assert [record[name] for name in ("rank", "rank_lo", "rank_hi")] == [
            published[item][name] for name in ("rank_headline", "rank_lo", "rank_hi")
        ]


def test_noise_by_family_and_margins(found):
    families = by(found["noise-by-family"]["tables"]["families"], "family")
    z = {"hellaswag": 0.615, "piqa": 0.475, "arc_challenge": 0.421, "mathqa": 0.219, "mmlu": 0.198}
    for family, median in {**z, "commonsense_qa": 0.195}.items():
        assert families[family]["median_z"] == pytest.approx(median, abs=5e-4)
    for family, r, ratio in (("mmlu", -0.569, 0.669), ("hellaswag", -0.075, 0.997)):
        assert (families[family]["margin_r"], families[family]["median_ratio_won"]) == pytest.approx(
            (r, ratio), abs=5e-4
        )
    assert families["agieval"]["margin_r"] is None


@pytest.mark.parametrize(
    ("variant", "change", "spearman"),
    [
        ("top 3", {"top": 3}, (0.911, 0.872)),
        ("top 4", {"top": 4}, (0.953, 0.894)),
        ("equal weights", {"rank_weights": "equal"}, (0.3215, 0.8752)),
        ("judge openai_reasoning", {"judges": "openai_reasoning"}, (0.668, 0.497)),
        ("mean variant", {"activity_scores": "mean"}, (0.706, 0.803)),
    ],
)
def test_each_variant_is_what_that_policy_would_give(olmes, found, variant, change, spearman):
    record = by(found["robustness"]["tables"]["scorings"], "variant")[variant]
    assert (record["spearman_auto"], record["spearman_aug"]) == pytest.approx(spearman, abs=1e-3)
    other = olmes.with_policy(pareto="welfare", **change)
    before, after = (a.items("welfare IS NOT NULL") for a in (olmes.with_policy(pareto="welfare"), other))
    for name in ("auto", "aug"):
        scores = (table[f"welfare_{name}"].round(9) for table in (before, after))
        assert record[f"kendall_{name}"] == pytest.approx(stats.kendalltau(*scores).statistic)
    was, now = before["dominated_by"] == 0, after["dominated_by"] == 0
    assert record["frontier_overlap"] == (was & now).sum() / (was | now).sum()
    found = {finding.key: finding for finding in findings(other)}
    loading, sides = found["loading-mass"], found["groups"]
    assert record["green_share"] == loading.figures["green_share"]
    assert record["first_on_frontier"] == sides.figures["frontier"]
    assert record["gap_auto"] == pytest.approx(sides.figures["gaps"]["welfare_auto"])


def test_what_does_not_survive(found):
    failed = {
        (record["variant"], key)
        for record in found["robustness"]["tables"]["scorings"]
        for key, value in record.items()
        if key.endswith("survives") and value is False
    }
    assert failed == {("top 3", "green_survives"), ("mean variant", "gap_survives")}


def test_the_human_raters(shared, found):
    raters = by(found["robustness"]["tables"]["raters"], "rater")
    assert [raters[name]["green_share_auto"] for name in ("A1", "A2")] == pytest.approx(
        [0.0849, 0.1020], abs=5e-5
    )
    assert [name for name, record in raters.items() if record["labelled_by"] == "human"] == ["A1", "A2"]

    def lists(rater):
        lines = (shared / f"olmes-audit/heldout_raters/{rater}_automation.jsonl").read_text().splitlines()
        return {each["task_id"]: each["ranked_gwa_ids"] for each in map(json.loads, lines)}

    one, two = lists("A1"), lists("A2")
    pair = by(found["robustness"]["tables"]["agreement"], "first", "second", "framing")[
        "A1", "A2", "automation"
    ]
    assert pair["items"] == 28
    assert pair["same_first"] == pytest.approx(np.mean([one[item][0] == two[item][0] for item in one]))
    assert pair["overlap"] == pytest.approx(
        np.mean([len({*one[i]} & {*two[i]}) / len({*one[i], *two[i]}) for i in one])
    )


def test_answer_position(found):
    finding = found["answer-position"]
    shares = {
        key: each["share"] for key, each in by(finding["figures"]["effects"], "family", "quantity").items()
    }
    expected = {"mmlu": 0.821, "commonsense_qa": 0.831, "agieval": 0.291, "hellaswag": 0.002}
    assert {family: shares[family, "sigma"] for family in expected} == pytest.approx(expected, abs=5e-4)
    assert shares["mmlu", "log_cost"] == pytest.approx(0.414, abs=5e-4)
    cells = by(finding["tables"]["positions"], "family", "answer")
    assert [round(cells["mmlu", answer]["median_cost"]) for answer in (0, 3)] == [18885, 617]


def test_the_items_behind_each_finding(olmes):
    behind = {finding.key: item_table(olmes)[finding.behind.rows] for finding in findings(olmes)}
    assert behind["loading-mass"].height == 94
    assert behind["groups"].height == 52
    assert set(behind["groups"]["task"]) <= set(MATH_TASKS)
    assert behind["cheapest-axis"]["cheapest_axis"].to_list() == ["SFT"] * 7506
    assert set(behind["noise-by-family"]["family"]) == {"hellaswag"}
    assert behind["dominated-items"].height == (verdicts(olmes) == "robust").sum() > 0
    assert behind["imputed-weight"]["imputed"].cast(pl.String).str.contains("welfare").all()


def test_few_effective_items_lead_to_the_heaviest(olmes):
    audit = olmes.with_policy(rule="precision")
    rows = next(finding for finding in findings(audit) if finding.key == "few-effective").behind.rows
    weight = item_table(audit)["weight"]
    heaviest = weight.gather(rows)
    assert heaviest.sum() - heaviest.min() < weight.sum() / 2 <= heaviest.sum()
    assert (weight >= heaviest.min()).sum() == len(rows)
