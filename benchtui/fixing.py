"""Saving corrections: the one way from the workbench, `benchtui fix` and `Audit.fix` to the store."""

from collections import defaultdict
from collections.abc import Mapping

import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.audit.mending import Corrections, Fix, changed_by, corrected_by, fault_of, in_words
from benchtui.benchmark.dataset import KEY
from benchtui.benchmark.decisions import FLAGGED
from benchtui.store.corrections import correction_text
from benchtui.store.database import Edit
from benchtui.store.store import Store
from benchtui.text import counted, one_line


def to_save(store: Store, audit: AuditContext, fixes: Mapping[int, Fix]) -> Corrections:
    """What the fixes change. One that changes nothing still settles a conflict, or a mark that waits."""
    unsettled = store.marks().filter(pl.col("review").is_not_null() | pl.col("conflict"))["row"]
    confirmed = {row: corrected_by(audit, row, fixes[row]) for row in fixes.keys() & set(unsettled)}
    return changed_by(audit, fixes) | confirmed


def save_corrections(
    store: Store, made: Corrections, reasons: Mapping[int, str] = {}, via: Mapping[int, str | None] = {}
) -> Edit | None:
    """Flag and correct the items as one step, under the reviewer's name. One that is restored is unmarked."""
    marks = store.marks().filter(pl.col("flag") == FLAGGED, pl.col("row").is_in(list(made)))
    before = store.in_force().corrections
    # A reason that the reviewer wrote says more than "the question is reworded".
    explained = {
        row for row, why in marks.select("row", "reason").rows() if why and why != in_words(before.get(row))
    }
    alike: dict[tuple[str, str | None, str | None], list[int]] = defaultdict(list)
    for row, new in made.items():
        keeps_reason = row in explained and (new and new.key) == (before[row].key if row in before else None)
        reason = reasons.get(row) or (None if keeps_reason else in_words(new))
        alike[correction_text(new), reason, via.get(row)].append(row)

    def save() -> None:
        for (_, reason, queue), rows in alike.items():
            if (correction := made[rows[0]]) is None:
                store.mark(rows, "")
            else:
                store.correct(rows, correction, reason, fault_of(correction) if reason else None, queue)

    names = store.dataset.items.select(KEY)[list(made)[:1]].rows()
    what = one_line(" ".join(names[0])) if len(made) == 1 else counted(len(made), "item")
    return store.together(f"correct {what}", save) if made else None
