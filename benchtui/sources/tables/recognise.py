"""What a table's columns show about its kind."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from benchtui.dataset import KEY
from benchtui.sources import columns, names
from benchtui.sources.formats import cells
from benchtui.sources.formats.raw_table import RawTable, Unrecognised, listed
from benchtui.sources.read_options import ReadOptions
from benchtui.sources.tables import activities, answers, grades, items, samples, training
from benchtui.sources.tables.keyed_table import Roles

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
#: Numbers that a leaderboard shows beside its benchmarks.
_NOT_BENCHMARKS = re.compile(
    r"(?:average|avg|mean|overall|total)(?:score)?|rank|position|index|column\d+|unnamed\d+|year|size|"
    r"(?:n|num)?param(?:eter)?s[bm]?|shots|numfewshot|revision|.*stderr"
)
_SEED_COLUMN = re.compile(r"(?:seed|trial|repeat|replicate)[\W_]*(\d+)", re.IGNORECASE)
_EFFORT_COLUMN = re.compile(r"(?:effort[\W_]*)?([0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?)", re.IGNORECASE)
_INDEX = re.compile(r"column1|unnamed0|index|indexlevel0")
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
        return _model_columns(self.table, self.roles) if self.has("item") else self.totals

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
    found = _range(table, roles["score"], grades_too=False)
    return found is None or any(value > 1 for value in found)


def _level_columns(table: RawTable, roles: Roles, mapping: Mapping[str, str]) -> dict[str, str]:
    """For a wide panel, each score column's effort (beside an axis) or seed."""
    if columns.MODELS in mapping or roles.keys() & {"model", "effort"} or any(map(items.is_primitive, roles)):
        return {}
    pattern = _EFFORT_COLUMN if "axis" in roles else _SEED_COLUMN
    found = {name: match[1] for name in spare(table, roles) if (match := pattern.fullmatch(name))}
    scored = all(_range(table, name) is not None for name in found)
    return found if len(found) > 1 and scored and ("axis" in roles or "seed" not in roles) else {}


def _repeats_items(table: RawTable, roles: Roles) -> bool:
    """Whether rows are observations. A bare table, or one that names an item twice, is no item table."""
    key = [roles[role] for role in KEY if role in roles]
    bare = not any(map(items.describes_item, roles))
    return bare or table.collect(table.frame.select(key).head(100_000)).is_duplicated().any()


def is_index(name: str) -> bool:
    return bool(_INDEX.fullmatch(columns.squash(name))) or name == "_row"


def is_summary(name: str) -> bool:
    return bool(_NOT_BENCHMARKS.fullmatch(columns.squash(name)))


def spare(table: RawTable, roles: Roles) -> list[str]:
    """The columns that have no role."""
    taken = {*roles.values(), *table.stored}
    return [name for name in table.columns if name not in taken and not is_index(name)]


def _range(table: RawTable, name: str, *, grades_too: bool = True) -> tuple[float, ...] | None:
    column = (
        table.collect(table.frame.select(name).head(100_000)).to_series()
        if table.lazy
        else table.column(name)
    )
    found = cells.value_range(column)
    return (
        (0, 1)
        if found is None and grades_too and column.dtype == pl.String and grades.is_graded(column)
        else found
    )


def numeric(table: RawTable, wanted: Sequence[str], *, grades_too: bool = True) -> list[str]:
    """Those of the columns that mostly hold numbers, or grades in words."""
    return [name for name in wanted if _range(table, name, grades_too=grades_too)]


def varies_within(table: RawTable, key: Sequence[str], column: str) -> bool:
    if any(table.schema[name].is_nested() for name in key):
        return False
    rows = table.collect(table.frame.select(*{*key, column}).head(1_000_000))
    return rows.n_unique() > rows.n_unique(list(set(key)))


def named_models(table: RawTable, roles: Roles, patterns: str) -> list[str]:
    wanted, taken = columns.patterns(patterns), set(roles.values())
    return [
        name
        for name in table.columns
        if name not in (roles.get("task"), roles.get("item"))
        and any(name == pattern or (name not in taken and columns.fits(name, pattern)) for pattern in wanted)
    ]


def _model_columns(table: RawTable, roles: Roles) -> Sequence[str]:
    """The columns of a wide score table. None of them, if they may be the user's own."""
    if any(map(items.is_primitive, roles)):
        return []
    own = [name for name in spare(table, roles) if not names.is_statistic(name)]
    bare = "text" not in roles
    ranges = {
        name: found
        for name in own
        if (found := _range(table, name, grades_too="choices" not in roles)) is not None
    }
    filled = [name for name, found in ranges.items() if found]
    fractions = {name for name in filled if 0 <= ranges[name][0] <= ranges[name][1] <= 1}
    like_models = set(filter(names.is_model, ranges))
    if bare and (len(fractions) == len(filled) > 1 or (filled and like_models.issuperset(filled))):
        models = [name for name in ranges if ranges[name] or len(ranges) == len(own)]
    elif fractions and fractions <= like_models:
        models = [name for name in own if name in like_models]
    elif bare and like_models and len(fractions) > 1:
        models = [name for name in own if name in fractions or name in like_models]
    else:
        if len(unsure := [name for name in filled if (bare and like_models) or name in fractions]) > 1:
            table.warnings.append(
                f"{listed(unsure, 4)} were kept as the table's own columns. If they are models' scores, add "
                f"--map 'models={','.join(unsure[:4])}'; a * matches any text."
            )
        return []
    return _without_metrics(table, models, like_models)


def _without_metrics(table: RawTable, models: list[str], like_models: set[str]) -> list[str]:
    metrics = [name for name in models if names.is_metric(name) and name not in like_models]
    # base_acc and tuned_acc are two models on one metric; em and f1 are two metrics.
    on_one_metric = len(metrics) > 1 and len({re.split(r"[\W_]", name)[-1] for name in metrics}) == 1
    if metrics and not on_one_metric and not like_models:
        raise Unrecognised(
            table.name,
            f"a table whose columns ({listed(models)}) look like metrics, not models",
            f"Choose one with --map score=COLUMN, as in --map {shlex.quote(f'score={metrics[0]}')}; or if "
            "they are models, add --map 'models=*'.",
            unknown=("score",),
        )
    models = models if on_one_metric else [name for name in models if name not in metrics]
    if (
        0 < len(odd := [name for name in models if name not in like_models]) <= len(like_models)
        and len(models) < 50
    ):
        table.warnings.append(
            f"These columns were ranked as models: {listed(models, 50)}. If one is not, such as {odd[0]}, "
            "list the models with --map models=A,B; a * matches any text."
        )
    return models
