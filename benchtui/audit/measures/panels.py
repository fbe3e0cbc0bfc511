"""Reading a raw panel in bounded memory."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from benchtui import progress
from benchtui.benchmark.dataset import Panel, Rows
from benchtui.errors import InputError

BATCH_ROWS = 100_000
MOST_CELLS = 500_000_000


def distinct(panel: Panel, name: str) -> pl.Series:
    return panel.frame.select(pl.col(name).unique()).collect(engine="streaming").to_series().cast(pl.String)


def levels(panel: Panel, name: str) -> tuple[str, ...]:
    """Lists a column's distinct values. Numbers within them sort as numbers."""
    values = distinct(panel, name)
    number = values.str.extract(r"(-?\d+(?:\.\d+)?(?:[eE]\+?\d+)?)").cast(pl.Float64, strict=False)
    stem = values.str.replace(r"-?\d.*", "")
    ordered = pl.DataFrame({"stem": stem, "number": number, "value": values}).sort("stem", "number", "value")
    return tuple(ordered["value"])


def _position(name: str, dtype: pl.DataType, values: tuple[str, ...]) -> pl.Expr:
    if not isinstance(dtype, pl.Enum):
        return pl.col(name).cast(pl.Enum(values)).to_physical()
    # A cast from one enumeration to another would look up the text of every row.
    positions = dtype.categories.cast(pl.Enum(values), strict=False).to_physical()
    return pl.lit(positions).gather(pl.col(name).to_physical()).alias(name)


def batches(panel: Panel, label: str, **coded: tuple[str, ...]) -> Iterator[pl.DataFrame]:
    """Yields row, effort and score, with each named column as its position among the levels given."""
    schema = panel.frame.collect_schema()
    frame = panel.frame.select(
        "row",
        pl.col("^(effort|score)$"),
        *(_position(name, schema[name], values) for name, values in coded.items()),
    )
    done = 0
    for batch in frame.collect_batches(chunk_size=BATCH_ROWS):
        progress.report(label, done)
        done += batch.height
        yield batch


def of_rows(panel: Panel, rows: Rows) -> pl.DataFrame:
    wanted = pl.Series(rows, dtype=pl.UInt32).implode()
    return panel.frame.filter(pl.col("row").is_in(wanted)).collect(engine="streaming")


def spaced(rows: Rows, most: int) -> Rows:
    """Thins rows evenly, down to at most so many."""
    return rows[:: max(-(-len(rows) // most), 1)]


def codes(batch: pl.DataFrame, name: str) -> Rows:
    return batch[name].to_numpy().astype(np.intp)


def check_size(what: str, *sides: int) -> None:
    if (cells := int(np.prod(sides, dtype=float))) > MOST_CELLS:
        raise InputError(
            f"The panel has {' by '.join(f'{side:,}' for side in sides)} {what}: {cells:,} cells, over the "
            f"limit of {MOST_CELLS:,}. Give all items the same names for these, or narrow it with --select."
        )
