"""What is declared of each column of the item table. The records themselves are in columns.py
and screening.py.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import polars as pl

from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.cost import slopes
from benchtui.benchmark.dataset import Floats
from benchtui.notice import Notice

AXIS = "<axis>"
TEXT, NUMBER = pl.String(), pl.Float64()


class Stage(IntEnum):
    """When a column is filled. Each stage takes longer than the one before."""

    GIVEN = 0  # by the sources, or by the store
    MEASURED = 1
    WEIGHED = 2  # these compare an item with all the others, and the policy may refuse them
    ON_REQUEST = 3


@dataclass(frozen=True, eq=False)
class ItemColumn:
    #: A name that ends in AXIS stands for one column per axis of effort, computed as rows by axes.
    name: str
    #: Gives a value for each row. None, or numbers that are all NaN, mean that the data lacks it.
    compute: Callable[[AuditContext], pl.Series | Floats | None] | None
    stage: Stage
    #: Writes a number for the screen. None suits text and counts.
    format: Callable[[float], str] | None
    help: str
    #: The heading on screen, if it is not the name.
    title: str = ""
    #: With a type, the column is there even when it is empty.
    dtype: pl.DataType | None = None
    #: What a reader of the column must be told.
    notices: Callable[[AuditContext], list[Notice]] = lambda audit: []

    @cached_property
    def series(self) -> Callable[[AuditContext], list[pl.Series]]:
        """Gives the column or columns that this record stands for, cached like any derived result."""
        return derived(self._series)

    def _series(self, audit: AuditContext) -> list[pl.Series]:
        if self.compute is None:
            return []
        if (values := self.compute(audit)) is None:
            blank = pl.Series(self.name, dtype=self.dtype).clear(audit.dataset.items.height)
            return [blank] if self.dtype else []
        if isinstance(values, pl.Series):
            return [values.alias(self.name)]
        named = {self.name: values}
        if self.name.endswith(AXIS):
            names = (self.name.replace(AXIS, axis) for axis in slopes(audit).axes)
            named = dict(zip(names, values.T, strict=True))
        found = (numbers(each).alias(name) for name, each in named.items())
        return [series for series in found if self.dtype or series.count()]


def numbers(values: Floats) -> pl.Series:
    """Converts an array to a column, with null for NaN."""
    if np.isnan(values).all():
        return pl.Series(dtype=pl.Float64).extend_constant(None, len(values))
    return pl.Series(values, nan_to_null=True)


def decimals(digits: int) -> Callable[[float], str]:
    """Makes a format that never rounds a positive number to zero."""

    def written(value: float) -> str:
        if 0 < value < 10**-digits:
            return f"<.{1:0{digits}}"
        return f"{value:.{digits}f}" if abs(value) < 1000 else f"{value:.2g}"

    return written
