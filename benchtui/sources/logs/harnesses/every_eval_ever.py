"""Every Eval Ever: instance-level rows, each with one score, and an aggregate file that points to them."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec import Struct, field

from benchtui.sources.logs import content, jsonio
from benchtui.sources.logs.model import (
    Harness,
    Item,
    Layout,
    ReaderContext,
    TaskLog,
    metric_columns,
    number,
    plain_name,
    plain_stem,
)
from benchtui.text import counted

NAME = "Every Eval Ever"
SOLE_METRIC = "score"


class Input(Struct):
    raw: Any = None
    reference: Any = None
    choices: Any = None


class Scored(Struct):
    score: Any = None


class Row(Struct):
    evaluation_name: str
    sample_id: int | str
    model_id: str | None = None
    evaluation_result_id: str | None = None
    input: Input = field(default_factory=Input)
    evaluation: Scored | None = None
    error: Any = None
    metadata: dict[str, Any] | None = None


class MetricConfig(Struct):
    lower_is_better: bool | None = None


class Result(Struct):
    evaluation_name: str | None = None
    evaluation_result_id: str | None = None
    metric_config: MetricConfig = field(default_factory=MetricConfig)
    score_details: Scored = field(default_factory=Scored)


class Pointer(Struct):
    file_path: str | None = None


class Aggregate(Struct):
    evaluation_results: list[Result] = []
    detailed_evaluation_results: Pointer | None = None


def read(path: Path, context: ReaderContext) -> Iterator[TaskLog]:
    groups: dict[tuple[str | None, str], list[Row]] = defaultdict(list)
    for row in jsonio.records(path, Row):
        groups[row.model_id, row.evaluation_name].append(row)
    results = _aggregate(path, context).evaluation_results
    several_models = len({model for model, _ in groups}) > 1
    for (model, task), rows in groups.items():
        named = [result for result in results if result.evaluation_name == task]
        log = _log(path, task, rows, named or (results if len(groups) == 1 else []))
        if several_models:
            log.label += f"/{model}"
        yield log


def _aggregate(path: Path, context: ReaderContext) -> Aggregate:
    """The file that points to this one: beside it or, in early layouts, under a `data` folder nearby."""
    if plain_stem(path).endswith("_samples"):
        beside = path.with_name(plain_stem(path).removesuffix("_samples") + ".json")
        return context.companion(beside, Aggregate) or Aggregate()
    for other in sorted(path.parent.parent.glob("data/*/*/*/*.json")):
        found = context.companion(other, Aggregate)
        pointer = found.detailed_evaluation_results if found else None
        if found and pointer and PurePosixPath(pointer.file_path or "").name == plain_name(path):
            return found
    return Aggregate()


def _item(given: Input) -> Item:
    choices = content.strings(given.choices)
    return content.make_item(
        given.raw if isinstance(given.raw, str) else None,
        choices,
        content.gold_index(given.reference, choices),
        content.answer_text(given.reference),
    )


def _log(path: Path, task: str, rows: list[Row], results: list[Result]) -> TaskLog:
    several = len({row.evaluation_result_id for row in rows}) > 1
    items: dict[str, Item] = {}
    scores: dict[tuple[str, str], list[float | None]] = defaultdict(list)  # by id and metric, one a repeat
    for row in rows:
        name, metric = str(row.sample_id), (row.evaluation_result_id if several else None) or SOLE_METRIC
        if name not in items:
            items[name] = _item(row.input)
        scores[name, metric].append(None if row.error or not row.evaluation else number(row.evaluation.score))
    warnings = []
    if errored := sum(bool(row.error) for row in rows):
        warnings.append(f"{counted(errored, 'row')} ended in an error: missing, not zero")
    repeated = max(map(len, scores.values())) > 1
    if repeated and all(len(set(each) - {None}) < 2 for each in scores.values()):
        # The converter from Inspect copies the combined score to each epoch. That is no measure of noise.
        warnings.append("each item's repeats carry one score, so they count once; the native log has more")
        scores = {key: [next(iter(set(each) - {None}), None)] for key, each in scores.items()}
    cells: dict[tuple[str, int], dict[str, object]] = defaultdict(dict)
    for (name, metric), each in scores.items():
        for repeat, score in enumerate(each, 1):
            cells[name, repeat][metric] = score
    if several:
        described = {result.evaluation_result_id or "": result for result in results}
    else:
        own = [result for result in results if result.evaluation_result_id == rows[0].evaluation_result_id]
        described = {SOLE_METRIC: (own or results)[0]} if len(own or results) == 1 else {}
    return TaskLog(
        path=path,
        harness=NAME,
        label=plain_stem(path).removesuffix("_samples"),
        model=rows[0].model_id,
        task=task,
        ids=[name for name, _ in cells],
        items=[items[name] for name, _ in cells],
        repeats=[repeat for _, repeat in cells],
        repeat="epoch" if "epoch" in (rows[0].metadata or {}) else "trial",
        metrics=metric_columns(list(cells.values())),
        main=next(iter(described), None),
        reported={name: number(result.score_details.score) for name, result in described.items()},
        higher_is_better={
            name: not result.metric_config.lower_is_better
            for name, result in described.items()
            if result.metric_config.lower_is_better is not None
        },
        warnings=warnings,
    )


HARNESS = Harness(
    name=NAME,
    layouts=[Layout(read, [{"sample_id", "evaluation_name"}])],
    file_names=r".*_samples\.jsonl",
    companions=[{"evaluation_results"}],
)
