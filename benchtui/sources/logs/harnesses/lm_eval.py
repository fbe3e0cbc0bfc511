"""lm-evaluation-harness, with `--log_samples`.

Most of a row is its prompt, repeated for each choice and by every run. An item is worked out only the
first time that its record is met, and a line's opening is not even parsed once it is known.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec
import numpy as np

from benchtui.dataset import Floats
from benchtui.errors import InputError
from benchtui.sources.logs import jsonio
from benchtui.sources.logs.choice_metrics import choice_metrics, padded
from benchtui.sources.logs.harnesses import lm_eval_items
from benchtui.sources.logs.harnesses.lm_eval_run import Origin, TaskConfig, find_origin
from benchtui.sources.logs.model import (
    Harness,
    Item,
    Layout,
    ReaderContext,
    TaskLog,
    number,
    numbers,
    occurrences,
)
from benchtui.text import counted

NAME = "lm-evaluation-harness"
FIXED_FIELDS = {
    *("doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"),
    *("doc_hash", "prompt_hash", "target_hash", "scores_per_repeat"),
}
#: These hold numbers that are not item scores.
NOT_SCORES = {"bypass", "perplexity"}
NULL = msgspec.Raw(b"null")
OPENING_OVERHEAD = 300  # bytes of Python objects around a remembered opening
LABEL = 32  # a line's first bytes hold its doc_id, and so tell which opening it may have


@cache
def _row_type(metrics: tuple[str, ...], responses: bool) -> Any:
    renamed = {f"metric{index}": name for index, name in enumerate(metrics)}
    fields: list[Any] = [("doc_id", int | str), ("filter", str | None, None)]
    fields += [(name, msgspec.Raw, NULL) for name in ("doc", "target", "arguments")]
    fields += [("filtered_resps", Any if responses else msgspec.Raw, NULL)]
    fields += [(name, Any, None) for name in renamed]
    return msgspec.defstruct("Row", fields, rename=renamed, gc=False)


@dataclass
class SampleColumns:
    """A samples file, by column."""

    ids: list[str]
    filters: list[str | None]
    items: list[Item]
    values: dict[str, list[object]]
    logprobs: list[list[float]]


class Opening(msgspec.Struct, forbid_unknown_fields=True):
    """The fields that begin a row and make its item."""

    doc_id: int | str
    doc: msgspec.Raw
    target: msgspec.Raw
    arguments: msgspec.Raw


@dataclass
class KnownTask:
    """What earlier runs of a task have shown."""

    #: By stamp, which is a checksum of a row's id, record and target.
    items: dict[int, Item] = field(default_factory=dict)
    #: By label: a line up to the end of its prompts, a short text to parse instead, and the item's stamp.
    openings: dict[bytes, tuple[bytes, bytes, int]] = field(default_factory=dict)

    def remember(self, line: bytes, row: Any, stamp: int, context: ReaderContext) -> None:
        if context.spare_bytes <= 0 or line[:LABEL] in self.openings:
            return
        prompts = bytes(row.arguments)
        start = line.find(prompts[:LABEL])
        opening = line[: start + len(prompts)]
        with suppress(msgspec.DecodeError):  # another order of keys is left alone
            fields = msgspec.json.decode(line[:start] + b"null}", type=Opening)
            if fields.arguments == NULL and opening.endswith(prompts):
                self.openings[line[:LABEL]] = opening, b'{"doc_id":' + msgspec.json.encode(row.doc_id), stamp
                context.spare_bytes -= len(opening) + OPENING_OVERHEAD


def read(path: Path, context: ReaderContext) -> Iterator[TaskLog]:
    origin = find_origin(path, context)
    keys = jsonio.first_keys(path)
    rows = _read_rows(path, _metric_names(keys, origin), origin, context)
    columns = {name: numbers(values) for name, values in rows.values.items()}
    columns = {name: scores for name, scores in columns.items() if not np.isnan(scores).all()}
    warnings = [] if origin.results else ["it has no results file to name the model and check the mean"]
    if "scores_per_repeat" in keys:
        warnings.append("its scores_per_repeat is not read, so each item has one score and no repeats")
    if rows.logprobs:
        columns |= _checked_choice_metrics(rows, columns.get("acc"), warnings)
    ids, items, metrics = _by_filter(path, rows, columns, origin)
    results, task = origin.results, origin.task
    directions = {
        each.metric: each.higher_is_better
        for each in origin.config.metric_list or ()
        if isinstance(each.metric, str)
    }
    directions |= results.higher_is_better.get(task, {}) if results else {}
    size = number(results.n_samples.get(task, {}).get("effective")) if results else None
    yield TaskLog(
        path=path,
        harness=NAME,
        label=origin.label,
        model=origin.model,
        task=task,
        ids=ids,
        items=items,
        metrics=metrics,
        reported=_reported(origin),
        reported_items=int(size) if size else None,
        higher_is_better={
            name: way for name in metrics if isinstance(way := directions.get(name.split(",")[0]), bool)
        },
        has_logprobs=any(name.startswith("acc") for name in metrics),
        shots=origin.config.num_fewshot,
        revision=origin.revision,
        warnings=warnings,
    )


def _metric_names(keys: list[str], origin: Origin) -> tuple[str, ...]:
    """In the order of the task's configuration, whose first is the headline."""
    configured = [each.metric for each in origin.config.metric_list or () if isinstance(each.metric, str)]
    aggregated = [name.split(",")[0] for name in _reported(origin)]
    names = dict.fromkeys([*configured, *keys, *aggregated])
    # msgspec cannot name a field that JSON would have to escape.
    return tuple(
        name
        for name in names
        if name not in FIXED_FIELDS | NOT_SCORES and name.isprintable() and not {'"', "\\"} & set(name)
    )


