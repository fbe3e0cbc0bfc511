"""A reading is checked against its source, and what a refusal suggests has been tried."""

import re
import shlex

import pytest

from benchtui.errors import InputError
from benchtui.sources.totals import agrees
from tests.sources.layouts.twins import (
    ANSWERS,
    IDS,
    KEYS,
    PASSES,
    RIGHT,
    csv,
    question,
    quiz,
    runs,
    said,
)
from tests.sources.results import means
from tests.sources.results import said as told


def first_advice(message):
    """The first options that a message suggests, as arguments of `open_sources`."""
    words = shlex.split(re.search(r"(?:add|Try) (--.*?), which gives", message)[1])
    given = {"mapping": {}, "select": {}, "recode": {}}
    for flag, value in zip(words[::2], words[1::2], strict=True):
        name, _, text = value.partition("=")
        given |= {"samples": value} if flag == "--samples" else {}
        given.get({"--map": "mapping"}.get(flag, flag[2:]), {}).update({name: text}) if text else None
    return given


REFUSED = {
    "ids that differ": (
        {
            f"{model}.jsonl": [{"id": f"{model}{n}", "score": own[n]} for n in range(8)]
            for model, own in PASSES.items()
        },
        "share no item",
    ),
    "no ids": (runs("{}.jsonl", lambda n, passed: {"reply": "x", "score": passed}), "names the item"),
    "unknown names": (
        runs("{}.jsonl", lambda n, passed: {"case_id": n, "out": {"merit": passed}, "ms": 0.5}),
        "names the item",
    ),
    "two metrics": (
        runs("{}.csv", lambda n, passed: {"id": n, "strict": passed, "loose": passed}, csv),
        "look like metrics",
    ),
    "nothing right": (
        runs("{}.jsonl", lambda n, passed: {"id": n, "gold": f"x{n}", "pred": "y", "points": passed}),
        "every model would score 0",
    ),
    "keys from 1, with no options": (
        runs("{}.jsonl", lambda n, passed: {"id": n, "gold": KEYS[n] + 1, "pred": said(n, passed)}),
        "--map score=",
    ),
    "a key for each model": (
        {
            f"{model}.jsonl": [
                {"id": n, "gold": "AB"[at], "pred": "AB"[at] if own[n] else "C"} for n in range(8)
            ]
            for at, (model, own) in enumerate(PASSES.items())
        },
        "different keys for 8 of their 8 items",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_the_first_advice_gives_the_right_leaderboard(opened, case):
    files, cause = REFUSED[case]
    with pytest.raises(InputError, match=cause) as refusal:
        opened(files)
    assert "which gives 2 models on 8 items" in str(refusal.value)
    assert means(opened(files, **first_advice(str(refusal.value)))) == RIGHT


def test_many_models_on_one_item_are_refused(opened):
    with pytest.raises(InputError, match=r"8 models .* on one item.*gives 1 model on 8 items"):
        opened({"s.csv": csv(quiz(lambda n: {"id": "run 1", "system": IDS[n], "score": n % 2}))})


def test_advice_that_fails_is_not_given(opened):
    table = "id,prompt,score\n1,x,1\n1,x,0\n1,y,1\n2,x,huge\n"
    with pytest.raises(InputError) as refusal:
        opened({"m.csv": table})
    assert "which gives" not in str(refusal.value)


def document(accuracy, scores=(1, 0, 0)):
    return {
        "m.json": {
            "accuracy": accuracy,
            "results": [{"id": n, "correct": own} for n, own in enumerate(scores)],
        }
    }


def test_a_stated_total_is_reproduced_or_refused(opened):
    assert "reproduce its own accuracy, 33.3" in told(opened(document(33.3)), "read")
    with pytest.raises(
        InputError, match=r"states its accuracy as 0\.5, but its 3 scores in 'correct' average 0\.3333"
    ):
        opened(document(0.5))
    assert means(opened(document(0.5), mapping={"total": "none"})) == {"m": 0.3333}


def test_an_evals_log_with_other_events_and_no_total(opened):
    events = [
        {"event_id": n, "sample_id": n // 2, "type": kind, "data": data}
        for n, (kind, data) in enumerate(
            pair for own in (1, 0) for pair in (("sampling", {}), ("metrics", {"score": own}))
        )
    ]
    assert means(opened({"m.jsonl": [{"final_report": {"accuracy": "n/a"}}, *events]})) == {"m": 0.5}


def test_the_user_may_count_otherwise_than_the_file(opened):
    files = document(0.25, (1, None, 0, 0))
    assert means(opened(files)) == {"m": 0.25}
    data = opened(files, recode={"null": "missing"})
    assert means(data) == {"m": 0.3333} and "states its accuracy as 0.25" in told(data)


def test_empty_verdicts_draw_a_warning_with_the_option(opened):
    files = {"m.csv": "id,passed\n1,true\n2,\n3,false\n4,\n"}
    assert re.search(
        r"2 scores .*empty.*--recode null=0, which gives 1 model on 4 items \(m 0.25\)", told(opened(files))
    )


@pytest.mark.parametrize(
    ("stated", "ours", "same"),
    [
        (0.33, 1 / 3, True),
        (0.5, 0.54, False),
        ("33.33%", 1 / 3, True),
        (33, 1 / 3, True),
        (1, 0.01, False),
        (0.34, 1 / 3, False),
        (7.25, 7.254, True),
    ],
)
def test_a_total_is_compared_to_the_digits_written(stated, ours, same):
    assert agrees(stated, ours) == same


def test_letters_are_not_graded_by_an_order_that_no_model_saw(opened):
    items = quiz(
        lambda n: {"id": IDS[n], "question": question(n), "correct_answer": "a", "wrong1": "b", "wrong2": "c"}
    )
    with pytest.raises(InputError, match="not the order in which the model saw them"):
        opened({"q.jsonl": items, **ANSWERS})


def test_a_models_file_is_not_lost_in_silence(opened):
    files = runs("f/{}.csv", lambda n, passed: {"id": n, "score": passed}, csv)
    data = opened({**files, "f/lark.csv": csv(quiz(lambda n: {"id": n, "merit": n % 2}))}, ["f"])
    assert means(data) == RIGHT and "lark.csv, beside it, has no score" in told(data)


def test_a_cost_on_a_score_table_is_used_or_refused(opened):
    table = "model,id,score,price\na,1,1,5\nb,1,0,{}\n"
    assert opened({"s.csv": table.format(5)}, mapping={"cost": "price"}).items["cost"].to_list() == [5]
    with pytest.raises(InputError, match="write --map usd=price"):
        opened({"s.csv": table.format(6)}, mapping={"cost": "price"})
    runs = opened({"s.csv": table.format(6)}, mapping={"usd": "price"}).scores.runs
    assert sorted(runs.frame("usd").collect()["usd"]) == [5, 6]
    assert opened({"m.csv": "id,score,cost\n1,1,5\n"}, mapping={"cost": "cost"}).items["cost"].to_list() == [
        5
    ]
