"""Each item's welfare under the policy's judges and scoring."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from msgspec import Struct

from benchtui.analysis.activities import builtin_activities
from benchtui.analysis.welfare import FRAMINGS, LoadingMass, combine, count_slots, quadrant, ranking_scores
from benchtui.audit.arrays import column, nothing, prefer
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.stated_welfare import LEVELS, in_policy, in_table
from benchtui.benchmark.dataset import Floats, Mask, Rows
from benchtui.errors import InputError, suggest

BLOCK_RANKINGS = 100_000  # Rankings are scored this many at a time, so that millions are never copied whole.


class Welfare(Struct, frozen=True):
    """Each array is by row. An item's own values come first, then its task's, then its family's."""

    auto: Floats
    aug: Floats
    value: Floats
    #: The items' own values. Only these are imputed from, so that a statement moves no other task.
    own: Floats
    #: Marks, for "task" and "family", the items whose value was stated for that.
    stated: Mapping[str, Mask]
    #: Some values owe nothing to `auto` and `aug`, so items can be compared only on `value`.
    single: bool

    @property
    def is_stated(self) -> Mask:
        return self.stated["task"] | self.stated["family"]


@derived
def activity_scores(audit: AuditContext) -> pl.DataFrame:
    variant, tables = audit.policy.activity_scores, audit.dataset.activities
    if variant in tables:
        return tables[variant]
    if variant == "share":
        return builtin_activities()
    raise InputError(
        'activity_scores is "mean", but no source has mean activity scores. '
        'Add the raw WORKBank files as a source, or use "share".'
    )


@derived
def has_own_activity_scores(audit: AuditContext) -> bool:
    """Says whether a source's scores differ from the built-in ones by more than rounding."""
    own = audit.dataset.activities.get("share")
    if own is None:
        return False
    given, builtin = (
        table.drop_nulls(["auto", "aug"]).sort("id").select("id", "auto", "aug")
        for table in (own, builtin_activities())
    )
    if given["id"].to_list() != builtin["id"].to_list():
        return True
    return not np.allclose(given.drop("id").to_numpy(), builtin.drop("id").to_numpy(), rtol=0, atol=1e-3)


@derived
def activities(audit: AuditContext) -> pl.DataFrame:
    """Gives id, name, tasks, auto, aug and quadrant. The last three are null for a dropped activity."""
    where = quadrant(pl.col("auto"), pl.col("aug"), audit.policy.threshold)
    return activity_scores(audit).with_columns(quadrant=where)


def activity_quadrants(audit: AuditContext) -> dict[str, str]:
    return dict(activities(audit).select("id", "quadrant").drop_nulls().iter_rows())


def score_rankings(audit: AuditContext, lists: pl.Series, framing: str) -> Floats:
    values = dict(activity_scores(audit).select("id", FRAMINGS[framing]).drop_nulls().iter_rows())
    return ranking_scores(lists, values, audit.policy.top, audit.policy.rank_weights == "harmonic")


def judges_in_use(audit: AuditContext) -> tuple[str, ...]:
    return audit.policy.judges or audit.dataset.judges[:1]


@derived
def ranking_places(audit: AuditContext) -> dict[str, Rows]:
    """Gives, by framing and then row, the place in `Dataset.rankings` of the ranking in use, or -1.

    That is the ranking of the first judge in the policy who gave one. It is empty without any judge.
    """
    dataset, judges = audit.dataset, judges_in_use(audit)
    for judge in judges:
        if judge not in dataset.judges:
            raise InputError(f"No item was ranked by the judge {judge!r}. {suggest(judge, dataset.judges)}")
    if (every := dataset.rankings) is None or not judges:
        return {}
    places: dict[str, Rows] = {framing: np.full(dataset.items.height, -1) for framing in FRAMINGS}
    for judge in reversed(judges):
        theirs = (every["rater"] == judge) & every["row"].is_not_null()
        for framing, by_row in places.items():
            found = (theirs & (every["perspective"] == framing)).arg_true()
            by_row[every["row"].gather(found).to_numpy()] = found.to_numpy()
    return places


@derived
def rankings(audit: AuditContext) -> pl.DataFrame | None:
    """Gives the rankings in use, which are one for each item and framing at most."""
    places, every = ranking_places(audit), audit.dataset.rankings
    if every is None or not places:
        return None
    used = np.zeros(every.height + 1, dtype=bool)  # The spare last entry serves the place -1.
    for by_row in places.values():
        used[by_row] = True
    return every.filter(used[:-1])


@derived
def unused_judges(audit: AuditContext) -> dict[str, int]:
    """Counts, for each rater outside the policy, the items that they ranked and no judge in use did."""
    every, places = audit.dataset.rankings, ranking_places(audit)
    if every is None or not places or len(audit.dataset.judges) < 2:
        return {}
    uncovered = pl.Series(np.maximum(*places.values()) < 0)
    extra = every.select("row", "rater").filter(uncovered.gather(every["row"]))
    return dict(sorted(extra.group_by("rater").agg(pl.col("row").n_unique()).iter_rows()))


@derived
def framing_scores(audit: AuditContext) -> tuple[Floats, Floats]:
    """Gives automation and augmentation by row. A score that a source states wins over a ranking."""
    dataset, places = audit.dataset, ranking_places(audit)
    scores = []
    for framing, name in FRAMINGS.items():
        judged = nothing(dataset)
        if dataset.rankings is not None and places:
            judged, ranked = judged.copy(), np.flatnonzero(places[framing] >= 0)
            for start in range(0, len(ranked), BLOCK_RANKINGS):
                rows = ranked[start : start + BLOCK_RANKINGS]
                lists = dataset.rankings["ranked_gwa_ids"].gather(places[framing][rows])
                judged[rows] = score_rankings(audit, lists, framing)
        scores.append(prefer(column(dataset, f"welfare_{name}"), judged))
    return scores[0], scores[1]


@derived
def has_own_welfare(audit: AuditContext) -> bool:
    return not np.isnan(column(audit.dataset, "welfare")).all()


@derived
def welfare(audit: AuditContext) -> Welfare:
    def mixed(auto: Floats, aug: Floats) -> Floats:
        return combine(auto, aug, audit.policy.mix, audit.policy.floor)

    (auto, aug), single = framing_scores(audit), has_own_welfare(audit)
    value = own = column(audit.dataset, "welfare") if single else mixed(auto, aug)
    stated = {}
    for level in LEVELS:
        edited, (listed, listed_auto, listed_aug) = in_policy(audit, level), in_table(audit, level)
        whole, missing = prefer(edited, listed), np.isnan(value)
        if audit.dataset.stated_welfare is not None:
            listed = prefer(listed, mixed(listed_auto, listed_aug))
            framed = missing & np.isnan(whole) & ~np.isnan(listed)
            auto, aug = np.where(framed, listed_auto, auto), np.where(framed, listed_aug, aug)
        single = single or bool((missing & ~np.isnan(whole)).any())
        value = prefer(value, prefer(edited, listed))
        stated[level] = missing & ~np.isnan(value)
    return Welfare(auto, aug, value, own, stated, single)


@derived
def loading_mass(audit: AuditContext, framing: str = "automation") -> LoadingMass | None:
    every, places = audit.dataset.rankings, ranking_places(audit)
    if every is None or not places:
        return None
    lists = every["ranked_gwa_ids"].gather(places[framing][places[framing] >= 0])
    return count_slots(lists, activity_quadrants(audit), audit.policy.top)
