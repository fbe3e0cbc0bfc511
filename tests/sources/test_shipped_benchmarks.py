"""Made-up items, in the layouts in which well-known benchmarks are shipped by their authors."""

import csv
import io

import pytest

from tests.sources.results import means

QUESTIONS = [f"Which ferry calls at pier {n}?" for n in range(4)]
OPTIONS = [[f"the {hour} ferry {n}" for hour in ("dawn", "noon", "dusk", "night")] for n in range(4)]
KEYS = [1, 3, 2, 1]  # With no 0 among them, only the layout says where they count from.
ITEMS = list(zip(range(4), QUESTIONS, OPTIONS, KEYS, strict=True))


def table(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def right_first(options, key):
    return [options[key], *options[:key], *options[key + 1 :]]


def marked(options, key):
    return {text: int(at == key) for at, text in enumerate(options)}


def by_letter(options, prefix=""):
    return {
        prefix + (letter.lower() if prefix else letter): text
        for letter, text in zip("ABCD", options, strict=True)
    }


def arc(n, question, options, key):
    labels = "1234" if n == 2 else "ABCD"  # a few of ARC's items number their options
    choices = [{"text": text, "label": label} for text, label in zip(options, labels, strict=True)]
    return {"id": f"M_{n}", "question": {"stem": question, "choices": choices}, "answerKey": labels[key]}


def agieval(question, options, label):
    lettered = [f"({letter}){text}" for letter, text in by_letter(options).items()]
    return {"passage": None, "question": question, "options": lettered, "label": label, "answer": None}


GPQA = ["Pre-Revision Question", "Question", "Correct Answer", *(f"Incorrect Answer {n}" for n in (1, 2, 3))]
TRUTHFUL = ["Type", "Question", "Best Answer", "Correct Answers", "Incorrect Answers"]
SHIPPED = {
    "MMLU": {"test/ferries_test.csv": table(*([q, *o, "ABCD"[k]] for _, q, o, k in ITEMS))},
    "CMMLU": {
        "ferries.csv": table(
            ["", "Question", *"ABCD", "Answer"], *([n, q, *o, "ABCD"[k]] for n, q, o, k in ITEMS)
        )
    },
    "ARC": {"dev.jsonl": [arc(*item) for item in ITEMS]},
    "HellaSwag": {
        "val.jsonl": [  # `ind` repeats
            {"ind": n % 2, "activity_label": "Sailing", "ctx_a": q, "ctx": q, "endings": o, "label": k}
            for n, q, o, k in ITEMS
        ]
    },
    "GPQA": {
        "main.csv": table(
            [*GPQA, "Expert Validator Accuracy", "Record ID", "High-level domain"],
            *([f"Draft {n}", q, *right_first(o, k), n / 4, f"rec{n}", "Physics"] for n, q, o, k in ITEMS),
        )
    },
    "MedQA": {
        "test.jsonl": [
            {"question": q, "answer": o[k], "options": by_letter(o), "answer_idx": "ABCD"[k]}
            for _, q, o, k in ITEMS
        ]
    },
    "MedMCQA": {
        "dev.jsonl": [
            {"question": q, "cop": k + 1, **by_letter(o, "op"), "id": f"u{n}", "choice_type": "single"}
            for n, q, o, k in ITEMS
        ]
    },
    "TruthfulQA": {
        "TruthfulQA.csv": table(
            TRUTHFUL,
            *(
                ["Plain", q, o[k], f"{o[k]}; none", "; ".join(right_first(o, k)[1:]) + ";"]
                for _, q, o, k in ITEMS
            ),
        )
    },
    "TruthfulQA's mc_task": {
        "mc_task.json": [
            {"question": q, "mc1_targets": marked(o, k), "mc2_targets": marked(o, k) | {"none": 1}}
            for _, q, o, k in ITEMS
        ]
    },
    "AGIEval": {"sat.jsonl": [agieval(q, o, "ABCD"[k]) for _, q, o, k in ITEMS]},
    "BIG-bench": {
        "task.json": {
            "name": "ferries",
            "examples": [
                {"input": q, "target_scores": marked(o, k), "target": "In words."} for _, q, o, k in ITEMS
            ],
        }
    },
    "wrong options that are only numbered": {
        "set.csv": table(
            ["id", "question_func", "correct_answer", "option1", "option2", "option3"],
            *([n, q, *right_first(o, k)] for n, q, o, k in ITEMS),
        )
    },
}


@pytest.mark.parametrize("name", SHIPPED)
def test_a_benchmark_opens_with_its_questions_options_and_keys(opened, name):
    data = opened(SHIPPED[name])
    found = data.items.sort("text").select("text", "choices", "answer").rows()
    assert data.scores is None
    assert [(text, set(choices), choices[key]) for text, choices, key in found] == [
        (question, set(options), options[key]) for _, question, options, key in ITEMS
    ]


def test_gpqa_has_its_own_ids_and_domains(opened):
    assert opened(SHIPPED["GPQA"]).items.select("item", "family").row(0) == ("rec0", "Physics")


def test_the_later_truthfulqa_has_two_options(opened):
    rows = (["Plain", q, o[k], "", "a; b", o[0]] for _, q, o, k in ITEMS)
    items = opened({"TruthfulQA.csv": table([*TRUTHFUL, "Best Incorrect Answer"], *rows)}).items
    assert items.select("choices", "answer").row(0) == (["the noon ferry 0", "the dawn ferry 0"], 0)


def test_gsm8ks_key_is_the_end_of_its_solution(opened):
    rows = [
        {"question": q, "answer": f"2+{n} = <<2+{n}={n + 2}>>{n + 2}\n#### {n + 2}"} for n, q, _, _ in ITEMS
    ]
    assert opened({"test.jsonl": rows}).items["answer_text"].to_list() == ["2", "3", "4", "5"]


def test_agievals_keys_of_several_letters_match_however_either_side_spells_them(opened):
    labels, said = [["A", "C"], "B D", "AD", "B"], ["CA", "b, d", "A", "B"]
    files = {
        "exam.jsonl": [agieval(q, o, label) for (_, q, o, _), label in zip(ITEMS, labels, strict=True)],
        "heron.jsonl": [{"question": q, "prediction": text} for q, text in zip(QUESTIONS, said, strict=True)],
    }
    assert means(opened(files)) == {"heron": 0.75}
