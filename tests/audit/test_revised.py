"""Scores under corrected keys, against the scores that each made-up grader gives with those keys."""

import numpy as np
import polars as pl
import pytest

import benchtui
from benchtui.audit import revised
from benchtui.audit.items.queues import queue
from benchtui.audit.items.suspects import suspects
from benchtui.audit.models.one_model import model_results
from benchtui.benchmark.answers import parse_key
from benchtui.benchmark.decisions import Correction, Decisions
from benchtui.errors import InputError

ITEMS, OPTIONS = 20, ["red", "green", "blue", "grey"]
KEYS = np.arange(ITEMS) % 4
#: Items by models. Each model names the key on most items.
PICKS = np.where(np.random.default_rng(0).random((ITEMS, 3)) < 0.6, KEYS[:, None], (KEYS[:, None] + 1) % 4)
PICKS[:2] = [[1, 1, 0], [2, 3, 2]]
NEW = {0: 1, 1: 2}
FORMS = {
    "letter": "{}",
    "boxed": "It is not A. So we get $\\boxed{{{}}}$",
    "boxed text": "\\boxed{{\\text{{{}}}}}",
    "tagged": "<think>A or B?</think><answer>{}</answer>",
    "stated": "A. is tempting, but no.\nANSWER: {}",
    "in brackets": "I think the answer is ({}). D is a trap.",
    "changed its mind": "The answer is E. No, wait. **Answer:** {}",
    "closing": "Of them all I would pick {}.",
}


def opened(folder, runs, keys=KEYS, **items):
    items = items or {"choices": [OPTIONS] * ITEMS, "answer": keys}
    pl.DataFrame({"item": range(ITEMS), "text": map(str, range(ITEMS)), **items}).write_parquet(
        folder / "items.parquet"
    )
    pl.DataFrame(runs).write_parquet(folder / "scores.parquet")
    return benchtui.load(folder / "items.parquet", folder / "scores.parquet")


def runs_of(form="{}", picks=PICKS, keys=KEYS):
    return [
        {
            "item": item,
            "model": f"m{model}",
            "score": float(pick == keys[item]),
            "response": form.format("ABCD"[pick]),
        }
        for (item, model), pick in np.ndenumerate(picks)
    ]


def under(audit, keys):
    return audit.with_decisions(Decisions(corrections={row: Correction(key) for row, key in keys.items()}))


def values(audit, keys={}):  # noqa: B006
    return revised.scores(under(audit, keys)).values


def with_keys(new):
    return np.array([new.get(item, key) for item, key in enumerate(KEYS)])


def means(audit):
    return pl.DataFrame(audit.ranks()["models"]).sort("model")["uniform"]


def warnings(audit):
    return " ".join(note.detail for note in audit.dataset.notes if note.status == "warning")


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_corrected_key_gives_what_the_grader_would(tmp_path, form):
    audit = opened(tmp_path, runs_of(form))
    assert (values(audit, NEW) == (with_keys(NEW)[:, None] == PICKS)).all() and not warnings(audit)


@pytest.mark.parametrize("form", ["{}", FORMS["boxed"]])
def test_scores_under_an_older_key_are_regraded_and_the_same_keys_change_nothing(tmp_path, form):
    audit = opened(tmp_path, runs_of(form), with_keys(NEW))
    assert (values(audit) == (with_keys(NEW)[:, None] == PICKS)).all()
    assert "The scores on 2 items" in warnings(audit) and "5 scores changed" in warnings(audit)
    assert (values(audit, NEW) == values(audit)).all()
    assert (values(audit, {0: 0, 1: 1}) == (KEYS[:, None] == PICKS)).all()


def test_keys_that_contradict_most_scores_are_applied_only_when_the_analyst_gives_them(tmp_path):
    shifted = (KEYS + 1) % 4
    audit = opened(tmp_path, runs_of(), shifted)
    assert (values(audit) == (KEYS[:, None] == PICKS)).all() and "the scores stand" in warnings(audit)
    assert (values(audit, dict(enumerate(shifted.tolist()))) == (shifted[:, None] == PICKS)).all()


def test_a_blank_stays_wrong_and_a_response_that_was_not_kept_is_missing(tmp_path):
    runs = pl.DataFrame(runs_of())
    blank = (pl.col("model") == "m0") & (pl.col("score") == 0)
    runs = runs.with_columns(
        pl.when(~blank & ((pl.col("model") != "m1") | (pl.col("item") > 9))).then("response")
    )
    corrected = under(opened(tmp_path, runs), {0: 1})
    np.testing.assert_array_equal(revised.scores(corrected).values[0], [0, np.nan, 0])
    assert "1 score missing" in revised.correction_notices(corrected)[0].text


