"""The tables of each rater's own figures, and of how well the raters agree."""

from collections.abc import Sequence

from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.findings.raters import MOST_RATERS, MOST_SHARED, agreement, by_rater, own_figures
from benchtui.present.document import Record, Table, column


@derived
def rater_tables(audit: AuditContext) -> list[Table]:
    if len(raters := by_rater(audit)) < 2:
        return []
    own, (pairs, sampled) = _own_figures(own_figures(audit, raters)), agreement(audit, raters)
    return [own, _agreement(pairs, sampled, len(raters))] if pairs else [own]


def _own_figures(records: Sequence[Record]) -> Table:
    columns = [
        column("rater", "rater"),
        column("labels", "labelled_by"),
        column("items", "items", ","),
        column("green auto", "green_share_auto", ".2%"),
        column("green aug", "green_share_aug", ".2%"),
    ]
    note = "Green is the share of the activities ranked for automation, or for augmentation."
    if held := [str(record["rater"]) for record in records if record["held_out"]]:
        note += f" Held out, on items that join no others: {', '.join(held)}."
    if any(record["math_gap_auto"] is not None for record in records):
        columns += [column("gap auto", "math_gap_auto", "+.2f"), column("gap aug", "math_gap_aug", "+.2f")]
        note += " The gap is general minus math, as the source groups those items."
    if not any(record["labelled_by"] == "human" for record in records):
        note += " No rater here is stated to be a person."
    return Table("raters", "Each rater's own figures", columns, records, note)


def _agreement(records: Sequence[Record], sampled: bool, raters: int) -> Table:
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
    if raters > MOST_RATERS:
        note += f" Only the first {MOST_RATERS} raters are compared."
    return Table("agreement", "Agreement between raters", columns, records, note)
