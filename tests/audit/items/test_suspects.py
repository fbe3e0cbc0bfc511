import numpy as np
import polars as pl
import pytest

import benchtui
from benchtui.audit.items.item_curves import item_curve
from benchtui.audit.items.queues import first_queue, queue
from benchtui.audit.items.suspects import Vote, option_votes, suspect_notices, suspects
from benchtui.audit.revised import correction_notices, scores
from scripts.fault_figures import BOARDS, judged, labels_of
from tests.analysis.item_responses import simulated_scores
from tests.audit.items.leaderboards import answered, scored

EASY = ["AAAAAA"] * 8


@pytest.mark.parametrize(("name", "least"), list(zip(BOARDS, [0.35, 0.68, 0.15], strict=True)))
def test_suspicion_finds_what_people_labelled_faulty(shared, name, least):
    board, labels = BOARDS[name]
    audit = benchtui.load(shared / f"leaderboards/{board}.parquet")
    suspicion = suspects(audit).suspicion
    assert not np.isnan(suspicion).any()
    precision = judged(suspicion, labels_of(audit, shared / f"fault-labels/{labels}.parquet"))[0]
    assert precision >= least
    assert [notice.code for notice in suspect_notices(audit)] == (["weak-models"] if "Pro" in name else [])


def test_agreeing_on_another_answer_is_more_suspect_than_scattering(tmp_path):
    audit = answered(tmp_path, ["BCDBCD", "CCCCC-", "AAAAAB", *EASY])
    found = queue(audit, first_queue(audit))
    assert found.rows.tolist()[:3] == [1, 0, 2]
    assert found.reason(1) == "missed by 6 of 6 strong models; 5 chose C"
    assert audit.items()["rival_answer"][1:4].to_list() == ["C", None, None]
    votes = option_votes(audit, 1)
    assert [(vote.text, vote.count, vote.is_key) for vote in votes.options] == [
        ("red", 0, True), ("green", 0, False), ("blue", 5, False), ("grey", 0, False)
    ]  # fmt: skip
    assert (votes.strong, votes.silent, votes.options[2].share) == (6, 1, 5 / 6)


def test_free_text_has_a_rival_too(tmp_path):
    said = [["Lyon", "Lyon", "Nice"], ["7", "8", "9"], ["12", "41", "41"], *[["Paris"] * 3] * 4]
    rows = [
        {"model": f"m{model}", "item": item, "score": int(text in ("Paris", "12")), "response": text}
        for item, texts in enumerate(said)
        for model, text in enumerate(texts)
    ]
    pl.DataFrame(rows).write_parquet(tmp_path / "scores.parquet")
    audit = benchtui.load(tmp_path / "scores.parquet")
    assert audit.items()["rival_answer"][:4].to_list() == ["Lyon", None, "41", None]
    assert option_votes(audit, 0).options[0] == Vote(None, "Lyon", 2, 2 / 3, False)


def test_a_corrected_key_rescores_the_models_and_leaves_the_queue_still(tmp_path):
    audit = answered(tmp_path, ["CCDAB-", *EASY], ["red", "green", "blue", "blue "])
    corrected = audit.with_policy(keys={"t": {"0": 2}})
    np.testing.assert_array_equal(scores(corrected).values[0], [1, 1, 1, 0, 0, 0])
    assert scores(audit).values[0].tolist() == [0, 0, 0, 1, 0, 0]
    assert corrected.items()["model_mean"][0] == 0.5
    assert suspects(corrected).suspicion[0] < suspects(audit).suspicion[0]
    assert queue(corrected, "suspects").rows.tolist() == queue(audit, "suspects").rows.tolist()
    assert queue(corrected, "suspects").rows[0] == 0
    assert [vote.is_key for vote in option_votes(corrected, 0).options] == [False, False, True, True]
    assert not correction_notices(corrected)


