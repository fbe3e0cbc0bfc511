"""Logged values as item scores, and which of a log's metrics is taken."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from benchtui.benchmark.dataset import Floats
from benchtui.sources.logs import choice_metrics
from benchtui.sources.logs.model import TaskLog
from benchtui.sources.logs.totals import agrees
from benchtui.text import listed

_LOWER_IS_BETTER = re.compile(
    r"(^|[_.])(perplexity|ppl|bits_per_byte|bpb|loss|nll|wer|cer|ter|mse|mae|rmse|brier|ece|error_rate"
    r"|edit_distance|toxic_frac)($|[_.,:])"
)
FOR_THE_CORPUS = "for a corpus-level figure, not as an item score"


def number(value: object) -> float | None:
    """The finite number that a value is or spells, if any."""
    if not isinstance(value, int | float | str):
        return None
    try:
        parsed = float(value)
    except (ValueError, OverflowError):
        return None
    return parsed if math.isfinite(parsed) else None


def _numbers(values: Sequence[object]) -> Floats:
    if set(map(type, values)) <= {float, bool, type(None)}:
        scores = np.array(values, dtype=np.float64)
        return np.where(np.isfinite(scores), scores, np.nan)
    return np.array([number(value) for value in values], dtype=np.float64)


def by_name(rows: Sequence[Mapping[str, object]]) -> dict[str, list[object]]:
    """The rows as one list for each name, in order of appearance."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def add_scores(log: TaskLog, logged: Mapping[str, Sequence[object]]) -> None:
    """Put each metric, given as a value for each row, in the log's `metrics` or else in its `unscored`."""
    for name, values in logged.items():
        scores = _numbers(values)
        if not np.isnan(scores).all():
            log.metrics[name] = scores
        elif lists := [value for value in values if isinstance(value, list | tuple) and value]:
            if _are_parts(lists, log.reported.get(name)):
                means = [_numbers(v).mean() if isinstance(v, list | tuple) and v else np.nan for v in values]
                log.metrics[name] = np.array(means)
                log.aggregations[name] = (
                    "counts every entry of the items' lists, so that a long list weighs more"
                )
            else:
                shape = "a pair" if all(len(each) == 2 for each in lists) else "a list"
                log.unscored[name] = f"logged as {shape} {FOR_THE_CORPUS}"
        elif any(isinstance(value, dict) for value in values):
            log.unscored[name] = f"logged as a record {FOR_THE_CORPUS}"


def _are_parts(lists: Sequence[Sequence[object]], reported: float | None) -> bool:
    """Whether lists score the parts of an item, and are not pairs such as (gold, predicted)."""
    entries = [entry for each in lists for entry in each]
    if all(isinstance(entry, bool) for entry in entries):
        return True
    if reported is None or np.isnan(scores := _numbers(entries)).any():
        return False
    # Two labels can average to the aggregate by chance, so numbers must also come in other lengths.
    means = scores.mean(), np.mean([_numbers(each).mean() for each in lists])
    return any(len(each) != 2 for each in lists) and any(agrees(float(mean), reported) for mean in means)


def higher_is_better(log: TaskLog, metric: str) -> bool:
    return log.higher_is_better.get(metric, not _LOWER_IS_BETTER.search(metric.lower()))


def why_unscored(unscored: Mapping[str, str]) -> str:
    """Each metric's reason, as in "f1 and mcc are logged as a pair ..."."""
    names: dict[str, list[str]] = defaultdict(list)
    for name, reason in unscored.items():
        names[reason].append(name)
    return "; ".join(f"{listed(v, 6)} {'is' if len(v) == 1 else 'are'} {why}" for why, v in names.items())


class MetricChooser:
    """Picks each log's metric, and remembers where it had to choose among several."""

    def __init__(self) -> None:
        self._earlier: dict[tuple[str, str], str] = {}
        #: By the metric taken and the others that would fit, the tasks.
        self._choices: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)

    def headline(self, log: TaskLog) -> str | None:
        """The log's main metric, or the one that an earlier run of the task took, so that they compare."""
        own = log.main if log.main in log.metrics else next(iter(log.metrics), None)
        if own is None:
            return None
        taken = self._earlier.setdefault((log.harness, log.task), own)
        if taken not in log.metrics:
            log.warnings.append(
                f"it lacks {taken}, which other runs of {log.task} use, so it is scored by {own}"
            )
            taken = own
        elif log.main and log.main not in log.metrics:
            log.warnings.append(f"its main metric {log.main} has no item scores, so it is scored by {taken}")
        others = [name for name in log.metrics if name not in (taken, *choice_metrics.NAMES)]
        if others and taken != log.main:
            self._choices[taken, *others][log.task] = None
        return taken

    @staticmethod
    def named(log: TaskLog, name: str) -> str | None:
        """A metric by its name. Without a filter, the name stands for the metric under the first filter."""
        for spelling in (log.aliases.get(name), name.removesuffix(",none")):
            if spelling in log.metrics:
                return spelling
        found = next((metric for metric in log.metrics if metric.startswith(f"{name},")), None)
        if found is None and log.metrics:
            log.warnings.append(f"it has no {name}, so gives no scores where that is used")
        return found

    def rename_tasks(self, names: Mapping[str, str]) -> None:
        for key, tasks in self._choices.items():
            self._choices[key] = dict.fromkeys(names.get(task, task) for task in tasks)

    def choices(self, option: str) -> Iterator[str]:
        """A sentence for each choice that no log settled. `option` is what the user types to settle it."""
        for (taken, *others), tasks in self._choices.items():
            yield (
                f"no main metric is declared for {listed([*tasks], 2)}, so {taken} was taken over "
                f"{listed(others, 8)}. To choose, add {option}"
            )