def test_a_grader_that_the_responses_do_not_reproduce_leaves_the_item_out_for_all(tmp_path):
    runs = runs_of()
    for run in runs[2::3]:  # a judge scored this model's reasoning
        run["score"] = float(run["item"] % 3 == 0)
    corrected = under(opened(tmp_path, runs), {1: 2})
    np.testing.assert_array_equal(revised.scores(corrected).values[1], [1, 0, np.nan])
    others = np.delete(corrected.dataset.scores.values, 1, axis=0).mean(axis=0)
    assert means(corrected).to_list() == pytest.approx(others)
    assert "corrected keys could not be applied to m2" in str(corrected.ranks())


def test_a_form_that_the_grader_refused_is_wrong_under_any_key(tmp_path):
    runs = runs_of()
    for run in runs[:30:3]:
        run.update(response=f"{run['response']}. {OPTIONS['ABCD'.index(run['response'])]}", score=0.0)
    audit = opened(tmp_path, runs)
    assert values(audit, {0: 1})[0].tolist() == [0, 1, 0] and not warnings(audit)


@pytest.mark.parametrize(("rule", "right"), [(None, 2 / 3), ("pass@2", 1), ("pass^2", 1 / 3)])
def test_each_trial_is_regraded(tmp_path, rule, right):
    runs = pl.DataFrame(runs_of()).with_columns(
        trial=pl.col("model").str.tail(1).cast(int), model=pl.lit("m")
    )
    opened(tmp_path, runs)
    audit = benchtui.load(tmp_path / "items.parquet", tmp_path / "scores.parquet", samples=rule)
    assert values(audit, {0: 1})[0, 0] == pytest.approx(right)
    assert audit.dataset.scores.responses.of_item(1)["response"].to_list() == ["C"]
    trials = audit.dataset.scores.runs.fetch(pl.col("row") == 1, "response")
    assert trials.select("trial", "response").rows() == [(0, "C"), (1, "D"), (2, "C")]


def test_a_reply_follows_its_options_text_in_the_order_that_the_model_saw(tmp_path):
    seen = pl.DataFrame(runs_of(FORMS["boxed"])).with_columns(option_order=pl.lit("BCDA"))
    seen = seen.with_columns(response=pl.DataFrame(runs_of(FORMS["boxed"], (PICKS - 1) % 4))["response"])
    assert (values(opened(tmp_path, seen), NEW) == (with_keys(NEW)[:, None] == PICKS)).all()


def test_each_run_keeps_what_was_measured(tmp_path):
    (tmp_path / "runs.csv").write_text(
        "item,model,trial,score,usd,graded,transcript\n"
        + "".join(f"{n // 2},m,try-{n},{n % 2},0.{n + 1},{n > 0},t{n}.json\n" for n in range(4))
    )
    runs = benchtui.load(tmp_path / "runs.csv").dataset.scores.runs
    assert runs.frame("usd", "seconds").collect()["usd"].sum() == pytest.approx(1)
    assert runs.fetch(pl.col("row") == 0, "graded", "transcript").rows() == [
        (0, "m", 1, 0, False, "t0.json"),
        (0, "m", 2, 1, True, "t1.json"),
    ]


def test_a_free_text_answer_without_digits_is_corrected(tmp_path):
    runs = [run | {"response": OPTIONS[pick]} for run, pick in zip(runs_of(), PICKS.flat, strict=True)]
    audit = opened(tmp_path, runs, answer_text=[OPTIONS[key] for key in KEYS])
    assert values(audit, {0: "Green."})[0].tolist() == [1, 1, 0]


def test_a_score_that_is_the_keys_probability_becomes_the_new_keys(tmp_path):
    shares = np.random.default_rng(0).dirichlet(np.ones(4), ITEMS)
    runs = {
        "item": range(ITEMS),
        "model": "m",
        "score": shares[range(ITEMS), KEYS],
        "option_probs": shares.tolist(),
    }
    new = values(opened(tmp_path, runs), {0: 1, 1: (0, 3)})[:2, 0]
    assert new == pytest.approx([shares[0, 1], shares[1, 0] + shares[1, 3]])
    assert np.isnan(values(opened(tmp_path, runs | {"score": runs["score"] / 2}), {0: 1})[0, 0])


@pytest.mark.parametrize(
    "text", ["no digits", "", None, "\\boxed{}", "ANSWER:", "İ\x00 " * 2000], ids=range(6)
)
def test_the_only_response_may_say_anything(text):
    for key in ({"answer_text": "Oslo"}, {"choices": [OPTIONS], "answer": 0}):
        runs = pl.DataFrame({"item": [1], "model": "m", "score": 0, "response": pl.Series([text], dtype=str)})
        audit = benchtui.load(runs, pl.DataFrame({"item": [1], "text": "?", **key}))
        assert not values(audit, {0: 1 if "choices" in key else "Rome"}).item() > 0


