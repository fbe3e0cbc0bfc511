"""Results whose verdict or id has a name that says nothing."""

import pytest

from benchtui import InputError
from tests.sources.results import means, said


def test_grades_in_words_win_over_our_own_grading(opened):
    grades = ["Correct Answer", "Correct Answer", "Incorrect Answer", "Refusal"]
    rows = [
        {"id": at, "gold_answer": "12", "model_answer": "A dozen, by my count.", "label": grade}
        for at, grade in enumerate(grades)
    ]
    data = opened({"heron.jsonl": rows})
    assert means(data) == {"heron": 0.5} and "'label' was taken for the logged verdict" in said(data)


@pytest.mark.parametrize(("column", "mean"), [("tf", 0.55), ("multi", 0.5)])
def test_a_truth_is_the_verdict_only_if_it_follows_the_key(opened, column, mean):
    truths = {"tf": [at < 22 for at in range(40)], "multi": [at < 30 for at in range(40)]}[column]
    rows = [
        {"id": at, "gold": "7", "pred": "7" if at < 20 else "VII", column: truths[at]} for at in range(40)
    ]
    assert means(opened({"heron.jsonl": rows})) == {"heron": mean}


def test_records_by_id_keep_it_where_the_files_word_a_question_differently(opened):
    def results(word, solved):
        return {
            str(n): {"question": f"{word if n == 1 else 'Sum'} {n}?", "correct": n <= solved}
            for n in range(1, 5)
        }

    data = opened({"heron.json": results("Sum", 3), "wren.json": results("Add", 1)})
    assert data.items["item"].to_list() == list("1234") and means(data) == {"heron": 0.75, "wren": 0.25}


def test_a_setting_is_never_offered_as_the_score(opened):
    rows = [{"id": at, "model": "m", "temperature": 0.1, "usable": at % 2} for at in range(6)]
    with pytest.raises(InputError, match="--map score=usable") as refusal:
        opened({"runs.jsonl": rows})
    assert "score=temperature" not in str(refusal.value)
