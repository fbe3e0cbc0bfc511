"""Every rater's own figures, and how well the raters agree. Held-out items that join no others count too."""

from itertools import combinations

import polars as pl

from benchtui.analysis.agreement import spearman
from benchtui.analysis.welfare import FRAMINGS, count_slots
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.welfare import activity_quadrants, score_rankings
from benchtui.present.document import Record, Table, column
from benchtui.progress import report

MOST_RATERS = 12  # compared in pairs
MOST_SHARED = 20_000  # rankings of a pair that are compared; more are sampled


def _scores(audit: AuditContext, lists: pl.Series, framing: str) -> pl.Series:
    return pl.Series(score_rankings(audit, lists, framing), nan_to_null=True)


def _by_rater(audit: AuditContext) -> dict[str, pl.DataFrame]:
    """Judges in their order, then the held-out raters by name."""
    ranked = audit.dataset.rankings
    if ranked is None:
        return {}
    frames = {str(rater): frame for (rater,), frame in ranked.partition_by("rater", as_dict=True).items()}
    return {rater: frames[rater] for rater in [*audit.dataset.judges, *sorted(frames)] if rater in frames}


@derived
def rater_tables(audit: AuditContext) -> tuple[Table, ...]:
    raters = _by_rater(audit)
    if len(raters) < 2:
        return ()
    return (_own_figures(audit, raters), *_agreement(audit, raters))


def _own_figures(audit: AuditContext, raters: dict[str, pl.DataFrame]) -> Table:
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
    columns = [
        column("rater", "rater"),
        column("labels", "labelled_by"),
        column("items", "items", ","),
        column("green auto", "green_share_auto", ".2%"),
        column("green aug", "green_share_aug", ".2%"),
    ]
    note = "Green is the share of that framing's slots."
    if held := [str(record["rater"]) for record in records if record["held_out"]]:
        note += f" Held out, on items that join no others: {', '.join(held)}."
    if any(record["math_gap_auto"] is not None for record in records):
        columns += [column("gap auto", "math_gap_auto", "+.2f"), column("gap aug", "math_gap_aug", "+.2f")]
        note += " The gap is general minus math, as the source groups those items."
    if not any(record["labelled_by"] == "human" for record in records):
        note += " No rater here is stated to be a person."
    return Table("raters", "Each rater's own figures", tuple(columns), tuple(records), note)


def _agreement(audit: AuditContext, raters: dict[str, pl.DataFrame]) -> list[Table]:
    records: list[Record] = []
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
    columns = (
        column("rater", "first"),
        column("and", "second"),
        column("framing", "framing"),
        column("items", "items", ","),
        column("Spearman", "spearman", ".3f"),
        column("same 1st", "same_first", ".0%"),
        column("overlap", "overlap", ".0%"),
    )
    note = (
        "Spearman is of the items' scores. Overlap is the share of an item's activities, named by either "
        "rater, that both named. Neither it nor same 1st allows for chance."
    )
    if sampled:
        note += f" A pair is compared on a sample of at most {MOST_SHARED:,} items."
    if len(raters) > MOST_RATERS:
        note += f" Only the first {MOST_RATERS} raters are compared."
    return [Table("agreement", "Agreement between raters", columns, tuple(records), note)] * bool(records)
