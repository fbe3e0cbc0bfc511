"""Per-item 0/1 scores from the answer letters of MMLU-Redux, whose rows are keyed by question text."""

import csv
from ast import literal_eval
from pathlib import Path

import polars as pl

from benchtui.errors import InputError

_POSITIONS = {letter: position for position, letter in enumerate("ABCD")}
_SCHEMA = pl.Schema(
    {"model": pl.String, "task": pl.String, "doc_id": pl.Int32, "score": pl.Int8, "response": pl.String}
)


def score_answers(answers: list[Path], items: pl.DataFrame) -> pl.DataFrame:
    """Each model's score and answer on each item, from a file per subject and `read_item_text`'s table."""
    scores = []
    for path in answers:
        task = f"mmlu_{path.stem}"
        letters = _letters(path)
        subject = items.filter(task=task).select("doc_id", "question", "choices", "answer")
        for doc_id, question, choices, gold in subject.iter_rows():
            # An item that MMLU repeats has one row there, which serves for both copies.
            given = letters.get((question.strip(), tuple(choices)))
            if given is None:
                raise InputError(f"{path} has no answers to {task} {doc_id}. Fetch from an unchanged copy.")
            for model, letter in given.items():
                # By text and not by letter, since a few items offer the right answer twice.
                right = letter in _POSITIONS and choices[_POSITIONS[letter]] == choices[gold]
                scores.append((model, task, doc_id, int(right), letter if letter in _POSITIONS else None))
    return pl.DataFrame(scores, schema=_SCHEMA, orient="row").sort("model", "task", "doc_id")


def _letters(path: Path) -> dict[tuple[str, tuple[str, ...]], dict[str, str]]:
    letters = {}
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            key = row.pop("question").strip(), tuple(literal_eval(row.pop("choices")))
            letters[key] = {model.replace("_", "/", 1): letter.strip() for model, letter in row.items()}
    return letters
