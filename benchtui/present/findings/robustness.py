"""The welfare findings again, under every other judge, scoring and threshold that the data allows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from benchtui.analysis.agreement import jaccard, kendall, spearman
from benchtui.analysis.dominance import frontier
from benchtui.analysis.welfare import count_slots
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.variants import Variant, scored_by_ranking, variants
from benchtui.audit.measures.welfare import (
    activities,
    activity_quadrants,
    framing_scores,
    has_own_welfare,
    rankings,
)
from benchtui.dataset import Floats, Mask, Rows
from benchtui.present.document import NO_ITEMS, Bar, Bars, Column, Evidence, Finding, Record, Table, column
from benchtui.present.findings.loading_mass import (
    NEEDS_RANKINGS,
    STRICT_THRESHOLD,
    item_quadrants,
    mass_at,
    masses,
)
from benchtui.present.findings.raters import rater_tables
from benchtui.present.findings.split import Split
from benchtui.progress import report

KEY, TITLE = "robustness", "Robustness"
THRESHOLDS = (2.5, 2.75, 3.0, 3.25, STRICT_THRESHOLD)
#: The green share survives while it stays within this factor of the one in use.
GREEN_FACTOR = 2
#: A judge who ranked fewer of the items than this, and not all, is listed but decides nothing.
FEWEST_ITEMS = 20
IN_USE = "in use"


@derived
def robustness_finding(audit: AuditContext, split: Split) -> Finding:
    by_framing = masses(audit)
    if not by_framing:
        lack = f"There are no rankings to score in other ways. {NEEDS_RANKINGS}"
        return Finding(KEY, TITLE, lack, missing=True)
    framing, mass = next(iter(by_framing.items()))
    green, thresholds = mass.share("green"), _thresholds(audit, framing)
    records, behind = _scorings(audit, split, framing)
    others = records[1:]

    strict = STRICT_THRESHOLD if audit.policy.threshold != STRICT_THRESHOLD else 3.0
    at_strict = mass_at(audit, mass, strict).share("green")
    verb = "stays" if at_strict == green else f"becomes {at_strict:.2%}"
    sentences = [f"{green:.2%} green {verb} at a threshold of {strict:g}."]
    claims = {"green_survives": "the green share"}
    if others and records[0]["first_on_frontier"] is not None:
        place = "being on" if records[0]["first_on_frontier"] else "being off"
        claims |= {
            "frontier_survives": f"{split.names[0]} {place} the frontier",
            "gap_survives": "the gaps' signs",
        }
    tallies = {claim: [r[key] for r in others if r[key] is not None] for key, claim in claims.items()}
    if held := [f"{claim} in {sum(each)} of {len(each)}" for claim, each in tallies.items() if each]:
        sentences.append(f"Under other judges and scorings, these survive: {'; '.join(held)}.")
    correlations = [
        (r[f"spearman_{name}"], r["variant"])
        for r in others
        for name in ("auto", "aug")
        if r["decides"] and not math.isnan(r[f"spearman_{name}"])
    ]
    if correlations:
        sentences.append("Item scores agree least under {1} (Spearman {0:.2f}).".format(*min(correlations)))

    raters = rater_tables(audit)
    people = [r for table in raters[:1] for r in table.records if r["labelled_by"] == "human"]
    caveats = ["One thing changes at a time. Cost and noise do not depend on these choices."]
    key = "green_share_auto" if framing == "automation" else "green_share_aug"
    if shares := [
        f"{r[key]:.2%} ({r['rater']}, {r['items']:,} items)" for r in people if not math.isnan(r[key])
    ]:
        caveats.append(f"Human raters find {' and '.join(shares[:4])} green.")
    if has_own_welfare(audit):
        caveats.append("Weights and dominance use your own welfare column, which none of this changes.")
    if not records:
        caveats.append("A source states the items' scores, so no other judge or scoring can change them.")
    elif "mean" not in audit.dataset.activities:
        caveats.append("The mean variant needs the raw WORKBank files as a source.")

    labels = [f"{r['threshold']:.2f}" + f" ({IN_USE})" * r["in_use"] for r in thresholds.records]
    charts = [_green_bars("by threshold", thresholds.records, labels, thresholds.behind)]
    tables = [thresholds, *raters]
    if others:
        labels = [record["variant"] for record in records]
        scorings = _green_bars("by judge and scoring", records, labels, [NO_ITEMS] * len(records))
        charts += [scorings] * bool(scorings.bars)
        tables[:0] = [_survival_table(records, behind, split), _agreement_table(others)]
    figures = {
        "green_share_by_threshold": {f"{r['threshold']:g}": r["green_share"] for r in thresholds.records}
    }
    ranked = Evidence("ranked", np.flatnonzero(np.logical_or(*scored_by_ranking(audit))))
    sentence, caveat = " ".join(sentences), " ".join(caveats)
    return Finding(
        KEY, TITLE, sentence, caveat, tuple(charts), tuple(tables), ranked, figures, gist=sentences[0]
    )


def _near(share: float, in_use: float) -> bool | None:
    if math.isnan(share) or math.isnan(in_use):
        return None
    return in_use / GREEN_FACTOR <= share <= in_use * GREEN_FACTOR


def _thresholds(audit: AuditContext, framing: str) -> Table:
    mass, records, behind = masses(audit)[framing], [], []
    for threshold in sorted({*THRESHOLDS, audit.policy.threshold}):
        other, share = audit.varied(threshold=threshold), mass_at(audit, mass, threshold).share("green")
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
        behind.append(Evidence(f"green at a threshold of {threshold:g}", green))
    columns = (
        column("threshold", "threshold", ".2f"),
        column("green activities", "green_activities", ","),
        column("green items", "green_items", ","),
        column("green share", "green_share", ".2%"),
        Column("survives", lambda r: IN_USE if r["in_use"] else _yes_no(r["green_survives"]), numeric=False),
    )
    note = "The threshold moves the quadrants only: no score, frontier or gap depends on it."
    return Table("thresholds", "Green by threshold", columns, tuple(records), note, tuple(behind))


def _standing(
    audit: AuditContext, scores: tuple[Floats, Floats], rows: Rows, split: Split, framing: str
) -> tuple[dict[str, Any], Mask]:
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
    record: dict[str, Any] = dict.fromkeys(("first_on_frontier", "gap_auto", "gap_aug"))
    if first.any() and second.any():
        joint = best if ((first | second) == known).all() else frontier_of(first | second)
        gaps = (values[second].mean(axis=0) - values[first].mean(axis=0)).round(12).tolist()
        record = dict(zip(record, (int((joint & first).sum()), *gaps), strict=True))
    share = count_slots(lists, quadrants, audit.policy.top).share("green")
    return {"items": len(rows), "green_share": share, "frontier": int(best.sum()), **record}, best


def _scorings(audit: AuditContext, split: Split, framing: str) -> tuple[list[Record], list[Evidence]]:
    """The scoring in use, then each variant against it on the items that both rank."""
    in_use, ranked = framing_scores(audit), np.logical_or(*scored_by_ranking(audit))
    everything = np.flatnonzero(ranked)
    if not len(everything):
        return [], []
    whole = _standing(audit, in_use, everything, split, framing)
    records: list[Record] = [{"variant": IN_USE, **whole[0]}]
    behind = [Evidence("frontier of the welfare axes", everything[whole[1]])]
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
        behind.append(Evidence(f"frontier under {variant.label}", rows[best]))
    return records, behind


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


def _yes_no(survives: bool | None) -> str:
    return "" if survives is None else "yes" if survives else "NO"


def _green_bars(by: str, records: Sequence[Record], labels: list[str], behind: Sequence[Evidence]) -> Bars:
    shares = (record["green_share"] for record in records)
    bars = (
        Bar(label, share, f"{share:.2%}", rows)
        for label, share, rows in zip(labels, shares, behind, strict=True)
        if not math.isnan(share)
    )
    return Bars(f"Green share of slots, {by}", tuple(bars))


def _survival_table(records: list[Record], behind: list[Evidence], split: Split) -> Table:
    def survives(key: str) -> Column:
        return Column("holds", lambda r: _yes_no(r.get(key)), numeric=False)

    a, b = split.names
    columns = [
        column("scoring", "variant"),
        column("green", "green_share", ".2%"),
        survives("green_survives"),
    ]
    note = (
        f"The green share holds if it stays within a factor of {GREEN_FACTOR}; rank weights cannot move it."
    )
    if records[0]["first_on_frontier"] is not None:
        columns += [column(a, "first_on_frontier", ","), survives("frontier_survives")]
        columns += [column("gap auto", "gap_auto", "+.3f"), column("gap aug", "gap_aug", "+.3f")]
        columns.append(survives("gap_survives"))
        note += (
            f" Under {a} are its items on the frontier; that holds if there are still none, or still some."
            f" The gaps, {b} minus {a}, hold if both keep their sign."
        )
    if any(record["items"] < records[0]["items"] for record in records):
        note += (
            " A judge who ranked only some items is held against the scoring in use on those same items,"
            f" and only if there are {FEWEST_ITEMS} or more."
        )
    return Table(
        "scorings", "Whether each finding survives", tuple(columns), tuple(records), note, tuple(behind)
    )


def _agreement_table(records: list[Record]) -> Table:
    columns = (
        column("scoring", "variant"),
        column("items", "items", ","),
        column("rho auto", "spearman_auto", ".3f"),
        column("rho aug", "spearman_aug", ".3f"),
        column("tau auto", "kendall_auto", ".3f"),
        column("tau aug", "kendall_aug", ".3f"),
        column("frontier", "frontier", ","),
        column("overlap", "frontier_overlap", ".0%"),
    )
    note = (
        "Rho is Spearman's and tau is Kendall's correlation with the scores in use. Overlap is the share of "
        "the items on either frontier that are on both."
    )
    keys = ("variant", "items", "spearman", "kendall", "frontier")
    kept = tuple({k: v for k, v in r.items() if k.startswith(keys) and "survives" not in k} for r in records)
    return Table("correlations", "Agreement with the scoring in use", columns, kept, note)
