"""Sources in, one Dataset out."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from benchtui import progress
from benchtui.benchmark.dataset import Dataset, SourceNote
from benchtui.errors import InputError
from benchtui.sources import columns, find
from benchtui.sources.about import about
from benchtui.sources.formats.encoding import STDIN
from benchtui.sources.read_options import ReadOptions, parse_pass_rule, parse_recoding
from benchtui.sources.readings import read_sources
from benchtui.sources.tables import (
    item_table,
    items,
    join,
    panels,
    rankings,
    release,
    samples,
    score_matrix,
    workbank,
)
from benchtui.sources.tables.keyed_table import ALL, KeyedTable, Kind
from benchtui.sources.tables.read import Reading, blaming


def open_sources(
    sources: Sequence[object],
    *,
    select: Mapping[str, str] = {},
    mapping: Mapping[str, str] = {},
    encoding: str | None = None,
    samples: str | None = None,
    recode: Mapping[str, object] = {},
) -> Dataset:
    """Read files, folders, harness logs and frames, and join them on (task, item). With none, the example.

    `select` picks one condition, as in {"prompt": "first"}. `mapping` gives a role to a column, as in
    {"score": "my_column"}. `encoding` is that of the text files, where it cannot be detected. `samples` is
    mean, pass@K or pass^K. `recode` gives written scores their numbers, as in {"good": 1, "-1": "missing"}.
    """
    options = ReadOptions(
        select,
        columns.checked_mapping(mapping),
        encoding,
        has_samples=samples is not None,
        pass_rule=parse_pass_rule(samples),
        recode=parse_recoding(recode),
    )
    frames = find.resolve(sources)
    paths = list(frames)
    readings, notes = read_sources(frames, options)
    with blaming(", ".join(map(str, paths))):  # a large table is still being read
        dataset = _combine(paths, readings, _activities(readings, select, notes), options)
    # Last, because combining adds to the account.
    account = (note for reading in readings if not reading.is_workbank for note in reading.notes())
    return replace(
        dataset,
        notes=_folded([*account, *notes]),
        sources=tuple(
            str(path if frame is not None or path == STDIN else path.resolve())
            for path, frame in frames.items()
        ),
        selected=dict(sorted(select.items())),
    )


def _folded(notes: Sequence[SourceNote]) -> tuple[SourceNote, ...]:
    """The notes, with a warning that several files share given once."""
    paths: dict[str, list[str]] = {}
    for note in (note for note in notes if note.status == "warning" and note.path):
        paths.setdefault(note.detail, []).append(note.path)

    def shared(note: SourceNote) -> SourceNote:
        if note.status != "warning" or len(own := paths.get(note.detail, [])) < 3:
            return note
        folder = os.path.commonpath([os.path.abspath(path) for path in own])
        return replace(note, path=f"{len(own):,} files in {folder}")

    return tuple(dict.fromkeys(map(shared, notes)))


def _combine(
    paths: Sequence[Path],
    readings: Sequence[Reading],
    activities: Mapping[str, pl.DataFrame],
    options: ReadOptions,
) -> Dataset:
    _leave_out_the_superseded(readings)
    held_out = [part for reading in readings if reading.release == "held out" for part in reading.parts]
    groups = [
        r.parts for r in readings if r.parts and r.parts[0].kind != "activities" and r.release != "held out"
    ]
    if not any(len(parts[0].keys) for parts in groups):
        raise _no_items(paths, readings)

    def of(kind: Kind) -> list[KeyedTable]:
        return [part for parts in groups for part in parts if part.kind == kind]

    boards = [parts for parts in groups if parts[0].kind == "scores"]
    lone = boards if len(boards) == 1 else [parts for parts in boards if parts[0].yields_to == "named models"]
    if len(lone) == 1 and not lone[0][0].wide:
        lone[0] += items.results_as_own(lone[0][0])
    progress.report("Matching items")
    index = join.join([part for parts in groups for part in parts])
    join.report_matches(index, groups)
    table = item_table.combine_items(index, of("items"))
    manifests = {reading.table.path: reading.manifest for reading in readings if reading.manifest}
    protocols = {
        path: {
            model: {k: str(v) for k, v in facts.items() if v is not None}
            for model, facts in own.protocols.items()
        }
        for path, own in manifests.items()
    }
    variants = [part for reading in readings for part in reading.variants]
    known = [name for scored in activities.values() for name in scored["id"]]
    ranked, judges = rankings.combine_rankings(
        index, _headline_first(of("rankings"), readings), held_out, known
    )
    if options.pass_rule and (of("scores") or not of("samples")):
        source = of("scores")[0].table.name if of("scores") else paths[0]
        raise InputError(f"--samples {options.pass_rule} needs a row for each sample, and {source} has none.")
    sampled, means = samples.combine_samples(index, of("samples"), options.pass_rule)
    repeats = {path: own.repeat for path, own in manifests.items() if own.repeat}
    return Dataset(
        items=table,
        scores=score_matrix.combine_scores(table, [*of("scores"), *means], variants, protocols),
        rankings=ranked,
        judges=judges,
        activities=activities,
        seed_panel=panels.combine_seed_panels(index, of("seed panel"), repeats) or sampled,
        effort_panel=panels.combine_effort_panels(index, of("effort panel")),
        about=about(paths[0], readings),
    )


def _activities(
    readings: Sequence[Reading], select: Mapping[str, str], notes: list[SourceNote]
) -> dict[str, pl.DataFrame]:
    """The user's own scores or WORKBank's raw survey, else the release's."""
    tables = [reading for reading in readings if reading.parts and reading.parts[0].kind == "activities"]
    own = [reading for reading in tables if not reading.release]
    survey = [reading.table for reading in readings if reading.is_workbank]
    rivals = [reading.table.name for reading in own] + [table.name for table in survey[:1]]
    if len(rivals) > 1:
        raise InputError(f"{rivals[0]} and {rivals[1]} both score the activities. Open one of them.")
    if not rivals:
        return {reading.release or "": reading.parts[0].frame.collect() for reading in tables}
    for reading in tables:
        if reading.release:
            reading.skip(f"replaced by the activity scores of {rivals[0]}")
    if own:
        return {"share": own[0].parts[0].frame.collect()}
    chosen = next((text for name, text in select.items() if name.casefold() == "occupation"), "")
    found, account = workbank.read_workbank(
        survey, [name.strip() for name in chosen.split(";") if name.strip()]
    )
    notes[:0] = account
    return found


