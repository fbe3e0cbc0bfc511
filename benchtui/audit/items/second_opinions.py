"""What judges said of the items, and how often the analyst has agreed. All of it is model-labelled."""

from typing import NamedTuple

import numpy as np
import polars as pl

from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.items.reviewed import reviewed
from benchtui.benchmark.dataset import Floats


class JudgeRecord(NamedTuple):
    judge: str
    verdicts: int
    says_faulty: int
    #: Of the items that it calls faulty, how many the analyst has decided, and how many of those flagged.
    checked: int
    confirmed: int

    @property
    def precision(self) -> float | None:
        return self.confirmed / self.checked if self.checked else None


class Opinion(NamedTuple):
    record: JudgeRecord
    says_faulty: bool
    fault: str | None
    fix: str | None
    reason: str | None


@derived
def judges_verdicts(audit: AuditContext) -> dict[str, Floats]:
    """For each judge, by row: 1 for faulty, 0 for sound, and NaN where it gave no verdict."""
    if audit.dataset.verdicts is None:
        return {}
    found = {}
    for (judge,), own in audit.dataset.verdicts.select("judge", "row", "says_faulty").group_by("judge"):
        found[str(judge)] = said = np.full(audit.dataset.items.height, np.nan)
        said[own["row"].to_numpy()] = own["says_faulty"].to_numpy()
    return dict(sorted(found.items()))


@derived
def _totals(audit: AuditContext) -> dict[str, tuple[int, int]]:
    verdicts = judges_verdicts(audit).items()
    return {judge: (int((said >= 0).sum()), int(np.nansum(said))) for judge, said in verdicts}


@derived
def judge_records(audit: AuditContext) -> dict[str, JudgeRecord]:
    read, records = reviewed(audit), {}
    for judge, said in judges_verdicts(audit).items():
        flagged = read.flagged[read.on_faults & (said[read.rows] == 1)]
        records[judge] = JudgeRecord(judge, *_totals(audit)[judge], len(flagged), int(flagged.sum()))
    return records


def opinions(audit: AuditContext, row: int) -> list[Opinion]:
    """The verdicts on one item: those that find a fault first, and of them the best borne out."""
    if audit.dataset.verdicts is None:
        return []
    own = audit.dataset.verdicts.filter(pl.col("row") == row).select("judge", *Opinion._fields[1:])
    found = [Opinion(judge_records(audit)[judge], *rest) for judge, *rest in own.iter_rows()]
    return sorted(
        found,
        key=lambda each: (
            not each.says_faulty,
            -(each.record.confirmed + 1) / (each.record.checked + 2),
            each.record.judge,
        ),
    )