def _reported(origin: Origin) -> dict[str, float | None]:
    aggregates = origin.results.results.get(origin.task, {}) if origin.results else {}
    not_means = [m.metric for m in origin.config.metric_list or () if m.aggregation not in (None, "mean")]
    return {
        name.removesuffix(",none"): number(value)
        for name, value in aggregates.items()
        if "," in name and "_stderr," not in name and name.split(",")[0] not in not_means
    }


def _read_rows(path: Path, names: tuple[str, ...], origin: Origin, context: ReaderContext) -> SampleColumns:
    known: KnownTask = context.memory.setdefault((NAME, origin.task), KnownTask())
    kind = _row_type(names, context.choice_metrics)
    parsed, stamps = [], []
    drafts: dict[int, lm_eval_items.Draft] = {}
    for place, line in jsonio.lines(path):
        seen = known.openings.get(line[:LABEL])
        if seen and line.startswith(seen[0]):
            opening, short, stamp = seen
            row = jsonio.decode(short + line[len(opening) :], kind, path, place)
        else:
            row = jsonio.decode(line, kind, path, place)
            stamp = hash((str(row.doc_id), crc32(row.doc), crc32(row.target)))
            if stamp in known.items:  # learnt from the second run, so that a task with only one pays nothing
                known.remember(line, row, stamp, context)
            elif stamp not in drafts:
                drafts[stamp] = _draft(path, row, origin.config)
            row.doc = row.target = row.arguments = NULL  # they would keep the whole line in memory
        parsed.append(row)
        stamps.append(stamp)
    known.items.update(zip(drafts, lm_eval_items.settle(list(drafts.values())), strict=True))
    logprobs = [lm_eval_items.logprobs(row.filtered_resps) for row in parsed if context.choice_metrics]
    if "acc_mutual_info" in names:  # the second half of the requests is unconditional
        logprobs = [each[: len(each) // 2] for each in logprobs]
    return SampleColumns(
        ids=[str(row.doc_id) for row in parsed],
        filters=[row.filter for row in parsed],
        items=[known.items[stamp] for stamp in stamps],
        values={name: list(map(attrgetter(f"metric{at}"), parsed)) for at, name in enumerate(names)},
        logprobs=logprobs,
    )


def _draft(path: Path, row: Any, config: TaskConfig) -> lm_eval_items.Draft:
    whole = jsonio.decode(msgspec.json.encode(row), dict, path)
    record = crc32(msgspec.json.encode(whole["doc"], order="sorted"))
    return lm_eval_items.draft(whole, config, record)


def _checked_choice_metrics(
    rows: SampleColumns, accuracy: Floats | None, warnings: list[str]
) -> dict[str, Floats]:
    golds = [item.answer for item in rows.items]
    metrics = choice_metrics(rows.logprobs, golds)
    if not metrics:
        return {}
    doubtful = np.array([gold is None for gold in golds])
    if accuracy is not None:
        hit = padded(rows.logprobs).argmax(axis=1) == np.array(golds, dtype=float)
        doubtful |= (hit != accuracy) & ~np.isnan(accuracy)
    if doubtful.any():
        warnings.append(
            f"on {counted(int(doubtful.sum()), 'row')} no gold choice reproduces the logged score, "
            "so gold_prob and gold_margin are missing there"
        )
    return {name: np.where(doubtful, np.nan, scores) for name, scores in metrics.items()}


def _by_filter(
    path: Path, rows: SampleColumns, columns: dict[str, Floats], origin: Origin
) -> tuple[list[str], list[Item], dict[str, Floats]]:
    """Each filter writes every item again. Make one row an item, and one metric a metric and filter."""

    def label(metric: str, filter_: str | None) -> str:
        return metric if filter_ in (None, "none") else f"{metric},{filter_}"

    configured = [each.name for each in origin.config.filter_list or ()]
    if len(set(rows.ids)) == len(rows.ids) and len(set(rows.filters)) == 1:
        only = rows.filters[0] or next(iter(configured), None)
        return rows.ids, rows.items, {label(name, only): scores for name, scores in columns.items()}

    # Before 0.4.7 a row does not name its filter: an id's k-th row belongs to the k-th one.
    known = configured or (["none"] if origin.results and origin.task in origin.results.configs else [])
    filters = [
        name or (known[min(k, len(known) - 1)] if known else f"filter-{k + 1}")
        for name, k in zip(rows.filters, occurrences(rows.ids), strict=True)
    ]
    items = dict(zip(rows.ids, rows.items, strict=True))
    position = {name: index for index, name in enumerate(items)}
    places = np.array([position[name] for name in rows.ids], dtype=np.intp)
    metrics = {}
    for filter_ in dict.fromkeys([name for name in configured if name in filters] + filters):
        chosen = np.array([name == filter_ for name in filters])
        for name, scores in columns.items():
            column = metrics[label(name, filter_)] = np.full(len(items), np.nan)
            column[places[chosen]] = scores[chosen]
            # Runs on several processes pad with copies of rows, which is harmless while they agree.
            if not np.array_equal(column[places[chosen]], scores[chosen], equal_nan=True):
                raise InputError(
                    f"{path} scores one doc_id twice, differently, under the filter {filter_!r}. "
                    "It may hold two runs: keep each in a file of its own."
                )
    return list(items), list(items.values()), metrics


HARNESS = Harness(
    name=NAME,
    layouts=[Layout(read, [{"doc_id", "target"}, {"doc_id", "filtered_resps"}])],
    file_names=r"samples_.*\.jsonl?",
    log_option="--log_samples",
    summaries=[{"results", "configs"}],
)
