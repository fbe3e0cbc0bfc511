"""WORKBank's raw survey (Shao et al. 2025) as activity tables, for all occupations or some."""

from collections.abc import Iterable, Sequence

import polars as pl

from benchtui.analysis.activities import ACTIVITIES, MIN_TASKS, mean_table, share_table, summarise_ratings
from benchtui.benchmark.dataset import SourceNote
from benchtui.errors import InputError, suggest
from benchtui.sources.columns import squash
from benchtui.sources.formats.cells import MISSING
from benchtui.sources.formats.raw_table import RawTable
from benchtui.sources.layouts.known.release import ACTIVITY, AUG, AUTO, OCCUPATION, TASK
from benchtui.text import counted

_RATINGS = {"task": TASK, "auto": AUTO, "aug": AUG}
_STATEMENTS = {"task": TASK, "activity": ACTIVITY}


def _has(columns: Iterable[str], wanted: dict[str, str]) -> bool:
    return {squash(name) for name in wanted.values()} <= {squash(name) for name in columns}


def read_workbank(
    survey: Sequence[RawTable], occupations: Sequence[str] = ()
) -> tuple[dict[str, pl.DataFrame], list[SourceNote]]:
    """The "share" and "mean" tables of `Dataset.activities`, and an account of how they were made."""
    tables = {table.name: table.cells() for table in survey}
    rating_path = _only(tables, _RATINGS, "the workers' ratings", "domain_worker_desires.csv")
    statement_path = _only(tables, _STATEMENTS, "the task statements", "task_statement_with_metadata.csv")
    ratings = _ratings(tables[rating_path], rating_path)
    statements = _statements(tables[statement_path], statement_path)
    whose = "all occupations"
    if occupations:
        ratings = _of_occupations(ratings, occupations, rating_path)
        whose = "; ".join(ratings["occupation"].unique().sort())

    warnings = []
    if blank := ratings.filter(pl.any_horizontal(pl.col("task", "auto", "aug").is_null())).height:
        warnings.append(f"{counted(blank, 'row')} left out for lack of a task id or one of the two ratings")
    ratings = ratings.drop_nulls(["task", "auto", "aug"])
    if unlisted := ratings.join(statements, on="task", how="anti")["task"].n_unique():
        warnings.append(
            f"{counted(unlisted, 'rated task')} left out: {statement_path} gives them no activity"
        )
    joined = ratings.join(statements.drop_nulls("activity"), on="task")
    summary = summarise_ratings(joined)
    shares = share_table(summary)
    _require_a_scale(shares, whose, rating_path)
    warnings += _thin(summary, restricted=bool(occupations))

    account = (
        f"WORKBank: {counted(ratings.height, 'rating')} of {counted(ratings['task'].n_unique(), 'task')}, "
        f"from {whose}; {joined['task'].n_unique():,} of the tasks belong to one of the "
        f"{len(ACTIVITIES)} activities"
    )
    notes = [
        SourceNote(rating_path, "read", account),
        SourceNote(statement_path, "read", f"WORKBank: the activities of {counted(len(statements), 'task')}"),
        *(SourceNote(rating_path, "warning", warning) for warning in warnings),
    ]
    return {"share": shares, "mean": mean_table(summary)}, notes


def _only(tables: dict[str, pl.DataFrame], wanted: dict[str, str], what: str, usual_name: str) -> str:
    found = [path for path, table in tables.items() if _has(table.columns, wanted)]
    if not found:
        raise InputError(
            f"WORKBank needs {what} beside {', '.join(tables)}. Add {usual_name}, which has the columns "
            f"{', '.join(map(repr, wanted.values()))}."
        )
    if len(found) > 1:
        raise InputError(f"{' and '.join(found)} each hold {what} of WORKBank. Give only one of them.")
    return found[0]


def _select(table: pl.DataFrame, wanted: dict[str, str]) -> pl.DataFrame:
    """The wanted columns that exist, under our names, as trimmed text with null for a missing value."""
    actual = {squash(name): name for name in table.columns}
    found = table.select(
        **{ours: actual[squash(name)] for ours, name in wanted.items() if squash(name) in actual}
    )
    found = found.with_columns(pl.col(pl.List(pl.String)).list.first())
    text = pl.all().cast(pl.String).str.strip_chars()
    found = found.select(pl.when(~text.str.to_lowercase().is_in(MISSING)).then(text))
    # A spreadsheet may have turned the id 2587 into 2587.0 in one of the two files.
    return found.with_columns(pl.col("task").str.replace(r"^(\d+)[.,]0+$", "$1"))


