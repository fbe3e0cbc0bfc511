"""Which kinds of work the items exercise, by what workers want for them."""

import numpy as np
import polars as pl

from benchtui.analysis.dominance import frontier
from benchtui.analysis.welfare import FRAMINGS, QUADRANTS, LoadingMass, quadrant
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.welfare import activity_quadrants, framing_scores, loading_mass, rankings
from benchtui.benchmark.dataset import Rows

#: The release's plotting script draws its quadrants here, although the paper's figure is for 3.0.
STRICT_THRESHOLD = 3.5


def other_threshold(audit: AuditContext) -> float:
    """The threshold to hold the one in use against."""
    return STRICT_THRESHOLD if audit.policy.threshold != STRICT_THRESHOLD else 3.0


def loading_on(audit: AuditContext, ids: list[str], framing: str | None = None) -> Rows:
    """The items that rank any of these activities, under one framing or either."""
    ranked = rankings(audit)
    if ranked is None:
        return np.empty(0, np.intp)
    if framing:
        ranked = ranked.filter(pl.col("perspective") == framing)
    hit = pl.col("ranked_gwa_ids").list.head(audit.policy.top).list.eval(pl.element().is_in(ids)).list.any()
    return ranked.filter(hit)["row"].unique().sort().to_numpy().astype(np.intp)


def green_share_at(audit: AuditContext, mass: LoadingMass, threshold: float) -> float:
    """The green share of the same slots, with the quadrants drawn at another threshold."""
    by_quadrant = dict.fromkeys(QUADRANTS, 0)
    for activity, name in activity_quadrants(audit.varied(threshold=threshold)).items():
        by_quadrant[name] += mass.by_activity[activity]
    return LoadingMass(mass.by_activity, by_quadrant).share("green")


def masses(audit: AuditContext) -> dict[str, LoadingMass]:
    """The loading mass of each framing that has a slot on a kept activity."""
    found = {framing: loading_mass(audit, framing) for framing in FRAMINGS}
    return {framing: mass for framing, mass in found.items() if mass and any(mass.by_quadrant.values())}


def item_quadrants(audit: AuditContext) -> dict[str, Rows]:
    scores = pl.DataFrame(dict(zip(("auto", "aug"), framing_scores(audit), strict=True)), nan_to_null=True)
    where = scores.select(quadrant(pl.col("auto"), pl.col("aug"), audit.policy.threshold)).to_series()
    return {name: (where == name).arg_true().to_numpy().astype(np.intp) for name in QUADRANTS}


@derived
def welfare_frontier(audit: AuditContext) -> Rows:
    """The items that no other dominates on automation and augmentation, whatever the policy's axes."""
    scores = np.column_stack(framing_scores(audit))
    rows = np.flatnonzero(~np.isnan(scores).any(axis=1))
    return rows[frontier(-scores[rows])]
