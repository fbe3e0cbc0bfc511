"""Inspect: one task and one model in a `.json` document or an `.eval` archive."""

import json
import math
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchtui import progress
from benchtui.errors import InputError
from benchtui.sources.layouts.coding import LETTER_GRADES
from benchtui.sources.logs import jsonio
from benchtui.sources.logs.archive import Archive, open_archive
from benchtui.sources.logs.extraction import keep_extracted
from benchtui.sources.logs.harnesses.inspect_items import logs_every_match, message_text, read_item, rules
from benchtui.sources.logs.harnesses.inspect_schema import (
    Aggregate,
    EvalLog,
    Evaluation,
    Headline,
    Output,
    Reduction,
    Results,
    Sample,
    Score,
)
from benchtui.sources.logs.metrics import add_scores, by_name, number
from benchtui.sources.logs.model import (
    UNKNOWN,
    Attempt,
    Harness,
    Item,
    Layout,
    ReaderContext,
    TaskLog,
    plain_stem,
)
from benchtui.sources.logs.trials import Trial, measurements, total
from benchtui.text import counted

NAME = "Inspect"
GRADES = {letter.upper(): score for letter, score in LETTER_GRADES.items()}
MEANS = ("accuracy", "mean")  # Inspect's names for the mean over items
WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
#: Inspect reads the value after -T as YAML, so any text but plain words is quoted: 1.10 would be a number.
_PLAIN_WORDS = re.compile(r"[^\W\d]([\w./ -]*\w)?")
YAML_WORDS = {"true", "false", "yes", "no", "on", "off", "null"}


def read(path: Path, context: ReaderContext) -> Iterator[TaskLog]:
    document = jsonio.document(path, EvalLog)
    samples = document.samples or []
    places = {(str(each.id), each.epoch): f"{path}#/samples/{at}" for at, each in enumerate(samples)}
    yield _log(path, document, samples, {str(sample.id): read_item(sample) for sample in samples}, places)


def read_archive(path: Path, context: ReaderContext) -> Iterator[TaskLog]:
    with open_archive(path) as archive:
        header = next((n for n in ("header.json", "_journal/start.json") if n in archive.members), None)
        if header is None:
            raise InputError(f"{path} is a zip file, but not an Inspect log. If it holds logs, unpack it.")
        document = archive.load(header, EvalLog)
        if "reductions.json" in archive.members and document.eval.config.epochs_reducer not in (
            None,
            ["mean"],
        ):
            document.reductions = archive.load("reductions.json", list[Reduction])
        samples = _summaries(archive)
        summarised = {f"samples/{sample.id}_epoch_{sample.epoch}.json": str(sample.id) for sample in samples}
        items: dict[str, Item] = {}
        names = [name for name in archive.members if name.startswith("samples/") and name.endswith(".json")]
        for done, name in enumerate(names):
            # Summaries shorten the text and the answer, and omit invalidation. Without a target, as in
            # most agents' tasks, there is no answer to grade again, and one epoch gives the item.
            known = items.get(summarised.get(name, ""))
            if not known or known.answer_text or document.invalidated:
                progress.report(path.name, done, len(names))
                samples.append(sample := archive.load(name, Sample))
                items[str(sample.id)] = known or read_item(sample)
                sample.attachments = {}  # each is a view of the whole member
        members = {
            (str(each.id), each.epoch): f"samples/{each.id}_epoch_{each.epoch}.json" for each in samples
        }
        places = {run: f"{path}#{name}" for run, name in members.items() if name in archive.members}
    yield _log(path, document, samples, items, places)


def _summaries(archive: Archive) -> list[Sample]:
    if "summaries.json" in archive.members:
        return archive.load("summaries.json", list[Sample])
    journal = [name for name in archive.members if re.fullmatch(r"_journal/summaries/\d+\.json", name)]
    journal.sort(key=lambda name: (len(name), name))
    return [sample for name in journal for sample in archive.load(name, list[Sample])]


def _number(value: object) -> float | None:
    if isinstance(value, str):
        return GRADES.get(value, WORDS.get(value.lower(), number(value)))
    return number(value)


def _spread(scorer: str, value: object) -> dict[str, object]:
    """A score under its metric's name, or under several if it is an object."""
    if isinstance(value, dict):
        return {f"{scorer}.{key}": each for key, each in value.items()}
    return {scorer: value}


def _scores(sample: Sample, document: EvalLog) -> dict[str, Score]:
    """The sample's scores by metric."""
    if sample.error and document.eval.config.score_on_error is None:
        return {}
    sole_scorer = next((each.name for each in (document.results or Results()).scores), "score")
    return {
        metric: Score(value, score.answer)
        for scorer, score in (sample.scores or ({sole_scorer: sample.score} if sample.score else {})).items()
        for metric, value in _spread(scorer, score.value).items()
    }


