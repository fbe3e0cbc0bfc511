"""Layouts that no record knows, under names of their own."""

import json

import pytest

from tests.sources.layouts.twins import (
    ANSWERS,
    IDS,
    ITEMS,
    KEYS,
    PASSES,
    RIGHT,
    csv,
    letter,
    options,
    question,
    quiz,
    runs,
    said,
)
from tests.sources.results import means
from tests.sources.results import said as told


def marks(n):
    return [int(at == KEYS[n]) for at in range(4)]


QUIZZES = {
    "object of options": lambda n: {
        "choices": dict(zip("abcd", options(n), strict=True)),
        "gold": letter(n).lower(),
    },
    "options numbered from 1": lambda n: {
        "options": dict(zip("1234", options(n), strict=True)),
        "answer": str(KEYS[n] + 1),
    },
    "marked options": lambda n: {"truth": dict(zip(options(n), marks(n), strict=True))},
    "options beside marks": lambda n: {"mc": {"choices": options(n), "labels": marks(n)}},
    "flagged objects": lambda n: {
        "options": [{"body": text, "right": at == KEYS[n]} for at, text in enumerate(options(n))]
    },
    "nested": lambda n: {"question": {"text": question(n), "options": options(n)}, "key": letter(n)},
    "short columns": lambda n: (
        {f"alt_{at}": text for at, text in zip("abcd", options(n), strict=True)} | {"right_option": KEYS[n]}
    ),
    "numbered columns": lambda n: (
        {f"ans{at + 1}": text for at, text in enumerate(options(n))} | {"label": KEYS[n] + 1}
    ),
    "empty answer": lambda n: {"options": options(n), "answer": "", "gold_label": letter(n)},
    "key in a list": lambda n: {"options": options(n), "answer": [KEYS[n]]},
    "flags": lambda n: {"options": options(n), "answer": letter(n), "visual": n % 2, "reviewed": n > 2},
}


@pytest.mark.parametrize("form", QUIZZES)
def test_a_quiz_opens_with_its_options_and_keys(opened, form):
    items = quiz(lambda n: {"id": IDS[n], "question": question(n)} | QUIZZES[form](n))
    data = opened({"quiz.jsonl": items, **ANSWERS})
    assert data.items.select("text", "choices", "answer").rows() == quiz(
        lambda n: (question(n), options(n), KEYS[n])
    )
    assert means(data) == RIGHT


def test_wrong_answers_in_columns_or_a_list(opened):
    for wrong in ({"distractor1": "b", "distractor2": "c"}, {"incorrect_answers": ["b", "c"]}):
        items = opened({"q.jsonl": [{"question": "Which?", "correct_answer": "a", **wrong}]}).items
        assert items.select("choices", "answer").row(0) == (["a", "b", "c"], 0)


def total(name):
    return lambda rows, model: {"summary": {name: RIGHT[model]}, "rows": rows}


def cell(n, model):
    return {"ok_score": PASSES[model][n], "output": said(n, PASSES[model][n])}


