"""HELM: a folder for each run, with the scores in `per_instance_stats.json`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from benchtui.sources.logs import content, jsonio
from benchtui.sources.logs.model import Count, Harness, Item, Layout, ReaderContext, TaskLog, metric_columns

NAME = "HELM"
#: A run does not name its headline metric, so this is the order of preference.
HEADLINES = ("exact_match", "quasi_exact_match", "f1_score", "rouge_2", "rouge_l", "bleu_4")
SCENARIO_HEADLINES = {
    "boolq": "quasi_exact_match",
    "civil_comments": "quasi_exact_match",
    "gsm": "final_number_exact_match",
    "imdb": "quasi_exact_match",
    "legalbench": "quasi_exact_match",
    "math": "math_equiv_chain_of_thought",
    "med_qa": "quasi_exact_match",
    "narrative_qa": "f1_score",
    "natural_qa": "f1_score",
    "quac": "f1_score",
    "raft": "quasi_exact_match",
    "summarization_cnndm": "rouge_2",
    "summarization_xsum": "rouge_2",
    "wmt_14": "bleu_4",
}
BOOKKEEPING = ("num_", "finish_reason", "training_", "inference_", "batch_size", "prompt_truncated")
#: These describe the model's own output, and stand as the headline only when asked for.
DIAGNOSTICS = ("logprob", "max_prob", "perplexity", "bits_per_byte")
#: Arguments in a run's name that say how it was run, and not which items it holds.
RUN_ARGUMENTS = {"model", "model_deployment", "max_train_instances", "data_augmentation", "groups", "stop"}


class StatName(Struct):
    name: str
    split: str | None = None
    sub_split: str | None = None
    perturbation: Any = None


class Stat(Struct):
    name: StatName
    mean: float | None = None


class Entry(Struct):
    instance_id: str
    stats: list[Stat]
    train_trial_index: Count = 0
    perturbation: Any = None


class Adapter(Struct):
    model: str | None = None
    max_train_instances: int | None = None


class Spec(Struct):
    name: str
    adapter_spec: Adapter = field(default_factory=Adapter)


class Text(Struct):
    text: str = ""


class Reference(Struct):
    output: Text
    tags: list[str] = []


class Instance(Struct):
    input: Text
    id: str | None = None
    references: list[Reference] = []
    perturbation: Any = None


class RequestState(Struct):
    instance: Instance


class State(Struct):
    request_states: list[RequestState]


def read(path: Path, context: ReaderContext) -> Iterator[TaskLog]:
    splits: dict[str | None, dict[tuple[str, int], dict[str, object]]] = defaultdict(
        lambda: defaultdict(dict)
    )
    for entry in jsonio.records(path, Entry):
        for stat in () if entry.perturbation else entry.stats:
            if not stat.name.perturbation:
                row = splits[stat.name.split][entry.instance_id, entry.train_trial_index]
                if not stat.name.name.startswith(BOOKKEEPING) and stat.mean is not None:
                    row[stat.name.name] = stat.mean
    spec = context.companion(path.with_name("run_spec.json"), Spec)
    warnings = [] if spec else ["it has no run_spec.json to name the model and the scenario"]
    if len(splits) > 1:
        warnings.append(
            f"it mixes the splits {' and '.join(sorted(map(str, splits)))}, which HELM reports apart; "
            "the items' `split` column tells them apart"
        )
    spec = spec or Spec(path.parent.name)
    aggregates = context.companion(path.with_name("stats.json"), list[Stat]) or []
    instances = _instances(path.parent, context)
    for split, rows in splits.items():
        metrics = metric_columns(list(rows.values()))
        preferred = [SCENARIO_HEADLINES.get(spec.name.partition(":")[0]), *HEADLINES]
        preferred += [name for name in metrics if not name.startswith(DIAGNOSTICS)]
        yield TaskLog(
            path=path,
            harness=NAME,
            model=spec.adapter_spec.model,
            task=_task(spec.name),
            ids=[name for name, _ in rows],
            items=[_item(instances.get(name), split) for name, _ in rows],
            repeats=[trial for _, trial in rows],
            metrics=metrics,
            main=next((name for name in preferred if name in metrics), None),
            reported={
                stat.name.name: stat.mean
                for stat in aggregates
                if stat.name.split == split and not stat.name.perturbation and not stat.name.sub_split
            },
            shots=spec.adapter_spec.max_train_instances,
            warnings=warnings,
        )


def _task(run_name: str) -> str:
    scenario, _, arguments = run_name.partition(":")
    kept = [each for each in arguments.split(",") if each and each.partition("=")[0] not in RUN_ARGUMENTS]
    return f"{scenario}:{','.join(kept)}" if kept else scenario


def _instances(folder: Path, context: ReaderContext) -> dict[str | None, Instance]:
    instances = context.companion(folder / "instances.json", list[Instance])
    if instances is None:
        state = context.companion(folder / "scenario_state.json", State)
        instances = [request.instance for request in state.request_states] if state else []
    return {instance.id: instance for instance in instances if not instance.perturbation}


def _item(instance: Instance | None, split: str | None) -> Item:
    if instance is None:
        return Item(split=split)
    texts = [reference.output.text for reference in instance.references]
    correct = [index for index, reference in enumerate(instance.references) if "correct" in reference.tags]
    return content.make_item(
        instance.input.text,
        texts if len(correct) < len(texts) else None,
        correct[0] if len(correct) == 1 else None,
        content.answer_text([texts[index] for index in correct]),
        split=split,
    )


HARNESS = Harness(
    name=NAME,
    layouts=[Layout(read, [{"instance_id", "stats"}])],
    file_names=r"per_instance_stats\.json",
    companions=[
        *({"name", key} for key in ("count", "instances", "definition_path")),
        *({"instance_id", key} for key in ("predicted_text", "request")),
        {"adapter_spec"},
        {"input", "references"},
    ],
)
