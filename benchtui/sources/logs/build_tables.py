"""From runs and their parts to the leaderboard, the panels and the anchor."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from posixpath import dirname

import numpy as np
from msgspec import Struct

from benchtui.benchmark.dataset import Floats
from benchtui.errors import InputError
from benchtui.sources.logs.match_items import ItemRows
from benchtui.sources.logs.read_runs import KeptLog
from benchtui.sources.logs.responses import KeptChoices, KeptRuns
from benchtui.sources.logs.runs_table import EVERY_AXIS, Assignment
from benchtui.text import counted

TRAINING_SEED = "training seed"
ONLY_CHECKPOINT = "final"
Runs = Mapping[str, Sequence[KeptLog]]
Labels = Mapping[str, str | float | None]
_COMMIT = re.compile(r"[0-9a-f]{40}")
_SEED_OR_STEP = re.compile(r"(?<![a-z])(seed|s|step|checkpoint|ckpt)[-_=]?\d+(?![a-z\d])", re.IGNORECASE)


class Block(Struct, frozen=True):
    """Rows of an output table that share all but their item and score."""

    labels: Labels
    rows: ItemRows
    scores: Floats
    runs: KeptRuns | KeptChoices | None = None


@dataclass
class ImportTables:
    #: The items of the runs that are not skipped, log by log.
    items: list[ItemRows] = field(default_factory=list)
    scores: list[Block] = field(default_factory=list)
    seed_panel: list[Block] = field(default_factory=list)
    effort_panel: list[Block] = field(default_factory=list)
    checkpoints: list[Block] = field(default_factory=list)
    anchor: list[Block] = field(default_factory=list)
    protocols: dict[str, dict[str, str]] = field(default_factory=dict)
    task_protocols: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)
    repeat: str | None = None
    #: By table, the tasks that each metric scores.
    metrics: dict[str, dict[str, set[str]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(set))
    )
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def build_tables(runs: Runs, uses: Sequence[Assignment]) -> ImportTables:
    skipped = {use.run for use in uses if use.role == "skip"}
    by_kind: dict[str, list[Assignment]] = defaultdict(list)
    for use in uses:
        if use.run not in skipped:
            by_kind[use.kind].append(use)
    made = ImportTables([log.rows for name, run in runs.items() if name not in skipped for log in run])
    if not made.items:
        raise InputError("The runs table skips every run, so there is nothing to import. Keep one.")
    entries = _entries(runs, by_kind["leaderboard"], made)
    varied = _varied_settings([log for logs in entries.values() for log in logs])
    for name, logs in entries.items():
        if blocks := _blocks(logs, {"model": name}, "scores", made):
            made.scores += _once(
                blocks, f"The leaderboard entry {name}", "Import those logs from separate folders."
            )
            made.scores += _left_out(blocks)
            made.protocols[name] = _protocol(logs, varied)
            if by_task := _task_protocols(logs):
                made.task_protocols[name] = by_task
    if by_kind["seed"]:
        _training_seeds(runs, by_kind["seed"], made)
    else:
        _own_repeats(entries, made)
    _efforts(runs, by_kind["effort"], made)
    _training_curves(runs, by_kind["leaderboard"], made)
    for use in by_kind["anchor"]:
        made.anchor += _blocks(runs[use.run], {}, "anchor", made)
    if len(anchors := {_family(use.model) for use in by_kind["anchor"]}) > 1:
        raise InputError(f"The anchor is one model, but the runs table names {_joined(anchors)}. Keep one.")
    return made


def _blocks(logs: Iterable[KeptLog], labels: Labels, table: str, made: ImportTables) -> list[Block]:
    """A block for each log that has scores, with one score an item."""
    blocks = []
    for log in logs:
        measure = log.leaderboard if table == "scores" else log.panel and log.panel.by_item()
        if measure and len(measure.rows):
            made.metrics[table][measure.metric].add(log.task)
            blocks.append(Block(labels, measure.rows, measure.scores, measure.runs))
    return blocks


def _left_out(blocks: Sequence[Block]) -> list[Block]:
    """Empty scores for one model's items that have only ungraded runs, so that those runs can be counted."""
    ungraded = [block.runs.left_out for block in blocks if block.runs and len(block.runs.left_out)]
    if not ungraded:
        return []
    rows = np.setdiff1d(np.concatenate(ungraded), np.concatenate([block.rows for block in blocks]))
    return [Block(blocks[0].labels, rows, np.full(len(rows), np.nan))] if len(rows) else []


def _distinct(rows: Sequence[ItemRows]) -> bool:
    ordered = np.sort(np.concatenate(rows)) if rows else np.empty(0)
    return bool((ordered[1:] != ordered[:-1]).all())


