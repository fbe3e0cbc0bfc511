"""A table as a file holds it, before anything is known of its meaning."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl

from benchtui.errors import InputError
from benchtui.text import one_line

#: Each row's place in its file, for messages.
LINE = "__line__"
#: A Parquet table with more rows is scanned when needed, and never held whole.
EAGER_ROWS = 2_000_000


class Unrecognised(InputError):
    """A file that benchtui has no use for: an error if the user named it, skipped in a folder."""

    def __init__(self, source: object, reason: str, remedy: str = "") -> None:
        super().__init__(f"{source} is {reason}. {remedy}".strip())
        self.reason = reason


@dataclass(eq=False)
class RawTable:
    path: Path
    frame: pl.LazyFrame  # the file's columns, and LINE
    height: int
    lazy: bool = False
    sheet: str | None = None  # named only when a workbook has several
    folder_shown: bool = False  # another file has the same name, so `title` includes the folder
    unit: str = "row"  # what LINE counts
    separator: str = ""
    untyped: bool = False  # every cell came as text
    accented: bool = False  # it is typed text that may spell one letter in two ways
    #: For the account of opening.
    remarks: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    #: For the columns checked so far, whether their labels need no trimming.
    tidy: dict[str, bool] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, path: Path, frame: pl.DataFrame, **details: Any) -> Self:
        if LINE not in frame.columns:
            frame = frame.with_row_index(LINE, 1)
        return cls(path, frame.lazy(), frame.height, **details)

    @cached_property
    def schema(self) -> dict[str, pl.DataType]:
        return {name: dtype for name, dtype in self.frame.collect_schema().items() if name != LINE}

    @property
    def columns(self) -> list[str]:
        return list(self.schema)

    @property
    def name(self) -> str:
        return f"{self.path}, sheet {self.sheet}" if self.sheet else str(self.path)

    @property
    def title(self) -> str:
        """What to call the model or rater of a table that names none."""
        name = self.sheet or stem_of(self.path)
        return f"{self.path.absolute().parent.name}/{name}" if self.folder_shown else name

    def collect(self, query: pl.LazyFrame) -> pl.DataFrame:
        return query.collect(engine="streaming" if self.lazy else "in-memory")

    def with_frame(self, frame: pl.DataFrame) -> Self:
        """The table with other cells. It shares this one's remarks and warnings."""
        return replace(self, frame=frame.lazy(), height=frame.height, lazy=False)

    def held(self) -> Self:
        """The table in memory, rechunked so that later queries do not each copy its columns."""
        if not self.lazy:
            return self
        pieces = self.collect(self.frame).get_columns()
        whole = [pieces.pop(0).rechunk() for _ in range(len(pieces))]
        return self.with_frame(pl.DataFrame(whole))

    def cells(self) -> pl.DataFrame:
        """The cells under the file's own headers. Those of CSV and xlsx stay text."""
        frame = self.collect(self.frame.drop(LINE))
        return frame.with_columns(pl.all().str.strip_chars().replace("", None)) if self.untyped else frame

    def select(self, *exprs: pl.Expr | str, **named: pl.Expr) -> pl.DataFrame:
        return self.collect(self.frame.select(*exprs, **named))

    def at(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"

    def refuse(self, wrong: pl.Expr, column: str, problem: str) -> None:
        """Raise for the first row where `wrong` holds. `problem` follows the cell's value."""
        found = self.collect(self.frame.filter(wrong).select(LINE, column).head(1))
        if found.height:
            line, value = found.row(0)
            raise InputError(f"{self.at(line)}, column {column!r}: {quoted(value)} {problem}")


def stem_of(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def quoted(value: object) -> str:
    """A cell's value as a message shows it."""
    if value is None or value == "":
        return "an empty cell"
    text = one_line(str(value))
    text = text if len(text) <= 60 else f"{text[:57]}..."
    return repr(text) if isinstance(value, str) else text


def listed(names: Iterable[object], most: int = 8) -> str:
    shown = [one_line(str(name))[:60] for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")
