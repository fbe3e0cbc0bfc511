"""Inspect: one task and one model in a `.json` document or an `.eval` archive."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from benchtui import progress
from benchtui.errors import InputError
from benchtui.sources.logs import content, jsonio
from benchtui.sources.logs.archive import Archive, open_archive
from benchtui.sources.logs.model import (
    UNKNOWN,
    Count,
    Harness,
    Item,
    Layout,
    ReaderContext,
    TaskLog,
    metric_columns,
    number,
)
from benchtui.text import counted

NAME = "Inspect"
GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


class Score(Struct):
    value: Any = None


class Sample(Struct):
    id: int | str
    epoch: Count = 1
    input: str | list[dict[str, Any]] | None = None
    choices: list[str] | None = None
    target: Any = None
    scores: dict[str, Score] | None = None
    score: Score | None = None  # before there could be several scorers
    error: Any = None


class Aggregate(Struct):
    name: str = "score"
    scorer: str | None = None
    reducer: str | None = None
    metrics: dict[str, Score] = {}


class Results(Struct):
    scores: list[Aggregate] = []


class Config(Struct):
    epochs_reducer: list[str] | None = None


class Evaluation(Struct):
    task: str
    model: str | None = None
    config: Config = field(default_factory=Config)


class Document(Struct):
    eval: Evaluation
    status: str = "started"
    results: Results | None = None
    samples: list[Sample] | None = None


def read(path: Path, context: ReaderContext) -> Iterator[TaskLog]:
    document = jsonio.document(path, Document)
    samples = document.samples or []
    yield _log(path, document, samples, {str(sample.id): _item(sample) for sample in samples})


def read_archive(path: Path, context: ReaderContext) -> Iterator[TaskLog]:
    with open_archive(path) as archive:
        header = next((n for n in ("header.json", "_journal/start.json") if n in archive.members), None)
        if header is None:
            raise InputError(f"{path} is a zip file, but not an Inspect log. If it holds logs, unpack it.")
        document = archive.load(header, Document)
        samples = _summaries(archive)
        summarised = {f"samples/{sample.id}_epoch_{sample.epoch}.json": str(sample.id) for sample in samples}
        items: dict[str, Item] = {}
        names = [name for name in archive.members if name.startswith("samples/") and name.endswith(".json")]
        for done, name in enumerate(names):
            # Summaries shorten the text, so one whole sample of each item is read for it.
            if summarised.get(name) not in items:
                progress.report(path.name, done, len(names))
                samples.append(archive.load(name, Sample))
                items[str(samples[-1].id)] = _item(samples[-1])
    yield _log(path, document, samples, items)


def _summaries(archive: Archive) -> list[Sample]:
    if "summaries.json" in archive.members:
        return archive.load("summaries.json", list[Sample])
    journal = [name for name in archive.members if re.fullmatch(r"_journal/summaries/\d+\.json", name)]
    journal.sort(key=lambda name: (len(name), name))
    return [sample for name in journal for sample in archive.load(name, list[Sample])]


def _item(sample: Sample) -> Item:
    text = sample.input
    if isinstance(text, list):
        asked = [message.get("content") for message in text if message.get("role", "user") == "user"]
        text = _message_text(asked[-1]) if asked else None
    gold = content.gold_index(sample.target, sample.choices, letters_first=True)
    return content.make_item(text, sample.choices, gold, content.answer_text(sample.target))


def _message_text(parts: object) -> str | None:
    if isinstance(parts, list):
        return "\n".join(str(part["text"]) for part in parts if isinstance(part, dict) and "text" in part)
    return parts if isinstance(parts, str) else None


def _number(value: object) -> float | None:
    if isinstance(value, str):
        return GRADES.get(value, WORDS.get(value.lower(), number(value)))
    return number(value)


def _values(sample: Sample, sole_scorer: str) -> dict[str, object]:
    if sample.error:
        return {}
    values: dict[str, object] = {}
    for scorer, score in (sample.scores or ({sole_scorer: sample.score} if sample.score else {})).items():
        if isinstance(score.value, dict):
            values |= {f"{scorer}.{key}": value for key, value in score.value.items()}
        else:
            values[scorer] = score.value
    return values


def _log(path: Path, document: Document, samples: list[Sample], items: dict[str, Item]) -> TaskLog:
    latest = {(str(sample.id), sample.epoch): sample for sample in samples}  # a requeued sample comes twice
    aggregates = document.results.scores if document.results else []
    values = [_values(sample, aggregates[0].name if aggregates else "score") for sample in latest.values()]
    metrics = metric_columns([{name: _number(value) for name, value in row.items()} for row in values])

    def metric(aggregate: Aggregate) -> str:
        keyed = f"{aggregate.scorer}.{aggregate.name}"
        return keyed if keyed in metrics else aggregate.name

    warnings = []
    if document.status != "success":
        warnings.append(f"the run did not finish (its status is {document.status!r})")
    if errored := sum(bool(sample.error) for sample in latest.values()):
        warnings.append(f"{counted(errored, 'sample')} ended in an error: missing, not zero")
    if odd := [v for row in values for v in row.values() if v is not None and _number(v) is None]:
        warnings.append(
            f"{counted(len(odd), 'score')} left out for not being numeric, such as {odd[0]!r:.40}"
        )
    reducers = document.eval.config.epochs_reducer or ["mean"]
    if "mean" not in reducers:
        warnings.append(f"Inspect combined the epochs by {reducers[0]}, and benchtui takes their mean")
    return TaskLog(
        path=path,
        harness=NAME,
        label=path.name,
        model=document.eval.model,
        task=document.eval.task,
        ids=[name for name, _ in latest],
        items=[items.get(name, UNKNOWN) for name, _ in latest],
        repeats=[epoch for _, epoch in latest],
        repeat="epoch",
        metrics=metrics,
        main=metric(aggregates[0]) if aggregates else None,
        reported={
            metric(aggregate): number(aggregate.metrics[name].value)
            for aggregate in aggregates
            for name in ("mean", "accuracy")
            if name in aggregate.metrics and (aggregate.reducer or reducers[0]) == "mean"
        },
        warnings=warnings,
    )


HARNESS = Harness(
    name=NAME,
    layouts=[
        Layout(read, [{"eval", "version"}, {"eval", "plan"}, {"eval", "samples"}]),
        Layout(
            read_archive, [{".eval"}, {"_journal"}, {"header.json"}, {"samples"}, {"summaries.json"}], "zip"
        ),
    ],
    file_names=r".*\.eval",
)
