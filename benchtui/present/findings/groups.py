"""Two groups of items side by side: who dominates whom, and the gap on each primitive."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from benchtui.analysis.groups import Gap, order_statistics
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.findings.groups import group_gaps, mutual_dominance, quantities
from benchtui.audit.findings.split import Split
from benchtui.audit.measures.cost import cost_format
from benchtui.audit.measures.noise import noise
from benchtui.audit.measures.primitives import primitives
from benchtui.benchmark.dataset import SAMPLE
from benchtui.present.document import (
    Bar,
    Bars,
    Distributions,
    Evidence,
    Record,
    Table,
    TableColumn,
    column,
    span,
)
from benchtui.present.findings.finding import ASKED_FOR, BACKGROUND, Finding, Glance, lacking
from benchtui.text import counted, p_value, percent

AXES = {"welfare": "the welfare axes", "all": "all axes", "cost-noise": "cost and noise"}
SHORT_AXES = AXES | {"welfare": "welfare"}
NAMES = {
    "welfare_auto": "automation",
    "welfare_aug": "augmentation",
    "welfare": "welfare",
    "log10_cost": "log10 cost",
    "sigma": "sigma",
}
WELFARE = ("welfare", "welfare_auto", "welfare_aug")
OTHER_GROUPS = (
    "Compare any two groups with benchtui audit --group SQL --against SQL, or in the Findings pane."
)
FEW_TASKS = 10  # below this in a group, a bootstrap over tasks tends to be too narrow


@derived
def finding(audit: AuditContext, split: Split) -> Finding:
    a, b = split.names
    if not split.first.any() or not split.second.any():
        lack = "No task is among the paper's math tasks, or is named for math or arithmetic."
        if split.first.any():
            lack = "Every item is math, so there is no general group."
        return lacking("", f"{lack} {OTHER_GROUPS}")
    if not (gaps := group_gaps(audit, split)):
        lack = (
            f"No primitive is measured in both groups. {split.meaning} Add rankings, a table of primitives, "
            "or seed and effort panels that cover both."
        )
        return lacking("a measure of both groups" if split.filters else "", lack)
    if not split.filters and list(gaps) == ["sigma"] and noise(audit).repeat == SAMPLE:
        return lacking("", f"The only measure is the spread between a model's own trials. {OTHER_GROUPS}")

    records, items = mutual_dominance(audit, split)
    behind = [
        Evidence(f"{record['group']}, measured on {AXES[record['axes']]}", rows)
        for record, rows in zip(records, items, strict=True)
    ]
    on_welfare = [name for name in gaps if name in WELFARE]
    headline = (["welfare"] if "welfare" in gaps else on_welfare) or list(gaps)
    sentences = [_frontier_count(records[0]), _both_ways(*records[:2])] if records else []
    sentences.append(f"{b.capitalize()} minus {a} is {' and '.join(_gap(n, gaps[n]) for n in headline)}.")
    caveats: list[str] = []
    (sentences if split.filters else caveats).insert(0, split.meaning)
    if len(records) > 2:
        ours, theirs = records[2:4]
        best = counted(ours["frontier"] + theirs["frontier"], "item")
        caveats.append(
            f"On {AXES[ours['axes']]}, the frontier has {best}, with {ours['frontier']:,} from {a}."
        )
    for name in headline:
        if gaps[name].low * gaps[name].high > 0 and (p := gaps[name].p_two_sided) > 0.05:
            caveats.append(f"By permutation, the {NAMES[name]} gap is less sure: two-sided p is {p:.3f}.")
        if gaps[name].low * gaps[name].high <= 0 and gaps[name].p_two_sided <= 0.05:
            caveats.append(f"The {NAMES[name]} gap has a small p, but its interval holds zero: it is unsure.")
    caveats += _resampling_caveat(gaps[headline[0]])
    if primitives(audit).adjusted:
        caveats.append("Cost and sigma are adjusted for answer position.")
    tables = [_gap_table(split, gaps)]
    figures: dict[str, Any] = {"groups": split.names, "filters": split.filters}
    if records:
        tables.insert(0, _dominance_table(records, behind))
        figures |= {key: records[0][key] for key in ("axes", "items", "frontier", "dominated_by_other")}
    figures["gaps"] = {name: found.gap for name, found in gaps.items()}
    rows = behind[0] if behind else Evidence(f"{a} items", np.flatnonzero(split.first))
    charts = [_curves(audit, split, name) for name in gaps]
    glance = _glance(split, records, headline[0], gaps[headline[0]])
    stake = ASKED_FOR if split.filters else BACKGROUND
    return Finding(" ".join(sentences), " ".join(caveats), charts, tables, rows, figures, glance, stake)


def _glance(split: Split, records: Sequence[Record], name: str, gap: Gap) -> Glance:
    a, b = split.names
    if not records:
        return Glance(f"{gap.gap:+.3f}", f"is {b} minus {a}, on {NAMES[name]}", f"Look over the {a} items.")
    shares = {record["group"]: record["dominated_by_other"] / record["items"] for record in records[:2]}
    chart = Bars("Beaten by the other group", [Bar(g, share, percent(share)) for g, share in shares.items()])
    headline = f"{records[0]['frontier']:,} of {records[0]['items']:,}"
    gist = f"{a} items are unbeaten on {SHORT_AXES[records[0]['axes']]}"
    return Glance(headline, gist, f"Ask whether the {a} items earn their place.", chart=chart)


def _curves(audit: AuditContext, split: Split, name: str) -> Distributions:
    values, title = quantities(audit)[name], NAMES[name].capitalize()
    if log := name == "log10_cost":
        values, title = primitives(audit).cost, f"Cost of +0.10 of score, in {cost_format(audit).unit}"
    curves = (order_statistics(values[side]) for side in (split.first, split.second))
    title = f"{title} score" if name in WELFARE else title
    return Distributions(title, dict(zip(split.names, curves, strict=True)), log)


def _frontier_count(record: Record) -> str:
    best = f"{record['frontier']:,}" if record["frontier"] else "none"
    items = counted(record["items"], f"{record['group']} item")
    return f"{items}, {best} on the frontier of {AXES[record['axes']]}."


def _both_ways(first: Record, second: Record) -> str:
    def beaten(record: Record) -> str:
        share = record["dominated_by_other"] / record["items"]
        if share in (0, 1):
            return "all" if share else "none"
        return "over 99.9%" if share > 0.999 else "under 0.1%" if share < 0.001 else f"{share:.1%}"

    a, b = first["group"], second["group"]
    return (
        f"{b.capitalize()} items dominate {beaten(first)} of them; "
        f"{a} items dominate {beaten(second)} of the {counted(second['items'], f'{b} item')}."
    )


def _gap(name: str, found: Gap) -> str:
    interval = f" (95% interval {found.low:.3f} to {found.high:.3f})" if found.unit else ""
    return f"{found.gap:+.3f} on {NAMES[name]}{interval}"


def _resampling_caveat(found: Gap) -> list[str]:
    if found.unit is None:
        return ["One group has a single item, so there is no interval."]
    if found.unit == "item":
        return ["One group is a single task, so items are resampled: this says nothing of other tasks."]
    if (fewest := min(found.first_tasks, found.second_tasks)) < FEW_TASKS:
        return [f"One group has only {fewest} tasks to resample, so the interval may be too narrow."]
    return []


def _dominance_table(records: Sequence[Record], behind: list[Evidence]) -> Table:
    def median(record: Record) -> str:
        count = f"{record['median_dominators']:,.1f}".removesuffix(".0")
        return f"~{count}" if record["median_estimated"] else count

    columns = (
        column("axes", "axes"),
        column("group", "group"),
        column("items", "items", ","),
        column("on frontier", "frontier", ","),
        TableColumn(
            "dominated", lambda r: f"{r['dominated_by_other']:,} ({r['dominated_by_other'] / r['items']:.1%})"
        ),
        TableColumn("by (median)", median),
    )
    note = (
        "Dominated counts the items that an item of the other group dominates, and by how many at the "
        "median. The frontier is that of the two groups together, across families."
    )
    if any(record["median_estimated"] for record in records):
        note += " ~ marks an estimate from a sample."
    return Table("dominance", "Dominance both ways", columns, records, note, behind)


def _gap_table(split: Split, gaps: dict[str, Gap]) -> Table:
    a, b = split.names
    records = []
    for name, found in gaps.items():
        fields = found._asdict()
        above, below = fields.pop("p_above"), fields.pop("p_below")
        # Higher welfare is better, but lower cost and sigma.
        worse = above if name in WELFARE else below
        records.append({"quantity": name, **fields, "p_first_worse": worse, "p_two_sided": found.p_two_sided})

    columns = (
        column("mean of", "quantity", NAMES.__getitem__, words=True),
        column(a, "first_mean", ".3f"),
        column(b, "second_mean", ".3f"),
        column("gap", "gap", "+.3f"),
        span("95% interval", "low", "high", "{:.3f}".format),
        column("p worse", "p_first_worse", p_value),
        column("p 2-sided", "p_two_sided", p_value),
    )
    by_item = [NAMES[name] for name, found in gaps.items() if found.unit == "item"]
    note = (
        f"The gap is {b} minus {a}, over the items with a finite value. The interval resamples tasks within "
        f"each group, and p permutes the tasks' labels; p worse is one-sided, for {a} being the worse."
    )
    if any(found.shared_tasks > 1 for found in gaps.values()):
        note += " Where the groups share tasks, p gives each task's part of the gap a random sign."
    if by_item:
        note += f" Items take the place of tasks for {', '.join(by_item)}, where a group has only one task."
    return Table("gaps", "The gap on each primitive", columns, records, note)
