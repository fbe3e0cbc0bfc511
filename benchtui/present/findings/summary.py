"""The record of each finding, and all the findings in order: as a document, and as JSON."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.findings.split import Split, math_split
from benchtui.audit.fingerprint import stamp
from benchtui.audit.items.verdicts import verdict_notices
from benchtui.audit.scope import has_data
from benchtui.audit.warnings import all_warnings
from benchtui.present.document import Bars, Block, Heading, Paragraph
from benchtui.present.findings import (
    cheapest_axis,
    dominated_items,
    groups,
    loading_mass,
    noise_by_family,
    robustness,
)
from benchtui.present.findings.finding import Finding
from benchtui.present.findings.warnings import answer_position, few_effective, filtered, imputed_weight


class FindingKind(NamedTuple):
    key: str  # its name in JSON, and its module's
    title: str
    find: Callable[..., Finding]  # is given the audit, and the two groups if `by_group`
    topic: str = ""  # of the source's own caveat, if one applies
    by_group: bool = False

    def found(self, audit: AuditContext, split: Split) -> list[Finding]:
        finding, about = self.find(audit, split) if self.by_group else self.find(audit), audit.dataset.about
        parts = ["Simulated data." if about.simulated else "", finding.caveat, about.caveats.get(self.topic)]
        caveat = "" if finding.missing else " ".join(filter(None, parts))
        return [replace(finding, key=self.key, title=finding.title or self.title, caveat=caveat)]


GROUPS = FindingKind("groups", "Math against general", groups.finding, by_group=True)
OWN_GROUPS = GROUPS._replace(title="Group A against group B")
ROBUSTNESS = FindingKind("robustness", "Robustness", robustness.finding, by_group=True)
KINDS = (
    FindingKind("loading-mass", "Loading mass", loading_mass.finding, "welfare"),
    GROUPS,
    FindingKind("cheapest-axis", "Cheapest axis", cheapest_axis.finding, "cost"),
    FindingKind("noise-by-family", "Noise by family", noise_by_family.finding, "noise"),
    ROBUSTNESS,
    FindingKind("dominated-items", "Dominated items", dominated_items.finding, "general"),
)
#: By the notice's code, what adds evidence to its text. Any other warning is its text alone.
WARNINGS: Mapping[str, Callable[[AuditContext, str], Finding]] = {
    "answer-position": answer_position.finding,
    "imputed-weight": imputed_weight.finding,
    "few-effective": few_effective.finding,
    "filtered": filtered.finding,
}


class Pending(NamedTuple):
    """Findings that can be computed alone, so that a screen can show each as it is ready."""

    key: str
    title: str
    compute: Callable[[], Sequence[Finding]]


def pending_findings(audit: AuditContext, split: Split | None = None) -> list[Pending]:
    kinds = [OWN_GROUPS if split and kind is GROUPS else kind for kind in KINDS]
    each = (Pending(k.key, k.title, partial(k.found, audit, split or math_split(audit))) for k in kinds)
    return [*each, Pending("warnings", "Warnings", partial(_warning_findings, audit))]


def findings(audit: AuditContext, split: Split | None = None) -> list[Finding]:
    return [finding for pending in pending_findings(audit, split) for finding in pending.compute()]


@derived
def _warning_findings(audit: AuditContext) -> list[Finding]:
    """One finding for each kind of warning, with the answer position first."""
    notices, found = sorted(all_warnings(audit), key=lambda notice: notice.code != "answer-position"), []
    for code in dict.fromkeys(notice.code for notice in notices):
        alike = [notice for notice in notices if notice.code == code]
        title, text = ", ".join(each.title for each in alike), " ".join(each.text for each in alike)
        finding = WARNINGS[code](audit, text) if code in WARNINGS else Finding(text)
        title = finding.title or title[0].upper() + title[1:]
        found.append(replace(finding, key=code, title=title, warning=True))
    return found


def findings_blocks(found: Sequence[Finding]) -> Iterator[Block]:
    """Each result with its chart, and the tables after them all."""
    for finding in found:
        yield Heading(f"Warning: {finding.title}" if finding.warning else finding.title)
        yield Paragraph(finding.sentence)
        # Further bar charts repeat what the tables say; further distributions do not.
        yield from finding.charts[:1]
        yield from (chart for chart in finding.charts[1:] if not isinstance(chart, Bars))
        if finding.caveat:
            yield Paragraph(finding.caveat, "Caveat")
    for finding in found:
        for table in finding.tables:
            within = f"{finding.title}: {table.title[0].lower()}{table.title[1:]}"
            yield Heading(table.title if finding.warning else within, minor=True)
            yield replace(table, title="")


def findings_summary(audit: AuditContext, split: Split | None = None) -> dict[str, Any]:
    about = audit.dataset.about
    summary: dict[str, Any] = _plain(
        {
            "items": int(has_data(audit).sum()),
            "findings": {
                finding.key: {
                    "title": finding.title,
                    "sentence": finding.sentence,
                    "caveat": finding.caveat,
                    "missing": finding.missing,
                    "warning": finding.warning,
                    "figures": finding.figures,
                    "tables": {table.key: table.records for table in finding.tables},
                }
                for finding in findings(audit, split)
            },
            "warnings": [notice.text for notice in (*all_warnings(audit), *verdict_notices(audit))],
            "credits": about.credits,
        }
    )
    return stamp(audit) | summary


def _plain(value: Any) -> Any:
    """The value as strict JSON can hold it: an undefined number becomes null."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
