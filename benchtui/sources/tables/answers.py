"""An item's choices, and which of them is right."""

import ast
import json
import re
import warnings
from string import ascii_uppercase
from threading import Lock

import polars as pl

from benchtui.sources import columns
from benchtui.sources.formats import cells, records
from benchtui.sources.formats.raw_table import RawTable
from benchtui.sources.tables.keyed_table import Roles
from benchtui.text import counted

_TEXTS = pl.List(pl.String)
_PARSING = Lock()
_LETTER = r"^\(?([A-Z])[.)]?$"
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NUMPY_LIST = re.compile(rf"\[(?:(?:{_STRING})\s*+)++\]")
#: With no choices to check against, answers are positions only if there are at most this many.
_MOST_POSITIONS = 10
#: Fewer answers than this may lack a 0 by chance.
_ENOUGH_TO_DOUBT = 20


def choice_columns(names: list[str], *, letters: bool) -> list[str]:
    """Choices that have a column each: choice_a or option_1, or with `letters` plain A, B, C."""
    for prefix in ("choice", "option", "") if letters else ("choice", "option"):
        for marks in (ascii_uppercase, range(26), range(1, 27)) if prefix else (ascii_uppercase,):
            found = []
            for mark in marks:
                if not (column := columns.named(names, f"{prefix}{mark}")):
                    break
                found.append(column)
            if len(found) > 1:
                return found
    return []


def choices_of(table: RawTable, roles: Roles) -> tuple[pl.Series | None, list[str]]:
    """Each row's choices, if the table has any, and the columns over which they are spread."""
    if "choices" in roles:
        return read_choices(table, roles["choices"]), []
    spread = choice_columns(table.columns, letters="answer" in roles) if "text" in roles else []
    return gather_choices(table, spread) if spread else None, spread


def gather_choices(table: RawTable, names: list[str]) -> pl.Series:
    series = pl.concat_list(pl.col(names).cast(pl.String).str.strip_chars().fill_null(""))
    # An empty choice in the middle keeps its place, so that the answer's letter still fits.
    filled = series.list.eval(pl.element().filter((pl.element() != "").cum_sum(reverse=True) > 0))
    return table.select(choices=pl.when(filled.list.len() > 0).then(filled)).to_series()


def read_choices(table: RawTable, column: str) -> pl.Series | None:
    """The column as lists of text, or None if it does not hold lists."""
    series = table.select(column).to_series().alias("choices")
    if isinstance(series.dtype, pl.Struct) and "text" in series.struct.fields:  # as in ARC
        series = series.struct.field("text").alias("choices")
    if isinstance(series.dtype, pl.List | pl.Array):
        return None if series.dtype.inner.is_nested() else series.cast(_TEXTS)
    if series.dtype not in (pl.String, pl.Null):
        return None
    series = series.cast(pl.String).str.strip_chars().replace(list(cells.MISSING), None)
    if series.str.starts_with("[").all():
        try:
            return series.str.json_decode(_TEXTS)
        except pl.exceptions.PolarsError:
            pass
    elif not series.str.starts_with("{").any():
        mark = next((mark for mark in "|\n;" if series.str.contains(mark, literal=True).all()), None)
        return series.str.split(mark).list.eval(pl.element().str.strip_chars()) if mark else None
    printed = series.drop_nulls().unique()
    # Warning filters belong to the whole process, and several files are read at once.
    with _PARSING, warnings.catch_warnings(action="ignore"):
        lists = [_printed_list(cell) for cell in printed]
    if None in lists:
        return None
    places = series.replace_strict(printed, pl.int_range(len(printed), eager=True), default=None)
    return records.column(lists).gather(places).alias("choices")


