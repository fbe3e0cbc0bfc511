"""What kind of table this is, by its columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from benchtui.dataset import KEY
from benchtui.errors import InputError
from benchtui.sources import columns
from benchtui.sources.formats import cells
from benchtui.sources.formats.formulas import unguarded
from benchtui.sources.formats.raw_table import RawTable, Unrecognised, listed
from benchtui.sources.tables import activities, answers, items, panels, rankings, scores
from benchtui.sources.tables.keyed_table import KeyedTable, Roles

IMPORT_REMEDY = "Run `benchtui import` on the logs, then open the folder that it writes."
#: Columns that only a harness's own log has.
_LOG_MARKS = (
    {"doc", "filteredresps"},
    {"doc", "resps"},
    {"modeloutput", "docid", "metrics"},
    {"doc", "modelresponse"},
    {"fullprompt", "predictions"},
    {"instanceid", "traintrialindex"},
    {"evaluationid", "sampleid"},
    {"epoch", "messages", "output"},
)
_MODEL_NAME = re.compile(
    r"^[\w.-]+/[\w.-]*\d[\w.-]*$|\d[bm]\b|(?<![a-z])(?:model|gpt|claude|gemini|gemma|llama|mistral|mixtral|qwen|"
    r"deepseek|olmo|pythia|falcon|grok|phi)(?![a-z])",
    re.IGNORECASE,
)
#: Numbers that a leaderboard shows beside its benchmarks.
_NOT_BENCHMARKS = re.compile(
    r"(?:average|avg|mean|overall|total)(?:score)?|rank|position|index|column\d+|unnamed\d+|year|size|"
    r"(?:n|num)?param(?:eter)?s[bm]?|shots|numfewshot|revision|.*stderr"
)
#: Numbers that describe an item, or say something else of a model than its score.
_NOT_MODELS = re.compile(
    r"(?:is|has)[\W_]|(?:difficulty|discrimination|guessing|weight|flag|keep|average|mean)$|"
    r"(?:.*[\W_])?(?:label|pred|predicted|prediction|answer|output|confidence|logprobs?|tokens|latency|"
    r"stderr|std|se)$",
    re.IGNORECASE,
)
_SEED_COLUMN = re.compile(r"(?:seed|trial|repeat|replicate)[\W_]*(\d+)", re.IGNORECASE)
_EFFORT_COLUMN = re.compile(r"(?:effort[\W_]*)?([0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?)", re.IGNORECASE)
_INDEX = re.compile(r"column1|unnamed0|index|indexlevel0")
_RUN_COLUMNS = ("run", "path", "seed", "checkpoint", "axis", "effort")


def _names(table: RawTable) -> set[str]:
    return {columns.squash(name) for name in table.columns}


def is_log(table: RawTable) -> bool:
    names = _names(table)
    return any(marks <= names for marks in _LOG_MARKS)


def is_export(table: RawTable) -> bool:
    """Whether this is an item table that benchtui wrote."""
    return len(_names(table) & {"quadrant", "dominatedby", "cheapestaxis", "imputed"}) >= 3


def read_parts(table: RawTable, roles: Roles, mapping: Mapping[str, str]) -> list[KeyedTable]:
    """The table's contributions. The first says what kind of table it is."""
    if is_log(table):
        raise Unrecognised(table.name, "a harness's log", IMPORT_REMEDY)
    if {"rankuniform", "rankweighted"} <= _names(table):
        raise Unrecognised(
            table.name, "a leaderboard that benchtui computed", "Open the sources that it came from."
        )
    if not table.height:
        raise Unrecognised(table.name, "a header with no rows", "Add at least one.")
    if column := activities.activity_column(table, roles):
        return [activities.read_activities(table, roles, column)]
    if "item" not in roles and columns.squash(roles.get("text", "")) == "question":
        roles = {**roles, "item": roles["text"]}
        table.remarks.append("no id column, so each question is its own id")
    if "item" not in roles:
        return _read_totals(table, roles, mapping)
    if "ranked_gwa_ids" in roles:
        return [rankings.read_rankings(table, roles)]
    if is_export(table):
        return [_read_export(table, roles)]
    if _correct_is_the_key(table, roles):
        roles = {"answer" if role == "score" else role: column for role, column in roles.items()}
    if "score" in roles:
        part = _read_observations(table, roles)
    elif levels := _level_columns(table, roles, mapping):
        part = panels.read_wide_panel(table, roles, levels)
    elif repeated := [
        role for role in ("model", "seed", "effort") if role in roles and _repeats_items(table, roles)
    ]:
        raise Unrecognised(
            table.name,
            f"a table with a {repeated[0]} column but no score (it has {listed(table.columns)})",
            "Name the score with --map score=COLUMN, or COLUMN.KEY if it is inside an object.",
        )
    elif models := _model_columns(table, roles, mapping):
        part = scores.read_wide(table, {r: c for r, c in roles.items() if c not in models}, models)
    else:
        return [items.read_items(table, roles)]
    return [part, *items.attributes_of(table, roles, part)]


