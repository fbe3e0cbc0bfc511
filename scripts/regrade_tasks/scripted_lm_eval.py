"""lm-evaluation-harness on items.jsonl, with two scripted models. It runs in the harness's environment."""

from lm_eval import simple_evaluate
from lm_eval.api.model import LM
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager
from replies import log_probability, reply


class Scripted(LM):
    def __init__(self, name):
        super().__init__()
        self.name = name

    def loglikelihood(self, requests):
        return [(log_probability(self.name, *request.args), False) for request in requests]

    def generate_until(self, requests):
        return [reply(self.name, request.args[0]) for request in requests]

    def loglikelihood_rolling(self, requests):
        raise NotImplementedError


def task(name, metric, **settings):
    data = {"dataset_path": "json", "dataset_kwargs": {"data_files": {"test": "items.jsonl"}}}
    asked = {"test_split": "test", "doc_to_text": "{{question}}", "metric_list": [{"metric": metric}]}
    return {"task": name, **data, **asked, **settings}


CHOSEN = {"output_type": "multiple_choice", "doc_to_choice": "choices", "doc_to_target": "answer"}
WRITTEN = {"output_type": "generate_until", "doc_to_target": "{{'ABCD'[answer]}}"}
STATED = [{"function": "regex", "regex_pattern": "ANSWER: ([A-D])"}, {"function": "take_first"}]

for name in ("a", "b"):
    tasks = [
        task("likeliest", "acc", **CHOSEN),
        task("by_length", "acc_norm", **CHOSEN),
        task("exact", "exact_match", **WRITTEN),
        task("stated", "exact_match", **WRITTEN, filter_list=[{"name": "stated", "filter": STATED}]),
    ]
    tracker = EvaluationTracker(output_path="logs")
    tracker.general_config_tracker.log_experiment_args("scripted", f"pretrained={name}", None, None, False)
    manager = TaskManager(include_defaults=False)
    results = simple_evaluate(Scripted(name), tasks=tasks, task_manager=manager, bootstrap_iters=0)
    samples = results.pop("samples")
    tracker.save_results_aggregated(results=results, samples=samples)
    for each, own in samples.items():
        tracker.save_results_samples(task_name=each, samples=own)
        (mean,) = (v for k, v in results["results"][each].items() if "," in k and "stderr" not in k)
        print("RESULT", name, each, mean)
