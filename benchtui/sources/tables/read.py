"""One file, from its bytes to the parts that it contributes."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

import msgspec
import polars as pl

from benchtui.benchmark.dataset import SourceNote
from benchtui.errors import InputError
from benchtui.sources import columns
from benchtui.sources.find import Found
from benchtui.sources.formats import cells
from benchtui.sources.formats.columnar import damaged, read_frame
from benchtui.sources.formats.raw_table import RawTable, Unrecognised, listed
from benchtui.sources.formats.shelf import Shelf, ShelvedColumn
from benchtui.sources.layouts.documents import read_tables
from benchtui.sources.manifest import Manifest, parse_manifest
from benchtui.sources.read_options import ReadOptions
from benchtui.sources.tables import conditions, kinds, questions, release, scores, shapes, workbank
from benchtui.sources.tables.keyed_table import KeyedTable, Roles

_PIECE = re.compile(r"part|data_\d+|[0-9a-f-]+")  # as Spark, DuckDB, Polars and PyArrow name them
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(eq=False)
class Reading:
    """One table on its way in."""

    file: Found
    table: RawTable
    given: RawTable  # as the file has it, before any change of shape
    roles: Roles = field(default_factory=dict)
    choices: list[conditions.Choice] = field(default_factory=list)
    manifest: Manifest | None = None
    release: str | None = None  # which of the release's files it is
    is_workbank: bool = False
    from_logs: bool = False  # it is a temporary import, and the logs have an account of their own
    parts: list[KeyedTable] = field(default_factory=list)
    variants: list[KeyedTable] = field(default_factory=list)
    skipped: str | None = None
    fault: InputError | None = None  # what would have been raised, had the user named it
    unused: list[str] = field(default_factory=list)

    @property
    def optional(self) -> bool:
        """Whether the user named something larger, of which this may be no part."""
        return not self.file.named or self.table.sheet is not None

    def given_roles(self) -> dict[str, str]:
        return {role: column for role, column in self.roles.items() if column in self.given.schema}

    def skip(self, reason: str) -> None:
        self.skipped, self.parts = reason, []

    def notes(self) -> list[SourceNote]:
        table = self.table
        if self.from_logs:
            return [SourceNote("", "warning", text) for text in dict.fromkeys(table.warnings)]
        if self.skipped:
            return [SourceNote(table.name, "skipped", self.skipped)]
        facts = [part.summary for part in self.parts] + table.remarks
        if self.unused:
            facts.append(f"not used: {listed(self.unused)}")
        notes = [SourceNote(table.name, "read", "; ".join(dict.fromkeys(facts)))]
        return notes + [SourceNote(table.name, "warning", text) for text in dict.fromkeys(table.warnings)]


@contextmanager
def blaming(source: object) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise damaged(source, error) from error


def open_file(file: Found, options: ReadOptions, shelf: Shelf) -> list[Reading] | SourceNote:
    """The file's tables with their columns' roles, or why a folder's file is passed over."""
    try:
        with blaming(file.path):
            if file.frame is not None:
                tables = [read_frame(file.path, file.frame, shelf)]
            else:
                tables = read_tables(file.path, options.encoding, shelf)
            return [_begin(file, table, options, shelf) for table in tables]
    except Unrecognised as error:
        if file.named:
            raise
        return SourceNote(str(file.path), "skipped", error.reason)


def _begin(file: Found, table: RawTable, options: ReadOptions, shelf: Shelf) -> Reading:
    table = _with_inner_values(_with_partitions(table, file.source), options.mapping)
    stated = file.manifest or (
        parse_manifest(table.manifest_text, table.name) if table.manifest_text else None
    )
    reading = Reading(file, table, given=table, manifest=stated)
    if workbank.is_workbank(table.columns):
        reading.is_workbank = True
        return reading
    if (flag := columns.named(table.columns, "simulated")) and (simulated := _truths(table, flag)).any():
        reading.manifest = msgspec.structs.replace(reading.manifest or Manifest(), simulated=True)
        if simulated.all():
            table = replace(table, frame=table.frame.drop(flag))
    if known := release.identify(table):
        reading.release = known.name
        reading.table, reading.roles = release.adapt(table, known)
        return reading
    roles = columns.assign_roles(table.columns, options.mapping, table.name)
    table, reading.roles = shapes.standardise(table, roles, options)
    reading.table = _with_responses_on_disk(table, reading.roles, shelf)
    return reading


def _with_partitions(table: RawTable, source: Path) -> RawTable:
    """The table with a column for each folder of its path that is named as in model=gpt2."""
    # Above the source, such a name may be a run's setting, unless the file is plainly a piece of a table.
    is_piece = _PIECE.fullmatch(table.file_label)
    folders = (table.path if is_piece else table.path.relative_to(source)).parent.parts
    pairs = (folder.partition("=") for folder in folders)
    found = {
        name: pl.lit(None if value == _NULL_PARTITION else unquote(value), pl.String)
        for name, equals, value in pairs
        if name.isidentifier() and equals and not columns.named(table.columns, name)
    }
    return table.with_columns(**found) if found else table