def _correct_is_the_key(table: RawTable, roles: Roles) -> bool:
    """In a quiz, with its choices, `correct` says which choice is right, and not how a model did."""
    if columns.squash(roles.get("score", "")) != "correct" or {"answer", "model", "seed", "axis"} & set(
        roles
    ):
        return False
    if "choices" not in roles and not (
        "text" in roles and answers.choice_columns(table.columns, letters=True)
    ):
        return False
    found = cells.mostly_numbers(table, roles["score"])
    return found is None or any(value > 1 for value in found)


def _level_columns(table: RawTable, roles: Roles, mapping: Mapping[str, str]) -> dict[str, str]:
    """For a wide panel, each score column's effort (beside an axis) or seed."""
    if columns.MODELS in mapping or roles.keys() & {"model", "effort"} or any(map(items.is_primitive, roles)):
        return {}
    pattern = _EFFORT_COLUMN if "axis" in roles else _SEED_COLUMN
    found = {name: match[1] for name in _spare(table, roles) if (match := pattern.fullmatch(name))}
    scored = all(cells.mostly_numbers(table, name) is not None for name in found)
    return found if len(found) > 1 and scored and ("axis" in roles or "seed" not in roles) else {}


def _repeats_items(table: RawTable, roles: Roles) -> bool:
    """Whether rows are observations. A bare table, or one that names an item twice, is no item table."""
    key = [roles[role] for role in KEY if role in roles]
    bare = not any(map(items.describes_item, roles))
    return bare or table.collect(table.frame.select(key).head(100_000)).is_duplicated().any()


def _read_observations(table: RawTable, roles: Roles) -> KeyedTable:
    if "effort" in roles and "axis" in roles:
        return panels.read_effort_panel(table, roles)
    if "axis" in roles or ("effort" in roles and "model" not in roles):
        absent = "effort" if "axis" in roles else "axis"
        raise InputError(
            f"{table.name} looks like an effort panel, but has no {absent} column. Add one, or name yours "
            f"with --map {absent}=COLUMN."
        )
    if "seed" in roles and not ("model" in roles and _one_seed_each(table, roles)):
        return panels.read_seed_panel(table, roles)
    return scores.read_long(table, roles)


def _one_seed_each(table: RawTable, roles: Roles) -> bool:
    """A leaderboard often records the one seed that all of its models were run with."""
    return table.collect(table.frame.select(roles["seed"]).unique().head(2)).height == 1


def _read_export(table: RawTable, roles: Roles) -> KeyedTable:
    """An export's `welfare` follows the policy of the day, and must not pass for the user's own."""
    if "welfare_auto" in roles and table.select(cells.numbers(table, roles["welfare_auto"]).count()).item():
        roles = {role: column for role, column in roles.items() if role != "welfare"}
    table.remarks.append("exported by benchtui, so what that audit computed is kept as source_<name>")
    filled = table.select(pl.all().count()).row(0, named=True)
    empty = [
        name for name in table.columns if not filled[name] and name not in (roles.get("task"), roles["item"])
    ]
    roles = {role: column for role, column in roles.items() if column not in empty}
    table = replace(table, frame=table.frame.drop(empty), remarks=[])  # the remark above says it all
    if table.untyped:  # the apostrophe only kept a spreadsheet from running the cell
        restored = unguarded(pl.col(pl.String))
        table = replace(table, frame=table.collect(table.frame.with_columns(restored)).lazy())
    part = items.read_items(replace(table, untyped=True), roles)  # JSON has "Infinity" as text
    part.used.update(empty)
    return part


