"""A harness's record, and what its reader gives: the scores of one run on one task."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import numpy as np

from benchtui.dataset import Floats
from benchtui.errors import InputError
from benchtui.sources.logs import jsonio

T = TypeVar("T")
Count = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class Item(msgspec.Struct, frozen=True, gc=False):
    text: str | None = None
    choices: tuple[str, ...] | None = None
    answer: int | None = None
    answer_text: str | None = None
    split: str | None = None
    #: A checksum of the whole dataset record, where the log holds it.
    record: int | None = None


UNKNOWN = Item()


@dataclass(kw_only=True)
class TaskLog:
    path: Path
    harness: str
    #: A run is the log's folder, and a label that tells it from other runs in that folder.
    label: str = ""
    model: str | None
    task: str
    #: Per row. An id occurs once for each repeat.
    ids: Sequence[str]
    items: Sequence[Item]
    metrics: dict[str, Floats]  # NaN where a row has no score
    repeats: Sequence[int] | None = None
    repeat: str = "trial"
    #: The harness's headline metric. Without one, the first of `metrics` stands in.
    main: str | None = None
    #: The harness's own aggregates, where they should equal the mean of the items' means.
    reported: Mapping[str, float | None] = field(default_factory=dict)
    reported_items: int | None = None
    #: What the harness says of each metric's direction.
    higher_is_better: Mapping[str, bool] = field(default_factory=dict)
    #: Whether the rows hold the choices' log-probabilities, whether or not they were read.
    has_logprobs: bool = False
    #: Ids of one harness and task are comparable only where this is equal too.
    numbering: str = ""
    shots: object = None
    revision: object = None
    warnings: list[str] = field(default_factory=list)

    def mean(self, metric: str) -> float | None:
        """The mean over scored items of each item's mean."""
        scores = self.metrics[metric]
        scored = ~np.isnan(scores)
        if not scored.any():
            return None
        if self.repeats is None:
            return float(scores[scored].mean())
        _, item = np.unique(np.array(self.ids, dtype=object)[scored], return_inverse=True)
        return float((np.bincount(item, scores[scored]) / np.bincount(item)).mean())


class ReaderContext:
    """What the readers of one import share."""

    def __init__(self, *, choice_metrics: bool = False) -> None:
        #: Whether to work out `gold_prob` and `gold_margin`, which takes every row's log-probabilities.
        self.choice_metrics = choice_metrics
        #: What a reader keeps from one file for the next, and how much it may keep only to go faster.
        self.memory: dict[object, Any] = {}
        self.spare_bytes = 200 << 20
        self.broken: dict[Path, str] = {}
        #: Results files that were found, and companions that some log asked for.
        self.summaries: list[Path] = []
        self.consulted: set[Path] = set()
        self._last: tuple[Path, object, Any] | None = None

    def companion(self, path: Path | None, kind: type[T]) -> T | None:
        """A file that describes a log. The log is still read when this is absent or broken."""
        if path and not path.is_file():
            path = path.with_name(path.name + ".gz")
        if not path or not path.is_file() or path in self.broken:
            return None
        if not self._last or self._last[:2] != (path, kind):  # a run's tasks come together
            self.consulted.add(path.resolve())
            try:
                self._last = path, kind, jsonio.document(path, kind)
            except InputError as error:
                self.broken[path] = str(error)
                return None
        parsed: T = self._last[2]
        return parsed


Reader = Callable[[Path, ReaderContext], Iterator[TaskLog]]
Container = Literal["json", "parquet", "zip"]


@dataclass(frozen=True)
class Layout:
    """One kind of log. A file is of this kind if it has all the keys of one of the signatures.

    The keys are those of the first JSON record, the Parquet columns, or a zip's suffix and first member.
    """

    read: Reader
    signatures: Sequence[set[str]]
    container: Container = "json"


@dataclass(frozen=True, kw_only=True)
class Harness:
    name: str
    layouts: Sequence[Layout]
    #: A pattern for the names that it gives its logs. Such a file is broken, not foreign, if no layout fits.
    file_names: str
    #: Signatures of the JSON files that go with a log. The log's reader opens those that it needs.
    companions: Sequence[set[str]] = ()
    #: The option without which it writes no logs, and the signatures of what it writes even then.
    log_option: str = ""
    summaries: Sequence[set[str]] = ()


def number(value: object) -> float | None:
    """A finite number, if the value is one or spells one."""
    if not isinstance(value, int | float | str):
        return None
    try:
        parsed = float(value)
    except (ValueError, OverflowError):
        return None
    return parsed if math.isfinite(parsed) else None


def numbers(values: Sequence[object]) -> Floats:
    if set(map(type, values)) <= {float, bool, type(None)}:
        scores = np.array(values, dtype=np.float64)
        return np.where(np.isfinite(scores), scores, np.nan)
    return np.array([number(value) for value in values], dtype=np.float64)


def metric_columns(rows: Sequence[Mapping[str, object]]) -> dict[str, Floats]:
    """One array for each name that has a number in some row, in order of appearance."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: numbers([row.get(name) for row in rows]) for name in names}
    return {name: scores for name, scores in columns.items() if not np.isnan(scores).all()}


def occurrences(ids: Sequence[object]) -> list[int]:
    """For each row, how many earlier rows have its id."""
    counts: dict[object, int] = {}
    found = []
    for name in ids:
        counts[name] = counts.get(name, -1) + 1
        found.append(counts[name])
    return found


def plain_name(path: Path) -> str:
    return path.name.removesuffix(".gz")


def plain_stem(path: Path) -> str:
    return Path(plain_name(path)).stem
