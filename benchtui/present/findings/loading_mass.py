"""Loading mass: the kinds of work that the items exercise, by what workers want for them."""

import numpy as np
import polars as pl

from benchtui.analysis.dominance import frontier
from benchtui.analysis.welfare import FRAMINGS, QUADRANTS, LoadingMass, quadrant
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.welfare import (
    activities,
    activity_quadrants,
    framing_scores,
    judges_in_use,
    loading_mass,
    rankings,
)
from benchtui.audit.scope import has_data
from benchtui.dataset import Rows
from benchtui.present.document import NO_ITEMS, Bar, Bars, Evidence, Finding, Table, column
from benchtui.text import counted

KEY, TITLE = "loading-mass", "Loading mass"
#: The release's plotting script draws its quadrants here, although the paper's figure is for 3.0.
STRICT_THRESHOLD = 3.5
NEEDS_RANKINGS = (
    "Add a table of activity rankings (item, perspective, ranked_gwa_ids); benchtui judge writes one."
)


def loading_on(audit: AuditContext, ids: list[str], framing: str | None = None) -> Rows:
    """The items that rank any of these activities, under one framing or either."""
    ranked = rankings(audit)
    if ranked is None:
        return NO_ITEMS.rows
    if framing:
        ranked = ranked.filter(pl.col("perspective") == framing)
    hit = pl.col("ranked_gwa_ids").list.head(audit.policy.top).list.eval(pl.element().is_in(ids)).list.any()
    return ranked.filter(hit)["row"].unique().sort().to_numpy().astype(np.intp)


def mass_at(audit: AuditContext, mass: LoadingMass, threshold: float) -> LoadingMass:
    """The same slots, with the quadrants drawn at another threshold."""
    by_quadrant = dict.fromkeys(QUADRANTS, 0)
    for activity, name in activity_quadrants(audit.varied(threshold=threshold)).items():
        by_quadrant[name] += mass.by_activity[activity]
    return LoadingMass(mass.by_activity, by_quadrant)


def masses(audit: AuditContext) -> dict[str, LoadingMass]:
    """By framing, for those that have a slot on a kept activity."""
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


def who_ranked(audit: AuditContext) -> str:
    """The judges in use, and whether a model or a person gave the rankings."""
    ranked = rankings(audit)
    assert ranked is not None
    kinds = dict(ranked.select("rater", "labelled_by").unique("rater").iter_rows())
    names = (
        judge + (f", {kinds[judge]}-labelled" if kinds.get(judge) else "") for judge in judges_in_use(audit)
    )
    return "; ".join(names)


@derived
def loading_finding(audit: AuditContext) -> Finding:
    by_framing, items, threshold = masses(audit), item_quadrants(audit), audit.policy.threshold
    counts = {name: len(rows) for name, rows in items.items()}
    item_bars = Bars(
        "Items by the quadrant of their own scores",
        tuple(
            Bar(name, len(rows), f"{len(rows):,}", Evidence(f"{name} items", rows))
            for name, rows in items.items()
        ),
    )
    if not by_framing:
        return _without_rankings(audit, counts, item_bars)
    framing, mass = next(iter(by_framing.items()))
    charts = [_mass_bars(audit, name, each) for name, each in by_framing.items()]
    ranked = rankings(audit)
    assert ranked is not None
    judged = ranked["row"].n_unique()
    sentence = (
        f"{mass.share('green'):.2%} green: {mass.by_quadrant['green']:,} of the "
        f"{sum(mass.by_quadrant.values()):,} top-{audit.policy.top} {framing} slots go to activities "
        f"that score {threshold:g} or more on both automation and augmentation."
    )
    if len(by_framing) > 1:
        sentence += f" Of the augmentation slots, {by_framing['augmentation'].share('green'):.2%} do."
    other = STRICT_THRESHOLD if threshold != STRICT_THRESHOLD else 3.0
    caveat = (
        f"At a threshold of {other:g} it is {mass_at(audit, mass, other).share('green'):.2%} green. "
        f"It rests on the rankings of {counted(judged, 'item')} of {int(has_data(audit).sum()):,} "
        f"({who_ranked(audit)})."
    )
    figures = {
        "framing": framing,
        "threshold": threshold,
        "green_share": mass.share("green"),
        "slots": {name: each.by_quadrant for name, each in by_framing.items()},
        "ranked_items": judged,
        "items_by_quadrant": counts,
    }
    tables = (_activity_table(audit, by_framing),)
    shown = (*charts, item_bars) if any(counts.values()) else tuple(charts)
    gist = f"{mass.share('green'):.2%} of the {framing} slots are green."
    return Finding(KEY, TITLE, sentence, caveat, shown, tables, charts[0].bars[0].behind, figures, gist=gist)


def _without_rankings(audit: AuditContext, counts: dict[str, int], bars: Bars) -> Finding:
    if rankings(audit) is not None:
        lack = "No ranking names an activity that has a score. Check the ids in ranked_gwa_ids."
    else:
        lack = f"Loading mass needs the items' activities. {NEEDS_RANKINGS}"
    if not (scored := sum(counts.values())):
        return Finding(KEY, TITLE, lack, missing=True)
    sentence = (
        f"Of {counted(scored, 'item')} with both welfare scores, {counts['green']:,} "
        f"({counts['green'] / scored:.1%}) reach {audit.policy.threshold:g} on both and are green."
    )
    figures = {"threshold": audit.policy.threshold, "items_by_quadrant": counts}
    return Finding(KEY, "Welfare quadrants", sentence, lack, (bars,), (), bars.bars[0].behind, figures)


def _mass_bars(audit: AuditContext, framing: str, mass: LoadingMass) -> Bars:
    bars = []
    for name in QUADRANTS:
        ids = activities(audit).filter(pl.col("quadrant") == name)["id"].to_list()
        behind = Evidence(f"{name} activity ranked for {framing}", loading_on(audit, ids, framing))
        bars.append(Bar(name, mass.share(name), f"{mass.share(name):.2%}", behind))
    return Bars(f"Share of {framing} slots, by quadrant", tuple(bars))


def _activity_table(audit: AuditContext, by_framing: dict[str, LoadingMass]) -> Table:
    kept = activities(audit).drop_nulls("quadrant").select("id", "quadrant", "auto", "aug")
    records = [
        record | {f"{framing}_slots": mass.by_activity[record["id"]] for framing, mass in by_framing.items()}
        for record in kept.iter_rows(named=True)
    ]
    slots = [f"{framing}_slots" for framing in by_framing]
    records = sorted((r for r in records if any(r[key] for key in slots)), key=lambda r: -r[slots[0]])
    columns = (
        column("activity", "id"),
        column("quadrant", "quadrant"),
        column("auto", "auto", ".2f"),
        column("aug", "aug", ".2f"),
        *(column(f"{FRAMINGS[framing]} slots", f"{framing}_slots", ",") for framing in by_framing),
    )
    return Table("activities", "Activities that the items load on", columns, tuple(records))
