"""Sources in, one Dataset out."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import TypeVar

import polars as pl

from benchtui import progress
from benchtui.analysis.activities import CREDIT
from benchtui.dataset import About, Dataset, SourceNote
from benchtui.errors import InputError, suggest
from benchtui.sources import columns, find
from benchtui.sources.formats.raw_table import stem_of
from benchtui.sources.tables import (
    conditions,
    items,
    join,
    panels,
    rankings,
    recognise,
    release,
    scores,
    workbank,
)
from benchtui.sources.tables.keyed_table import ALL, KeyedTable, Kind
from benchtui.sources.tables.read import Reading, blaming, open_file, read_parts

_In = TypeVar("_In")
_Out = TypeVar("_Out")
_THREADS = 4


def open_sources(
    sources: Sequence[str | Path],
    *,
    select: Mapping[str, str] = {},
    mapping: Mapping[str, str] = {},
    encoding: str | None = None,
) -> Dataset:
    """Read files and folders, and join them on (task, item). With none, the built-in example.

    `select` picks one condition, as in {"prompt": "first"}. `mapping` gives a role to a column, as in
    {"score": "my_column"}. `encoding` is that of the text files, where it cannot be detected.
    """
    paths = find.resolve(sources)
    readings, notes = _read(paths, select, columns.checked_mapping(mapping), encoding)
    with blaming(", ".join(map(str, paths))):  # a large table is still being read
        dataset = _combine(paths, readings, _activities(readings, select, notes), notes)
    return replace(dataset, selected=dict(sorted(select.items())))


def _combine(
    paths: Sequence[Path],
    readings: Sequence[Reading],
    activities: Mapping[str, pl.DataFrame],
    notes: Sequence[SourceNote],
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

    progress.report("Matching items")
    index = join.join([part for parts in groups for part in parts])
    join.report_matches(index, groups)
    table = items.combine_items(index, of("items"))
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
    repeats = {path: own.repeat for path, own in manifests.items() if own.repeat}
    return Dataset(
        items=table,
        scores=scores.combine_scores(index, of("scores"), variants, protocols),
        rankings=ranked,
        judges=judges,
        activities=activities,
        seed_panel=panels.combine_seed_panels(index, of("seed panel"), repeats),
        effort_panel=panels.combine_effort_panels(index, of("effort panel")),
        about=_about(paths[0], readings),
        # Last, because combining adds to the account.
        notes=(
            *(note for reading in readings if not reading.is_workbank for note in reading.notes()),
            *notes,
        ),
        sources=tuple(str(path.resolve()) for path in paths),
    )


def _concurrently(label: str, work: Callable[[_In], _Out], jobs: Sequence[_In]) -> list[_Out]:
    """Results in order, so that the first fault in the sources is always the one reported."""
    progress.report(label, 0, len(jobs))
    if len(jobs) < 2:
        return [work(job) for job in jobs]
    pool, abandoned = ThreadPoolExecutor(_THREADS), Event()

    def stop_if_abandoned(*_: object) -> None:
        if abandoned.is_set():
            raise progress.Cancelled

    def run(job: _In) -> _Out:
        with progress.listening(stop_if_abandoned):
            return work(job)

    try:
        results: list[_Out] = []
        for future in [pool.submit(run, job) for job in jobs]:
            while not wait([future], timeout=0.1).done:
                progress.report(label, len(results), len(jobs))
            results.append(future.result())
        return results
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _read(
    paths: Sequence[Path], select: Mapping[str, str], mapping: Mapping[str, str], encoding: str | None
) -> tuple[list[Reading], list[SourceNote]]:
    files, notes = find.find_files(paths)
    readings: list[Reading] = []
    for opened in _concurrently(
        "Reading files", lambda file: open_file(file, select, mapping, encoding), files
    ):
        if isinstance(opened, SourceNote):
            notes.append(opened)
        else:
            readings += opened
    plain = [reading for reading in readings if not reading.is_workbank]
    if plain:
        tables = [reading.table for reading in plain]
        _tell_namesakes_apart(plain)
        _check_mapping(
            mapping, [name for reading in plain if not reading.release for name in reading.table.columns]
        )
        asked = {
            k: v for k, v in select.items() if len(plain) == len(readings) or k.casefold() != "occupation"
        }
        conditions.check(asked, [choice for reading in plain for choice in reading.choices], tables)
    _concurrently("Checking tables", lambda reading: read_parts(reading, mapping), _without_strays(plain))

    places = {r: (r.file.source, r.file.path.resolve(), r.file.path.parent.resolve()) for r in readings}
    for source in paths:
        same = {source, source.resolve()}  # a file may have been read under another source
        inside = [reading for reading in readings if same.intersection(places[reading])]
        if not any(r.parts or r.is_workbank or r.choices for r in inside):
            raise find.nothing_in(source, [*(note for r in inside for note in r.notes()), *notes])
    return readings, notes


def _tell_namesakes_apart(readings: Sequence[Reading]) -> None:
    """a/results.csv and b/results.csv are two models, unless a column names the model or the task."""
    folders: dict[str, set[Path]] = defaultdict(set)
    unnamed = [r.table for r in readings if r.roles.keys() & {"score", "model", "task"} == {"score"}]
    for table in unnamed:
        folders[table.title].add(table.path.resolve().parent)
    for table in unnamed:
        table.folder_shown = len(folders[table.title]) > 1


def _check_mapping(mapping: Mapping[str, str], names: Sequence[str]) -> None:
    for role, column in mapping.items():
        if role == columns.MODELS:
            absent = [
                part
                for part in columns.patterns(column)
                if not any(columns.fits(name, part) for name in names)
            ]
        else:
            absent = [] if columns.named(names, column) else [column]
        if absent:
            hint = suggest(absent[0], dict.fromkeys(names))
            raise InputError(f"--map {role}={column}: none of your tables has a column {absent[0]!r}. {hint}")


def _without_strays(readings: Sequence[Reading]) -> list[Reading]:
    """An export saved among its own sources must not become one of them."""
    exports = [reading for reading in readings if recognise.is_export(reading.table)]
    for export in exports:
        beside = (r for r in readings if r.file.source == export.file.source and r not in exports)
        if not export.file.named and any("item" in reading.roles for reading in beside):
            export.skip("a table that benchtui exported; name it as a source to read it")
    return [reading for reading in readings if not reading.skipped]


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


def _about(first: Path, readings: Sequence[Reading]) -> About:
    """What the sources say of themselves. A manifest overrules the release, and an earlier one a later."""
    read = [reading for reading in readings if not reading.skipped]
    files = {reading.release for reading in read if reading.release}
    base = release.about(files) if files else About(name=_name(first))
    manifests = [reading.manifest for reading in read if reading.manifest]
    credits = [credit for own in manifests for credit in own.credits]
    credits = credits if any("Haupt" in credit for credit in credits) else [*base.credits, *credits]
    if any(reading.is_workbank for reading in read):
        credits.append(CREDIT)
    caveats, prices, units = dict(base.caveats), dict(base.prices), dict(base.effort_units)
    for own in reversed(manifests):
        caveats |= own.caveats
        prices |= {axis.lower(): price for axis, price in own.prices.items()}
        units |= {axis.lower(): unit for axis, unit in own.effort_units.items()}
    return About(
        name=next((own.name for own in manifests if own.name), base.name),
        simulated=any(own.simulated for own in manifests),
        credits=tuple(dict.fromkeys(credits)),
        caveats=caveats,
        prices=prices,
        effort_units=units,
        checkpoints=base.checkpoints,
    )


def _name(source: Path) -> str:
    path = source.resolve()
    return (path.name if path.is_dir() else stem_of(path)) or About.name
