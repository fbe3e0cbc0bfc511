"""A place is given only for a like run, on shared items, and allows for the references' advantage."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import ttest_rel

import benchtui
from benchtui.analysis.subset import Sampler
from benchtui.analysis.subset_gaps import estimated_gaps
from benchtui.audit.ranks.advantage import advantages

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def table(scores, task="quiz"):
    frames = [
        pl.DataFrame({"task": task, "item": range(len(own)), "model": model, "score": own}, nan_to_null=True)
        for model, own in scores.items()
    ]
    return pl.concat(frames).drop_nulls()


def results(abilities, items=600, seed=0):
    random = np.random.default_rng(seed)
    ease = random.normal(0, 2, items)
    return {name: (random.logistic(size=items) < ability + ease) * 1.0 for name, ability in abilities.items()}


@pytest.fixture(scope="module")
def world():
    scores = results({"low": -1, "mid": 0, "high": 1, "new": 0.5})
    new = scores.pop("new")
    return benchtui.load(table(scores)).freeze(), scores, new


def test_a_model_that_lacks_a_few_items_is_placed_on_the_rest(world):
    """It copies the best model but for one item, and skips ten that the best missed, which lifts its mean."""
    edition, scores, _ = world
    new = scores["high"].copy()
    new[np.flatnonzero(new == 0)[:10]], new[np.argmax(scores["high"])] = np.nan, 0
    scored = edition.score(table({"new": new})).row(0, named=True)
    assert scored["score"] == pytest.approx(np.nanmean(new)) and scored["score"] > scores["high"].mean()
    assert (scored["place"], scored["shared_items"]) == (2, 590)


def test_an_eighth_of_the_items_gets_no_place(world):
    edition, _, new = world
    assert edition.score(table({"new": new[:72]})).select("coverage", "place").row(0) == (
        pytest.approx(0.12),
        None,
    )


def test_another_benchmarks_ids_get_no_place(world):
    edition, _, new = world
    assert edition.score(table({"new": new}).drop("task"))["place"].item() == 2
    for items in (600, 900):
        other = table(results({"new": 0.5}, items, seed=1)).drop("task")
        assert edition.score(other)["place"].item() is None
        assert edition.score(other, by_id=True)["place"].item() is not None


def test_ids_that_a_spreadsheet_made_decimal_are_read(world, tmp_path):
    edition, _, new = world
    table({"new": new}).with_columns(pl.col("item").cast(float)).write_csv(tmp_path / "new.csv")
    assert edition.score(tmp_path / "new.csv").select("score", "coverage").row(0) == (
        pytest.approx(new.mean()),
        1,
    )


def test_the_neighbours_are_tested_item_by_item(world, run, tmp_path):
    edition, scores, new = world
    edition.save(tmp_path / "e")
    table({"new": new}).write_csv(tmp_path / "new.csv")
    found = json.loads(run("score", tmp_path / "e", tmp_path / "new.csv", "--format", "json").out)[
        "neighbours"
    ]
    assert [(each["reference"], each["side"]) for each in found] == [("high", "above"), ("mid", "below")]
    for each in found:
        expected = ttest_rel(new, scores[each["reference"]])
        assert (each["gap_lo"], each["gap_hi"]) == pytest.approx(expected.confidence_interval(), abs=0.004)
        assert each["differ"] == (expected.pvalue < 0.05)


def test_a_small_editions_gaps_cover_the_full_ones():
    scores = np.column_stack(list(results({n: n / 20 - 1 for n in range(60)}, 1500).values()))
    known, later = scores[:, ::2], scores[:, 1::2]
    sampler, covered = Sampler(known, np.full(1500, 1 / 1500), np.zeros(1500, np.intp)), []
    for seed in range(5):
        subset = sampler.draw(100, np.random.default_rng(seed))
        gaps, truth = estimated_gaps(subset, (later - known)[subset.rows]), (later - known).mean(axis=0)
        covered += list((gaps.gap_lo <= truth) & (truth <= gaps.gap_hi))
    assert 0.9 <= np.mean(covered) < 1


def test_the_edition_holds_the_items_that_only_some_models_ran_or_none(reference, items):
    gappy = reference.filter(pl.col("task") == "sums").filter(
        (pl.col("model") != "low") | (pl.col("item") != "3")
    )
    audit = benchtui.load(gappy, items).with_policy(rule="macro")
    edition = audit.freeze()
    assert edition.items().height == 40 and edition.items()["ranked"].sum() == 23
    assert edition.items().group_by("task").agg(pl.col("weight").sum())["weight"].to_list() == pytest.approx(
        [20, 20]
    )
    scored = edition.score(reference).join(audit.leaderboard(), on="model")
    whole = (
        reference.group_by("model", "task")
        .agg(pl.col("score").mean())
        .group_by("model")
        .agg(pl.col("score").mean())
    )
    assert dict(scored["model", "score"].rows()) == pytest.approx(dict(whole.rows()))
    assert scored["shared_score"].to_list() == pytest.approx(scored["weighted"].to_list())
    assert scored["place"].to_list() == scored["rank_weighted"].to_list()


def test_items_with_no_results_can_be_frozen_and_scored(items, new, tmp_path):
    benchtui.load(items).freeze().save(tmp_path / "e")
    scored = benchtui.Edition.load(tmp_path / "e").score(new)
    assert scored.select("score", "place").row(0) == (pytest.approx(new["score"].mean()), None)


def test_a_filter_on_the_references_results_does_not_cost_a_later_model_its_place(shared):
    """MMLU's best model, held out of the audit, must come first as it does when it takes part."""
    scores = pl.read_parquet(shared / "leaderboards/mmlu-10-models.parquet")
    best = scores.group_by("model").agg(pl.col("score").mean()).top_k(1, by="score")["model"].item()
    audit = benchtui.load(scores.filter(pl.col("model") != best)).with_policy(
        exclude_where="irt_discrimination < 0"
    )
    edition = audit.freeze()
    scored = edition.score(scores.filter(model=best)).row(0, named=True)
    unadjusted = 1 + (audit.leaderboard()["weighted"] > scored["score"]).sum()
    assert (unadjusted, scored["place_best"]) == (3, 1) and scored["place"] < unadjusted


def test_keys_that_follow_the_references_give_them_an_advantage_that_is_measured(shared):
    """The truth is worked out by auditing again without each of the best models."""
    sources = pl.read_parquet(shared / "leaderboards/mmlu-10-responses.parquet").filter(
        pl.col("task") < "mmlu_h"
    )
    text = pl.read_parquet(shared / "olmes-text/items.parquet").join(sources, ["task"], "semi")

    def rival_keys(scores):
        read = benchtui.load(scores, text).items("rival_answer IS NOT NULL", "-suspicion").head(200)
        keys = {}
        for task, item, letter in read["task", "item", "rival_answer"].rows():
            keys.setdefault(task, {})[item] = "ABCD".index(letter)
        return keys

    whole = benchtui.load(sources, text)
    audit = whole.with_policy(keys=rival_keys(sources))
    best = audit.leaderboard()["model"].to_list()[:5]

    def lead(under, model):
        means = dict(under.scores().group_by("model").agg(pl.col("score").mean()).rows())
        return means[model] - np.mean([means[other] for other in best if other != model])

    held_out = {
        model: whole.with_policy(keys=rival_keys(sources.filter(pl.col("model") != model))) for model in best
    }
    truth = np.mean([lead(audit, model) - lead(held_out[model], model) for model in best])
    assert truth > 0.003 and np.mean(list(advantages(audit).values())) == pytest.approx(truth, rel=0.2)
