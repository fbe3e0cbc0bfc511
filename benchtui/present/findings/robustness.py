"""The welfare findings again, under every other judge, scoring and threshold that the data allows."""

import math
from collections.abc import Sequence

import numpy as np

from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.findings.loading_mass import green_share_at, masses, other_threshold
from benchtui.audit.findings.robustness import (
    FEWEST_ITEMS,
    GREEN_FACTOR,
    IN_USE,
    under_scorings,
    under_thresholds,
)
from benchtui.audit.findings.split import Split
from benchtui.audit.measures.variants import scored_by_ranking
from benchtui.audit.measures.welfare import has_own_welfare
from benchtui.present.document import NO_ITEMS, Bar, Bars, Evidence, Record, Table, TableColumn, column
from benchtui.present.findings.finding import Finding, Glance, lacking
from benchtui.present.findings.loading_mass import NEEDS_RANKINGS, RANKINGS
from benchtui.present.findings.rater_tables import rater_tables


@derived
def finding(audit: AuditContext, split: Split) -> Finding:
    by_framing = masses(audit)
    if not by_framing:
        lack = f"There are no rankings to score in other ways. {NEEDS_RANKINGS}"
        return lacking(RANKINGS, lack)
    framing, mass = next(iter(by_framing.items()))
    green, thresholds = mass.share("green"), _thresholds(audit, framing)
    records, frontiers = under_scorings(audit, split, framing)
    others = records[1:]

    strict = other_threshold(audit)
    at_strict = green_share_at(audit, mass, strict)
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

    labels = [f"{r['threshold']:.2f}" + (f" ({IN_USE})" if r["in_use"] else "") for r in thresholds.records]
    charts = [_green_bars("by threshold", thresholds.records, labels, thresholds.behind)]
    tables = [thresholds, *raters]
    if others:
        labels = [record["variant"] for record in records]
        scorings = _green_bars("by judge and scoring", records, labels, [NO_ITEMS] * len(records))
        if scorings.bars:
            charts.append(scorings)
        behind = [Evidence("frontier of the welfare axes", frontiers[0])]
        behind += map(Evidence, (f"frontier under {label}" for label in labels[1:]), frontiers[1:])
        tables[:0] = [_survival_table(records, behind, split), _agreement_table(others)]
    figures = {
        "green_share_by_threshold": {f"{r['threshold']:g}": r["green_share"] for r in thresholds.records}
    }
    ranked = Evidence("ranked", np.flatnonzero(np.logical_or(*scored_by_ranking(audit))))
    both = {audit.policy.threshold: green, strict: at_strict}
    chart = Bars("Green, by threshold", [Bar(f"{at:g}", share, f"{share:.2%}") for at, share in both.items()])
    step = "Quote the green share with its threshold."
    glance = Glance(f"{at_strict:.2%}", f"green at a threshold of {strict:g}", step, chart=chart)
    return Finding(" ".join(sentences), " ".join(caveats), charts, tables, ranked, figures, glance)


def _thresholds(audit: AuditContext, framing: str) -> Table:
    records, items = under_thresholds(audit, framing)
    behind = list(map(Evidence, (f"green at a threshold of {r['threshold']:g}" for r in records), items))
    survives = _survives("survives", "green_survives")
    columns = (
        column("threshold", "threshold", ".2f"),
        column("green activities", "green_activities", ","),
        column("green items", "green_items", ","),
        column("green share", "green_share", ".2%"),
        survives._replace(show=lambda record: IN_USE if record["in_use"] else survives.show(record)),
    )
    note = "The threshold moves the quadrants only: no score, frontier or gap depends on it."
    return Table("thresholds", "Green by threshold", columns, records, note, behind)


def _survives(title: str, key: str) -> TableColumn:
    return column(title, key, lambda holds: "yes" if holds else "NO", words=True).toned(key, {False: "bad"})


def _green_bars(by: str, records: Sequence[Record], labels: list[str], behind: Sequence[Evidence]) -> Bars:
    shares = (record["green_share"] for record in records)
    bars = (
        Bar(label, share, f"{share:.2%}", rows)
        for label, share, rows in zip(labels, shares, behind, strict=True)
        if not math.isnan(share)
    )
    return Bars(f"Green share, {by}", tuple(bars))


def _survival_table(records: Sequence[Record], behind: list[Evidence], split: Split) -> Table:
    a, b = split.names
    columns = [
        column("scoring", "variant"),
        column("green", "green_share", ".2%"),
        _survives("holds", "green_survives"),
    ]
    note = (
        f"The green share holds if it stays within a factor of {GREEN_FACTOR}; rank weights cannot move it."
    )
    if records[0]["first_on_frontier"] is not None:
        columns += [column(a, "first_on_frontier", ","), _survives("holds", "frontier_survives")]
        columns += [column("gap auto", "gap_auto", "+.3f"), column("gap aug", "gap_aug", "+.3f")]
        columns.append(_survives("holds", "gap_survives"))
        note += (
            f" Under {a} are its items on the frontier; that holds if there are still none, or still some."
            f" The gaps, {b} minus {a}, hold if both keep their sign."
        )
    if any(record["items"] < records[0]["items"] for record in records):
        note += (
            " A judge who ranked only some items is held against the scoring in use on those same items,"
            f" and only if there are {FEWEST_ITEMS} or more."
        )
    return Table("scorings", "Whether each finding survives", columns, records, note, behind)


def _agreement_table(records: Sequence[Record]) -> Table:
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
