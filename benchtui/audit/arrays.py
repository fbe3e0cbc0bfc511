"""Conversions between the item table's columns and arrays with one entry a row."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchtui.benchmark.dataset import KEY, Dataset, Floats, Mask, Rows


def column(dataset: Dataset, name: str) -> Floats:
    """Reads a source's column as numbers, with NaN where the item, or the whole dataset, lacks it."""
    if name not in dataset.items.columns:
        return nothing(dataset)
    return dataset.items[name].cast(pl.Float64).to_numpy()


def nothing(dataset: Dataset) -> Floats:
    """Gives NaN for every item, as a read-only array that takes no memory."""
    return np.broadcast_to(np.nan, dataset.items.height)


def spread(dataset: Dataset, rows: Rows, values: Floats) -> Floats:
    """Places the values of some rows among all the items, with NaN for the others."""
    by_row = np.full(dataset.items.height, np.nan)
    by_row[rows] = values
    return by_row


def selector(dataset: Dataset, rows: Rows) -> Rows | slice:
    """Gives ascending rows as a slice where it can, since a slice indexes without copying."""
    return slice(None) if len(rows) == dataset.items.height else rows


def prefer(first: Floats, second: Floats) -> Floats:
    missing = np.isnan(first)
    if missing.all():
        return second
    return np.where(missing, second, first) if missing.any() else first


def encode(values: pl.Series) -> tuple[tuple[str, ...], Rows]:
    """Gives the distinct labels in order of appearance, and each value's position among them."""
    names = values.rle().struct.field("value").unique(maintain_order=True)
    return tuple(names), values.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.intp)


def labels(names: Sequence[str], codes: NDArray[np.signedinteger]) -> pl.Series:
    """Each code's name; null for a negative code."""
    known = pl.Series([*names, None], dtype=pl.Enum(list(dict.fromkeys(names))))
    return known.gather(np.where(codes < 0, np.uint32(len(names)), codes.astype(np.uint32)))


def first_failure(tests: Mapping[str, Mask], items: int) -> pl.Series:
    """For each item, the name of the first mask that holds; null if none does."""
    codes = np.full(items, -1, np.int8)
    for code, failed in reversed(list(enumerate(tests.values()))):
        codes[failed] = code
    return labels(list(tests), codes)


def names_holding(tests: Mapping[str, Mask], separator: str) -> pl.Series:
    """For each item, the names of all the masks that hold, joined; null if none does."""
    codes = sum(mask.astype(np.int16) << bit for bit, mask in enumerate(tests.values()))
    names = [
        separator.join(name for bit, name in enumerate(tests) if combination >> bit & 1)
        for combination in range(1, 2 ** len(tests))
    ]
    return labels(names, np.asarray(codes) - 1)


def rows_of(dataset: Dataset, by_task: Mapping[str, Iterable[str]]) -> Rows:
    """The row of each id, in the order given; -1 for one that the data lacks."""
    if not by_task:
        return np.empty(0, dtype=np.intp)
    wanted = pl.DataFrame(
        {"task": list(by_task), "item": [list(items) for items in by_task.values()]},
        schema={"task": pl.String, "item": pl.List(pl.String)},
    ).explode("item")
    known = dataset.items.select(KEY).with_row_index("row").join(wanted, on=KEY, how="semi")
    rows = wanted.join(known, on=KEY, how="left", maintain_order="left")["row"]
    return rows.cast(pl.Int64).fill_null(-1).to_numpy()