def _once(blocks: list[Block], who: str, remedy: str) -> list[Block]:
    if not _distinct([block.rows for block in blocks]):
        raise InputError(f"{who} scores some items twice. {remedy}")
    return blocks


def _joined(names: Iterable[object]) -> str:
    return ", ".join(sorted({str(name) for name in names}))


def _entries(runs: Runs, uses: Sequence[Assignment], made: ImportTables) -> dict[str, list[KeptLog]]:
    """The leaderboard. Runs of one name make one entry only if no item occurs in two of them."""
    by_name: dict[str, dict[str, None]] = defaultdict(dict)
    for use in uses:
        by_name[f"{use.model}@{use.checkpoint}" if use.checkpoint else use.model][use.run] = None

    def logs(ids: Iterable[str]) -> list[KeptLog]:
        return [log for name in ids for log in runs[name]]

    def fit(ids: Iterable[str]) -> bool:
        rows = [log.leaderboard.rows for log in logs(ids) if log.leaderboard]
        return len({str(log.revision) for log in logs(ids) if log.revision}) < 2 and _distinct(rows)

    entries = {}
    for model, ids in by_name.items():
        if len(ids) == 1 or fit(ids):
            groups = {model: list(ids)}
        else:
            folders = {folder: [run for run in ids if dirname(run) == folder] for folder in map(dirname, ids)}
            groups = {}
            for folder, members in folders.items():
                whole = len(folders) > 1 and folder and fit(members)
                groups |= (
                    {f"{model} ({folder})": members} if whole else {f"{model} ({m})": [m] for m in members}
                )
            made.notes.append(f"{model} has {len(groups)} runs, which stay separate leaderboard entries")
        for name, members in groups.items():
            entries[name] = logs(members)
            if len(members) > 1:
                made.notes.append(
                    f"{name} is one leaderboard entry made of {len(members)} runs on different items"
                )
    return entries


def _varied_settings(logs: Sequence[KeptLog]) -> set[tuple[str, str]]:
    """The pairs of task and setting where two logs of that task disagree."""
    first = {log.task: log.settings for log in logs}
    return {(log.task, name) for log in logs for name, _ in log.settings.items() ^ first[log.task].items()}


def _protocol(logs: Sequence[KeptLog], varied: set[tuple[str, str]]) -> dict[str, str]:
    scored = [(log, log.leaderboard.metric) for log in logs if log.leaderboard]
    facts = {
        "source": _joined(log.harness for log, _ in scored),
        "metric": _joined(metric for _, metric in scored),
        "shots": _joined(log.shots for log, _ in scored if log.shots is not None),
        # Any two models differ in their commits, which would pass for a difference of protocol.
        "revision": _joined(
            p.revision for p, _ in scored if p.revision and not _COMMIT.fullmatch(str(p.revision))
        ),
        "settings": _joined(
            f"{name}={log.settings.get(name, 'default')}"
            for log in logs
            for task, name in varied
            if task == log.task
        ),
    }
    return {name: fact for name, fact in facts.items() if fact}


def _task_protocols(logs: Sequence[KeptLog]) -> dict[str, dict[str, str]]:
    """Each task's metric and shots, or nothing if all have the same."""
    facts = {
        log.task: {"metric": log.leaderboard.metric}
        | ({} if log.shots is None else {"shots": str(log.shots)})
        for log in logs
        if log.leaderboard
    }
    return facts if len({tuple(each.items()) for each in facts.values()}) > 1 else {}


def _family(model: str) -> str:
    """A model's name without the seed or step that it may spell out."""
    return _SEED_OR_STEP.sub(r"\1", model)


def _training_seeds(runs: Runs, uses: Sequence[Assignment], made: ImportTables) -> None:
    """Sigma is pooled within checkpoints, so each model's checkpoints get labels of their own."""
    models = {_family(use.model) for use in uses}
    cells: dict[tuple[str, str], list[str]] = defaultdict(list)
    for use in uses:
        checkpoint = use.checkpoint or ONLY_CHECKPOINT
        cells[f"{_family(use.model)}@{checkpoint}" if len(models) > 1 else checkpoint, use.seed].append(
            use.run
        )
    if max(Counter(checkpoint for checkpoint, _ in cells).values()) < 2:
        problem = "no model has two seeds at one checkpoint, so noise cannot be measured"
        if len(models) > 1 and len({use.seed for use in uses}) > 1:
            raise InputError(
                f"The runs with a seed are of {len(models)} models, such as {_joined(sorted(models)[:2])}, "
                f"and {problem}. If they are seeds of one, give them one name in the runs table's "
                "model column, or in the {model} field of --pattern."
            )
        made.warnings.append(f"{problem}. Seeds of one model need one name in the model column")
    if len(models) > 1:
        made.notes.append(f"seeds are compared within each of {len(models)} models, never across them")
    for (checkpoint, seed), ids in cells.items():
        logs = [log for name in dict.fromkeys(ids) for log in runs[name]]
        made.seed_panel += _once(
            _blocks(logs, {"seed": seed, "checkpoint": checkpoint}, "seed_panel", made),
            f"Seed {seed} at checkpoint {checkpoint}, which is {_joined(ids)},",
            "Give those runs different seeds or checkpoints, or give one the role skip.",
        )
    made.repeat = TRAINING_SEED if made.seed_panel else None


