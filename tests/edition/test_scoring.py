import polars as pl
import pytest

import benchtui
from benchtui import Edition, InputError

ANCHORED = {"baseline": "chance", "components": {"sums": {"weight": 1}, "words": {"weight": 3}}}
SAFE = {"components": {"words": {"weight": 0}}, "gates": {"safe": {"component": "words", "at_least": 0.6}}}


def only(frame):
    return frame.row(0, named=True)


@pytest.mark.parametrize(
    "policy",
    [
        {
            "rule": "macro",
            "excluded": {"sums": ["3"]},
            "keys": {"words": {"0": 1}},
            "pins": {"sums": {"1": 4}},
        },
        {"composite": {**ANCHORED, "aggregate": "geometric", "clamp": "both"}},
        {"composite": {"aggregate": "win-rate"}},
        {"composite": SAFE},
    ],
    ids=["edited", "geometric", "win rate", "gate"],
)
def test_a_saved_edition_gives_the_reference_models_their_own_scores(reference, items, policy, tmp_path):
    audit = benchtui.load(reference, items).with_policy(**policy)
    audit.freeze().save(tmp_path / "e")
    scored = Edition.load(tmp_path / "e").score(reference).join(audit.leaderboard(), on="model")
    assert scored["score"].to_list() == pytest.approx(scored["weighted"].to_list())
    assert scored["place"].to_list() == scored["rank_weighted"].to_list()
    if policy.get("composite") != {"aggregate": "win-rate"}:  # there, the edition holds the rivals still
        assert scored["score_lo"].to_list() == pytest.approx(scored["weighted_lo"].to_list())


def test_new_data_changes_no_weight(freeze, new):
    edition = freeze(rule="macro")
    expected = new.group_by("task").agg(pl.col("score").mean())["score"].mean()
    more = [
        new.with_columns(task=pl.lit("other"), item=pl.int_range(40).cast(str)),
        new[:1].with_columns(item=pl.lit("99")),
    ]
    scored = only(edition.score(pl.concat([new, *more])))
    assert (scored["score"], scored["coverage"]) == (pytest.approx(expected), 1)
    assert scored["score_lo"] < expected < scored["score_hi"] and "Ignored 1 task" in scored["notes"]


@pytest.mark.parametrize(("missing", "placed"), [("common", False), ("renormalize", True)])
def test_missing_items_are_not_wrong(freeze, new, missing, placed):
    with pytest.warns(UserWarning) as caught:
        scored = only(freeze(rule="uniform", composite={"missing": missing}).score(new[10:]))
    assert "10 for new (first: sums 0)" in str(caught[0].message)
    assert (scored["score"], scored["coverage"]) == pytest.approx((new[10:]["score"].mean(), 0.75))
    assert (scored["place"] is not None) == placed


def test_a_strict_edition_gives_an_incomplete_model_no_score(freeze, new):
    with pytest.warns(UserWarning, match="no score"):
        assert only(freeze(composite={"missing": "no-rank"}).score(new[1:]))["score"] is None
    with pytest.raises(InputError, match="refuses incomplete"):
        freeze(composite={"missing": "block"}).score(new[1:])


def test_a_corrected_key_is_applied_to_responses_in_any_order_of_options(freeze, items, new):
    """Item 0's key moves from w0 to x0, which this model chose. It is right on all the others."""
    edition = freeze(rule="uniform", keys={"sums": {"0": 1}})
    first = pl.int_range(40) == 0
    picks, letters = items["answer"].clone().scatter(0, 1), pl.Series(list("ABCD"))
    new = new.with_columns(score=(~first).cast(float), response=letters[picks])
    assert only(edition.score(new))["score"] == pytest.approx(1)
    shuffled = items.with_columns(pl.col("choices").list.reverse(), answer=3 - pl.col("answer"))
    assert only(edition.score(new.with_columns(response=letters[3 - picks]), shuffled))[
        "score"
    ] == pytest.approx(1)
    by_letter = new.with_columns(response=letters[(3 - picks).scatter(0, 1)])
    assert only(edition.score(by_letter, shuffled))["score"] == pytest.approx(39 / 40)
    with pytest.warns(UserWarning, match="missing, not wrong"):
        scored = only(edition.score(new.drop("response")))
    assert (scored["score"], scored["coverage"], scored["place"]) == pytest.approx((1, 39 / 40, 1))
    mended = items.with_columns(answer=pl.when(first).then(1).otherwise("answer"))
    assert only(edition.score(new.drop("response").with_columns(score=1.0), mended))["coverage"] == 1


