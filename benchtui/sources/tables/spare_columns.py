"""The columns that have no role: which hold numbers, and which of those are models."""

import re
import shlex
from collections.abc import Sequence

import polars as pl

from benchtui.sources import columns, names
from benchtui.sources.formats import cells
from benchtui.sources.formats.raw_table import RawTable, Unrecognised, listed
from benchtui.sources.tables import grades, items
from benchtui.sources.tables.keyed_table import Roles

#: Numbers that a leaderboard shows beside its benchmarks.
_NOT_BENCHMARKS = re.compile(
    r"(?:average|avg|mean|overall|total)(?:score)?|rank|position|index|column\d+|unnamed\d+|year|size|"
    r"(?:n|num)?param(?:eter)?s[bm]?|shots|numfewshot|revision|.*stderr"
)
_INDEX = re.compile(r"column1|unnamed0|index|indexlevel0")


def is_index(name: str) -> bool:
    return bool(_INDEX.fullmatch(columns.squash(name))) or name == "_row"


def is_summary(name: str) -> bool:
    return bool(_NOT_BENCHMARKS.fullmatch(columns.squash(name)))


def spare(table: RawTable, roles: Roles) -> list[str]:
    """The columns that have no role."""
    taken = {*roles.values(), *table.stored}
    return [name for name in table.columns if name not in taken and not is_index(name)]


def number_range(table: RawTable, name: str, *, grades_too: bool = True) -> tuple[float, ...] | None:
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
    return [name for name in wanted if number_range(table, name, grades_too=grades_too)]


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


def model_columns(table: RawTable, roles: Roles) -> Sequence[str]:
    """The columns of a wide score table. None of them, if they may be the user's own."""
    if any(map(items.is_primitive, roles)):
        return []
    own = [name for name in spare(table, roles) if not names.is_statistic(name)]
    bare = "text" not in roles
    ranges = {
        name: found
        for name in own
        if (found := number_range(table, name, grades_too="choices" not in roles)) is not None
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
