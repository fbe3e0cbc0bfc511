"""A table of models: a row for each, with the date that it came out, and the user's own columns."""

import polars as pl

from benchtui.errors import InputError
from benchtui.sources import columns
from benchtui.sources.formats import cells
from benchtui.sources.formats.raw_table import LINE, RawTable
from benchtui.sources.kinds.candidate import Candidate
from benchtui.sources.kinds.keyed_table import KeyedTable, standalone
from benchtui.text import counted

_DATE_NAMES = ("date", "release_date", "released", "release", "submission_date")
#: Each is (what a cell looks like, how it is read). None of these can be taken for another day.
_PLAIN = (
    (r"^(\d{4}-\d\d?-\d\d?)(?:[ T].*)?$", "%Y-%m-%d"),
    (r"^(\d{4}/\d\d?/\d\d?)(?: .*)?$", "%Y/%m/%d"),
    (r"^(\d{8})$", "%Y%m%d"),
    (r"^(\d{4}-\d\d)$", "%Y-%m"),
    (r"^(\d\d?\.\d\d?\.\d{4})(?: .*)?$", "%d.%m.%Y"),
    (r"^(\d\d? [A-Za-z]+ \d{4})$", "%d %B %Y"),
    (r"^([A-Za-z]+ \d\d?, \d{4})$", "%B %d, %Y"),
)
_SLASHED = r"^(\d\d?/\d\d?/\d{4})(?: .*)?$"
_REMEDY = "Write dates as 2025-03-31."


def date_column(it: Candidate) -> str | None:
    """Finds the dates of a table that has no items. It is None for any other table."""
    if it.has_any("item", "score", "response") or not _model_column(it):
        return None
    found = (columns.named(it.table.columns, name) for name in _DATE_NAMES)
    return it.roles.get("date") or next(filter(None, found), None)


def _model_column(it: Candidate) -> str | None:
    return it.roles.get("model") or columns.find(it.table.columns, "model", loosely=True)


def is_only_of_models(it: Candidate) -> bool:
    """With numbers in it, it may also be a leaderboard of whole benchmarks."""
    if not (date := date_column(it)):
        return False
    return set(it.totals) <= {date} or not (it.repeats_models or it.has("model", without=["task"]))


def read_models(it: Candidate) -> KeyedTable:
    table, model, date = it.table, _model_column(it), date_column(it)
    assert model and date
    cells.require(table, model, "model")
    own = [name for name in table.columns if name not in (model, date, "model", "date")]
    frame = table.select(LINE, *own, model=cells.label(table, model), date=_dates(table, date))
    frame = frame.with_columns(cells.as_text(frame["model"]))
    summary = f"models: dates of {counted(frame.drop_nulls('date')['model'].n_unique(), 'model')}"
    return standalone(table, "models", frame, summary, table.columns)


def beside_totals(it: Candidate) -> list[KeyedTable]:
    """Gives the dates of a leaderboard of whole benchmarks, which opens even if they are unreadable."""
    try:
        return [read_models(it)] if date_column(it) else []
    except InputError as error:
        it.table.warnings.append(f"Its dates are not used. {error}")
        return []


def _dates(table: RawTable, column: str) -> pl.Expr:
    text = (
        cells.label(table, column).cast(pl.String)
        if not table.schema[column].is_temporal()
        else pl.col(column).cast(pl.String)
    )
    text = pl.when(~text.str.to_lowercase().is_in(cells.MISSING)).then(text)

    def read(shape: str, form: str) -> pl.Expr:
        return text.str.extract(shape).str.to_date(form, strict=False)

    # 3/4/2025 is in March or in April, and only the column's other cells can say which.
    orders = [read(_SLASHED, form) for form in ("%m/%d/%Y", "%d/%m/%Y")]
    counts = table.select(**{str(at): order.count() for at, order in enumerate(orders)}).row(0)
    if counts[0] == counts[1]:
        table.refuse(orders[0] != orders[1], column, f"may have its day or its month first. {_REMEDY}")
    dates = pl.coalesce(*(read(*each) for each in _PLAIN), orders[counts.index(max(counts))])
    table.refuse(text.is_not_null() & dates.is_null(), column, f"is not a date. {_REMEDY}")
    return dates
