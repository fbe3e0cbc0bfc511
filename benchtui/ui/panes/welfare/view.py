"""What the Welfare pane draws, reduced in a worker to what a screen can show."""

from typing import Any

import numpy as np
import polars as pl
from msgspec import Struct

from benchtui.analysis.welfare import LoadingMass
from benchtui.audit.arrays import column
from benchtui.audit.findings.loading_mass import item_quadrants, masses, welfare_frontier
from benchtui.audit.items.table import measured_table
from benchtui.audit.measures.welfare import activities, framing_scores, has_own_welfare, rankings
from benchtui.benchmark.dataset import Floats, Mask, Rows
from benchtui.present.findings.loading_mass import who_ranked
from benchtui.ui.item.selection import matching
from benchtui.ui.state import State
from benchtui.ui.widgets.charts import Axis, Bins, thin

MOST_POINTS = 5_000  # beyond this, one item stands for each square of a grid
GRID = 150


class WelfareView(Struct, frozen=True, eq=False):
    threshold: float
    #: The kept activities, with the most loaded first: id, name, tasks, auto, aug and quadrant.
    activities: list[dict[str, Any]]
    masses: dict[str, LoadingMass]
    judges: str
    auto: Floats  # by row, as are the next three
    aug: Floats
    table: pl.DataFrame
    on_frontier: Mask
    quadrant_items: dict[str, int]
    #: The rows to draw: those that pass the filter, best first, and the others.
    points: Rows
    filtered_out: Rows
    passing: int
    filter: str
    #: All the frontier's rows, and those to draw, from left to right.
    frontier: Rows
    frontier_points: Rows
    #: Axes that hold the items and the thresholds.
    close_up: tuple[Axis, Axis]
    own: Bins | None

    @property
    def scored(self) -> int:
        return sum(self.quadrant_items.values())


def view_of(state: State) -> WelfareView:
    audit = state.audit
    (auto, aug), by_framing, threshold = framing_scores(audit), masses(audit), audit.policy.threshold
    scored, passes = ~np.isnan(auto + aug), matching(state)
    across, up = (
        Axis.around([threshold, *(f(values[scored]) for f in (np.min, np.max) if scored.any())], name)
        for values, name in ((auto, "automation score"), (aug, "augmentation score"))
    )

    def reduced(rows: Rows) -> Rows:
        return rows if len(rows) <= MOST_POINTS else rows[thin(auto[rows], aug[rows], across, up, GRID)]

    best = welfare_frontier(audit)
    on_frontier = np.zeros(len(auto), dtype=bool)
    on_frontier[best] = True
    drawn_best = reduced(best)
    points = np.union1d(reduced(np.flatnonzero(scored & passes)), drawn_best[passes[drawn_best]])
    kept = activities(audit).drop_nulls("quadrant").rows(named=True)
    own = column(audit.dataset, "welfare")
    return WelfareView(
        threshold=threshold,
        activities=sorted(kept, key=lambda each: [-m.by_activity[each["id"]] for m in by_framing.values()]),
        masses=by_framing,
        judges="" if rankings(audit) is None else who_ranked(audit),
        auto=auto,
        aug=aug,
        table=measured_table(audit),
        on_frontier=on_frontier,
        quadrant_items={name: len(rows) for name, rows in item_quadrants(audit).items()},
        points=points[np.argsort(-(auto[points] + aug[points]), kind="stable")],
        filtered_out=reduced(np.flatnonzero(scored & ~passes)),
        passing=int((scored & passes).sum()),
        filter=str(state.filter),
        frontier=best,
        frontier_points=drawn_best[np.argsort(auto[drawn_best], kind="stable")],
        close_up=(across, up),
        own=Bins.of(own, Axis.around(own, "your welfare column")) if has_own_welfare(audit) else None,
    )