def _with_responses_on_disk(table: RawTable, roles: Roles, shelf: Shelf) -> RawTable:
    """JSON documents, workbooks and frames are read whole, and their responses are put aside afterwards."""
    held = [roles[role] for role in scores.SAID if role in roles and roles[role] not in table.stored]
    if not held or "item" not in roles:
        return table
    table, stored = table.held(), {name: ShelvedColumn(shelf) for name in held}
    table = table.with_columns(*(column.extend(table.column(name)) for name, column in stored.items()))
    return replace(table, stored={**table.stored, **stored})


def _with_inner_values(table: RawTable, mapping: Mapping[str, str]) -> RawTable:
    """With a column for each value that --map names inside an object, as in score=metrics.acc."""
    for name in mapping.values():
        outer, *keys = name.split(".")
        if not keys or columns.named(table.columns, name) or outer not in table.schema:
            continue
        table = table.restored([outer])
        cell, dtype = pl.col(outer), table.schema[outer]
        if dtype != pl.String and not isinstance(dtype, pl.Struct):
            continue
        text = cell if dtype == pl.String else cell.struct.json_encode()
        value = text.str.json_path_match("$" + "".join(f"[{key!r}]" for key in keys))
        if (found := table.select(value.alias(name)).to_series()).count():
            table = replace(table, frame=table.frame.with_columns(found))
    return table


def _truths(table: RawTable, column: str) -> pl.Series:
    if table.schema[column] not in (pl.Boolean, pl.String):
        return pl.Series([False])
    word = cells.label(table, column).cast(pl.String).str.to_lowercase()
    return table.select(word.eq_missing("true").unique()).to_series()


def read_parts(reading: Reading, options: ReadOptions, known: pl.DataFrame | None = None) -> None:
    """Fill in the reading's parts, or the reason why it has none. `known` is `questions.catalogue`."""
    try:
        with blaming(reading.table.name):
            _read_parts(reading, ReadOptions() if reading.release else options, known)
    except Unrecognised as error:
        fault = (
            reading.given.lacking(error.unknown, reading.given_roles(), str(error))
            if error.unknown
            else error
        )
        if not reading.optional:
            raise fault from None
        reading.skip(error.reason)
        reading.fault = fault


def _read_parts(reading: Reading, options: ReadOptions, known: pl.DataFrame | None) -> None:
    if questions.is_keyed_by_question(reading.roles) and reading.table.height:
        reading.table, reading.roles = questions.with_ids(reading.table, reading.roles, known)
        reading.choices = conditions.choices(reading.table, reading.roles, options.select)
    whole, choices = reading.table, reading.choices
    if reading.release in ("share", "mean"):
        reading.parts = [release.read_activity_scores(whole, reading.roles, reading.release)]
        return
    table = conditions.narrow(whole, choices)
    chosen = ", ".join(f"{choice.option}={choice.wanted}" for choice in choices)
    if choices and not table.height:
        reading.skip(f"a table with no row where {chosen}")
    else:
        if choices:
            table.remarks.append(f"{table.height:,} of {whole.height:,} rows have {chosen}")
        reading.parts = _parts(table, reading.roles, choices, options)
        used = {name for part in reading.parts for name in part.used}
        used.update(choice.column for choice in choices)
        reading.unused = [name for name in table.columns if name not in used and name in reading.given.schema]
        renamed = [
            f"{column} as {role}"
            for role, column in reading.parts[0].roles.items()
            if column in used
            and column in reading.given.schema
            and columns.squash(column) != columns.squash(role)
        ]
        if renamed and not reading.release:
            table.remarks.append(f"read {', '.join(renamed)}")
    if reading.release == "held out" and reading.parts:
        reading.parts = [release.held_out(reading.parts[0])]
    if not reading.parts or reading.parts[0].kind == "scores":
        reading.variants = list(_variants(reading, options))


def _parts(
    table: RawTable, roles: Roles, choices: list[conditions.Choice], options: ReadOptions
) -> list[KeyedTable]:
    parts = kinds.read_parts(
        table, {role: name for role, name in roles.items() if name in table.schema}, options
    )
    parts[0].condition = {choice.option: choice.value or "" for choice in choices if choice.is_condition}
    return parts


def _variants(reading: Reading, options: ReadOptions) -> Iterator[KeyedTable]:
    if not reading.roles.keys() & {"score", "response"} and not (reading.parts and reading.parts[0].wide):
        return
    for name, choices in conditions.other_conditions(reading.table, reading.choices):
        table = replace(conditions.narrow(reading.table, choices), remarks=[], warnings=[])
        try:
            part = _parts(table, reading.roles, choices, options)[0]
        except InputError as error:
            reading.table.warnings.append(f"The variant {name} was left out. {error}")
            continue
        if part.kind != "scores":
            return
        part.variant = name
        yield part
