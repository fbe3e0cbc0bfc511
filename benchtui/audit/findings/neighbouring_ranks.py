"""The leaderboard's tiers, and whether each model can be told from the next one down."""

import numpy as np
import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.audit.ranks.differences import differ, gaps, seed_gap, tiers
from benchtui.audit.ranks.leaderboard import leaderboard


def neighbours(audit: AuditContext) -> pl.DataFrame:
    """Has a row for each ranked model but the last: place, ahead, behind, gap, gap_needed, p and apart."""
    board = leaderboard(audit)
    order = board.order[: np.count_nonzero(board.rank_weighted)]
    tested, names = gaps(audit, order[:-1], order[1:]), pl.Series(board.models).gather(order)
    pairs = {
        "ahead": names[:-1],
        "behind": names[1:],
        "gap": tested.gap,
        "gap_needed": np.fmax(tested.gap - tested.gap_lo, seed_gap(audit)),
        "p": tested.p,
        "apart": differ(audit, tested),
    }
    return pl.DataFrame(pairs).with_row_index("place", 1)


def tier_table(audit: AuditContext) -> pl.DataFrame:
    """Has a row for each tier: its number, its count of models, its leader, and its best and worst score."""
    board = leaderboard(audit)
    models = pl.DataFrame({"tier": tiers(audit), "model": board.models, "score": board.weighted})[board.order]
    return (
        models.filter(pl.col("tier") > 0)
        .group_by("tier", maintain_order=True)
        .agg(models=pl.len(), leader=pl.first("model"), best=pl.max("score"), worst=pl.min("score"))
    )