RESULTS = {
    "boxed solutions": {
        "test.jsonl": quiz(
            lambda n: {"id": IDS[n], "problem": question(n), "gold": f"So it is $\\boxed{{{n}}}$."}
        ),
        **runs("{}.jsonl", lambda n, passed: {"id": IDS[n], "prediction": str(n + 1 - passed)}),
    },
    "a named verdict": runs(
        "{}.csv", lambda n, passed: {"id": n, "answer": "A", "prediction": "A", "judged": passed}, csv
    ),
    "an unnamed verdict": runs(
        "{}.csv", lambda n, passed: {"id": n, "answer": "A", "prediction": "A", "circ": passed}, csv
    ),
    "a score that differs": runs(
        "{}.json", lambda n, passed: {"qid": n, "question": question(n), "level": n % 2, "merit": passed}
    ),
    "a score in an object": runs(
        "{}.jsonl", lambda n, passed: {"id": n, "eval": {"ms": 0.5, "passed": bool(passed)}}
    ),
    "a run's id": {
        f"{model}.jsonl": [{"id": f"{model}{n}", "problem_id": n, "score": own[n]} for n in range(8)]
        for model, own in PASSES.items()
    },
    "a run's id in one table": {
        "all.jsonl": [
            {"id": f"{model}{n}", "task_id": n, "model": model, "score": own[n]}
            for model, own in PASSES.items()
            for n in range(8)
        ]
    },
    "null as failure": runs(
        "{}.json",
        lambda n, passed: {"id": n, "ok": True if passed else None if n % 2 else False},
        total("success_rate"),
    ),
    "events": runs(
        "{}.jsonl",
        lambda n, passed: [
            {"event": "ask", "id": n, "body": {"prompt": "?"}},
            {"event": "grade", "id": n, "body": {"passed": passed}},
        ],
        lambda rows, model: [{"meta": {"accuracy": RIGHT[model]}}, *(line for pair in rows for line in pair)],
    ),
    "failures only": {
        "ids.csv": "id\n" + "\n".join(IDS),
        **runs(
            "{}.jsonl",
            lambda n, passed: None if passed else {"id": IDS[n], "ok": False, "why": "wrong lock"},
            lambda rows, model: [{"acc": RIGHT[model], "n": 8}, *filter(None, rows)],
        ),
    },
    "trials with seeds": runs(
        "{}.json",
        lambda n, passed: [
            {"id": f"{n}-{at}", "task_id": n, "attempt": at, "seed": 7 + at, "info": {"reward": passed}}
            for at in (0, 1)
        ],
        lambda rows, model: {"runs": [row for pair in rows for row in pair]},
    ),
    "seeds in each file": runs(
        "{}.jsonl",
        lambda n, passed: [{"id": n, "seed": at, "score": passed} for at in (0, 1)],
        lambda rows, model: [row for pair in rows for row in pair],
    ),
    "measured samples": runs(
        "{}.jsonl",
        lambda n, passed: [{"id": n, "reward": passed, "hops": (n + 3 * at) % 7} for at in range(3)],
        lambda rows, model: [row for own in rows for row in own],
    ),
    "trial names": runs(
        "{}.json",
        lambda n, passed: (f"{IDS[n]}__a{n}Xy{passed}Qz", passed),
        lambda rows, model: {
            "job": {
                "rewards": {f"{score}.0": [name for name, own in rows if own == score] for score in (0, 1)}
            }
        },
    ),
    "games": runs(
        "{}.jsonl",
        lambda n, passed: {
            "uid": n,
            "rounds": [{"verdict": own} for own in (["B>>A", "A>B"] if passed else ["A>B", "B>A"])],
        },
    ),
    "an object per model": {
        "s.jsonl": quiz(lambda n: {"id": n} | {model: cell(n, model) for model in PASSES})
    },
    "a verdict per cell": {
        "s.csv": csv(
            quiz(
                lambda n: (
                    {"city": n}
                    | {model: f"[{'PASS' if own[n] else 'FAIL'}] x" for model, own in PASSES.items()}
                )
            )
        )
    },
    "run folders": {
        f"{model}/2030-01-0{at}/out.jsonl": [{"id": n, "score": own[n]} for n in range(8)]
        for at, (model, own) in enumerate(PASSES.items())
    },
    "a file per sample": {
        f"{model}/gen_{at}.jsonl": [{"id": n, "input": question(n), "score": own[n]} for n in range(8)]
        for model, own in PASSES.items()
        for at in range(3)
    },
    "a folder per seed": {
        f"{model}/seed{at}/out.jsonl": [{"id": n, "score": own[n]} for n in range(8)]
        for model, own in PASSES.items()
        for at in range(2)
    },
    "model and task in the name": {
        f"{model}_{task}.jsonl": [
            {"id": n, "input": question(n + start), "score": own[n + start]} for n in range(4)
        ]
        for model, own in PASSES.items()
        for task, start in (("old_locks", 0), ("new", 4))
    },
    "a chat template each": {
        f"{model}.jsonl": [{"id": n, "input": form.format(question(n)), "score": own[n]} for n in range(8)]
        for (model, own), form in zip(PASSES.items(), ("<user>{}</user>", "[INST] {} [/INST]"), strict=True)
    },
    "a note on the items": {
        **runs("{}.jsonl", lambda n, passed: {"id": n, "score": passed}),
        "review.jsonl": quiz(lambda n: {"id": n, "key_is_correct": n != 3}),
    },
    "answers that are outputs": {
        **ITEMS,
        **runs("{}.jsonl", lambda n, passed: {"id": IDS[n], "answer": said(n, passed)}),
    },
}


@pytest.mark.parametrize("form", RESULTS)
def test_results_give_the_same_leaderboard(opened, form):
    data = opened(RESULTS[form])
    assert means(data) == RIGHT and data.items.height == 8


def test_settings_that_ask_the_same_questions_are_neither_tasks_nor_samples(opened):
    rows = quiz(lambda n: {"id": n, "input": question(n), "score": n % 2})
    data = opened({f"{model}/{shots}shot.jsonl": rows for model in "ab" for shots in (0, 5)})
    assert data.scores.models == ("a/0shot", "a/5shot", "b/0shot", "b/5shot") and data.items.height == 8


def test_files_with_other_questions_are_one_models_tasks(opened):
    files = {
        f"wren/{task}.jsonl": [{"id": n, "input": question(n + start), "score": 1} for n in range(4)]
        for task, start in (("art", 0), ("law", 4))
    }
    data = opened(files)
    assert data.scores.models == ("wren",) and data.items.height == 8 and "--map model=@file" in told(data)


