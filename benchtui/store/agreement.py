"""How far the authors of an audit agree on the items that two of them decided."""

from typing import NamedTuple

import numpy as np
import polars as pl

from benchtui.benchmark.dataset import KEY
from benchtui.store.marks import FLAGGED
from benchtui.text import counted

FEW_ITEMS = 20


class ReviewerAgreement(NamedTuple):
    first: str
    second: str
    items: int  # that both decided
    agreed: int
    #: Items that both flagged, but corrected in different ways. They do not count as agreed.
    other_corrections: int
    #: Cohen's kappa. It is None where either gave every item one status, since it then measures nothing.
    kappa: float | None

    def sentence(self) -> str:
        share = f"{self.first} and {self.second} agree on {self.agreed:,} of {counted(self.items, 'item')}"
        if self.other_corrections:
            share += f", and correct {self.other_corrections:,} in different ways"
        if self.kappa is None:
            return f"{share}. Cohen's kappa needs both flagged and kept items from each of them."
        caveat = ", and is rough with so few items" if self.items < FEW_ITEMS else ""
        return f"{share}. Cohen's kappa is {self.kappa:.2f} (0 is chance, 1 is full agreement){caveat}."


def agreements(decisions: pl.DataFrame) -> list[ReviewerAgreement]:
    """Compare each pair of authors in `Store.decisions` who decided some of the same items."""
    decided = decisions.select(
        *KEY, "marked_by", "correction", flagged=(pl.col("flag") == FLAGGED).cast(pl.Int8)
    )
    pairs = decided.join(decided, on=KEY).filter(pl.col("marked_by") < pl.col("marked_by_right"))
    found = []
    for (first, second), both in pairs.group_by("marked_by", "marked_by_right"):
        # Of two who correct an item differently, each gives an answer that the other never gives.
        apart = (both["correction"] != both["correction_right"]).fill_null(False).cast(pl.Int8)
        table = np.bincount(
            4 * (both["flagged"] + apart) + both["flagged_right"] + 2 * apart, minlength=16
        ).reshape(4, 4)
        agreed, differ = int(table.trace()), int(apart.sum())
        found.append(ReviewerAgreement(str(first), str(second), both.height, agreed, differ, _kappa(table)))
    return sorted(found, key=lambda pair: (pair.first, pair.second))


def _kappa(table: np.ndarray) -> float | None:
    if not all(0 < totals[0] < totals.sum() for totals in (table.sum(axis=0), table.sum(axis=1))):
        return None
    from statsmodels.stats.inter_rater import cohens_kappa

    return float(cohens_kappa(table, return_results=False))