def _reply(sample: Sample) -> str | None:
    return message_text(next((x.message.get("content") for x in (sample.output or Output()).choices), None))


def _log(
    path: Path,
    document: EvalLog,
    samples: list[Sample],
    items: dict[str, Item],
    places: dict[tuple[str, int], str],
) -> TaskLog:
    latest = {(str(sample.id), sample.epoch): sample for sample in samples}  # a requeued sample comes twice
    scores = [_scores(sample, document) for sample in latest.values()]
    log = TaskLog(
        path=path,
        harness=NAME,
        label=path.name,
        model=document.eval.model,
        task=document.eval.task,
        ids=[name for name, _ in latest],
        items=[items.get(name, UNKNOWN) for name, _ in latest],
        repeats=[epoch for _, epoch in latest],
        repeat="epoch",
        arguments=_spelt(document.eval.task_args),
        call=_call(document.eval),
        attempt=_attempt(path, document, sum(map(bool, scores))),
        warnings=list(_warnings(document, list(latest.values()), scores)),
    )
    add_scores(log, by_name([{name: _number(score.value) for name, score in row.items()} for row in scores]))
    options = {each.scorer or each.name: each.params for each in (document.results or Results()).scores}
    for name in log.metrics:
        said, own = [], options.get(name, {})
        for sample, row in zip(latest.values(), scores, strict=True):
            answer = row[name].answer if name in row else None
            said.append(_reply(sample) if name in row and answer is None else answer)
        log.responses[name] = taken = said
        if logs_every_match(name, own):  # so a reply without one is wrong under any key
            taken = [(row[name].answer or "") if name in row else None for row in scores]
        keep_extracted(log, name, taken, rules(name, own))
    _add_reduced(log, document)
    _add_aggregates(log, document)
    first = next(iter(log.metrics), "")
    values = log.metrics[first].tolist() if first else [math.nan] * len(latest)
    trials = [
        _trial(sample, value, places.get(run))
        for (run, sample), value in zip(latest.items(), values, strict=True)
    ]
    if any(trial.transcript or trial.exception for trial in trials):
        log.measurements = measurements(trials, "")
    return log


def _trial(sample: Sample, score: float, place: str | None) -> Trial:
    usages, limit = sample.model_usage.values(), sample.limit
    limit = limit.get("type") if isinstance(limit, dict) else limit
    error = sample.error.get("message") if isinstance(sample.error, dict) else sample.error
    kind = re.match(r"[\w.]+(?=\(|:|$)", str(error))  # the rest of the message can quote anything
    return Trial(
        id=str(sample.id),
        scores={} if math.isnan(score) else {"": score},
        graded=not math.isnan(score),
        exception=(kind[0] if kind else "error") if sample.error else limit and f"{limit} limit",
        feedback=str(error) if sample.error else None,
        usd=total(usage.total_cost for usage in usages),
        input_tokens=total(usage.total_tokens - usage.output_tokens for usage in usages),  # cached ones too
        output_tokens=total(usage.output_tokens for usage in usages),
        seconds=sample.total_time,
        steps=sample.turn_count or sum(message.role == "assistant" for message in sample.messages) or None,
        transcript=place if sample.messages or usages else None,
    )


def _spelt(arguments: dict[str, Any]) -> dict[str, str]:
    return {
        name: value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
        for name, value in arguments.items()
    }


def _call(spec: Evaluation) -> str | None:
    """What follows `inspect eval` to run this task, unless its name is enough."""
    name = spec.task_registry_name or spec.task
    words = [f"{spec.task_file}@{name}" if spec.task_file else name]
    for argument, value in spec.task_args_passed.items():
        plain = isinstance(value, str) and _PLAIN_WORDS.fullmatch(value) and value.lower() not in YAML_WORDS
        words += ["-T", f"{argument}={value if plain else json.dumps(value, separators=(',', ':'))}"]
    return None if words == [spec.task] else shlex.join(words)


def _warnings(document: EvalLog, samples: list[Sample], scores: list[dict[str, Score]]) -> Iterator[str]:
    if document.status != "success":
        yield f"the run did not finish (its status is {document.status!r})"
    errored = [bool(row) for sample, row in zip(samples, scores, strict=True) if sample.error]
    if unscored := errored.count(False):
        yield f"{counted(unscored, 'sample')} ended in an error: missing, not zero"
    if scored := errored.count(True):
        yield f"{counted(scored, 'sample')} ended in an error, but Inspect scored them, so they count"
    if invalid := sum(bool(sample.invalidation) for sample in samples):
        yield (
            f"{counted(invalid, 'invalidated sample')} of {len(samples):,}. Inspect's own figure counts them "
            "until `inspect eval-retry` runs them again, and so does benchtui"
        )
    values = (score.value for row in scores for score in row.values())
    if odd := [value for value in values if value is not None and _number(value) is None]:
        yield f"{counted(len(odd), 'score')} left out for not being numeric, such as {odd[0]!r:.40}"