def test_keys_count_alike_in_every_file(opened):
    def subject(name, keys):
        return {
            f"{name}.csv": csv(
                [
                    {"id": f"{name}{n}", "question": n, "A": "w", "B": "x", "C": "y", "answer": key}
                    for n, key in enumerate(keys)
                ]
            )
        }

    assert opened(subject("a", [1, 2]) | subject("b", [3, 1])).items["answer"].to_list() == [0, 1, 2, 0]
    assert opened(subject("a", [1, 2]) | subject("b", [0, 1])).items["answer"].to_list() == [1, 2, 0, 1]
    assert opened(subject("a", [1, 2]), mapping={"keys_from": "1"}).items["answer"].to_list() == [0, 1]


def test_headerless_files_are_a_task_each(opened):
    rows = {"art": "Who drew it?,A,B,C,D,A\nWhich is true?,w,x,y,z,D\n", "law": "Which is true?,e,f,g,h,B\n"}
    items = opened({f"test/{name}_test.csv": text for name, text in rows.items()}, ["test"]).items
    assert items.select("task", "item", "answer").rows() == [
        ("art", "0", 0),
        ("art", "1", 3),
        ("law", "0", 1),
    ]


def test_a_headerless_quiz_may_number_its_keys_and_end_in_a_comma(opened):
    items = opened({"q.csv": "Who drew it?,w,x,y,3,\nWhich is true?,w,x,y,1,\n"}).items
    assert items.select("text", "answer").rows() == [("Who drew it?", 2), ("Which is true?", 0)]


def test_quizzes_with_no_ids_are_tasks_unless_they_ask_the_same(opened):
    one, other = "question,answer\nWho?,a\nWhy?,b\n", "question,answer,note\nHow?,c,x\n"
    assert set(opened({"a/task.csv": one, "b/task.csv": other}).items["task"]) == {"a", "b"}
    assert opened({"first.csv": one, "revised.csv": one}).items["task"].to_list() == ["all", "all"]


def test_ids_can_be_set_aside_for_the_questions(opened):
    rows = quiz(lambda n: {"id": 7 - n, "question": question(n), "pred": letter(n)})
    assert means(opened({**ITEMS, "m.jsonl": rows}, mapping={"item": "none"})) == {"m": 1}


def test_a_repeated_question_is_an_item_of_its_own(opened):
    data = opened({"q.csv": "question,A,B,answer\nWho?,x,y,A\nWhy?,x,y,A\nWho?,x,y,B\n"})
    assert data.items.select("item", "answer").rows() == [("Who?", 0), ("Who? (2)", 1), ("Why?", 0)]


def test_shuffled_options_in_one_table_keep_their_key(opened):
    rows = [
        {
            "model": model,
            "id": 1,
            "question": "Who?",
            "choices": order,
            "answer": order.index("x"),
            "pred": "A",
        }
        for model, order in (("a", ["x", "y", "z"]), ("b", ["z", "x", "y"]))
    ]
    data = opened({"s.jsonl": rows})
    assert data.items.select("choices", "answer").row(0) == (["x", "y", "z"], 0) and not told(data).count(
        "differs"
    )
    assert data.scores.responses.chosen.tolist() == [[0, 2]] and means(data) == {"a": 1, "b": 0}


def test_one_odd_spelling_loses_no_question(opened):
    data = opened({"s.csv": "model,id,question,score\na,1,Who is it?,1\nb,1,Who\u00a0is it?,0\na,2,Why?,1\n"})
    assert data.items["text"].to_list() == ["Who is it?", "Why?"]


def test_lists_of_failures_by_task_may_be_empty(opened):
    files = {}
    for model, failed in (("wren", {"art": [0, 1], "law": [1]}), ("kite", {"art": [], "law": [0]})):
        for task, ids in failed.items():
            summary = {"accuracy": 1 - len(ids) / 2, "correct_count": 2 - len(ids), "total_count": 2}
            lines = [summary, *({"id": f"{task}{n}", "model_name": model, "valid": False} for n in ids)]
            files[f"out/score/{model}/{task}_score.json"] = "\n".join(map(json.dumps, lines))
            lines = [{"id": f"{task}{n}", "result": "f()", "input_token_count": 9} for n in (0, 1)]
            files[f"out/result/{model}/{task}_result.json"] = "\n".join(map(json.dumps, lines))
    data = opened(files, ["out"])
    assert means(data) == {"wren": 0.25, "kite": 0.75} and data.items["task"].to_list() == [
        "art",
        "art",
        "law",
        "law",
    ]
