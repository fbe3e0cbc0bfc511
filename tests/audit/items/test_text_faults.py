import numpy as np
import polars as pl
import pytest

from benchtui import Audit, load
from benchtui.audit.items.queues import queue
from benchtui.audit.items.text_faults import defects, duplicates, shortcuts, twin_keys_differ, twin_of
from benchtui.benchmark.dataset import Dataset, Scores

PLANETS = ["Mars", "Venus", "Jupiter", "Saturn"]
LARGEST = "Which planet of the solar system has the largest mass?"
TYPES = {"text": pl.String, "choices": pl.List(pl.String), "answer": pl.Int32, "answer_text": pl.String}


def audit_of(*items, tasks=None, scores=None):
    """Each item is its text, choices, answer and answer_text, as far as it has them."""
    table = pl.DataFrame([[*item, None, None, None][:4] for item in items], TYPES, orient="row")
    ids = pl.DataFrame({"task": tasks or ["t"] * len(items), "item": list(map(str, range(len(items))))})
    return Audit(Dataset(ids.with_columns(family="task").hstack(table), scores))


@pytest.mark.parametrize(
    ("twin", "reason"),
    [
        ((f" {LARGEST.upper().replace(' ', '  ')}\n", PLANETS[::-1], 1), "repeats a 0"),
        ((LARGEST, PLANETS, 3), "repeats a 0, with a different key"),
        ((LARGEST.replace("largest", "larggest"), PLANETS, 2), "nearly repeats a 0"),
        ((LARGEST.replace("Which", "What").replace("?", "."), PLANETS, 2), "nearly repeats a 0"),
        ((LARGEST.replace("the solar", "our solar"), PLANETS, 2), "nearly repeats a 0"),
        ((LARGEST, ["Earth", *PLANETS[1:]], 2), "nearly repeats a 0"),
    ],
)
def test_a_twin_is_found_across_tasks(twin, reason):
    audit = audit_of((LARGEST, PLANETS, 2), ("Which planet is red?", PLANETS, 0), twin, tasks=["a", "a", "b"])
    found = queue(audit, "duplicates")
    assert (found.rows.tolist(), found.reason(2), found.twin(2)) == ([2], reason, 0)
    assert audit.items()["duplicate_of"].to_list() == [None, None, "a/0"]


@pytest.mark.parametrize(
    "items",
    [
        [(f"A shop sells {n} pens at a dollar each. Is the total even?", ["yes", "no"], 0) for n in (2, 4)],
        [(f"Work out the value of the expression 2 {sign} 2.", None, None, "4") for sign in "+*-"],
        [(f"Which of these statements about planets is {word}true?", PLANETS, 0) for word in ("", "not ")],
        [("Which is true?", [f"{name} is red", f"{name} is blue", "Neither"], 2) for name in PLANETS],
        [
            (f"Answer yes or no. Is it true that {name} goes round the Sun?", ["yes", "no"], 0)
            for name in PLANETS
        ],
        [
            (f"Give an example of a number that is {word} and explain why.",)
            for word in ("rational", "irrational")
        ],
        [("", PLANETS, 0), ("", PLANETS, 0), (None,), (None,)],
    ],
)
def test_templated_items_are_not_duplicates(items):
    assert (duplicates(audit_of(*items)).original == -1).all()


def test_keys_are_compared_when_the_options_are_part_of_the_text():
    text = f"{LARGEST} A. Mars B. Jupiter"
    assert duplicates(audit_of((text, None, 1), (text, None, 0))).other_key.tolist() == [False, True]


WORDS = ["level", "take", "change", "doctor", "heart", "hear"]


def tasks_of(inputs, **answers):
    items = [(text, None, None, answer(text)) for answer in answers.values() for text in inputs]
    return audit_of(*items, tasks=[name for name in answers for _ in inputs])


@pytest.mark.parametrize(
    "inputs", [WORDS, WORDS[1:2], [f"{word} is the word that is given" for word in WORDS]]
)
def test_one_input_in_tasks_that_ask_different_things_is_no_copy(inputs):
    found = duplicates(tasks_of(inputs, copy=str, reverse=lambda text: text[::-1], upper=str.upper))
    assert (found.original == -1).all()  # not even "level", which reads the same backwards
    assert found.shared_input.sum() == 2 * len(inputs)