def _printed_list(cell: str) -> list[str] | None:
    """A list as JSON or Python prints it."""
    if _NUMPY_LIST.fullmatch(cell):  # Python would read strings with no commas between them as one
        cell = f"[{', '.join(re.findall(_STRING, cell))}]"
    for parse in (json.loads, ast.literal_eval):
        try:
            value = parse(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        value = value.get("text") if isinstance(value, dict) else value
        return [str(entry) for entry in value] if isinstance(value, list) and len(value) > 1 else None
    return None


def _labels(table: RawTable, column: str) -> pl.Series | None:
    """The labels that ARC gives beside each item's choices: letters for most, and digits for some."""
    given = table.column(column)
    if isinstance(given.dtype, pl.Struct) and "label" in given.struct.fields:
        labels = given.struct.field("label")
        return (
            labels.cast(_TEXTS)
            if isinstance(labels.dtype, pl.List) and not labels.dtype.inner.is_nested()
            else None
        )
    if given.dtype == pl.String and given.head(20).str.starts_with("{").any():
        return given.str.extract(r"""["']label["']: *(?:array\()?\[([^\]]*)""").str.extract_all(r"\w+")
    return None


def read_answers(table: RawTable, roles: Roles, choices: pl.Series | None) -> list[pl.Series]:
    """`answer` where the cell is a position, a letter or a choice's text; `answer_text` elsewhere."""
    column = roles["answer"]
    given = table.column(column)
    if given.dtype.is_nested() or given.dtype == pl.Binary:
        return []
    if (
        choices is not None
        and "choices" in roles
        and (labels := _labels(table, roles["choices"])) is not None
    ):
        by_label = _positions_of(cells.as_text(given).str.strip_chars(), labels)
        if by_label.count() == (cells.as_text(given) != "").sum():
            return [by_label.cast(pl.Int32).alias("answer")]
    count = (
        choices.list.len()
        if choices is not None
        else pl.repeat(None, len(given), dtype=pl.UInt32, eager=True)
    )
    # Beside answer_text, as `import` writes them, numbers can only be positions.
    positional = choices is not None or columns.named(table.columns, "answer_text")
    if given.dtype.is_integer() and positional and _all_positions(given, count, choices is None):
        return [given.cast(pl.Int32).alias("answer")]
    text = cells.as_text(given.fill_nan(None) if given.dtype.is_float() else given).str.strip_chars()
    text = text.replace("", None)
    # pandas writes position 1 as 1.0 once a cell is empty.
    pointed = text.str.contains(r"^[0-9]+\.0$").all()
    if choices is not None and pointed and _positions_of(text, choices).count() < text.count():
        text = text.str.strip_suffix(".0")
    frame = pl.DataFrame({"text": text, "count": count.cast(pl.Int64)})
    cell, has_choices = pl.col("text"), pl.col("count").fill_null(0) > 0
    letter = cell.str.to_uppercase().str.extract(_LETTER)
    frame = frame.with_columns(
        letter=letter.replace_strict(list(ascii_uppercase), range(26), default=None, return_dtype=pl.Int64),
        number=cell.cast(pl.Int64, strict=False),
    )
    if choices is None or not frame.select(has_choices.any()).item():
        frame = frame.with_columns(answer=_without_choices(frame))
    else:
        frame = frame.with_columns(same=_positions_of(frame["text"], choices))
        reading = _with_choices(table, column, frame.filter(has_choices), given.dtype.is_numeric())
        fits = reading.is_between(0, pl.col("count") - 1)
        frame = frame.with_columns(answer=pl.when(fits).then(reading))
        if lost := frame.filter(has_choices, cell.is_not_null(), pl.col("answer").is_null())[
            "text"
        ].to_list():
            table.warnings.append(
                f"{counted(len(lost), 'answer')} in {column!r}, such as {lost[0][:40]!r}, named none of the "
                "item's choices, and stayed as answer_text."
            )
    found = frame.select(
        pl.col("answer").cast(pl.Int32), answer_text=pl.when(pl.col("answer").is_null()).then(cell)
    )
    return [series for series in found if series.null_count() < len(series)]


def _all_positions(given: pl.Series, count: pl.Series, from_zero: bool) -> bool:
    lowest, highest = given.to_frame("at").select(low=pl.min("at"), high=pl.max("at")).row(0)
    if lowest is None:
        return from_zero
    return (lowest == 0 or (from_zero and lowest > 0)) and highest < 2**31 and bool((given < count).all())


def _positions_of(text: pl.Series, choices: pl.Series) -> pl.Series:
    """Where each text stands among its item's choices."""
    pairs = pl.DataFrame({"text": text, "choice": choices}).with_row_index("at").drop_nulls()
    pairs = pairs.with_columns(position=pl.int_ranges(pl.col("choice").list.len())).explode(
        "choice", "position"
    )
    hits = pairs.filter(pl.col("choice").str.strip_chars() == pl.col("text")).unique("at", keep="first")
    return pl.repeat(None, len(text), dtype=pl.Int64, eager=True).scatter(hits["at"], hits["position"])


def _with_choices(table: RawTable, column: str, frame: pl.DataFrame, numeric: bool) -> pl.Expr:
    """The one reading that fits most of the column."""
    readings = {"letter": pl.col("letter"), "from 0": pl.col("number"), "from 1": pl.col("number") - 1}
    readings = readings | {"text": pl.col("same")} if numeric else {"text": pl.col("same")} | readings
    fits = frame.select(
        **{name: at.is_between(0, pl.col("count") - 1).sum() for name, at in readings.items()}
    )
    best = max(readings, key=lambda name: fits[name][0])
    if best == "from 1":
        table.remarks.append(f"{column} counts choices from 1")
    elif best == "from 0" and fits["from 1"][0] == fits["from 0"][0] >= _ENOUGH_TO_DOUBT:
        table.warnings.append(
            f"The answers in {column!r} were taken to count choices from 0, though none is 0. "
            "If they count from 1, write them as letters."
        )
    return readings[best]


def _without_choices(frame: pl.DataFrame) -> pl.Expr:
    filled = frame.drop_nulls("text")
    for reading in ("letter", "number"):
        found = filled[reading]
        few = not found.has_nulls() and found.is_between(0, _MOST_POSITIONS - 1).all()
        if few and (reading == "letter" or (found == 0).any()):
            return pl.col(reading)
    return pl.lit(None, pl.Int64)
