import json
import math

import pytest

from tests.sources.logs import log_writers as w


def test_inspect_values_and_errors(logs, bring, table):
    values = ["C", "P", "I", "N", "Yes", "false", "0.25", 7, math.nan, "great", [1]]
    samples = [w.sample(n, value) for n, value in enumerate(values)]
    w.inspect_json(logs / "misleading.txt", [*samples, w.sample(99, "I", error={"message": "timeout"})])
    messages = bring().err
    assert table("scores", "score") == [1, 0.5, 0, 0, 1, 0, 0.25, 7, None, None, None, None]
    assert table("scores", "item")[8:] == ["8", "9", "10", "99"]
    assert "1 sample" in messages
    assert "'great'" in messages
    assert table("items", "answer")[:3] == [0, 1, 2]


def test_inspect_scores_with_several_keys(logs, bring, table):
    results = {"scores": [{"name": "b", "scorer": "choice", "metrics": {"mean": {"value": 0.5}}}]}
    w.inspect_json(logs / "a.json", [w.sample(0, {"a": "C", "b": "P"})], results=results)
    assert "metric choice.b" in bring().out
    assert table("scores", "score") == [0.5]


def test_an_unfinished_zstandard_archive_with_a_requeued_sample(logs, bring, table):
    members = [
        ("_journal/start.json", {"version": 2, "eval": w.header()["eval"]}),
        ("_journal/summaries/2.json", [w.sample(0, "I"), w.sample(0, "I", epoch=2, input="Col...")]),
        ("_journal/summaries/10.json", [w.sample(0, "C", epoch=2, input="Col...")]),
        ("samples/0_epoch_1.json", w.sample(0, "I")),
        ("samples/1_epoch_1.json", w.sample(1, "I")),
        ("samples/1_epoch_1.json", w.sample(1, "C")),
    ]
    w.zstandard_zip(logs / "renamed.zip", members)
    assert "did not finish" in bring().err
    assert table("scores", "score") == [0.5, 1]
    assert table("items", "text") == ["Colour 0?", "Colour 1?"]


def test_epochs_are_repeats_within_each_model(logs, out, bring, table):
    for model, value in (("a", "C"), ("b", "I")):
        w.inspect_json(logs / f"{model}.json", [w.sample(0, value, epoch) for epoch in (1, 2)], model=model)
    bring()
    expected = [("1", "a", 1), ("2", "a", 1), ("1", "b", 0), ("2", "b", 0)]
    assert table("seed_panel", "seed", "checkpoint", "score") == expected
    assert json.loads((out / "benchtui.json").read_text())["repeat"] == "epoch"
    assert json.loads((out / "benchtui.json").read_text())["format"] == 2  # it has trials.parquet


def test_helm_trials_perturbations_and_metric_classes(logs, out, bring, table):
    entries = [
        w.helm_entry("id1", 1),
        w.helm_entry("id1", 9, metric="num_tokens"),
        w.helm_entry("id1", 0, trial=1),
        w.helm_entry("id1", 0, perturbation={"name": "typos"}),
        w.helm_entry("id2", None),
    ]
    w.helm(logs, entries)
    bring()
    assert table("scores", "task", "item", "score") == [("quiz:part=a", "id1", 0.5)]
    assert json.loads((out / "benchtui.json").read_text())["repeat"] == "trial"


def test_olmes_joins_on_native_id_and_takes_text_from_requests(logs, bring, table):
    w.olmes(logs / "one")
    w.olmes(logs / "two", native_ids=("b",))
    doc = {"query": "Question: Why?\nAnswer:", "choices": ["so", "no"]}
    requests = [{"request_type": "loglikelihood", "doc": doc, "doc_id": 0}] * 2
    w.write(logs / "two/task-000-quiz-requests.jsonl", requests)
    bring("--metric", "gold_margin")
    assert table("items", "item", "text", "answer_text") == [("a", None, None), ("b", "Why?", "so")]
    assert table("scores", "item", "score") == [("a", 1), ("b", 1)]  # -999 is no log-probability
    assert "lower is better" in bring("--metric", "bits_per_byte_corr").err


@pytest.mark.parametrize(("task_hash", "items"), [("t", 2), ("other", 4)])
def test_olmes_doc_ids_join_only_under_one_configuration(logs, bring, table, task_hash, items):
    w.olmes(logs / "one", (None, None))
    w.olmes(logs / "two", (None, None), task_hash)
    bring()
    assert len(table("items", "item")) == items


def test_lighteval_printed_cells_are_parsed_and_never_run(logs, bring, table, tmp_path):
    metrics = ["{'acc': np.float64(1.0), 'x': nan}", f"open({str(tmp_path / 'ran')!r}, 'w')", "{'acc': 0}"]
    cells = {"choices": "[' a', ' b']", "gold_index": "[0]", "predictions": "[(-1.0, True), (-3.0, False)]"}
    w.lighteval(logs, [{"example": f"{n}?", "metrics": each} | cells for n, each in enumerate(metrics)])
    assert "cannot be read" in bring().err
    assert table("scores", "task", "model", "score") == [("s|quiz|0", "org/l", 1), ("s|quiz|0", "org/l", 0)]
    assert not (tmp_path / "ran").exists()
    bring("--metric", "gold_margin")
    assert table("scores", "score") == [2, 2, 2]


@pytest.mark.parametrize(("seeds", "scores"), [(2, [0.5]), (1, [0, 1])])
def test_lighteval_repeated_questions_are_trials_only_with_few_shot_seeds(logs, bring, table, seeds, scores):
    cells = {"example": "Why?", "choices": ["a", "b"], "gold_index": [1]}
    w.lighteval(logs, [cells | {"metrics": {"acc": score}} for score in (0, 1)], seeds)
    bring()
    assert table("scores", "score") == scores


def test_every_eval_ever_metrics_and_errors(logs, bring, table):
    rows = [w.eee_row(1, score, evaluation_result_id=name) for name, score in (("em", 0), ("f1", 0.5))]
    w.write(logs / "x_samples.jsonl", [*rows, w.eee_row(2, 0, evaluation_result_id="f1", error="timeout")])
    bring("--metric", "f1")
    assert table("scores", "item", "score") == [("1", 0.5)]


@pytest.mark.parametrize(("scores", "panel"), [((0.5, 0.5), False), ((0, 1), True)])
def test_copies_of_a_combined_score_are_not_repeats(logs, out, bring, table, scores, panel):
    w.write(logs / "x_samples.jsonl", [w.eee_row(1, s, metadata={"epoch": n}) for n, s in enumerate(scores)])
    bring()
    assert table("scores", "score") == [0.5]
    assert (out / "seed_panel.parquet").exists() == panel