def test_either_of_two_keys_is_right(tmp_path):
    assert values(opened(tmp_path, runs_of()), {0: (0, 2), 1: (2, 3)})[:2].tolist() == [[0, 0, 1], [1, 1, 1]]


@pytest.mark.parametrize("choices", [True, False])
def test_several_letters_match_in_any_spelling(tmp_path, choices):
    said = ["AC", "C, A", "a and c", "['A', 'C']", "ANSWER: A, C", "A", "ABC"]
    runs = [
        {"item": item, "model": f"m{model}", "response": text}
        for item in range(ITEMS)
        for model, text in enumerate(said)
    ]
    more = {"choices": [OPTIONS] * ITEMS} if choices else {}
    audit = opened(tmp_path, runs, answer=["A,C", "CA", *"A" * (ITEMS - 2)], **more)
    assert values(audit)[:3].tolist() == [[1, 1, 1, 1, 1, 0, 0]] * 2 + [[0, 0, 0, 0, 0, 1, 0]]
    assert values(audit, {0: parse_key("c+b+a", 4)})[0].tolist() == [0, 0, 0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    "form", ["{}", "So 3 more make \\boxed{{{}}}.", "3 + 4 = 7\n#### {}", "That makes {} eggs."]
)
def test_a_free_text_answer_is_corrected(tmp_path, form):
    runs = [
        run | {"response": form.format(f"{1000 + pick:,}")}
        for run, pick in zip(runs_of(), PICKS.flat, strict=True)
    ]
    audit = opened(tmp_path, runs, answer_text=[str(1000 + key) for key in KEYS])
    assert (values(audit, {0: "1001", 1: "1002.0"}) == (with_keys(NEW)[:, None] == PICKS)).all()
    assert revised.items(under(audit, {0: "1001"}))["answer_text"][:2].to_list() == ["1001", "1001"]


@pytest.mark.parametrize(
    ("typed", "key"), [("b", 1), ("D,B", (1, 3)), ("(B) or d.", (1, 3)), ("B, B", 1), ("c + a", "A+C")]
)
def test_a_key_is_typed_in_any_way(typed, key):
    assert parse_key(typed, 4) == key


@pytest.mark.parametrize("typed", ["E", "1", "BD", ",", " "])
def test_a_key_that_is_no_option_is_refused(typed):
    with pytest.raises(InputError, match="letter"):
        parse_key(typed, 4)


def test_half_right_is_unsolved_everywhere():
    frame = pl.DataFrame({"item": range(3), **{f"gpt-{n}": [0.5, 1, 0] for n in range(10)}})
    audit = benchtui.load(frame)
    assert queue(audit, "solved-by-none").rows.tolist() == [0, 2]
    assert sorted(model_results(audit, "gpt-0").wrong["row"]) == [0, 2]


def test_where_lower_is_better_the_worst_item_is_the_suspect():
    frame = pl.DataFrame(
        {"task": "wer", "item": range(4), **{f"gpt-{n}": [0.0, 0.2, 0.9, 0.1] for n in range(10)}}
    )
    audit = benchtui.load(frame).with_policy(composite={"components": {"wer": {"direction": "lower"}}})
    assert suspects(audit).rows.tolist() == [2]
    assert queue(audit, "solved-by-none").rows.tolist() == [2]


def test_a_key_corrected_on_mmlu_pro_moves_the_leaderboard_as_polars_says(shared):
    paths = [shared / f"leaderboards/mmlu-pro-{name}.parquet" for name in ("29-models", "items")]
    runs = (
        pl.read_parquet(paths[0]).filter(pl.len().over("model") > 11_500).filter(pl.len().over("item") == 28)
    )
    wrong = runs.filter(pl.col("score") == 0, pl.col("response").str.len_chars() == 1)
    new = wrong.group_by("task", "item", new="response").len().sort("len", "item").unique("item", keep="last")
    new = new.sort("len", "item").tail(200)
    score = (
        pl.when(pl.col("new").is_null()).then("score").otherwise(pl.col("response").eq_missing(pl.col("new")))
    )
    right = runs.join(new, on=["task", "item"], how="left").group_by("model").agg(score.mean()).sort("model")
    keys = {}
    for task, item, letter, _ in new.iter_rows():
        keys.setdefault(task, {})[str(item)] = ord(letter) - ord("A")
    audit = benchtui.load(*paths)
    before, after = (means(each).drop_nulls() for each in (audit, audit.with_policy(keys=keys)))
    assert after.to_list() == pytest.approx(right["score"].to_list(), abs=1e-12)
    assert (after - before).min() > 0.005 and "fit another key" not in warnings(audit)