@pytest.mark.parametrize(("keys", "codes"), [({"0": 0}, []), ({"99": 1}, []), ({"0": 7}, ["unknown-keys"])])
def test_a_key_that_changes_nothing_or_cannot_apply_keeps_the_scores(tmp_path, keys, codes):
    audit = answered(tmp_path, ["CCDAB-", *EASY]).with_policy(keys={"t": keys})
    assert scores(audit) is audit.dataset.scores
    assert [notice.code for notice in correction_notices(audit)] == codes


def test_without_responses_a_corrected_item_is_missing_for_every_model():
    audit = scored(simulated_scores(20, 6)[0]).with_policy(keys={"t": {"0": 1}})
    assert audit.items().select("model_mean", "suspicion").row(0) == (None, None)
    assert audit.items()["suspicion"].count() == 19


def test_one_model_that_knows_the_keys_cannot_vouch_for_a_wrong_one():
    values = (np.random.default_rng(0).random((300, 8)) < 0.8).astype(float)
    values[0], values[:, 0] = 0, 1
    assert suspects(scored(values)).rows[0] == 0


def test_one_miss_is_less_suspect_than_ten():
    values = (np.random.default_rng(0).random((50, 10)) < 0.8).astype(float)
    values[:2], values[0, 1:] = 0, np.nan
    suspicion = suspects(scored(values)).suspicion
    assert suspicion[0] < suspicion[1] == suspicion.max()


def test_a_task_whose_misses_pile_on_few_items_is_more_suspect_than_a_hard_one():
    values = np.ones((200, 10))
    values[:20], values[100:] = 0, np.random.default_rng(0).random((100, 10)) < 0.6
    values[100] = 0
    suspicion = suspects(scored(values, np.arange(200) // 100)).suspicion
    assert suspicion[0] > suspicion[100]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([[1.0], [0], [1], [1]], ["few-models"]),
        ([[0.0] * 6] * 3, ["weak-models"]),
        ([[1.0] * 6] * 3, []),
        ([[9.0] * 6, [2] * 6, [8] * 6, [10] * 6], []),
    ],
)
def test_every_scored_item_has_a_suspicion_and_poor_evidence_is_named(values, codes):
    audit = scored(np.array(values))
    suspicion = suspects(audit).suspicion
    assert ((suspicion > 0) & (suspicion < 1)).all()
    assert (np.sign(np.diff(suspicion)) == -np.sign(np.diff(np.mean(values, axis=1)))).all()
    assert [notice.code for notice in suspect_notices(audit)] == codes


def test_the_answer_key_is_doubted_only_beyond_chance():
    values, slope, *_ = simulated_scores(400, 100, reversed_share=0.05)

    def doubted(values):
        found = queue(scored(values), "weaker-win")
        return [row for row in found.rows if "check the answer key" in found.reason(row)]

    assert (slope[doubted(values)] < 0).all() and len(doubted(values)) > 0.5 * (slope < 0).sum()
    for seed in range(5):
        assert doubted(np.random.default_rng(seed).permuted(values, axis=1)) == []


def test_the_simulators_curves_are_recovered_and_fill_no_primitive(run, tmp_path):
    run("simulate", "-o", tmp_path / "s", "--items", 300, "--models", 300, "--no-panels")
    audit = benchtui.load(tmp_path / "s/scores.parquet")
    truth = pl.read_parquet(tmp_path / "s/raw/truth.parquet").cast({"item": pl.String})
    items = audit.items().join(truth, on=["task", "item"], maintain_order="left")
    for name in ("difficulty", "discrimination"):
        assert items.select(pl.corr(f"irt_{name}", f"true_{name}")).item() > 0.8
    assert ((items["irt_discrimination"] < 0) == items["true_miskeyed"]).mean() > 0.99
    assert items["cost"].count() == items["sigma"].count() == 0
    curve = item_curve(audit, 0)
    assert curve.at(np.array([curve.difficulty])) == pytest.approx(0.5)
    assert curve.at(curve.abilities).mean() == pytest.approx(curve.scores.mean(), abs=0.01)
