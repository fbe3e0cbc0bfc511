"""From the marks to the decisions that an audit's numbers rest on."""

import polars as pl

from benchtui.benchmark.decisions import Decisions, Reviews
from benchtui.store.corrections import read_correction


def decisions_in(marks: pl.DataFrame, before: Decisions) -> Decisions:
    """A part that is as `before` is the same object, so it is quick to see that a result still holds."""
    here = marks.select("row", "flag", "fault", "via", "decided", "correction", "exclusion").drop_nulls("row")
    excluded = frozenset(here.drop_nulls("exclusion")["row"].to_list())
    texts = here.select("row", "correction").drop_nulls().iter_rows()
    corrections = {row: read_correction(text) for row, text in texts}
    return Decisions(
        before.excluded if excluded == before.excluded else excluded,
        before.corrections if corrections == before.corrections else corrections,
        Reviews(here.drop("correction", "exclusion").drop_nulls("flag")),
    )