def _ratings(table: pl.DataFrame, path: str) -> pl.DataFrame:
    ratings = _select(table, _RATINGS | {"occupation": OCCUPATION})
    for column in ("auto", "aug"):
        numbers = ratings[column].str.replace(",", ".").cast(pl.Float64, strict=False)
        wrong = ratings[column].is_not_null() & ~numbers.is_between(1, 5).fill_null(False)
        if wrong.any():
            row = int(wrong.arg_true()[0])
            raise InputError(
                f"{path}, data row {row + 1}: {_RATINGS[column]!r} is {ratings[column][row]!r}. "
                "Give a rating from 1 to 5, or leave it blank."
            )
        ratings = ratings.with_columns(numbers)
    return ratings


def _statements(table: pl.DataFrame, path: str) -> pl.DataFrame:
    """Each task's first activity as an id, or null if it is none of ours."""
    statements = _select(table, _STATEMENTS).drop_nulls()
    # The cell is a list as Python prints it. No activity's name has a quotation mark.
    first = pl.col("activity").str.extract(r"""^\[\s*['"‘“]([^'"’”]*)""").fill_null(pl.col("activity"))
    statements = statements.with_columns(activity=first)
    ids = {squash(activity.name): activity.id for activity in ACTIVITIES}
    known = {name: ids.get(squash(name)) for name in statements["activity"].unique()}
    statements = statements.with_columns(
        pl.col("activity").replace_strict(known, return_dtype=pl.String)
    ).unique(maintain_order=True)
    if len(twice := statements.filter(pl.col("task").is_duplicated())):
        raise InputError(
            f"{path} gives task {twice['task'][0]} two different first activities. Keep one row for it."
        )
    return statements


def _of_occupations(ratings: pl.DataFrame, occupations: Sequence[str], path: str) -> pl.DataFrame:
    if "occupation" not in ratings:
        raise InputError(f"{path} has no column {OCCUPATION!r}. Add it, or choose no occupations.")
    known = ratings["occupation"].drop_nulls().unique().sort().to_list()
    chosen = []
    for wanted in occupations:
        if not (same := [name for name in known if squash(name) == squash(wanted)]):
            near = [name for name in known if squash(wanted) in squash(name)]
            hint = f"Choose from {'; '.join(near[:12])}." if near else suggest(wanted, known)
            raise InputError(f"{path} has no occupation {wanted!r}. {hint}")
        chosen += same
    return ratings.filter(pl.col("occupation").is_in(chosen))


def _require_a_scale(shares: pl.DataFrame, whose: str, path: str) -> None:
    kept = shares.filter(pl.col("tasks") >= MIN_TASKS)
    if len(kept) < 2:
        cause = f"{'only one' if len(kept) else 'no'} activity has {MIN_TASKS} or more rated tasks"
    elif kept["auto"].has_nulls() or kept["aug"].has_nulls():
        cause = f"the {len(kept)} activities with {MIN_TASKS} or more rated tasks have equal shares"
    else:
        return
    raise InputError(
        f"{path}: for {whose}, {cause}, and the 1 to 5 scale needs two that differ. "
        "Add occupations, as in --select 'occupation=A;B;C', or add ratings."
    )


def _thin(summary: pl.DataFrame, *, restricted: bool) -> list[str]:
    thin = summary.filter(pl.col("tasks") < MIN_TASKS).sort("tasks", descending=True, maintain_order=True)
    warnings = []
    if len(thin):
        listed = ", ".join(f"{name} ({tasks})" for name, tasks in thin.select("id", "tasks").iter_rows())
        warnings.append(
            f"{len(thin)} of {len(summary)} activities have under {MIN_TASKS} rated tasks, and add 0 to an "
            f"item's welfare: {listed}"
        )
    if restricted:
        warnings.append(
            f"the 1 to 5 scale spans the {len(summary) - len(thin)} activities that these occupations keep, "
            "so welfare is not comparable with that of other occupations"
        )
    return warnings
