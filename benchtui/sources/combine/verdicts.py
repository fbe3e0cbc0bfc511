"""Every judge's verdicts in one table."""

from collections.abc import Sequence

import polars as pl

from benchtui.sources.combine import duplicates
from benchtui.sources.formats.raw_table import LINE
from benchtui.sources.kinds.keyed_table import KeyedTable
from benchtui.sources.kinds.verdicts import SAYS_FAULTY, TEXTS


def combine_verdicts(index: pl.DataFrame, parts: Sequence[KeyedTable]) -> pl.DataFrame | None:
    """`Dataset.verdicts`. A judge that says two things of one item is refused."""
    if not parts:
        return None
    fields = ["judge", SAYS_FAULTY, *TEXTS]
    given = [part.placed().select("row", LINE, *fields).drop_nulls(SAYS_FAULTY) for part in parts]
    settled = duplicates.settle(duplicates.stacked(given), ["row", "judge"], [SAYS_FAULTY], parts, index)
    found = settled.select("row", *fields).sort("row", "judge").collect()
    return found if found.height else None
