"""One file, from its bytes to the parts that it contributes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import msgspec
import polars as pl

from benchtui.dataset import SourceNote
from benchtui.errors import InputError
from benchtui.sources import columns
from benchtui.sources.find import Found, not_a_table
from benchtui.sources.formats import cells
from benchtui.sources.formats.detect import damaged, read_tables, suffix_of
from benchtui.sources.formats.raw_table import RawTable, Unrecognised, listed
from benchtui.sources.manifest import Manifest, parse_manifest
from benchtui.sources.tables import conditions, kinds, release, workbank
from benchtui.sources.tables.keyed_table import KeyedTable, Roles


@dataclass(eq=False)
class Reading:
    """One table on its way in."""

    file: Found
    table: RawTable
    roles: Roles = field(default_factory=dict)
    choices: list[conditions.Choice] = field(default_factory=list)
    manifest: Manifest | None = None
    release: str | None = None  # which of the release's files it is
    is_workbank: bool = False
    parts: list[KeyedTable] = field(default_factory=list)
    variants: list[KeyedTable] = field(default_factory=list)
    skipped: str | None = None
    unused: list[str] = field(default_factory=list)

    @property
    def optional(self) -> bool:
        """Whether the user named something larger, of which this may be no part."""
        return not self.file.named or self.table.sheet is not None

    def skip(self, reason: str) -> None:
        self.skipped, self.parts = reason, []

    def notes(self) -> list[SourceNote]:
        table = self.table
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


def open_file(
    file: Found, select: Mapping[str, str], mapping: Mapping[str, str], encoding: str | None
) -> list[Reading] | SourceNote:
    """The file's tables with their columns' roles, or why a folder's file is passed over."""
    try:
        with blaming(file.path):
            return [_begin(file, table, select, mapping) for table in read_tables(file.path, encoding)]
    except Unrecognised as error:
        if file.named:
            raise not_a_table(file.path, error) from None
        return SourceNote(str(file.path), "skipped", error.reason)


def _begin(file: Found, table: RawTable, select: Mapping[str, str], mapping: Mapping[str, str]) -> Reading:
    table = _with_inner_values(table, mapping)
    reading = Reading(file, table, manifest=_manifest(file, table))
    if workbank.is_workbank(table.columns):
        reading.is_workbank = True
        return reading
    if (flag := columns.named(table.columns, "simulated")) and (simulated := _truths(table, flag)).any():
        reading.manifest = msgspec.structs.replace(reading.manifest or Manifest(), simulated=True)
        if simulated.all():
            reading.table = replace(table, frame=table.frame.drop(flag))
    if known := release.identify(table):
        reading.release = known.name
        reading.table, reading.roles = release.adapt(table, known)
    else:
        reading.roles = columns.assign_roles(reading.table.columns, mapping, table.name)
    reading.choices = conditions.choices(reading.table, reading.roles, select)
    return reading


def _with_inner_values(table: RawTable, mapping: Mapping[str, str]) -> RawTable:
    """With a column for each value that --map names inside an object, as in score=metrics.acc."""
    for name in mapping.values():
        outer, *keys = name.split(".")
        if not keys or columns.named(table.columns, name) or outer not in table.schema:
            continue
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


def _manifest(file: Found, table: RawTable) -> Manifest | None:
    """The folder's manifest. A Parquet file that benchtui wrote carries one with it, in case it is moved."""
    if file.manifest is None and suffix_of(file.path) == ".parquet" and file.path.suffix != ".gz":
        with file.path.open("rb") as source:
            if text := pl.read_parquet_metadata(source).get("benchtui"):
                return parse_manifest(text, table.name)
    return file.manifest


def read_parts(reading: Reading, mapping: Mapping[str, str]) -> None:
    """Fill in the reading's parts, or the reason why it has none."""
    try:
        with blaming(reading.table.name):
            _read_parts(reading, {} if reading.release else mapping)
    except Unrecognised as error:
        if not reading.optional:
            raise not_a_table(reading.file.path, error) from None
        reading.skip(error.reason)


def _read_parts(reading: Reading, mapping: Mapping[str, str]) -> None:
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
        reading.parts = _parts(table, reading.roles, choices, mapping)
        used = {name for part in reading.parts for name in part.used}
        used.update(choice.column for choice in choices)
        reading.unused = [name for name in table.columns if name not in used]
        renamed = [
            f"{column} as {role}"
            for role, column in reading.parts[0].roles.items()
            if column in used and columns.squash(column) != columns.squash(role)
        ]
        if renamed and not reading.release:
            table.remarks.append(f"read {', '.join(renamed)}")
    if reading.release == "held out" and reading.parts:
        reading.parts = [release.held_out(reading.parts[0])]
    if not reading.parts or reading.parts[0].kind == "scores":
        reading.variants = list(_variants(reading, mapping))


def _parts(
    table: RawTable, roles: Roles, choices: list[conditions.Choice], mapping: Mapping[str, str]
) -> list[KeyedTable]:
    parts = kinds.read_parts(
        table, {role: name for role, name in roles.items() if name in table.schema}, mapping
    )
    parts[0].condition = {choice.option: choice.value or "" for choice in choices if choice.is_condition}
    return parts


def _variants(reading: Reading, mapping: Mapping[str, str]) -> Iterator[KeyedTable]:
    if "score" not in reading.roles and not (reading.parts and reading.parts[0].wide):
        return
    for name, choices in conditions.other_conditions(reading.table, reading.choices):
        table = replace(conditions.narrow(reading.table, choices), remarks=[], warnings=[])
        try:
            part = _parts(table, reading.roles, choices, mapping)[0]
        except InputError as error:
            reading.table.warnings.append(f"The variant {name} was left out. {error}")
            continue
        if part.kind != "scores":
            return
        part.variant = name
        yield part
