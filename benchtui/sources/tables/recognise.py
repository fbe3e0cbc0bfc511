"""What a table's columns show about its kind."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from benchtui.benchmark.dataset import KEY
from benchtui.sources import columns, names
from benchtui.sources.formats.raw_table import RawTable
from benchtui.sources.read_options import ReadOptions
from benchtui.sources.tables import activities, answers, items, samples, training
from benchtui.sources.tables.keyed_table import Roles
from benchtui.sources.tables.spare_columns import (
    is_summary,
    model_columns,
    named_models,
    number_range,
    numeric,
    spare,
    varies_within,
)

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
_SEED_COLUMN = re.compile(r"(?:seed|trial|repeat|replicate)[\W_]*(\d+)", re.IGNORECASE)
_EFFORT_COLUMN = re.compile(r"(?:effort[\W_]*)?([0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?)", re.IGNORECASE)
_RUN_COLUMNS = ("run", "path", "seed", "checkpoint", "axis", "effort")


def _names(table: RawTable) -> set[str]:
    return {columns.squash(name) for name in table.columns}


def is_log(table: RawTable) -> bool:
    return any(marks <= _names(table) for marks in _LOG_MARKS)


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
    options: ReadOptions

    def __post_init__(self) -> None:
        table, roles = self.table, self.roles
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
        return _level_columns(self.table, self.roles, self.options.mapping)

    @cached_property
    def models(self) -> Sequence[str]:
        """The score columns of a table with a row to an item, or to a benchmark."""
        if columns.MODELS in self.options.mapping:
            return named_models(self.table, self.roles, self.options.mapping[columns.MODELS])
        return model_columns(self.table, self.roles) if self.has("item") else self.totals

    @cached_property
    def totals(self) -> list[str]:
        """The columns of numbers that may be scores on whole benchmarks."""
        return numeric(
            self.table,
            [name for name in spare(self.table, self.roles) if not is_summary(name)],
            grades_too=False,
        )

    @cached_property
    def training_effort(self) -> str:
        return training.effort_column(self.table, self.roles, self.options.mapping) or ""

    @property
    def has_samples(self) -> bool:
        """Whether a model answers an item several times. One model's training seeds are not samples."""
        table, roles = self.table, self.roles
        key = samples.key_columns(roles)
        if "checkpoint" in roles and varies_within(table, key, roles["checkpoint"]):
            return False
        if self.options.has_samples:
            return True
        if not self.has("seed") or not varies_within(table, key, roles["seed"]):
            return samples.repeats_most_keys(table, roles) and samples.are_unnumbered_samples(table, roles)
        counts_samples = columns.find([roles["seed"]], "seed", loosely=True) and not columns.squash(
            roles["seed"]
        ).endswith("seed")
        return bool(counts_samples) or ("model" in roles and table.column(roles["model"]).n_unique() > 1)

    @property
    def may_be_graded(self) -> bool:
        """An item table's `solution` or `output` is no model's response, but its `prediction` is."""
        if not self.has("item", "response", without=["score", "ranked_gwa_ids"]) or self.has_primitives:
            return False
        if not self.has("model") and numeric(
            self.table, list(filter(names.is_model, spare(self.table, self.roles)))[:20]
        ):
            return False
        is_prediction = columns.squash(self.roles["response"]) == "response" or columns.find(
            [self.roles["response"]], "prediction"
        )
        return bool(is_prediction) or self.has("model") or "response" in self.options.mapping

    @property
    def repeats_models(self) -> bool:
        """Whether most models have several rows, which a table of whole benchmarks would not give them."""
        if not self.has("model", without=["item"]):
            return False
        key = [self.roles[role] for role in ("model", "task") if role in self.roles]
        return 2 * self.table.collect(self.table.frame.select(key).unique()).height <= self.table.height and (
            self.table.height > 12 or any(map(names.is_id, self.table.columns))
        )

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
    found = number_range(table, roles["score"], grades_too=False)
    return found is None or any(value > 1 for value in found)


def _level_columns(table: RawTable, roles: Roles, mapping: Mapping[str, str]) -> dict[str, str]:
    """For a wide panel, each score column's effort (beside an axis) or seed."""
    if columns.MODELS in mapping or roles.keys() & {"model", "effort"} or any(map(items.is_primitive, roles)):
        return {}
    pattern = _EFFORT_COLUMN if "axis" in roles else _SEED_COLUMN
    found = {name: match[1] for name in spare(table, roles) if (match := pattern.fullmatch(name))}
    scored = all(number_range(table, name) is not None for name in found)
    return found if len(found) > 1 and scored and ("axis" in roles or "seed" not in roles) else {}


def _repeats_items(table: RawTable, roles: Roles) -> bool:
    """Whether rows are observations. A bare table, or one that names an item twice, is no item table."""
    key = [roles[role] for role in KEY if role in roles]
    bare = not any(map(items.describes_item, roles))
    return bare or table.collect(table.frame.select(key).head(100_000)).is_duplicated().any()
