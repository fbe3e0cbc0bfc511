"""What a table's columns show about its kind."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from benchtui.dataset import KEY
from benchtui.sources import columns
from benchtui.sources.formats import cells
from benchtui.sources.formats.raw_table import RawTable, listed
from benchtui.sources.tables import activities, answers, items
from benchtui.sources.tables.keyed_table import Roles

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


def is_leaderboard(table: RawTable) -> bool:
    """Whether this is a ranking that benchtui wrote."""
    return {"rankuniform", "rankweighted"} <= _names(table)


def is_export(table: RawTable) -> bool:
    """Whether this is an item table that benchtui wrote."""
    return len(_names(table) & {"quadrant", "dominatedby", "cheapestaxis", "imputed"}) >= 3


@dataclass(eq=False)
class Candidate:
    """A table whose kind is being decided. What is slow to find out about it is found once."""

    table: RawTable
    roles: Roles
    mapping: Mapping[str, str]

    def __post_init__(self) -> None:
        table, roles = self.table, self.roles
        if "item" not in roles and columns.squash(roles.get("text", "")) == "question":
            self.roles = roles = {**roles, "item": roles["text"]}
            table.remarks.append("no id column, so each question is its own id")
        if _correct_is_the_key(table, roles):
            self.roles = {"answer" if role == "score" else role: column for role, column in roles.items()}

    def has(self, *roles: str, without: Sequence[str] = ()) -> bool:
        return all(role in self.roles for role in roles) and not any(role in self.roles for role in without)

    def has_totals(self, *roles: str, without: Sequence[str] = ()) -> bool:
        """Whether it has these roles, and may describe whole benchmarks in place of items or runs."""
        of_runs = any(columns.named(self.table.columns, name) for name in _RUN_COLUMNS)
        short = self.table.height <= 100_000
        return short and not of_runs and self.has(*roles, without=("item", "ranked_gwa_ids", *without))

    @property
    def has_primitives(self) -> bool:
        return any(map(items.is_primitive, self.roles))

    @property
    def varies_the_seed(self) -> bool:
        """A leaderboard often records the one seed that all of its models were run with."""
        if not self.has("seed", "model"):
            return self.has("seed")
        return self.table.collect(self.table.frame.select(self.roles["seed"]).unique().head(2)).height > 1

    @cached_property
    def activity_column(self) -> str:
        return activities.activity_column(self.table, self.roles) or ""

    @cached_property
    def levels(self) -> dict[str, str]:
        return _level_columns(self.table, self.roles, self.mapping)

    @cached_property
    def models(self) -> Sequence[str]:
        """The score columns of a table with a row to an item, or to a benchmark."""
        if columns.MODELS in self.mapping:
            return _named_models(self.table, self.roles, self.mapping[columns.MODELS])
        return _model_columns(self.table, self.roles) if self.has("item") else self.totals

    @cached_property
    def totals(self) -> list[str]:
        """The columns of numbers that may be scores on whole benchmarks."""
        spare = _spare(self.table, self.roles)
        named = [name for name in spare if not _NOT_BENCHMARKS.fullmatch(columns.squash(name))]
        return [name for name in named if cells.mostly_numbers(self.table, name)]

    @cached_property
    def repeated_over(self) -> str | None:
        """The role over which the table repeats its items, if it does."""
        role = next((role for role in ("model", "seed", "effort") if role in self.roles), None)
        return role if role and _repeats_items(self.table, self.roles) else None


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


def _model_columns(table: RawTable, roles: Roles) -> Sequence[str]:
    """The columns of a wide score table. None of them, if they may be the user's own."""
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
