"""From runs and their parts to the leaderboard, the panels and the anchor."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from posixpath import dirname

import numpy as np

from benchtui.dataset import Floats
from benchtui.errors import InputError
from benchtui.sources.logs.match_items import ItemRows
from benchtui.sources.logs.read_runs import KeptLog, Measure, Run
from benchtui.sources.logs.runs_table import EVERY_AXIS, Assignment
from benchtui.text import counted

TRAINING_SEED = "training seed"
ONLY_CHECKPOINT = "final"
_COMMIT = re.compile(r"[0-9a-f]{40}")
_SEED_OR_STEP = re.compile(r"(?<![a-z])(seed|s|step|checkpoint|ckpt)[-_=]?\d+(?![a-z\d])", re.IGNORECASE)


@dataclass(frozen=True)
class Block:
    """Rows of an output table that share all but their item and score."""

    labels: Mapping[str, str | float]
    rows: ItemRows
    scores: Floats


@dataclass
class ImportTables:
    #: The items of the runs that are not skipped, log by log.
    items: list[ItemRows] = field(default_factory=list)
    scores: list[Block] = field(default_factory=list)
    seed_panel: list[Block] = field(default_factory=list)
    effort_panel: list[Block] = field(default_factory=list)
    anchor: list[Block] = field(default_factory=list)
    protocols: dict[str, dict[str, str]] = field(default_factory=dict)
    repeat: str | None = None
    #: By table, the tasks that each metric scores.
    metrics: dict[str, dict[str, set[str]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(set))
    )
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def build_tables(runs: Mapping[str, Run], uses: Sequence[Assignment]) -> ImportTables:
    skipped = {use.run for use in uses if use.role == "skip"}
    by_kind: dict[str, list[Assignment]] = defaultdict(list)
    for use in uses:
        if use.run not in skipped:
            by_kind[use.kind].append(use)
    made = ImportTables(
        [part.rows for name, run in runs.items() if name not in skipped for part in run.parts]
    )
    if not made.items:
        raise InputError("The runs table skips every run, so there is nothing to import. Keep one.")
    entries = _entries(runs, by_kind["leaderboard"], made)
    for name, parts in entries.items():
        if blocks := _blocks(parts, {"model": name}, "scores", made):
            made.scores += _once(
                blocks, f"The leaderboard entry {name}", "Import those logs from separate folders."
            )
            made.protocols[name] = _protocol(parts)
    if by_kind["seed"]:
        _training_seeds(runs, by_kind["seed"], made)
    else:
        _own_repeats(entries, made)
    _efforts(runs, by_kind["effort"], made)
    for use in by_kind["anchor"]:
        made.anchor += _blocks(runs[use.run].parts, {}, "anchor", made)
    if len(anchors := {_family(use.model) for use in by_kind["anchor"]}) > 1:
        raise InputError(f"The anchor is one model, but the runs table names {_joined(anchors)}. Keep one.")
    return made


def _measure(part: KeptLog, table: str) -> Measure | None:
    measure = part.leaderboard if table == "scores" else part.panel
    return measure if measure and len(measure.rows) else None


def _blocks(
    parts: Iterable[KeptLog], labels: Mapping[str, str | float], table: str, made: ImportTables
) -> list[Block]:
    """One score for each item of each log: the mean of its epochs or trials."""
    blocks = []
    for part in parts:
        if measure := _measure(part, table):
            made.metrics[table][measure.metric].add(part.task)
            rows, scores = measure.rows, measure.scores
            if measure.repeats is not None or not _distinct([rows]):
                rows, item = np.unique(rows, return_inverse=True)
                scores = np.bincount(item, scores) / np.bincount(item)
            blocks.append(Block(labels, rows, scores))
    return blocks


def _distinct(rows: Sequence[ItemRows]) -> bool:
    ordered = np.sort(np.concatenate(rows)) if rows else np.empty(0)
    return bool((ordered[1:] != ordered[:-1]).all())


def _once(blocks: list[Block], who: str, remedy: str) -> list[Block]:
    if not _distinct([block.rows for block in blocks]):
        raise InputError(f"{who} scores some items twice. {remedy}")
    return blocks


def _joined(names: Iterable[object]) -> str:
    return ", ".join(sorted({str(name) for name in names}))


def _entries(
    runs: Mapping[str, Run], uses: Sequence[Assignment], made: ImportTables
) -> dict[str, list[KeptLog]]:
    """The leaderboard. Runs of one name make one entry only if no item occurs in two of them."""
    by_name: dict[str, dict[str, None]] = defaultdict(dict)
    for use in uses:
        by_name[f"{use.model}@{use.checkpoint}" if use.checkpoint else use.model][use.run] = None

    def parts(ids: Iterable[str]) -> list[KeptLog]:
        return [part for name in ids for part in runs[name].parts]

    def fit(ids: Iterable[str]) -> bool:
        measures = [part.leaderboard for part in parts(ids) if part.leaderboard]
        rows = [each.rows if each.repeats is None else np.unique(each.rows) for each in measures]
        return len({str(part.revision) for part in parts(ids) if part.revision}) < 2 and _distinct(rows)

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
            entries[name] = parts(members)
            if len(members) > 1:
                made.notes.append(
                    f"{name} is one leaderboard entry made of {len(members)} runs on different items"
                )
    return entries


def _protocol(parts: Sequence[KeptLog]) -> dict[str, str]:
    scored = [(part, part.leaderboard.metric) for part in parts if part.leaderboard]
    facts = {
        "source": _joined(part.harness for part, _ in scored),
        "metric": _joined(metric for _, metric in scored),
        "shots": _joined(part.shots for part, _ in scored if part.shots is not None),
        # Any two models differ in their commits, which would pass for a difference of protocol.
        "revision": _joined(
            p.revision for p, _ in scored if p.revision and not _COMMIT.fullmatch(str(p.revision))
        ),
    }
    return {name: fact for name, fact in facts.items() if fact}


def _family(model: str) -> str:
    """A model's name without the seed or step that it may spell out."""
    return _SEED_OR_STEP.sub(r"\1", model)


