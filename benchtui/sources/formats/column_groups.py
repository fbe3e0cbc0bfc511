"""A header that repeats one group of columns for each model, as promptfoo's does."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from benchtui.sources import columns
from benchtui.sources.formats.raw_table import LINE


def find(header: Sequence[str]) -> list[range]:
    """The places of each group. Its first column is named for the model, and holds the response."""
    counts = Counter(header)
    repeated = [name for name in counts if counts[name] > 1]
    if len(repeated) < 2 or not columns.find(repeated, "score"):
        return []
    starts = [at - 1 for at, name in enumerate(header) if name == repeated[0]]
    end = max(at for at, name in enumerate(header) if counts[name] > 1) + 1
    groups = [range(start, stop) for start, stop in zip(starts, [*starts[1:], end], strict=True)]
    sound = all(
        counts[header[group[0]]] == 1 and len({header[at] for at in group}) == len(group)
        for group in groups
        if group
    )
    return groups if starts[0] >= 0 and sound and all(groups) else []


def stacked(body: pl.DataFrame, header: Sequence[str], groups: Sequence[range]) -> pl.DataFrame:
    """A row for each row and group. `body` has LINE, and then the columns of `header`."""
    leads = [header[group[0]] for group in groups]
    providers = [re.sub(r"^\[(.+?)\].*", r"\1", lead) for lead in leads]  # from "[provider] prompt"
    models = providers if len(set(providers)) == len(leads) else leads
    shared = [at for at in range(len(header)) if not any(at in group for group in groups)]
    named = any(columns.find([header[at] for at in shared], role) for role in ("item", "text"))
    ids = {} if named else {"item": pl.int_range(pl.len()).cast(pl.String)}

    def own(group: range, model: str) -> pl.DataFrame:
        cells = {header[at]: pl.nth(at + 1) for at in (*shared, *group[1:])}
        return body.select(LINE, **(cells | ids | {"model": pl.lit(model), "response": pl.nth(group[0] + 1)}))

    return pl.concat(map(own, groups, models), how="diagonal")
