"""Each item's welfare under the policy's judges and scoring."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from benchtui.analysis.activities import builtin_activities
from benchtui.analysis.welfare import FRAMINGS, LoadingMass, combine, count_slots, quadrant, ranking_scores
from benchtui.audit.arrays import column, nothing, prefer
from benchtui.audit.derived import AuditContext, derived
from benchtui.dataset import Floats
from benchtui.errors import InputError, suggest


@dataclass(frozen=True)
class Welfare:
    auto: Floats
    aug: Floats
    value: Floats
    #: `value` is the user's own column, and owes nothing to `auto` and `aug`.
    own: bool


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
def rankings(audit: AuditContext) -> pl.DataFrame | None:
    """Picks, for each item and framing, the ranking of the first judge in the policy who gave one."""
    dataset, judges = audit.dataset, judges_in_use(audit)
    for judge in judges:
        if judge not in dataset.judges:
            raise InputError(f"No item was ranked by the judge {judge!r}. {suggest(judge, dataset.judges)}")
    if dataset.rankings is None or not judges:
        return None
    joined = dataset.rankings.filter(pl.col("row").is_not_null())
    in_order = pl.concat(joined.filter(pl.col("rater") == judge) for judge in judges)
    if len(judges) == 1:
        return in_order
    return in_order.unique(["row", "perspective"], keep="first", maintain_order=True)


@derived
def unused_judges(audit: AuditContext) -> dict[str, int]:
    """Counts, for each rater outside the policy, the items that they ranked and no judge in use did."""
    everyone, in_use = audit.dataset.rankings, rankings(audit)
    if everyone is None or in_use is None or len(audit.dataset.judges) < 2:
        return {}
    covered = np.zeros(audit.dataset.items.height, dtype=bool)
    covered[in_use["row"].to_numpy()] = True
    joined = everyone.select("row", "rater").drop_nulls()
    extra = joined.filter(~covered[joined["row"].to_numpy()])
    return dict(extra.group_by("rater").agg(pl.col("row").n_unique()).sort("rater").iter_rows())


@derived
def framing_scores(audit: AuditContext) -> tuple[Floats, Floats]:
    """Gives automation and augmentation by row. A score that a source states wins over a ranking."""
    dataset, ranked = audit.dataset, rankings(audit)
    scores = []
    for framing, name in FRAMINGS.items():
        judged = nothing(dataset)
        if ranked is not None:
            given = ranked.filter(pl.col("perspective") == framing)
            judged = judged.copy()
            judged[given["row"].to_numpy()] = score_rankings(audit, given["ranked_gwa_ids"], framing)
        scores.append(prefer(column(dataset, f"welfare_{name}"), judged))
    return scores[0], scores[1]


@derived
def has_own_welfare(audit: AuditContext) -> bool:
    return not np.isnan(column(audit.dataset, "welfare")).all()


@derived
def welfare(audit: AuditContext) -> Welfare:
    auto, aug = framing_scores(audit)
    if has_own_welfare(audit):
        return Welfare(auto, aug, column(audit.dataset, "welfare"), own=True)
    return Welfare(auto, aug, combine(auto, aug, audit.policy.mix, audit.policy.floor), own=False)


@derived
def loading_mass(audit: AuditContext, framing: str = "automation") -> LoadingMass | None:
    ranked = rankings(audit)
    if ranked is None:
        return None
    quadrants = activity_quadrants(audit)
    lists = ranked.filter(pl.col("perspective") == framing)["ranked_gwa_ids"]
    return count_slots(lists, quadrants, audit.policy.top)
