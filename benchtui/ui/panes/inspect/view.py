"""What the Inspect pane shows, as worked out off the UI thread."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from benchtui.api import Audit
from benchtui.audit.items.one_item import (
    ModelScores,
    family_sigmas,
    item_rankings,
    model_scores,
    reference_sigma,
)
from benchtui.audit.items.table import measured_table
from benchtui.audit.measures.cost import Curve, effort_curves
from benchtui.audit.measures.noise import noise, seed_spread
from benchtui.audit.measures.rank_intervals import BOOTSTRAPPED_ITEMS, beyond_bootstrap, rank_intervals
from benchtui.audit.measures.welfare import activities
from benchtui.audit.warnings import data_notices
from benchtui.errors import InputError
from benchtui.notice import Notice
from benchtui.present.item_standing import percentiles, why_weight
from benchtui.ui.item.curves import drawable
from benchtui.ui.item.selection import most_measured_first
from benchtui.ui.state import State
from benchtui.ui.widgets.charts import Axis, Bins
from benchtui.ui.widgets.table import Record


@dataclass(frozen=True, eq=False)
class InspectView:
    audit: Audit
    record: Record
    why: str
    shares: Mapping[str, float | None]
    curves: list[Curve]
    family: Bins | None  # of its sigmas
    floor: float | None  # the reference line, as z
    reference: float | None  # and as this item's sigma
    repeat: str
    seeds: pl.DataFrame | None
    rankings: pl.DataFrame | None
    activities: Mapping[str, Record]  # by id
    models: ModelScores | None
    notices: list[Notice]

    @property
    def row(self) -> int:
        return int(self.record["row"])


def build(state: State) -> InspectView:
    audit, table = state.audit, measured_table(state.audit)
    row = int(most_measured_first(table)[0]) if state.row is None else state.row
    try:
        why = why_weight(audit, row)
    except InputError as error:
        why = f"No weight: {error}"
    family, reference = None, reference_sigma(audit, row)
    if len(sigmas := family_sigmas(audit, row)):
        family = Bins.of(sigmas, Axis.around([0, sigmas.max(), reference or 0], "sigma"))
    return InspectView(
        audit,
        table.row(row, named=True),
        why,
        percentiles(audit, row),
        drawable(effort_curves(audit, row)),
        family,
        noise(audit).floor,
        reference,
        noise(audit).repeat,
        seed_spread(audit, row),
        item_rankings(audit, row),
        {activity["id"]: activity for activity in activities(audit).iter_rows(named=True)},
        model_scores(audit, row),
        data_notices(audit),
    )


def rank_sentences(audit: Audit, row: int) -> dict[str, str]:
    """For cost and sigma, the item's rank and its interval. From a panel this takes a bootstrap."""
    dataset, sentences = audit.dataset, {}
    for name, first in (("cost", "cheapest"), ("sigma", "quietest")):
        if beyond_bootstrap(audit, name):
            sentences[name] = f"Rank intervals are bootstrapped for up to {BOOTSTRAPPED_ITEMS:,} items."
        elif (found := rank_intervals(audit, name)) and not np.isnan(found.low[row]):
            rank = "" if np.isnan(found.rank[row]) else f" {found.rank[row]:,.0f}"
            kind = "published 95%" if found.origin == "published" else "nominal 95%"
            interval = f"{found.low[row]:,.0f} to {found.high[row]:,.0f}"
            sentences[name] = f"Rank{rank} of {found.among:,}, {first} first; {kind} interval {interval}."
        elif not found and f"{name}_rank_lo" in dataset.items:
            sentences[name] = "The published rank interval holds only at the published prices."
    return sentences
