"""Every rater's own figures, and how well the raters agree. Held-out items that join no others count too."""

from itertools import combinations
from typing import Any

import polars as pl

from benchtui.analysis.agreement import spearman
from benchtui.analysis.welfare import FRAMINGS, count_slots
from benchtui.audit.derived import AuditContext
from benchtui.audit.measures.welfare import activity_quadrants, score_rankings
from benchtui.progress import report

MOST_RATERS = 12  # compared in pairs
MOST_SHARED = 20_000  # rankings of a pair that are compared; more are sampled


def _scores(audit: AuditContext, lists: pl.Series, framing: str) -> pl.Series:
    return pl.Series(score_rankings(audit, lists, framing), nan_to_null=True)


def by_rater(audit: AuditContext) -> dict[str, pl.DataFrame]:
    """Each rater's rankings: the judges in their order, then the held-out raters by name."""
    ranked = audit.dataset.rankings
    if ranked is None:
        return {}
    frames = {str(rater): frame for (rater,), frame in ranked.partition_by("rater", as_dict=True).items()}
    return {rater: frames[rater] for rater in [*audit.dataset.judges, *sorted(frames)] if rater in frames}


def own_figures(audit: AuditContext, raters: dict[str, pl.DataFrame]) -> list[dict[str, Any]]:
    quadrants = activity_quadrants(audit)
    records = []
    for done, (rater, frame) in enumerate(raters.items()):
        report("Checking the raters", done, len(raters))
        held_out = rater not in audit.dataset.judges
        items = frame.select("task", "item").n_unique() if held_out else frame["row"].n_unique()
        record = {
            "rater": rater,
            "labelled_by": frame["labelled_by"][0],
            "held_out": held_out,
            "items": items,
        }
        for framing, name in FRAMINGS.items():
            given = frame.filter(pl.col("perspective") == framing)
            lists, gap = given["ranked_gwa_ids"], None
            record[f"green_share_{name}"] = count_slots(lists, quadrants, audit.policy.top).share("green")
            if "group" in given.columns and given["group"].count():
                scored = given.select("group", score=_scores(audit, lists, framing))
                general, math = (
                    pl.col("score").filter(pl.col("group") == g).mean() for g in ("general", "math")
                )
                gap = scored.select(general - math).item()
            record[f"math_gap_{name}"] = gap
        records.append(record)
    return records


def agreement(audit: AuditContext, raters: dict[str, pl.DataFrame]) -> tuple[list[dict[str, Any]], bool]:
    """A record for each pair of raters and framing, and whether any pair was compared on a sample."""
    records = []
    top, sampled = audit.policy.top, False
    pairs = list(combinations(list(raters)[:MOST_RATERS], 2))
    for done, pair in enumerate(pairs):
        report("Comparing the raters", done, len(pairs))
        judges = [rater in audit.dataset.judges for rater in pair]
        key = ["row"] if all(judges) else ["task", "item"]
        for framing in FRAMINGS:
            one, other = (
                raters[rater].filter(pl.col("perspective") == framing).select(*key, ids="ranked_gwa_ids")
                for rater in pair
            )
            shared = one.join(other, on=key, nulls_equal=not any(judges), maintain_order="left")
            if shared.height > MOST_SHARED:
                shared, sampled = shared.sort(key).sample(MOST_SHARED, seed=audit.policy.seed), True
            if not shared.height:
                continue
            ours, theirs = pl.col("ids").list.head(top), pl.col("ids_right").list.head(top)
            alike = shared.select(
                same_first=(ours.list.first() == theirs.list.first()).mean(),
                overlap=(
                    ours.list.set_intersection(theirs).list.len() / ours.list.set_union(theirs).list.len()
                )
                .fill_nan(None)
                .mean(),
            )
            scores = (_scores(audit, shared[name], framing).to_numpy() for name in ("ids", "ids_right"))
            records.append(
                {"first": pair[0], "second": pair[1], "framing": framing, "items": shared.height}
                | {"spearman": spearman(*scores), **alike.row(0, named=True)}
            )
    return records, sampled