def _leave_out_the_superseded(readings: Sequence[Reading]) -> None:
    read = [reading for reading in readings if reading.parts]
    if any(r.parts[0].kind == "rankings" and len(r.parts[0].keys) and r.release != "held out" for r in read):
        for reading in read:
            if reading.release == "welfare":
                reading.skip("not needed: welfare is computed from the rankings")
    totals = [reading for reading in read if reading.parts and reading.parts[0].per_task]
    others = [r for r in read if r.parts and r not in totals and r.parts[0].kind != "activities"]
    itemised = (
        next((r for r in others if (r.parts[0].text_keys()["item"] != ALL).any()), None) if totals else None
    )
    if itemised is None:
        return
    for reading in totals:
        if not reading.optional:
            raise InputError(
                f"{reading.table.name} has no item column, and {itemised.table.name} has items. "
                "Open them apart, or name the item column with --map item=COLUMN."
            )
        reading.skip("a table of whole benchmarks, beside tables of items")


def _headline_first(parts: Sequence[KeyedTable], readings: Sequence[Reading]) -> list[KeyedTable]:
    """In the order given, except that the paper's headline judge precedes its second."""
    papers = [part for reading in readings if reading.release == "judge" for part in reading.parts]
    second = [part for part in papers if release.HEADLINE_JUDGE not in part.frame.collect()["rater"]]
    return sorted(parts, key=lambda part: len(second) < len(papers) and part in second)


def _no_items(paths: Sequence[Path], readings: Sequence[Reading]) -> InputError:
    names = ", ".join(map(str, paths))
    if narrowed := next((reading for reading in readings if reading.choices and reading.skipped), None):
        return InputError(f"{narrowed.table.name} is {narrowed.skipped}. Choose values that occur together.")
    if any(part.kind == "rankings" and not len(part.keys) for reading in readings for part in reading.parts):
        return InputError(
            f"No items in {names}: every ranking failed or is empty. "
            "Run the judge again, or add a table of items."
        )
    return InputError(f"No items in {names}. Add a table of items, primitives, scores or rankings.")
