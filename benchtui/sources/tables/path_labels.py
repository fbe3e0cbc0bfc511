"""Models and tasks that are named by a table's path, and not by its columns."""

from collections.abc import Sequence
from itertools import combinations, islice
from statistics import mean

import polars as pl

from benchtui.sources import columns, names
from benchtui.sources.formats import cells
from benchtui.sources.formats.raw_table import listed
from benchtui.sources.read_options import FILE, FOLDER, ReadOptions
from benchtui.sources.tables.questions import is_keyed_by_question
from benchtui.sources.tables.read import Reading

_PAIRS_COMPARED = 6


def label_by_paths(readings: Sequence[Reading], options: ReadOptions) -> None:
    """Give each table of results the model and the task that it does not name itself."""
    results = [
        r for r in readings if "item" in r.roles and not r.release and r.roles.keys() & {"score", "response"}
    ]
    unnamed = [reading for reading in results if "model" not in reading.roles]
    asked = {
        role: options.mapping[role]
        for role in ("model", "task")
        if options.mapping.get(role) in (FILE, FOLDER)
    }
    if asked:
        tables = [reading for reading in readings if "item" in reading.roles and not reading.release]
        _apply(results, asked)
        _apply(
            [r for r in tables if r not in results and not r.file.manifest],
            {"task": asked["task"]} if "task" in asked else {},
        )
        if "model" not in asked:
            _apply(unnamed, {"model": FOLDER if asked["task"] == FILE else FILE})
    elif len(unnamed) > 1:
        _guess(unnamed)
    by_question = [
        r
        for r in results
        if is_keyed_by_question(r.roles) and r.roles.keys() & {"model", "task", "score"} == {"model"}
    ]
    if len(by_question) > 1:
        _apply(by_question, {"task": FILE})


def _labels(readings: Sequence[Reading]) -> dict[str, list[str]]:
    """Each table's outer and inner label: the parts of its path that tell it from the others."""
    paths = [(*r.table.path.absolute().parent.parts, r.table.file_label) for r in readings]
    labels = {FOLDER: [path[-2] for path in paths], FILE: [path[-1] for path in paths]}
    if len(set(map(len, paths))) == 1:
        varying = [at for at, parts in enumerate(zip(*paths, strict=True)) if len(set(parts)) > 1]
        if len(varying) > 1:
            labels[FILE] = [path[varying[-1]] for path in paths]
            varying.pop()
        if varying and varying[-1] < len(paths[0]) - 1:
            varying = [at for at in varying if len({path[at] for path in paths}) > 1]
            labels[FOLDER] = ["/".join(path[at] for at in varying) for path in paths]
    return labels


def _apply(readings: Sequence[Reading], places: dict[str, str]) -> None:
    labels = _labels(readings) if readings else {}
    for role, place in places.items():
        for reading, label in zip(readings, labels.get(place, []), strict=True):
            if role == "model" and role not in reading.roles:
                reading.table.model_name = label
            elif role not in reading.roles:
                column = f"{role} from the path"
                reading.table, reading.roles = (
                    reading.table.with_columns(pl.lit(label).alias(column)),
                    {**reading.roles, role: column},
                )
                reading.table.remarks.append("its task is known by its path")


def _guess(readings: Sequence[Reading]) -> None:
    labels = _labels(readings)
    outer, inner = labels[FOLDER], labels[FILE]
    pairs = list(islice(combinations(range(len(readings)), 2), 100_000))
    namesakes = [(a, b) for a, b in pairs if inner[a] == inner[b] and outer[a] != outer[b]]
    neighbours = [(a, b) for a, b in pairs if outer[a] == outer[b] and inner[a] != inner[b]]
    has_tasks = all("task" in reading.roles for reading in readings)
    if not namesakes:
        if neighbours and not has_tasks and _ask_other_questions(*(readings[at] for at in neighbours[0])):
            readings[0].table.warnings.append(
                "Each file was taken for a model, but the files have different questions under the same ids. "
                f"If each is a task of one model, add --map task={FILE}."
            )
        return

    def overlap(among: list[tuple[int, int]]) -> float:
        sets = [(_content(readings[a]), _content(readings[b])) for a, b in among[:_PAIRS_COMPARED]]
        return mean(len(one & other) / max(len(one | other), 1) for one, other in sets) if sets else 0

    if has_tasks:
        if overlap(namesakes):  # or else they are one model's results on different tasks
            _name_models(
                readings, outer if not neighbours or not overlap(neighbours) else _joined(outer, inner)
            )
        return
    hint = names.likeness_to_models(list(set(inner))) - names.likeness_to_models(list(set(outer)))
    if not neighbours and hint <= 0:
        shared = {inner[a] for a, _ in namesakes}
        _name_models(
            readings,
            [
                f"{folder}/{name}" if name in shared else name
                for folder, name in zip(outer, inner, strict=True)
            ],
        )
        return
    # One task's files have the same items, whichever model they are of.
    files_are_models = (overlap(neighbours) - overlap(namesakes) or hint) > 0 if neighbours else True
    model, task = (FILE, FOLDER) if files_are_models else (FOLDER, FILE)
    _apply(readings, {"model": model, "task": task})
    readings[0].table.warnings.append(
        f"By their paths, the models are {listed(dict.fromkeys(labels[model]), 4)} and the tasks "
        f"{listed(dict.fromkeys(labels[task]), 4)}. If it is the other way round, add --map model={task} "
        f"--map task={model}."
    )


def _joined(outer: Sequence[str], inner: Sequence[str]) -> list[str]:
    return [f"{folder}/{name}" for folder, name in zip(outer, inner, strict=True)]


def _name_models(readings: Sequence[Reading], models: Sequence[str]) -> None:
    for reading, model in zip(readings, models, strict=True):
        reading.table.model_name = model


def _content(reading: Reading) -> set[tuple[str, ...]]:
    """The keys of the table's first rows, each with its question if it has one."""
    table, roles = reading.table, reading.roles
    question = roles.get("text") or next(
        (name for name in table.columns if columns.squash(name) in columns.QUESTIONS), None
    )
    wanted = dict.fromkeys(filter(None, (roles["item"], roles.get("task"), question)))
    head = table.collect(
        table.frame.select(name for name in wanted if not table.schema[name].is_nested()).head(5_000)
    )
    return set(zip(*map(cells.as_text, head), strict=True))


def _ask_other_questions(one: Reading, other: Reading) -> bool:
    first, second = _content(one), _content(other)
    shared_ids = {row[:1] for row in first} & {row[:1] for row in second}
    return len({len(row) for row in first | second}) == 1 and 2 * len(first & second) < len(shared_ids)
