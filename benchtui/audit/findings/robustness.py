"""The welfare findings again, under every other judge, scoring and threshold that the data allows."""

import math
from typing import Any

import numpy as np
import polars as pl

from benchtui.analysis.agreement import jaccard, kendall, spearman
from benchtui.analysis.dominance import frontier
from benchtui.analysis.welfare import count_slots
from benchtui.audit.derived import AuditContext
from benchtui.audit.findings.loading_mass import STRICT_THRESHOLD, green_share_at, item_quadrants, masses
from benchtui.audit.findings.split import Split
from benchtui.audit.measures.variants import Variant, scored_by_ranking, variants
from benchtui.audit.measures.welfare import activities, activity_quadrants, framing_scores, rankings
from benchtui.benchmark.dataset import Floats, Mask, Rows
from benchtui.progress import report

Record = dict[str, Any]
THRESHOLDS = (2.5, 2.75, 3.0, 3.25, STRICT_THRESHOLD)
#: The green share survives while it stays within this factor of the one in use.
GREEN_FACTOR = 2
#: A judge who ranked fewer of the items than this, and not all, is listed but decides nothing.
FEWEST_ITEMS = 20
IN_USE = "in use"


def _near(share: float, in_use: float) -> bool | None:
    if math.isnan(share) or math.isnan(in_use):
        return None
    return in_use / GREEN_FACTOR <= share <= in_use * GREEN_FACTOR


def under_thresholds(audit: AuditContext, framing: str) -> tuple[list[Record], list[Rows]]:
    """A record for each threshold, and the items that are green at it."""
    mass, records, items = masses(audit)[framing], [], []
    for threshold in sorted({*THRESHOLDS, audit.policy.threshold}):
        other, share = audit.varied(threshold=threshold), green_share_at(audit, mass, threshold)
        green = item_quadrants(other)["green"]
        in_use = threshold == audit.policy.threshold
        records.append(
            {
                "threshold": threshold,
                "in_use": in_use,
                "green_activities": int((activities(other)["quadrant"] == "green").sum()),
                "green_items": len(green),
                "green_share": share,
                "green_survives": None if in_use else _near(share, mass.share("green")),
            }
        )
        items.append(green)
    return records, items


def _standing(
    audit: AuditContext, scores: tuple[Floats, Floats], rows: Rows, split: Split, framing: str
) -> tuple[Record, Mask]:
    """The findings on these items alone, and which of them are on the frontier."""
    ranked = rankings(audit)
    assert ranked is not None
    among = np.zeros(len(split.first), dtype=bool)
    among[rows] = True
    wanted = (ranked["perspective"] == framing) & pl.Series(among[ranked["row"].to_numpy()])
    lists = ranked["ranked_gwa_ids"].filter(wanted)
    quadrants = activity_quadrants(audit)
    values = np.column_stack([score[rows] for score in scores])
    known = ~np.isnan(values.sum(axis=1))

    def frontier_of(mask: Mask) -> Mask:
        best = np.zeros(len(rows), dtype=bool)
        best[mask] = frontier(-values[mask])
        return best

    best = frontier_of(known)
    first, second = split.first[rows] & known, split.second[rows] & known
    record: Record = dict.fromkeys(("first_on_frontier", "gap_auto", "gap_aug"))
    if first.any() and second.any():
        joint = best if ((first | second) == known).all() else frontier_of(first | second)
        gaps = (values[second].mean(axis=0) - values[first].mean(axis=0)).round(12).tolist()
        record = dict(zip(record, (int((joint & first).sum()), *gaps), strict=True))
    share = count_slots(lists, quadrants, audit.policy.top).share("green")
    return {"items": len(rows), "green_share": share, "frontier": int(best.sum()), **record}, best


def under_scorings(audit: AuditContext, split: Split, framing: str) -> tuple[list[Record], list[Rows]]:
    """The scoring in use, then each variant against it on the items that both rank, with their frontiers."""
    in_use, ranked = framing_scores(audit), np.logical_or(*scored_by_ranking(audit))
    everything = np.flatnonzero(ranked)
    if not len(everything):
        return [], []
    whole = _standing(audit, in_use, everything, split, framing)
    records: list[Record] = [{"variant": IN_USE, **whole[0]}]
    frontiers = [everything[whole[1]]]
    for done, variant in enumerate(variants(audit)):
        report("Trying other scorings", done, len(variants(audit)))
        rows = np.flatnonzero(ranked & np.logical_or(*variant.covers))
        if not len(rows):
            continue
        before, best_before = (
            whole if len(rows) == len(everything) else _standing(audit, in_use, rows, split, framing)
        )
        after, best = _standing(audit.varied(**variant.changes), variant.scores, rows, split, framing)
        decides = len(rows) >= min(FEWEST_ITEMS, len(everything))
        survives = _survival(before, after)
        if "rank_weights" in variant.changes:  # slots are counted without them, so this check could not fail
            survives["green_survives"] = None
        records.append(
            {"variant": variant.label, **after, **_correlations(in_use, variant, rows), "decides": decides}
            | {
                "frontier_shared": int((best & best_before).sum()),
                "frontier_overlap": jaccard(best, best_before),
            }
            | (survives if decides else dict.fromkeys(survives))
        )
        frontiers.append(rows[best])
    return records, frontiers


def _correlations(in_use: tuple[Floats, Floats], variant: Variant, rows: Rows) -> dict[str, float]:
    found = {}
    for name, before, after, covers in zip(
        ("auto", "aug"), in_use, variant.scores, variant.covers, strict=True
    ):
        both = rows[covers[rows]]
        found[f"spearman_{name}"] = spearman(before[both], after[both])
        found[f"kendall_{name}"] = kendall(before[both], after[both])
    return found


def _survival(before: Record, after: Record) -> dict[str, bool | None]:
    grouped = None not in (before["first_on_frontier"], after["first_on_frontier"])
    same_side = bool(before["first_on_frontier"]) == bool(after["first_on_frontier"])
    same_signs = grouped and all(
        np.sign(before[key]) == np.sign(after[key]) for key in ("gap_auto", "gap_aug")
    )
    return {
        "green_survives": _near(after["green_share"], before["green_share"]),
        "frontier_survives": same_side if grouped else None,
        "gap_survives": same_signs if grouped else None,
    }