def _add_reduced(log: TaskLog, document: EvalLog) -> None:
    """Add a metric for each reducer other than the mean, such as `match,max`, from Inspect's own results."""
    plain = list(log.metrics)
    for reduction in document.reductions or ():
        if (reducer := reduction.reducer or document.eval.config.reducer) != "mean" and log.repeats:
            by_id = {str(each.sample_id): _spread(reduction.scorer, each.value) for each in reduction.samples}
            for name, values in by_name([by_id.get(name, {}) for name in log.ids]).items():
                if name in plain:
                    add_scores(log, {f"{name},{reducer}": list(map(_number, values))})
                    log.uncombined[f"{name},{reducer}"] = name


def _metric_of(aggregate: Aggregate, log: TaskLog, document: EvalLog) -> tuple[str, str]:
    """The log's metric that an aggregate summarises, and the aggregate's reducer."""
    keyed, reducer = f"{aggregate.scorer}.{aggregate.name}", aggregate.reducer or document.eval.config.reducer
    name = keyed if keyed in log.metrics else aggregate.name
    return f"{name},{reducer}" if f"{name},{reducer}" in log.metrics else name, reducer


def _add_aggregates(log: TaskLog, document: EvalLog) -> None:
    """Add Inspect's own figures, and put its headline's metric first."""
    results, declared = document.results or Results(), document.eval.headline_metric
    for aggregate in results.scores:
        name, reducer = _metric_of(aggregate, log, document)
        means = [aggregate.metrics[key].value for key in MEANS if key in aggregate.metrics]
        if means and (reducer == "mean" or name in log.uncombined):
            log.reported[name] = number(means[0])
    headline = results.headline or declared or Headline()
    chosen = next(filter(headline.fits, results.scores), next(iter(results.scores), Aggregate()))
    name, reducer = _metric_of(chosen, log, document)
    if name in log.metrics:
        log.metrics = {name: log.metrics[name]} | log.metrics
    if declared and results.scores:  # without a declaration, Inspect's headline is only its first score
        log.main = name
        if headline.metric in chosen.metrics and headline.metric not in MEANS:
            log.reported[name] = number(chosen.metrics[headline.metric].value)
            log.aggregations[name] = f"reports {headline.metric}, which is not the items' mean"
    if log.repeats and reducer != "mean" and name not in log.uncombined:
        log.warnings.append(f"Inspect combined the epochs by {reducer}, and benchtui takes their mean")


def _attempt(path: Path, document: EvalLog, scored: int) -> Attempt | None:
    """A retry keeps its task's id, and the attempts at a shard share the folder `NAME.shards/K`."""
    spec = document.eval
    ledger = spec.shards.ledger if spec.shards else []
    shards = path.with_name(f"{plain_stem(path)}.shards")
    merges = [name for each in ledger for name in (each.log, str(shards / each.shard))]
    if path.parent.parent.suffix == ".shards":
        series = str(path.parent)
    elif spec.task_id:
        series = f"{spec.task_id} {spec.task} {spec.model}"
    else:
        return None
    return Attempt(series, (spec.created, document.status == "success", scored), merges)


def split_task(name: str) -> tuple[str, dict[str, str]]:
    """The task and its arguments, for `-T`, in a name such as `quiz(subject=law)`."""
    if not (named := re.fullmatch(r"([^(]+)\((\w+=.*)\)", name, re.DOTALL)):
        return name, {}
    pairs = (each.partition("=") for each in re.split(r",(?=\w+=)", named[2]))
    return named[1], {argument: value for argument, _, value in pairs}


HARNESS = Harness(
    name=NAME,
    layouts=[
        Layout(read, [{"eval", "version"}, {"eval", "plan"}, {"eval", "samples"}]),
        Layout(
            read_archive, [{".eval"}, {"_journal"}, {"header.json"}, {"samples"}, {"summaries.json"}], "zip"
        ),
    ],
    file_names=r".*\.eval",
    marks=[{"eval", "version"}, {"eval", "plan"}, {"_journal"}, {"header.json"}],
    companions=[{"eval_set_id", "tasks"}, {"logs.json"}, {"listing.json"}],
)
