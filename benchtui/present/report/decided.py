"""The items that were decided on, and what became of each."""

from collections import Counter

import numpy as np
import polars as pl

from benchtui.audit.arrays import rows_of
from benchtui.audit.derived import AuditContext
from benchtui.audit.revised import corrections
from benchtui.audit.scope import excluded
from benchtui.benchmark.decisions import FLAGGED, KEPT
from benchtui.text import listed

#: Those that change the numbers come first. An item can have several of these three, or one of the others.
NEW_KEY, REWORDED, EXCLUDED = "new key", "reworded", "excluded"
OUTCOMES = (NEW_KEY, REWORDED, EXCLUDED, FLAGGED, KEPT)
_SAID = ("flag", "fault", "reason", "note", "marked_by", "decisions")


def decided_items(audit: AuditContext, marks: pl.DataFrame | None) -> pl.DataFrame:
    """Each item's row, its marks, and whether it has each of the `OUTCOMES`, in the order of those.

    An item that only the policy's condition excludes is none of them, since nobody decided on it.
    """
    schema = {"row": pl.UInt32(), **dict.fromkeys(_SAID, pl.String()), "conflict": pl.Boolean()}
    said = pl.DataFrame(schema=schema) if marks is None else marks.select(list(schema)).drop_nulls("row")
    fixed, named = corrections(audit), rows_of(audit.dataset, audit.policy.excluded)
    rows = {*said.drop_nulls("flag")["row"], *fixed, *audit.decisions.excluded, *named[named >= 0].tolist()}
    frame = pl.DataFrame({"row": sorted(rows)}, {"row": pl.UInt32}).join(
        said.cast({"row": pl.UInt32}), on="row", how="left", maintain_order="left"
    )
    row, unchanged = pl.col("row"), ~pl.any_horizontal(NEW_KEY, REWORDED, EXCLUDED)
    frame = frame.with_columns(
        row.is_in([at for at, each in fixed.items() if each.key is not None]).alias(NEW_KEY),
        row.is_in([at for at, each in fixed.items() if each.text or each.options]).alias(REWORDED),
        pl.Series(EXCLUDED, excluded(audit)[frame["row"].to_numpy().astype(np.intp)], pl.Boolean),
    ).with_columns((unchanged & pl.col("flag").eq_missing(each)).alias(each) for each in (FLAGGED, KEPT))
    return frame.sort(OUTCOMES, descending=True, maintain_order=True)


def outcome_counts(decided: pl.DataFrame) -> str:
    """Such as "3 got a new key and 2 were excluded"."""
    words = {
        NEW_KEY: "got a new key",
        REWORDED: "{} reworded",
        EXCLUDED: "{} excluded",
        FLAGGED: "{} flagged but left unchanged",
        KEPT: "{} kept",
    }
    counts = Counter({name: int(decided[name].sum()) for name in OUTCOMES})
    parts = [f"{n:,} {words[name].format('was' if n == 1 else 'were')}" for name, n in (+counts).items()]
    return listed(parts, len(parts))
