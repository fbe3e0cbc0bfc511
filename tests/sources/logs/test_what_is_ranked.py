"""Which metric, task and attempt a log stands for."""

import json

import pytest

from benchtui.sources.logs.harnesses.inspect_ai import split_task
from tests.sources.logs import log_writers as w


def inspect_log(path, samples, spec, **fields):
    return w.write(path, w.header() | {"eval": w.header()["eval"] | spec, "samples": samples} | fields)


def helm_run(folder, name, metrics, **spec):
    w.helm(folder, [w.helm_entry("id1", mean, metric=metric) for metric, mean in metrics.items()])
    w.write(folder / "run_spec.json", {"name": name, "adapter_spec": {"model": folder.name}} | spec)


def protocols(out):
    return json.loads((out / "benchtui.json").read_text())["protocols"]


def test_a_choice_among_metrics_is_said_unless_the_user_made_it(logs, bring):
    w.lm_eval(logs, [w.choice_row(0, acc_norm=1.0)])
    assert "colours, so acc was taken over acc_norm. To choose, add --metric NAME" in bring().err
    assert "was taken" not in bring("--metric", "acc").err


def test_lists_of_unequal_length_are_averaged_by_item_and_the_gap_is_explained(logs, bring, table):
    rows = [w.choice_row(0, parts=[1]), w.choice_row(1, parts=[0, 0, 1])]
    w.lm_eval(logs, rows, results={"colours": {"parts,none": 0.5}})
    assert "a long list weighs more" in bring("--metric", "parts").err
    assert table("scores", "score") == pytest.approx([1, 1 / 3])


def test_pairs_are_no_scores_even_if_they_average_to_the_aggregate(logs, bring):
    w.lm_eval(logs, [w.choice_row(0, f1=[0, 1])], results={"colours": {"f1,none": 0.5}})
    assert "f1 is logged as a pair" in bring("--metric", "f1", status=2).err


@pytest.mark.parametrize(("ids", "warned"), [((2, 5, 9), False), ((2, 9, 5), False), ((9, 2, 5), True)])
def test_a_subset_keeps_its_ids_and_an_unsorted_one_is_suspect(logs, bring, table, ids, warned):
    sizes = {"n-samples": {"all::colours": {"original": 30, "effective": 3}}}
    w.lm_eval(logs, [w.choice_row(n) for n in ids], task="all::colours", **sizes)
    assert ("wrong questions" in bring().err) == warned
    assert table("scores", "task", "item") == [("all::colours", str(n)) for n in ids]


@pytest.mark.parametrize(
    ("name", "spec", "taken", "said"),
    [
        ("gpqa:subset=main", {}, "chain_of_thought_correctness", False),
        ("renamed", {"groups": ["xstest"]}, "safety_score", False),
        ("unknown", {}, "exact_match", True),
    ],
)
def test_helm_takes_the_metric_of_its_leaderboard(logs, bring, name, spec, taken, said):
    names = ("x_annotator_success", "exact_match", "chain_of_thought_correctness", "safety_score")
    helm_run(logs / "a", name, dict.fromkeys(names, 1), **spec)
    outcome = bring()
    assert f"metric {taken}\n" in outcome.out
    assert ("was taken" in outcome.err) == said


def test_helm_settings_go_to_the_protocol_and_scenario_arguments_to_the_task(logs, out, bring, table):
    helm_run(logs / "a", "quiz:model=ollama:a", {"exact_match": 1})
    helm_run(logs / "b", "quiz,stop=none:model=b,num_output_tokens=9", {"exact_match": 1})
    helm_run(logs / "c", "own:prompt=x,model=c", {"exact_match": 1}, scenario_spec={"args": {"prompt": "x"}})
    bring()
    assert table("scores", "task") == ["quiz", "quiz", "own:prompt=x"]
    assert protocols(out)["b"]["settings"] == "num_output_tokens=9, stop=none"