def test_items_are_found_by_content_and_edited_ones_do_not_count(freeze, items, new):
    edition, moved = freeze(rule="macro"), pl.col("item").reverse().over("task")
    respaced = items.with_columns(moved, pl.col("text").str.replace(" ", "\n "))
    with pytest.warns(UserWarning, match="40 items .* under other ids"):
        assert (
            only(edition.score(new.with_columns(moved), respaced))["score"]
            == only(edition.score(new))["score"]
        )
    edited = items.with_columns(pl.col("text").replace("Secret question 2?", "Another?"))
    with pytest.warns(UserWarning) as caught:
        assert only(edition.score(new, edited))["items"] == 39
    assert any("1 item (sums 2) with other content" in str(each.message) for each in caught)
    reformatted = items.with_columns(text="Q: " + pl.col("text"))
    with pytest.raises(InputError, match="add --by-id"):
        edition.score(new, reformatted)
    assert only(edition.score(new, reformatted, by_id=True))["items"] == 40


def test_gates_stand_outside_the_score(freeze, new):
    edition = freeze(composite=SAFE)
    right_on = {
        task: new.with_columns(score=(pl.col("task") == task).cast(float)) for task in ("sums", "words")
    }
    assert [edition.score(table).select("score", "gates").row(0) for table in right_on.values()] == [
        (pytest.approx(1), "fail"),
        (0, "pass"),
    ]
    assert only(edition.score(right_on["words"][:-1]))["gates"] == "inconclusive"
    assert only(freeze(10, composite=SAFE).score(right_on["words"]))["gates"] == "inconclusive"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.col("task") + "_v2", "none of the edition's items"),
        (pl.col("score") * 100, "from 0 to 1"),
    ],
)
def test_results_that_do_not_fit_are_refused(freeze, new, change, message):
    with pytest.raises(InputError, match=message):
        freeze().score(new.with_columns(change))


def test_fractions_on_an_edition_of_percentages_draw_a_warning(reference, new):
    edition = benchtui.load(reference.with_columns(pl.col("score") * 100)).freeze()
    with pytest.warns(UserWarning, match="from 0 to 100"):
        edition.score(new)


def test_a_small_edition_estimates_the_normalised_score(freeze, new):
    """A model that is right on every sum and no word scores (1 + 3 * -1/3) / 4."""
    edition = freeze(12, composite=ANCHORED)
    assert edition.items().height == 12 and any("stratified" in text for text in edition.warnings())
    assert edition.fingerprint == freeze(12, composite=ANCHORED).fingerprint
    assert (
        edition.items()["item"].to_list() != freeze(12, composite=ANCHORED, seed=1).items()["item"].to_list()
    )
    scored = only(edition.score(new.with_columns(score=(pl.col("task") == "sums").cast(float))))
    assert scored["estimated"] and scored["score"] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("size", "policy", "message"),
    [
        (40, {}, "save nothing"),
        (1.5, {}, "whole number"),
        (9, {"composite": {"aggregate": "minimum"}}, "minimum"),
    ],
)
def test_a_size_that_cannot_be_drawn_is_refused(freeze, size, policy, message):
    with pytest.raises(InputError, match=message):
        freeze(size, **policy)
