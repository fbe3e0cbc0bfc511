"""Logs that were once misread, each with its right result."""

import json
from pathlib import Path

import polars as pl
import pytest

FOLDER = Path(__file__).parents[2] / "fixtures" / "reported-logs"
ALONE = "mockllm/model"
BOTH = {"mockllm/a": 0.5, "mockllm/b": 0.5}
SUBJECTS = {"para(subject=law)": 4, "para(subject=math)": 4}
#: By case: each model's mean (or None for the index's), items by task, and what the import must say.
CASES = {
    "log-refused-by-both": (None, {"orlo_facts": 8}, []),
    "list-valued-metric": (None, {"orlo_rules": 8}, []),
    "pair-valued-metric": (
        {},
        {"orlo_pages": 8},
        ["word_perplexity and bits_per_byte are logged as a pair for a corpus-level figure, not as an item"],
    ),
    "lm-eval-corpus": (
        {},
        {"t_bleu": 10, "t_brier": 10, "t_mcc": 10, "t_ppl": 10},
        [
            f"{task} has no item scores: {metric}"
            for task, metric in {
                "t_bleu": "bleu",
                "t_brier": "brier",
                "t_mcc": "mcc",
                "t_ppl": "word",
            }.items()
        ],
    ),
    "helm-safety": ({"safe": 1, "unsafe": 0}, {"harm_bench": 4}, ["metric safety_score"]),
    "helm-run-arguments": ({"a": 0.5, "b": 0.5}, {"mmlu:subject=law": 4}, []),
    "inspect-headline": ({ALONE: 1 / 3}, {"headline": 6}, ["metric correct"]),
    "inspect-multi": ({ALONE: 1}, {"multi": 6}, ["metric s1,max"]),
    "inspect-score_on_error": ({ALONE: 0.5}, {"score_on_error": 6}, ["3 samples ended in an error, but"]),
    "inspect-invalid": ({ALONE: 0.5}, {"invalid": 6}, ["3 invalidated samples of 6"]),
    "inspect-shards": ({"mockllm/a": 1 / 3}, {"sharded": 6}, ["Read 1 run", "merged log replaces it"]),
    "inspect-retry": ({"mockllm/a": 1 / 3}, {"retry": 6}, ["Read 1 run", "15-02-36"]),
    "inspect-task-args": (BOTH, SUBJECTS, []),
    "inspect-task-args-2": (BOTH, SUBJECTS, []),
    "lighteval-mixed": ({"m": 0.5}, {"bigbench:color|0": 4}, ["acc was taken over em"]),
    "eee-from-lm-eval": (
        {"org/m1": (0.5 + 0 + 0.3) / 3},
        {"t_f1": 10, "t_filters": 10, "t_mc": 10, "t_ppl": 10},
        ["t_ppl has no item scores", "exact_match,strict was taken over exact_match,flex"],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_reported_case_gives_its_right_result(run, out, name):
    means, tasks, phrases = CASES[name]
    (case,) = (each for each in json.loads((FOLDER / "index.json").read_text()) if each["case"] == name)
    outcome = run("import", FOLDER / name / "logs", "-o", out, "--strict", *case["command"][0][4:])
    assert outcome.status == 0, outcome.err
    said = outcome.out + outcome.err
    assert [phrase for phrase in phrases if phrase not in said] == []
    assert "differs from the harness's own" not in said
    assert "not logs" not in said
    assert dict(pl.read_parquet(out / "items.parquet").group_by("task").len().rows()) == tasks
    scores = out / "scores.parquet"
    found = pl.read_parquet(scores).group_by("model").agg(pl.mean("score")).rows() if scores.exists() else []
    assert dict(found) == pytest.approx(case["right"] if means is None else means)
