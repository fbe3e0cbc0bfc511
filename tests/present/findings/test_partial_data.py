import json

import numpy as np
import polars as pl
import pytest

from benchtui.analysis.groups import standings
from benchtui.audit.findings.split import split_by
from benchtui.errors import InputError
from benchtui.present.document import Distributions
from benchtui.present.findings.summary import finding_blocks, findings, glance_blocks
from benchtui.present.render.text import render
from tests.audit.partial_data import EVERYTHING, PARTIAL, benchmark

pytestmark = pytest.mark.filterwarnings("error")


def found_in(audit, split=None):
    return {finding.key: finding for finding in findings(audit, split)}


@pytest.mark.parametrize("name", PARTIAL)
def test_any_data_gives_whole_findings(name):
    audit = PARTIAL[name]()
    summary = json.loads(json.dumps(audit.findings(), allow_nan=False))
    assert summary["findings"].keys() >= {"loading-mass", "groups", "cheapest-axis", "noise-by-family"}
    found = findings(audit)
    text = render([*glance_blocks(found), *(block for each in found for block in finding_blocks(each))], 100)
    assert not {"nan", "nan%", "inf", "None", "+nan"} & {word.strip(".,;()") for word in text.split()}
    assert "\x1b" not in text


def test_a_finding_that_lacks_data_names_the_table():
    found = found_in(PARTIAL["ids only"]())
    for key, table in {
        "loading-mass": "ranked_gwa_ids",
        "groups": "table of primitives",
        "cheapest-axis": "effort panel",
        "noise-by-family": "seed panel",
        "robustness": "ranked_gwa_ids",
        "dominated-items": "Add welfare_auto, welfare_aug, cost, sigma",
    }.items():
        assert found[key].missing
        assert table in found[key].sentence


def test_with_no_math_task_it_says_how_to_compare_others():
    finding = found_in(benchmark(columns=EVERYTHING, task=pl.lit("all"), family=pl.lit("all")))["groups"]
    assert finding.missing
    assert "--group" in finding.sentence


def test_a_users_own_welfare_is_the_axis_compared():
    audit = PARTIAL["own welfare"]()
    finding, items = found_in(audit)["groups"], audit.dataset.items
    math, general = (
        items.filter((pl.col("task") == "algebra_math") == side)["welfare"] for side in (True, False)
    )
    assert finding.figures["gaps"]["welfare"] == pytest.approx(general.mean() - math.mean())
    assert finding.figures["dominated_by_other"] == (math < general.max()).sum()
    assert "single task" in finding.caveat


def test_stated_scores_are_not_passed_off_as_robust():
    finding = found_in(PARTIAL["stated scores and rankings"]())["robustness"]
    assert [table.key for table in finding.tables] == ["thresholds"]
    assert "A source states" in finding.caveat


def test_a_partial_judge_is_compared_on_the_items_it_ranked():
    audit = PARTIAL["partial judges"]()
    _, second, third, *_ = found_in(audit)["robustness"].tables[0].records
    ours, theirs = (audit.with_policy(judges=judge).items()["welfare_auto"][:30] for judge in "ab")
    assert second["items"] == 30
    assert second["spearman_auto"] == pytest.approx(
        pl.select(pl.corr(ours, theirs, method="spearman")).item()
    )
    assert (third["items"], third["green_survives"], third["gap_survives"]) == (1, None, None)


def test_groups_by_filter():
    items = benchmark(8).dataset.items
    split = split_by(items, "item < 3", "item < 5")
    assert (np.flatnonzero(split.first).tolist(), np.flatnonzero(split.second).tolist()) == (
        [0, 1, 2],
        [3, 4],
    )
    assert "B leaves out 3 items" in split.meaning
    assert split_by(items, "item < 3").second.sum() == 5
    for filters, message in {
        ("item > 50",): "No item matches",
        ("item < 3", "task = 'Law'"): "No item matches",
        ("item < 50",): "no other item",
        ("item < 3", "item < 2"): "no other item",
    }.items():
        with pytest.raises(InputError, match=message):
            split_by(items, *filters)


@pytest.mark.parametrize("counted_items", [1000, 0])
def test_standings_match_a_check_of_every_pair(counted_items):
    values = np.random.default_rng(0).integers(6, size=(150, 3)).astype(float)
    beats = (values[:, None] <= values).all(axis=2) & (values[:, None] < values).any(axis=2)
    first = np.arange(150) < 50
    for standing, ours in zip(
        standings(values[first], values[~first], counted_items), (first, ~first), strict=True
    ):
        by_other = beats[~ours][:, ours].sum(axis=0)
        assert standing.frontier == (~beats[:, ours].any(axis=0)).sum()
        assert standing.dominated_by_other == (by_other > 0).sum()
        assert standing.median_dominators == pytest.approx(np.median(by_other), abs=0.5)
        assert standing.median_estimated == (not counted_items)


def test_a_box_plot():
    _, box, scale = render([Distributions("x", {"a": tuple(range(1, 21))})], 80).splitlines()
    assert box == "  a  ---------[==========|=========]---------"
    assert scale.split() == ["1", "19"]