def _training_seeds(runs: Mapping[str, Run], uses: Sequence[Assignment], made: ImportTables) -> None:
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
        parts = [part for name in dict.fromkeys(ids) for part in runs[name].parts]
        made.seed_panel += _once(
            _blocks(parts, {"seed": seed, "checkpoint": checkpoint}, "seed_panel", made),
            f"Seed {seed} at checkpoint {checkpoint}, which is {_joined(ids)},",
            "Give those runs different seeds or checkpoints, or give one the role skip.",
        )
    made.repeat = TRAINING_SEED if made.seed_panel else None


def _own_repeats(entries: Mapping[str, Sequence[KeptLog]], made: ImportTables) -> None:
    """Epochs or trials as the repeats, with each leaderboard entry as a checkpoint of its own."""
    repeated = [
        (name, part, part.panel, part.panel.repeats)
        for name, parts in entries.items()
        for part in parts
        if part.panel and part.panel.repeats is not None and len(part.panel.rows)
    ]
    if not repeated:
        return
    kinds = Counter(part.repeat for _, part, _, _ in repeated)
    made.repeat = kinds.most_common(1)[0][0]
    if len(kinds) > 1:
        made.warnings.append(
            f"epochs and trials are different noise, so only the {made.repeat}s are used as repeats"
        )
    for name, part, measure, repeats in repeated:
        if part.repeat == made.repeat:
            made.metrics["seed_panel"][measure.metric].add(part.task)
            for repeat in np.unique(repeats):
                chosen = repeats == repeat
                labels = {"seed": str(repeat), "checkpoint": name}
                made.seed_panel.append(Block(labels, measure.rows[chosen], measure.scores[chosen]))
    made.notes.append(
        f"the repeats are {made.repeat}s, not training seeds; they are compared within each "
        "leaderboard entry, whose score is their mean"
    )


def _efforts(runs: Mapping[str, Run], uses: Sequence[Assignment], made: ImportTables) -> None:
    axes = sorted({use.axis for use in uses} - {EVERY_AXIS})
    if uses and not axes:
        raise InputError(f"The axis {EVERY_AXIS} stands for every named axis, but none is named. Name one.")
    points = {
        (axis, use.effort or 0.0, use.run): None
        for use in uses
        for axis in (axes if use.axis == EVERY_AXIS else [use.axis])
    }
    blocks = {point: _blocks(runs[point[2]].parts, {}, "effort_panel", made) for point in points}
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