def _own_repeats(entries: Mapping[str, Sequence[KeptLog]], made: ImportTables) -> None:
    """Epochs or trials as the repeats, with each leaderboard entry as a checkpoint of its own."""
    repeated = [
        (name, log, log.panel, log.panel.repeats)
        for name, logs in entries.items()
        for log in logs
        if log.panel and log.panel.repeats is not None and len(log.panel.rows)
    ]
    if not repeated:
        return
    kinds = Counter(log.repeat for _, log, _, _ in repeated)
    made.repeat = kinds.most_common(1)[0][0]
    if len(kinds) > 1:
        made.warnings.append(
            f"epochs and trials are different noise, so only the {made.repeat}s are used as repeats"
        )
    for name, log, measure, repeats in repeated:
        if log.repeat == made.repeat:
            made.metrics["seed_panel"][measure.metric].add(log.task)
            for repeat in np.unique(repeats):
                chosen = repeats == repeat
                labels = {"seed": str(repeat), "checkpoint": name}
                made.seed_panel.append(Block(labels, measure.rows[chosen], measure.scores[chosen]))
    made.notes.append(
        f"the repeats are {made.repeat}s, not training seeds; they are compared within each "
        "leaderboard entry, whose score is their mean"
    )


def _efforts(runs: Runs, uses: Sequence[Assignment], made: ImportTables) -> None:
    axes = sorted({use.axis for use in uses} - {EVERY_AXIS})
    if uses and not axes:
        raise InputError(f"The axis {EVERY_AXIS} stands for every named axis, but none is named. Name one.")
    points = {
        (axis, use.effort or 0.0, use.run): None
        for use in uses
        for axis in (axes if use.axis == EVERY_AXIS else [use.axis])
    }
    blocks = {point: _blocks(runs[point[2]], {}, "effort_panel", made) for point in points}
    levels: dict[tuple[str, float], list[ItemRows]] = defaultdict(list)
    for (axis, effort, _), found in blocks.items():
        levels[axis, effort] += [block.rows for block in found]
    replicated = not all(map(_distinct, levels.values()))
    for (axis, effort, run), found in blocks.items():
        labels: dict[str, str | float] = {"axis": axis, "effort": effort}
        labels |= {"run": run} if replicated else {}
        made.effort_panel += [Block(labels, block.rows, block.scores) for block in found]
    for axis, count in Counter(axis for axis, _ in levels).items():
        if count < 2:
            made.warnings.append(f"the axis {axis} has one level of effort, and a slope needs two")
    if seeded := {use.run for use in uses if use.seed}:
        made.notes.append(
            f"a row with an axis and a seed is a replicate on that axis ({counted(len(seeded), 'run')}); "
            "the seed panel takes only rows without an axis"
        )


def _training_curves(runs: Runs, uses: Sequence[Assignment], made: ImportTables) -> None:
    """A model that was evaluated at several steps or token counts gives a curve."""
    points: dict[str, dict[tuple[float | None, float | None], list[str]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for use in uses:
        if use.step is not None or use.tokens is not None:
            points[_family(use.model)][use.step, use.tokens].append(use.run)
    curves = {model: own for model, own in points.items() if len(own) > 1}
    if points and not curves:
        made.warnings.append(
            "no model has two values of step or tokens, so there is no training curve. "
            "The checkpoints of one run need one name in the model column"
        )
    for model, own in curves.items():
        for (step, tokens), ids in own.items():
            logs = [log for name in dict.fromkeys(ids) for log in runs[name]]
            made.checkpoints += _once(
                _blocks(logs, {"model": model, "step": step, "tokens": tokens}, "checkpoints", made),
                f"One checkpoint of {model}, which is {_joined(ids)},",
                "Give those runs different steps, models or seeds, or give one the role skip.",
            )