def _spare(table: RawTable, roles: Roles) -> list[str]:
    return [
        name
        for name in table.columns
        if name not in roles.values() and not _INDEX.fullmatch(columns.squash(name))
    ]


def _named_models(table: RawTable, roles: Roles, patterns: str) -> list[str]:
    wanted = columns.patterns(patterns)
    return [
        name
        for name in table.columns
        if name not in (roles.get("task"), roles.get("item"))
        and any(
            name == pattern or (name not in roles.values() and columns.fits(name, pattern))
            for pattern in wanted
        )
    ]


def _model_columns(table: RawTable, roles: Roles, mapping: Mapping[str, str]) -> Sequence[str]:
    """The columns of a wide score table. None of them, if they may be the user's own."""
    if columns.MODELS in mapping:
        return _named_models(table, roles, mapping[columns.MODELS])
    spare = [name for name in _spare(table, roles) if not _NOT_MODELS.match(name)]
    if any(map(items.is_primitive, roles)):
        return []
    samples = {name: found for name in spare if (found := cells.mostly_numbers(table, name)) is not None}
    fractions = [name for name, found in samples.items() if found and all(0 <= value <= 1 for value in found)]
    like_models = [name for name in samples if _MODEL_NAME.search(name)]
    bare = "text" not in roles
    filled = [name for name, found in samples.items() if found]
    if bare and (len(fractions) == len(filled) > 1 or (filled and set(filled) <= set(like_models))):
        return [name for name in samples if samples[name] or len(samples) == len(spare)]
    if fractions and set(fractions) <= set(like_models):
        return like_models
    if bare and like_models and len(fractions) > 1:
        return [name for name in spare if name in fractions or name in like_models]
    if len(unsure := filled if bare and like_models else fractions) > 1:
        table.warnings.append(
            f"{listed(unsure, 4)} were kept as the table's own columns. If they are models' scores, add "
            f"--map 'models={','.join(unsure[:4])}'; a * matches any text."
        )
    return []


def _read_totals(table: RawTable, roles: Roles, mapping: Mapping[str, str]) -> list[KeyedTable]:
    """A table with no items: models by benchmarks, or facts about each benchmark."""
    of_runs = any(columns.named(table.columns, name) for name in _RUN_COLUMNS)
    numeric = [name for name in _spare(table, roles) if not _NOT_BENCHMARKS.fullmatch(columns.squash(name))]
    if not of_runs and "ranked_gwa_ids" not in roles and table.height <= 100_000:
        if {"model", "task", "score"} <= roles.keys():
            return [scores.read_long(table, roles)]
        if "task" in roles and any(map(items.is_primitive, roles)):
            return [items.read_items(table, roles)]
        numeric = [name for name in numeric if cells.mostly_numbers(table, name)]
        if "model" in roles and "task" not in roles and "score" not in roles and numeric:
            table.remarks.append(f"the benchmarks are {listed(numeric)}")
            return [scores.read_by_benchmark(table, roles, numeric)]
        if "task" in roles and "model" not in roles and "score" not in roles:
            if columns.MODELS in mapping:
                numeric = _named_models(table, roles, mapping[columns.MODELS])
            if len(numeric) > 1:
                part = scores.read_wide(table, roles, numeric)
                return [part, *items.attributes_of(table, roles, part)]
            if "family" in roles:
                return [items.read_items(table, roles)]
    raise Unrecognised(
        table.name,
        f"not a table that benchtui knows: none of its columns ({listed(table.columns)}) names the item",
        "Call that column item, or name it with --map item=COLUMN.",
    )
