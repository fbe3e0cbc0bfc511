"""Small datasets whose numbers can be checked by eye."""

import polars as pl

import benchtui

#: On all four axes, a 1 dominates a 2, a 3, a 10 and b 1; a 2 dominates a 3 and a 10; b 2 is not comparable.
SMALL = {
    "task": ["a", "a", "a", "a", "b", "b"],
    "item": ["1", "2", "3", "10", "1", "2"],
    "welfare_auto": [4.0, 3.5, 2.0, 1.5, 2.5, None],
    "welfare_aug": [4.0, 2.5, 2.0, 1.5, 3.5, None],
    "cost": [100.0, 200.0, 400.0, 800.0, 900.0, 50.0],
    "sigma": [0.05, 0.06, 0.07, 0.08, 0.09, 0.02],
    "mean_score": [0.5, 0.5, 0.5, 0.5, 0.5, 0.95],
    "text": [
        "Why is the sky blue?",
        "Add 2 and 2.",
        "Name a fish.",
        "Name a bird.",
        "Who wrote it?",
        "When?",
    ],
    "author": ["kim", "kim", "lee", "lee", "kim", "lee"],
}


def load_table(folder, columns, name="items.parquet"):
    pl.DataFrame(columns).write_parquet(folder / name)
    return benchtui.load(folder / name)


#: Each model's letters for items 0 to 7, whose key is always A. Item 0 should be B, and "-" is no response.
ANSWERS = {
    "ada": "AAAAAAAC",
    "bo": "BAAAAAAA",
    "cy": "BAAAAACD",
    "di": "BAAAACAC",
    "ed": "BAAAAABB",
    "flo": "-ACDBCDB",
}
QUESTIONS = [
    "Which planet is the largest?",
    "Which gas do plants take in?",
    "Who painted the ceiling?",
    "Which gas do plants take in?",
    "How many legs has a spider?",
    "Where does the river end?",
    "What melts first in spring?",
    "When was the treaty signed?",
]


def load_quiz(folder, models=tuple(ANSWERS), **columns):
    """A leaderboard with responses and text, and nothing else. Item 3 repeats item 1."""
    choices = [
        [f"{word} {question.split()[-1][:-1]}" for word in ("red", "big", "old", "far")]
        for question in QUESTIONS
    ]
    choices[4][3] = choices[4][2]
    items = {"task": "quiz", "item": range(8), "text": QUESTIONS, "choices": choices, "answer": 0} | columns
    pl.DataFrame(items).write_parquet(folder / "quiz.parquet")
    rows = [
        ("quiz", item, model, float(letter == "A"), letter.strip("-"))
        for model in models
        for item, letter in enumerate(ANSWERS[model])
    ]
    names = ["task", "item", "model", "score", "response"]
    pl.DataFrame(rows, schema=names, orient="row").write_parquet(folder / "answers.parquet")
    return benchtui.load(folder / "quiz.parquet", folder / "answers.parquet")
