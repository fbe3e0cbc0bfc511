"""Every source's tables, read several at a time, before they are joined."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import TypeVar

from benchtui import progress
from benchtui.benchmark.dataset import SourceNote
from benchtui.errors import InputError, UnknownColumns, suggest
from benchtui.sources import columns, find
from benchtui.sources.find import Found
from benchtui.sources.formats.shelf import Shelf
from benchtui.sources.read_options import FILE, FOLDER, ReadOptions
from benchtui.sources.tables import conditions, questions, recognise, scores
from benchtui.sources.tables.path_labels import label_by_paths
from benchtui.sources.tables.read import Reading, blaming, open_file, read_parts

_In = TypeVar("_In")
_Out = TypeVar("_Out")
_THREADS = min(os.cpu_count() or 1, 4)
_LOGS_BESIDE_TABLES = (
    "Its harness logs were not read, because it has tables of scores. Name the logs to read them."
)


def read_sources(
    sources: Mapping[Path, object], options: ReadOptions
) -> tuple[list[Reading], list[SourceNote]]:
    """Each table with its parts, and notes on whatever else the sources hold.

    `sources` is from `find.resolve`.
    """
    opened = _Opener(options)
    for source, frame in sources.items():
        opened.add(
            [Found(source, source, frame=frame)]
            if frame is not None
            else find.find_files(source, opened.notes)
        )
    opened.read_files()
    for source in (source for source, frame in sources.items() if frame is None and source.is_dir()):
        opened.look_deeper(source)
    opened.read_logs()
    readings = opened.readings
    _read_all([reading for reading in readings if not reading.is_workbank], options, opened)

    read = {str(reading.file.path) for reading in readings if not reading.skipped}
    notes = [note for note in opened.notes if note.path not in read or note.status != "skipped"]
    places = {r: (r.file.source, r.file.path.resolve(), r.file.path.parent.resolve()) for r in readings}
    for source in (source for source in sources if source not in opened.log_sources):
        same = {source, source.resolve()}  # a file may have been read under another source
        inside = [reading for reading in readings if same.intersection(places[reading])]
        if not any(r.parts or r.is_workbank or r.choices for r in inside):
            unknown = (reading.fault for reading in inside if isinstance(reading.fault, UnknownColumns))
            raise next(
                unknown, find.nothing_in(source, [*(note for r in inside for note in r.notes()), *notes])
            )
    return readings, notes


class _Opener:
    """Opens each file once, and sets the harnesses' logs apart from the tables."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.readings: list[Reading] = []
        self.notes: list[SourceNote] = []
        self.log_sources: list[Path] = []
        self._waiting: list[Found] = []
        self._seen: set[Path] = set()
        said = {columns.squash(name) for role, name in options.mapping.items() if role in scores.SAID}
        # A column that an option names is read now, whatever it is called.
        named = {columns.squash(name) for name in (*options.select, *options.mapping.values())}
        self._shelf = Shelf(
            lambda name: (
                columns.squash(name) in said or (columns.is_bulky(name) and columns.squash(name) not in named)
            )
        )

    def add(self, files: Sequence[Found]) -> None:
        for file in files:
            if (real := file.path.resolve()) not in self._seen:
                self._seen.add(real)
                if find.is_log(file):
                    self.log_sources += {file.source}.difference(self.log_sources)
                else:
                    self._waiting.append(file)

    def read_files(self, options: ReadOptions | None = None) -> list[Reading]:
        files, self._waiting, before = self._waiting, [], len(self.readings)
        for opened in _concurrently(
            "Reading files", lambda file: open_file(file, options or self.options, self._shelf), files
        ):
            if isinstance(opened, SourceNote):
                self.notes.append(opened)
            else:
                self.readings += opened
        return self.readings[before:]

    def look_deeper(self, folder: Path) -> None:
        """A folder with no results of its own may hold logs, or a subfolder for each model."""
        own = [reading for reading in self.readings if reading.file.source == folder]
        if any(r.release or r.file.manifest or {"item", "score"} <= r.roles.keys() for r in own):
            if folder in self.log_sources:
                self.log_sources.remove(folder)
                self.notes.append(SourceNote(str(folder), "warning", _LOGS_BESIDE_TABLES))
            return
        passed_over = [note for note in self.notes if Path(note.path).parent == folder]
        if folder not in self.log_sources and passed_over:
            from benchtui.sources.logs.direct import holds_logs

            if holds_logs(folder):
                self.log_sources.append(folder)
        has_tables = any(r.is_workbank or r.roles.keys() & {"item", "task", "model"} for r in own)
        if folder in self.log_sources or not has_tables:
            self.notes = [note for note in self.notes if note not in passed_over]
        if folder not in self.log_sources and not has_tables:
            self.add(find.find_files(folder, self.notes, deep=True))
            self.read_files()

    def read_logs(self) -> None:
        if not self.log_sources:
            return
        from benchtui.sources.logs.direct import open_logs

        logs = open_logs(self.log_sources, metric=self.options.mapping.get("score"))
        self.notes += logs.notes
        self.add(find.find_files(logs.folder, []))
        for reading in self.read_files(_for_logs(self.options)):
            reading.from_logs = True


def _for_logs(options: ReadOptions) -> ReadOptions:
    """The imported tables have the standard columns, and are UTF-8."""
    return replace(options, mapping={}, encoding=None)


def _read_all(readings: Sequence[Reading], options: ReadOptions, opened: _Opener) -> None:
    if not readings:
        return
    label_by_paths([reading for reading in readings if not reading.from_logs], options)
    for reading in readings:
        with blaming(reading.table.name):
            reading.choices = conditions.choices(reading.table, reading.roles, options.select)
    mapping = {
        role: name for role, name in options.mapping.items() if role != "score" or not opened.log_sources
    }
    _check_mapping(
        mapping, [name for reading in readings if not reading.release for name in reading.given.columns]
    )
    has_survey = len(readings) < len(opened.readings)
    asked = {
        name: value
        for name, value in options.select.items()
        if not has_survey or name.casefold() != "occupation"
    }
    conditions.check(asked, [choice for r in readings for choice in r.choices], [r.table for r in readings])
    if unused := [
        written for written in options.recode if not any(written in r.table.recoded for r in readings)
    ]:
        raise InputError(
            f"--recode {unused[0]}: no score is written so. Check its spelling, and name the score's column "
            "with --map score=COLUMN."
        )

    readings = _without_strays(readings)
    by_question = [reading for reading in readings if questions.is_keyed_by_question(reading.roles)]
    by_id = [reading for reading in readings if not questions.is_keyed_by_question(reading.roles)]
    _concurrently(
        "Checking tables", lambda r: read_parts(r, _for_logs(options) if r.from_logs else options), by_id
    )
    if by_question:
        known = questions.catalogue([part for reading in by_id for part in reading.parts])
        _concurrently("Matching questions", lambda reading: read_parts(reading, options, known), by_question)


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


def _check_mapping(mapping: Mapping[str, str], names: Sequence[str]) -> None:
    for role, column in mapping.items():
        if role == columns.MODELS:
            absent = [
                part
                for part in columns.patterns(column)
                if not any(columns.fits(name, part) for name in names)
            ]
        else:
            is_path = role in ("model", "task") and column in (FILE, FOLDER)
            absent = [] if is_path or columns.named(names, column) else [column]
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
