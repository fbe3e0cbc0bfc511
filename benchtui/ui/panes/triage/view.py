"""What the Triage pane shows, as worked out off the UI thread."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from benchtui.api import Audit
from benchtui.audit.items.dominance import all_dominators, comparison, dominance, dominators
from benchtui.audit.items.one_item import ModelScores, model_scores, top_activities
from benchtui.audit.items.queues import QUEUE_KINDS, Queue, QueueKind, bookmark_key, queue
from benchtui.audit.items.table import measured_table
from benchtui.audit.items.verdicts import Verdict, verdict, verdict_notices, verdicts
from benchtui.audit.measures.primitives import primitives
from benchtui.audit.warnings import data_notices
from benchtui.dataset import Mask, Rows
from benchtui.notice import Notice
from benchtui.store.marks import FLAGGED, KEPT, with_marks
from benchtui.ui.item import listing
from benchtui.ui.item.selection import matching
from benchtui.ui.state import ItemOrder, State
from benchtui.ui.widgets.table import Column, Record

DOMINATED = "dominated"


@dataclass(frozen=True, eq=False)
class TriageView:
    name: str
    #: Names the queue together with what shapes it, for the bookmark.
    key: str
    audit: Audit
    kind: QueueKind
    queue: Queue
    axes: tuple[str, ...]
    items: pl.DataFrame
    columns: list[Column]
    listing: ItemOrder
    undecided: Rows  # positions in the listing
    flagged: int
    kept: int
    notices: list[Notice]
    #: The position to open at, and whether that is where the user left off.
    start: int = 0
    bookmarked: bool = False

    def resumed(self, bookmark: int | None) -> "TriageView":
        position = self.listing.position(bookmark)
        start = self.next_undecided(-1 if position is None else position - 1)
        return replace(self, start=start or 0, bookmarked=position is not None)

    @property
    def shared_reason(self) -> str:
        """What can be said of every item in the queue."""
        return f"dominated on {', '.join(self.axes)}" if self.name == DOMINATED else self.kind.title.lower()

    def next_undecided(self, after: int) -> int | None:
        """Find the next undecided position, going round to the start for those skipped."""
        if not len(self.undecided):
            return None
        return int(self.undecided[np.searchsorted(self.undecided, after, "right") % len(self.undecided)])


def build(state: State, name: str, with_verdicts: bool) -> TriageView:
    audit, kind = state.audit, QUEUE_KINDS[name]
    found, axes = queue(audit, name, state.marks.frame), comparison(audit).axes
    table, notices = measured_table(audit), [*kind.notices(audit), *data_notices(audit)]
    shown: tuple[str, ...] = ()
    if name == DOMINATED:
        result, shown = dominance(audit), axes
        counts = pl.Series(result.counts, nan_to_null=True).cast(pl.Int64)
        table = table.with_columns(dominated_by=counts, dominated_by_estimated=result.estimated)
        if with_verdicts:
            notices += verdict_notices(audit)
            table = table.with_columns(verdicts(audit)) if verdicts(audit).count() else table
        if primitives(audit).adjusted:
            shown = tuple(f"{axis}_adjusted" if axis in ("cost", "sigma") else axis for axis in axes)
            used = zip(shown, result.values, strict=True)
            table = table.with_columns(pl.Series(title, values, nan_to_null=True) for title, values in used)
    rows = found.rows[matching(state)[found.rows]] if state.filter else found.rows
    flagged, kept = (_having(state, status)[rows] for status in (FLAGGED, KEPT))
    table = with_marks(table, state.marks.frame)
    names = ["task", "item", *kind.columns, *shown, "text"]
    return TriageView(
        name,
        f"{bookmark_key(name, audit.policy)} | {state.filter}",
        audit,
        kind,
        found,
        axes,
        table,
        [listing.MARK, *(listing.column(table, column) for column in names if column in table)],
        ItemOrder.of(rows, table.height),
        np.flatnonzero(~flagged & ~kept),
        int(flagged.sum()),
        int(kept.sum()),
        notices,
    )


def _having(state: State, status: str) -> Mask:
    mask = np.zeros(state.audit.dataset.items.height, bool)
    mask[state.marks.rows(status)] = True
    return mask


@dataclass(frozen=True)
class Case:
    """One item of a queue, and the evidence against it."""

    record: Record
    reason: str
    rival: Record | None = None
    #: By axis, the item's value and the rival's, as dominance uses them.
    values: tuple[tuple[str, float, float], ...] = ()
    beaten_by: int = 0  # exact at any size
    verdict: Verdict | None = None  # None until it has been worked out
    models: ModelScores | None = None
    #: For the item and then its rival, the first activity of each framing.
    activities: tuple[list[tuple[str, str]], ...] = ()


def case(view: TriageView, row: int, with_verdict: bool) -> Case:
    audit, record, reason = view.audit, view.items.row(row, named=True), view.queue.reason(row)
    if view.name != DOMINATED:
        return Case(record, reason, models=model_scores(audit, row))
    judged = verdict(audit, row) if with_verdict else None
    rival = judged.dominator if judged and judged.dominator is not None else int(dominators(audit)[row])
    compared = comparison(audit)
    values = tuple(
        (axis, float(column[row]), float(column[rival]))
        for axis, column in zip(compared.axes, compared.values, strict=True)
    )
    return Case(
        record,
        reason,
        view.items.row(rival, named=True),
        values,
        len(all_dominators(audit, row)),
        judged,
        activities=(top_activities(audit, row), top_activities(audit, rival)),
    )


def family_sizes(view: TriageView) -> list[tuple[str, int]]:
    """Count how many of the whole queue each family has, the most first."""
    counts = view.items["family"].gather(view.queue.rows).value_counts()
    return list(counts.sort("count", "family", descending=[True, False]).head(2000).iter_rows())
