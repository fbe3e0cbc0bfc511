"""Whether each model can be told from the next one down. Only neighbours are compared, never all pairs."""

import numpy as np
import polars as pl

from benchtui.analysis.paired import gaps_needed
from benchtui.analysis.ranks import TOLERANCE
from benchtui.audit.derived import AuditContext
from benchtui.audit.findings.ranked_scores import RankedScores
from benchtui.audit.ranks.uncertainty import units_of


def neighbours(audit: AuditContext, ranked: RankedScores) -> pl.DataFrame:
    """A row for each model but the last: place, ahead, behind, gap, gap_needed and apart."""
    clusters = None if audit.policy.resample == "item" else units_of(audit, ranked.rows)
    needed = []
    for block in ranked.blocks(overlap=1):
        differences = block[:, :-1] - block[:, 1:]
        if clusters is not None:
            differences = np.column_stack([np.bincount(clusters, pair) for pair in differences.T])
        needed.append(gaps_needed(differences) / len(ranked.places))
    names, gaps = ranked.names, np.abs(np.diff(ranked.means))
    pairs = {"ahead": names[:-1], "behind": names[1:], "gap": gaps, "gap_needed": np.concatenate(needed)}
    apart = pl.col("gap") > pl.col("gap_needed") + TOLERANCE
    return pl.DataFrame(pairs).with_row_index("place", 1).with_columns(apart=apart)
