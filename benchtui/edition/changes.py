"""What an edition removes or corrects and why, and which marks it leaves unheeded."""

import numpy as np
import polars as pl

from benchtui.audit.arrays import rows_of
from benchtui.audit.derived import AuditContext
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.scope import excluded
from benchtui.audit.weights.weights import weights
from benchtui.benchmark.dataset import KEY
from benchtui.edition.contents import CORRECTED, REMOVED, STILL_FLAGGED
from benchtui.notice import Notice
from benchtui.store.marks import FLAGGED, with_marks
from benchtui.text import counted, listed

_FROM_MARKS = ("fault", "reason", "marked_by")


def changes_made(audit: AuditContext, kept: pl.DataFrame, marks: pl.DataFrame | None) -> pl.DataFrame:
    """Give `EditionContents.changes`. `kept` has the row and corrected_key of each item that stays."""
    dataset, rows = audit.dataset, leaderboard(audit).pipeline.layout.scores.rows
    answer = pl.col("answer") if "answer" in dataset.items else pl.lit(None, pl.Int32)
    scored = dataset.items.select(*KEY, answer=answer)[rows].with_columns(
        row=rows, why=_why_removed(audit)[rows]
    )
    scored = scored.join(
        kept.select("row", "corrected_key", kept=True), on="row", how="left", maintain_order="left"
    )
    if marks is None:
        scored = scored.with_columns(pl.lit(None, pl.String).alias(name) for name in ("flag", *_FROM_MARKS))
    else:
        scored = with_marks(scored, marks, ("flag", *_FROM_MARKS))
    removed, corrected = pl.col("kept").is_null(), pl.col("corrected_key").is_not_null()
    new_key = pl.format("the key is {}", _letter("corrected_key"))
    return scored.select(
        *KEY,
        pl.coalesce(
            pl.when(removed).then(pl.lit(REMOVED)),
            pl.when(corrected).then(pl.lit(CORRECTED)),
            pl.when(pl.col("flag") == FLAGGED).then(pl.lit(STILL_FLAGGED)),
        ).alias("change"),
        pl.when(removed)
        .then("why")
        .otherwise(pl.coalesce(pl.format("{}, not {}", new_key, _letter("answer")), new_key))
        .alias("why"),
        # The reason for keeping an item does not explain why it was removed all the same.
        *(pl.when(corrected | (pl.col("flag") == FLAGGED)).then(name) for name in _FROM_MARKS),
    ).drop_nulls("change")


def _letter(column: str) -> pl.Expr:
    letters = {option: chr(ord("A") + option) for option in range(26)}
    return pl.col(column).replace_strict(letters, default=pl.format("option {}", pl.col(column) + 1))


def _why_removed(audit: AuditContext) -> pl.Series:
    """Give, by row, the reason that an item has if it is not ranked."""
    policy, layout = audit.policy, leaderboard(audit).pipeline.layout
    by_id, weightless = np.zeros((2, audit.dataset.items.height), dtype=bool)
    named = rows_of(audit.dataset, policy.excluded)
    by_id[named[named >= 0]] = True
    component_weights = np.array([policy.composite.weight_of(name) for name in layout.components])
    weightless[layout.rows] = component_weights[layout.component_of] == 0
    causes = {  # The first that holds is given.
        "excluded by id": by_id,
        f"excluded where {policy.exclude_where}": excluded(audit),
        "its component has weight 0": weightless,
        "it lacks a measurement that the weights need": np.isnan(weights(audit).values),
        "not every ranked model has a score on it": np.ones_like(by_id),
    }
    return pl.Series(list(causes)).gather(np.argmax(list(causes.values()), axis=0))


def mark_notices(kept: pl.DataFrame, changes: pl.DataFrame, marks: pl.DataFrame | None) -> list[Notice]:
    """Point out the items that stay although a reviewer has doubts about them."""
    if marks is None:
        return []
    marks = marks.filter(pl.col("row").is_in(kept["row"].cast(pl.UInt32).implode()))
    doubts = [
        ("flagged-kept", changes.filter(change=STILL_FLAGGED), "flagged but not excluded"),
        ("conflicts", marks.filter("conflict"), "on which reviewers disagree"),
        ("text-changed", marks.drop_nulls("review"), "with an earlier mark that has not been checked"),
    ]
    notices = []
    for code, items, state in doubts:
        if items.height:
            title = f"{counted(items.height, 'item')} {state}"
            names = listed([" ".join(key) for key in items.select(KEY).rows()])
            notices.append(Notice(code, title, f"The benchmark keeps {title}: {names}."))
    return notices
