"""What each other weight rule that the data allows would do to the leaderboard."""

import numpy as np
import polars as pl

from benchtui.analysis.ranks import Reordering
from benchtui.analysis.weights import effective_items
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.weights.relevance import features, idle_rules
from benchtui.errors import InputError
from benchtui.policy.rules import RULES
from benchtui.progress import report

_COLUMNS = {
    "rule": pl.String(),
    "best": pl.List(pl.String),
    "best_score": pl.Float64(),
    "swaps": pl.Int64(),
    "largest_change": pl.Float64(),
    "effective_items": pl.Float64(),
}


@derived
def other_rules(audit: AuditContext) -> pl.DataFrame:
    """Has a row for each rule that gives other weights: its best models and their score, the pairs that it
    swaps, the largest signed change in any model's score, and its effective items.
    """
    board, idle, rows = leaderboard(audit), idle_rules(features(audit)), []
    seen, names = [board.pipeline.weights], [name for name in RULES if name not in idle]
    for done, name in enumerate(names):
        report("Trying other rules", done, len(names))
        try:
            other = leaderboard(audit.varied(rule=name))
        except InputError:  # Choosing the rule says why.
            continue
        shares, changes = other.pipeline.weights, other.weighted - board.weighted
        if np.isnan(changes).all() or any(np.allclose(shares, each, rtol=1e-9, atol=0) for each in seen):
            continue
        seen.append(shares)
        best, swaps = (
            other.names(other.rank_weighted == 1),
            Reordering(board.rank_weighted, other.rank_weighted),
        )
        largest = changes[np.nanargmax(np.abs(changes))]
        rows.append(
            (name, best, other.weighted[other.order[0]], len(swaps), largest, effective_items(shares))
        )
    return pl.DataFrame(rows, _COLUMNS, orient="row")
