"""Raters' rankings of the work activities that an item draws on."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchtui.benchmark.dataset import KEY
from benchtui.errors import InputError, suggest
from benchtui.sources import columns
from benchtui.sources.formats import cells
from benchtui.sources.formats.raw_table import LINE, RawTable, listed, quoted
from benchtui.sources.tables import duplicates
from benchtui.sources.tables.activities import KNOWN
from benchtui.sources.tables.keyed_table import KeyedTable, Roles, make_part
from benchtui.text import counted

FORMAT = 1  # of the file that `benchtui judge` writes
_MOST_RANKED = 5
_BUILT_IN = pl.Enum(list(dict.fromkeys(KNOWN.values())))
_BLOCK_ROWS = 200_000
_RANKED = "ranked_gwa_ids"
_FIELDS = ["perspective", "rater", _RANKED, "rationale", "labelled_by"]
_PERSPECTIVES = {name: full for full in ("automation", "augmentation") for name in (full, full[:4], full[:3])}
_BOOKKEEPING = ("ok", "error", "format", "model", "prompt_version", "text_hash")


def read_rankings(table: RawTable, roles: Roles) -> KeyedTable:
    if "perspective" not in roles:
        raise InputError(
            f"{table.name} has rankings but no perspective column. Add one that says automation or "
            "augmentation, or name yours with --map perspective=COLUMN."
        )
    if "rater" not in roles and "model" in roles:
        roles = {**roles, "rater": roles["model"]}
    if (version := columns.named(table.columns, "format")) and table.schema[version].is_numeric():
        table.refuse(pl.col(version) > FORMAT, version, f"is a newer format than {FORMAT}. Upgrade benchtui.")
    table = _without_failures(_compact(table, roles), roles)
    fields = {
        "perspective": _one_of(
            table,
            roles["perspective"],
            _PERSPECTIVES,
            "is not a perspective. Write automation or augmentation.",
        ),
        "rater": pl.lit(table.title, pl.Categorical),
        _RANKED: pl.col(roles[_RANKED]),
        "rationale": pl.lit(None, pl.String),
        "labelled_by": pl.lit(None, pl.Categorical),
    }
    if "rater" in roles:
        cells.require(table, roles["rater"], "rater")
        fields["rater"] = _as_category(table, roles["rater"])
    if "rationale" in roles:
        fields["rationale"] = cells.label(table, roles["rationale"]).cast(pl.String)
    if "labelled_by" in roles:
        problem = "is neither model nor human. Write one of the two, or nothing."
        fields["labelled_by"] = _one_of(
            table, roles["labelled_by"], {"model": "model", "human": "human"}, problem, optional=True
        )
    part = make_part(table, "rankings", roles, fields)
    part.used.update(filter(None, (columns.named(table.columns, name) for name in _BOOKKEEPING)))
    raters = table.collect(part.frame.select(pl.col("rater").unique(maintain_order=True)))["rater"]
    part.summary = f"{counted(table.height, 'activity ranking')} for {counted(len(part.keys), 'item')}"
    part.summary += f", by {listed(raters)}" if len(raters) else ""
    return part


def _compact(table: RawTable, roles: Roles) -> RawTable:
    """A streamed table in memory, with codes in place of text that would take several times the room."""
    if not table.lazy:
        return table
    labels = [roles.get(role, "") for role in ("task", "perspective", "rater", "labelled_by")]
    frame = table.frame.cast({name: pl.Categorical for name in labels if table.schema.get(name) == pl.String})
    if table.schema[ranked := roles[_RANKED]] == pl.List(pl.String):
        with suppress(pl.exceptions.InvalidOperationError):  # names in place of ids are looked up later
            return table.with_frame(table.collect(frame.cast({ranked: pl.List(_BUILT_IN)})).rechunk())
    return replace(table, frame=frame).held()


def _as_category(table: RawTable, column: str) -> pl.Expr:
    label = cells.label(table, column)
    return label if table.schema[column] == pl.Categorical else label.cast(pl.String).cast(pl.Categorical)


def _one_of(
    table: RawTable, column: str, words: Mapping[str, str], problem: str, *, optional: bool = False
) -> pl.Expr:
    """A column that holds a few set words, in any case, under their usual spelling."""
    label = _as_category(table, column)
    found = table.select(label.unique()).to_series()
    usual = {text: words.get(text.lower()) for text in found if text is not None}
    if None in usual.values() or (not optional and found.has_nulls()):
        wrong = ~label.cast(pl.String).is_in([text for text, word in usual.items() if word])
        table.refuse(wrong.fill_null(not optional), column, problem)
    return (
        label
        if all(text == word for text, word in usual.items())
        else label.cast(pl.String).replace(usual).cast(pl.Categorical)
    )


def _without_failures(table: RawTable, roles: Roles) -> RawTable:
    """The rows that hold a ranking, with each ranking as a list."""
    ok = columns.named(table.columns, "ok")
    failed = (cells.numbers(table, ok) == 0).fill_null(False) if ok else pl.lit(False)
    ranked = roles[_RANKED]
    kept = table.frame.with_columns(_lists(table, ranked).alias(ranked)).collect(engine="in-memory")
    empty = pl.col(ranked).list.len().fill_null(0) == 0
    skipped = kept.with_columns(__skip__=failed | empty)["__skip__"]
    if skipped.any():
        lost, kept = kept.filter(skipped), kept.filter(~skipped)
        key = list(
            dict.fromkeys(roles[role] for role in ("task", "item", "perspective", "rater") if role in roles)
        )
        never = lost.select(key).unique().join(kept, on=key, how="anti").height
        account = f"{counted(lost.height, 'failed or empty ranking')} skipped"
        if never:
            table.warnings.append(f"{account}; {never:,} had no later success.")
        else:
            table.remarks.append(f"{account}, all replaced by later ones")
    return table.with_frame(kept)


def _lists(table: RawTable, column: str) -> pl.Expr:
    """Lists from a column of lists, or of text such as `a;b`, `a, b` or `["a", "b"]`."""
    dtype, cell = table.schema[column], pl.col(column)
    if isinstance(dtype, pl.List | pl.Array) and not dtype.inner.is_nested():
        return cell if dtype == pl.List(_BUILT_IN) else cell.cast(pl.List(pl.String))
    text = cells.label(table, column).cast(pl.String).str.strip_chars("[]() ")
    text = pl.when(~text.str.to_lowercase().is_in(cells.MISSING)).then(text)
    lists = (  # an activity's name can hold commas and spaces, so those come last
        pl.when(text.str.contains("^[\"'“‘]"))
        .then(text.str.extract_all("[\"'“‘][^\"'”’]*[\"'”’]"))
        .when(text.str.contains("[;|>\n]"))
        .then(text.str.extract_all("[^;|>\n]+"))
        .when(text.str.contains("_"))
        .then(text.str.extract_all(r"[^,\s]+"))
        .otherwise(text.str.split(","))
    )
    entry = pl.element().str.strip_chars("\"'“”‘’ \r\t")
    return lists.list.eval(entry.filter(entry != ""))


def combine_rankings(
    index: pl.DataFrame,
    parts: Sequence[KeyedTable],
    unjoined: Sequence[KeyedTable],
    activities: Iterable[str],
) -> tuple[pl.DataFrame | None, tuple[str, ...]]:
    """`Dataset.rankings` and its judges. The ids of the `unjoined` parts name no items."""
    known = KNOWN | {columns.squash(name): name for name in activities}
    frames, judges = [], []
    if parts:
        placed = [
            _with_ids(part, part.table.collect(part.placed().select("row", LINE, *_FIELDS)), known)
            for part in parts
        ]
        frame = duplicates.stacked([own.lazy() for own in placed]).collect(engine="in-memory")
        query = frame.lazy()
        settled = duplicates.settle(query, ["row", "perspective", "rater"], [_RANKED], parts, index)
        frame = frame if settled is query else settled.collect()
        judges = frame["rater"].unique(maintain_order=True).to_list()
        frames.append(frame.with_columns(index[frame["row"]]).select("row", *KEY, *_FIELDS))
    for part in unjoined:
        frame = _with_ids(part, part.frame.collect(), known)
        frames.append(frame.select(pl.lit(None, pl.UInt32).alias("row"), *KEY, *_FIELDS, "group"))
    if not any(map(len, frames)):
        return None, ()
    return pl.concat(frames, how="diagonal"), tuple(judges)


def _with_ids(part: KeyedTable, frame: pl.DataFrame, known: dict[str, str]) -> pl.DataFrame:
    """The frame with each activity under its id. One that is unknown, or ranked twice, is refused."""
    ids = pl.Enum(list(dict.fromkeys(known.values())))
    if frame.schema[_RANKED] != pl.List(ids):
        blocks = frame.cast({_RANKED: pl.List(pl.String)}).iter_slices(_BLOCK_ROWS)
        frame = pl.concat(
            [
                frame.clear().cast({_RANKED: pl.List(ids)}),
                *(_as_ids(part.table, block, known, ids) for block in blocks),
            ]
        )
    for block in frame.iter_slices(_BLOCK_ROWS):
        codes, lengths = block[_RANKED].explode().to_physical(), block[_RANKED].list.len()
        if (twice := _first_with_repeat(codes.to_numpy(), lengths.to_numpy())) is not None:
            place = part.table.at(block[LINE][twice])
            raise InputError(f"{place}: an activity is ranked twice. Keep its first place only.")
    if long := int((frame[_RANKED].list.len() > _MOST_RANKED).sum()):
        part.table.remarks.append(f"{counted(long, 'ranking')} cut to the first five activities")
        frame = frame.with_columns(pl.col(_RANKED).list.head(_MOST_RANKED))
    return frame


def _as_ids(table: RawTable, frame: pl.DataFrame, known: dict[str, str], ids: pl.Enum) -> pl.DataFrame:
    ranked, names = pl.col(_RANKED), frame[_RANKED].explode().unique(maintain_order=True)
    spellings = {name: known.get(columns.squash(name or "")) for name in names}
    for name in (name for name, found in spellings.items() if found is None):
        line = frame.filter(ranked.list.contains(pl.lit(name, pl.String)))[LINE][0]
        raise InputError(
            f"{table.at(line)}: {quoted(name)} is not an activity. {suggest(name or '', ids.categories)} "
            "Activities of your own need a table with the columns activity, auto and aug."
        )
    return frame.with_columns(ranked.list.eval(pl.element().replace_strict(spellings, return_dtype=ids)))


def _first_with_repeat(codes: NDArray[np.integer], lengths: NDArray[np.integer]) -> int | None:
    """The first of the lists, laid end to end in `codes`, with a repeat among nearby entries."""
    owner = np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths)
    repeats = (
        owner[gap:][(codes[gap:] == codes[:-gap]) & (owner[gap:] == owner[:-gap])]
        for gap in range(1, _MOST_RANKED)
    )
    return min((int(found[0]) for found in repeats if len(found)), default=None)
