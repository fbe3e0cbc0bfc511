"""The record of each finding, and all the findings in order: at a glance, in full, and as JSON."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.findings.split import Split, math_split
from benchtui.audit.fingerprint import stamp
from benchtui.audit.groups import has_data
from benchtui.audit.items.verdicts import verdict_notices
from benchtui.audit.ranks.run_cells import has_field
from benchtui.audit.warnings import SIMULATED, all_warnings
from benchtui.benchmark.task_parts import solution_column
from benchtui.notice import Notice
from benchtui.present.document import Block, Cards, Heading, Paragraph
from benchtui.present.findings import (
    agent_runs,
    cheapest_axis,
    defects,
    dominated_items,
    duplicates,
    faults_remaining,
    groups,
    loading_mass,
    neighbouring_ranks,
    noise_by_family,
    reliability,
    robustness,
    saturation,
    shortcuts,
    suspects,
)
from benchtui.present.findings.finding import Finding, Stake
from benchtui.present.findings.warnings import answer_position, few_effective, filtered, imputed_weight
from benchtui.present.ranks.summary import with_core_warnings
from benchtui.text import listed


class FindingKind(NamedTuple):
    key: str  # its name in JSON
    title: str
    find: Callable[..., Finding]  # is given the audit, and the two groups if `by_group`
    topic: str = ""  # of the source's own caveat, if one applies
    by_group: bool = False
    for_agents: bool = True  # whoever has agents' runs could add the data that it needs

    def found(self, audit: AuditContext, split: Split) -> list[Finding]:
        finding, about = self.find(audit, split) if self.by_group else self.find(audit), audit.dataset.about
        parts = ["Simulated data." if about.simulated else "", finding.caveat, about.caveats.get(self.topic)]
        caveat = "" if finding.missing else " ".join(filter(None, parts))
        if finding.missing and not self.for_agents and _of_agents(audit):
            finding = replace(finding, needs="")
        return [replace(finding, key=self.key, title=finding.title or self.title, caveat=caveat)]


def _of_agents(audit: AuditContext) -> bool:
    has_runs = any(has_field(audit, name) for name in ("outcome", "graded", "usd", "steps"))
    columns = audit.dataset.items.columns
    return "choices" not in columns and (has_runs or solution_column(columns) == "patch")


GROUPS = FindingKind("groups", "Math against general", groups.finding, by_group=True)
OWN_GROUPS = GROUPS._replace(title="Group A against group B")
ROBUSTNESS = FindingKind("robustness", "Robustness of welfare", robustness.finding, by_group=True)
#: Findings with the same stake keep this order.
KINDS = (
    FindingKind("ungraded", "Ungraded runs", agent_runs.ungraded),
    FindingKind("faults-remaining", "Faults that remain", faults_remaining.finding),
    FindingKind("suspects", "Suspect items", suspects.finding),
    FindingKind("neighbouring-ranks", "Tiers", neighbouring_ranks.finding),
    FindingKind("saturation", "Saturation", saturation.finding),
    FindingKind("reliability", "Reliability", reliability.finding),
    FindingKind("items-or-trials", "Items or trials", agent_runs.repeats),
    FindingKind("dollars", "Dollars", agent_runs.dollars),
    FindingKind("progress", "Progress", agent_runs.progress),
    FindingKind("duplicates", "Duplicates", duplicates.finding),
    FindingKind("defects", "Defects", defects.finding),
    FindingKind("shortcuts", "Shortcuts", shortcuts.finding, for_agents=False),
    FindingKind("loading-mass", "Wanted work", loading_mass.finding, "welfare"),
    GROUPS,
    FindingKind("cheapest-axis", "Cheapest training", cheapest_axis.finding, "cost", for_agents=False),
    FindingKind("noise-by-family", "Noise by family", noise_by_family.finding, "noise", for_agents=False),
    ROBUSTNESS,
    FindingKind("dominated-items", "Dominated items", dominated_items.finding, "general"),
)
#: By the notice's code, what adds evidence to its text. Any other warning is its text alone.
WARNINGS: Mapping[str, Callable[[AuditContext, str], Finding]] = {
    answer_position.KEY: answer_position.finding,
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
    kinds.sort(key=lambda kind: kind is not OWN_GROUPS)
    each = (Pending(k.key, k.title, partial(k.found, audit, split or math_split(audit))) for k in kinds)
    return [*each, Pending("warnings", "Warnings", partial(_warning_findings, audit))]


def findings(audit: AuditContext, split: Split | None = None) -> list[Finding]:
    return in_order(finding for pending in pending_findings(audit, split) for finding in pending.compute())


def in_order(found: Iterable[Finding]) -> list[Finding]:
    """Those that mean most for this benchmark first, and last those that the data cannot give."""
    return sorted(found, key=lambda finding: finding.stake, reverse=True)


@derived
def _warning_findings(audit: AuditContext) -> list[Finding]:
    """One finding for each kind of warning, with the answer position first."""
    by_key: dict[str, list[Notice]] = {}
    for notice in sorted(all_warnings(audit), key=lambda notice: notice.code not in answer_position.CODES):
        by_key.setdefault(
            answer_position.KEY if notice.code in answer_position.CODES else notice.code, []
        ).append(notice)
    found, on_scores = [], {notice.code for notice in with_core_warnings(audit, [])} - {SIMULATED.code}
    for code, alike in by_key.items():
        title, text = ", ".join(each.title for each in alike), " ".join(each.text for each in alike)
        finding = WARNINGS[code](audit, text) if code in WARNINGS else Finding(text)
        title = finding.title or title[0].upper() + title[1:]
        stake = max(finding.stake, Stake.limit(0)) if code in on_scores else finding.stake
        found.append(replace(finding, key=code, title=title, stake=stake, warning=True))
    return found


def missing_line(found: Sequence[Finding]) -> str:
    """The one line that says which data would give more findings. Those that do not apply get no word."""
    needs = list(dict.fromkeys(finding.needs for finding in found if finding.needs))
    return f"For more findings, add {listed(needs, len(needs))}." if needs else ""


def glance_blocks(found: Sequence[Finding]) -> Iterator[Block]:
    """The audit at a glance."""
    if cards := [finding.card for finding in found if not finding.missing]:
        yield Cards(cards)
    if line := missing_line(found):
        yield Paragraph(line, tone="note")


def finding_blocks(finding: Finding, most_rows: int | None = None) -> Iterator[Block]:
    """One finding in full."""
    yield Heading(f"Warning: {finding.title}" if finding.warning else finding.title)
    yield from (Paragraph(finding.sentence), *finding.charts)
    if finding.caveat:
        yield Paragraph(finding.caveat, "Caveat", "note")
    for table in finding.tables:
        yield replace(table, most=most_rows, rest_in="benchtui audit --format json")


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
                    "headline": finding.glance.headline,
                    "next_step": finding.glance.step,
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