def test_arguments_split_a_task_only_where_they_change_its_questions(logs, out, bring, table):
    for model, subject, cot in (
        ("a", "law", True),
        ("a", "art", True),
        ("b", "law", False),
        ("b", "art", True),
    ):
        spec = {"model": model, "task_args": {"subject": subject, "cot": cot, "shots": 5}}
        spec |= {"task_file": "my tasks.py", "task_args_passed": {"subject": subject}}
        inspect_log(logs / f"{model}-{subject}.json", [w.sample(1, input=f"On {subject}?")], spec)
    bring()
    assert sorted(table("scores", "model", "task", "item")) == [
        (model, f"quiz(subject={subject})", "1") for model in "ab" for subject in ("art", "law")
    ]
    assert [facts["settings"] for facts in protocols(out).values()] == ["cot=true", "cot=false"]
    assert table("items", "harness_task")[0] == "'my tasks.py@quiz' -T subject=art"
    assert split_task("pkg/quiz(n=[1,2],subject=law)") == ("pkg/quiz", {"n": "[1,2]", "subject": "law"})


@pytest.mark.parametrize(("reductions", "score"), [(True, 1), (False, 0.5)])
def test_a_reducer_gives_the_score_and_the_epochs_still_give_the_noise(logs, bring, table, reductions, score):
    reduced = [{"scorer": "choice", "reducer": "pass_at_2", "samples": [{"sample_id": 0, "value": 1.0}]}]
    inspect_log(
        logs / "a.json",
        [w.sample(0, "I"), w.sample(0, "C", epoch=2)],
        {"config": {"epochs_reducer": ["pass_at_2", "mean"]}},
        results={"scores": [{"name": "choice", "reducer": "pass_at_2"}]},
        reductions=reduced if reductions else None,
    )
    assert ("by pass_at_2, and benchtui takes their mean" in bring().err) != reductions
    assert table("scores", "score") == [score]
    assert table("seed_panel", "score") == [0, 1]


def test_a_declared_headline_may_name_only_a_metric(logs, bring):
    scores = [
        {"name": "form", "metrics": {"mean": {}}},
        {"name": "right", "metrics": {"f1": {"value": 0.25}}},
    ]
    sample = w.sample(0, scores={"form": {"value": 1}, "right": {"value": 0}})
    inspect_log(logs / "a.json", [sample], {"headline_metric": {"metric": "f1"}}, results={"scores": scores})
    outcome = bring()
    assert "metric right" in outcome.out
    assert "own 0.25, because the harness reports f1" in outcome.err
    assert "was taken" not in outcome.err


def test_unmerged_shards_are_one_entry_from_their_last_attempts(logs, bring, table):
    for shard, time, value in ((0, "1", "I"), (0, "2", "C"), (1, "1", "C")):
        spec = {"task_id": f"{shard}{time}", "created": time}
        inspect_log(logs / f"run.shards/{shard}/{time}.json", [w.sample(shard, value)], spec)
    bring()
    assert table("scores", "model", "score") == [("org/i", 1), ("org/i", 1)]


def test_every_eval_ever_from_helm_is_not_ranked_by_bookkeeping(logs, bring):
    names = ("num_tokens:test", "safety_gpt_annotator_success:test", "safety_score:test")
    rows = [w.eee_row(1, 1, evaluation_name="xstest", evaluation_result_id=name) for name in names]
    w.write(logs / "x_samples.jsonl", rows)
    assert "metric safety_score:test" in bring().out


def test_every_eval_ever_from_lm_eval_keeps_its_names_for_metrics(logs, bring, table):
    rows = [
        w.eee_row(
            1,
            score,
            evaluation_name=f"sums/{name}",
            metadata={"filter": name, "lm_eval_metrics": json.dumps({"em": score})},
        )
        for name, score in (("strict", 0.0), ("loose", 1.0))
    ]
    w.write(logs / "x_samples.jsonl", rows)
    for metric, score in (("score", 0), ("em:loose", 1), ("em,loose", 1)):
        bring("--metric", metric)
        assert table("scores", "task", "score") == [("sums", score)]