def test_tasks_that_ask_the_same_have_twins_and_one_may_have_another_key():
    audit = tasks_of(WORDS, a=str.upper, b=str.title, c=lambda word: word.upper().replace("TAKE", "TOOK"))
    found = duplicates(audit)
    assert found.original.tolist() == [-1] * 12 + list(range(6))
    assert np.flatnonzero(twin_keys_differ(audit)).tolist() == [1, 13]
    assert [twin_of(audit, row) for row in (1, 7, 13)] == [13, None, 1]


def test_the_checkpoint_items_share_inputs(shared):
    audit = load(shared / "training-runs/checkpoint-items.parquet")
    found, items = duplicates(audit), audit.dataset.items
    # What is left are words that two translation tasks really do key differently, such as "haut".
    assert items["task"].gather(found.original[found.other_key]).unique().to_list() == [
        "compositional_translate_fr_eng_lower"
    ]
    assert found.other_key.sum() == 8
    assert found.shared_input.sum() > 4000


def test_a_scored_item_is_not_the_copy_of_an_unscored_one():
    audit = audit_of(*[(LARGEST, PLANETS, 2)] * 3, scores=Scores(("m",), np.array([1, 2]), np.ones((2, 1))))
    assert duplicates(audit).original.tolist() == [1, -1, 1]
    assert queue(audit, "duplicates").rows.tolist() == [2]


@pytest.mark.parametrize(
    ("item", "named"),
    [
        (("Q", ["a", "b", "a "], 0), "repeated option"),
        (("Q", ["a", "", " "], 0), "empty option"),
        (("Q", ["a", "a", None], 3), "key outside the options, repeated option, empty option"),
        (("Q", ["a", "b"], None, "E"), "key outside the options"),
        (("Who is her fiancÃ©?",), "mis-decoded text"),
        (("Q", ["caf\ufffd", "tea"], 0), "mis-decoded text"),
        (("What is $\frac{1}{2}$?",), "lost backslash"),
        (("What is $2 \times 3$?",), "lost backslash"),
        (("What is frac{1}{2}?",), "lost backslash"),
        (("Is $\\frac{1}{2} \\times \\sqrt{2}$ «déjà vu», São Tomé, Привет or 你好?", ["AA", "Aa"], 0), None),
        (("def f():\n\ttext = 1\n\ttimes = 2\neq = 3",), None),
    ],
)
def test_defects(item, named):
    audit = audit_of(item, ("Sound?", ["yes", "no"], 0))
    assert audit.items()["defects"].to_list() == [named, None]
    assert queue(audit, "defects").rows.tolist() == ([0] if named else [])


def test_shortcuts_are_found_only_where_they_were_planted():
    rng, tasks = np.random.default_rng(0), np.repeat(np.arange(100), 60)
    lengths, answers = rng.integers(1, 30, (len(tasks), 4)), rng.integers(4, size=len(tasks))
    answers[:30], answers[60:100] = 2, lengths[60:100].argmax(axis=1)
    items = [("Q", ["x" * n for n in row], key) for row, key in zip(lengths, answers.tolist(), strict=True)]
    tests = shortcuts(audit_of(*items, tasks=list(map(str, tasks))))
    assert tests.filter("significant").select("task", "shortcut", "key", "chance").sort("task").rows() == [
        ("0", "commonest key", 2, 0.25),
        ("1", "longest option", None, 0.25),
    ]
    assert (tests["p"] <= 0.05).sum() > 2
    assert shortcuts(audit_of(("No key",))).is_empty()


def test_mmlu(olmes):
    mmlu = olmes.dataset.items["task"].str.starts_with("mmlu").to_numpy()
    assert (duplicates(olmes).exact[mmlu].sum(), defects(olmes)["repeated option"][mmlu].sum()) == (106, 9)
    assert (
        shortcuts(olmes)
        .filter("significant", task="mmlu_international_law", shortcut="longest option")
        .height
    )
