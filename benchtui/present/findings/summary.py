"""All the findings in order, and as the JSON of `benchtui audit`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from benchtui.audit.derived import AuditContext
from benchtui.audit.fingerprint import stamp
from benchtui.audit.items.verdicts import verdict_notices
from benchtui.audit.scope import has_data
from benchtui.audit.warnings import all_warnings
from benchtui.present.document import Finding
from benchtui.present.findings import comparison, cost, inferior, loading_mass, noise, robustness
from benchtui.present.findings.cautions import warning_findings
from benchtui.present.findings.split import Split, math_split


class Section(NamedTuple):
    """A part that can be computed alone, so that a screen can show each as it is ready."""

    key: str
    title: str
    compute: Callable[[], tuple[Finding, ...]]


def sections(audit: AuditContext, split: Split | None = None) -> list[Section]:
    """The paper's four findings, how robust they are, the dominated items, and then the warnings."""
    groups, about = split or math_split(audit), audit.dataset.about

    def section(key: str, title: str, compute: Callable[[], Finding], topic: str = "") -> Section:
        def with_source_caveat() -> tuple[Finding, ...]:
            finding = compute()
            parts = ["Simulated data." * about.simulated, finding.caveat, about.caveats.get(topic, "")]
            return (finding if finding.missing else replace(finding, caveat=" ".join(filter(None, parts))),)

        return Section(key, title, with_source_caveat)

    return [
        section(loading_mass.KEY, loading_mass.TITLE, lambda: loading_mass.loading_finding(audit), "welfare"),
        section(comparison.KEY, comparison.title_of(groups), lambda: comparison.group_finding(audit, groups)),
        section(cost.KEY, cost.TITLE, lambda: cost.cost_finding(audit), "cost"),
        section(noise.KEY, noise.TITLE, lambda: noise.noise_finding(audit), "noise"),
        section(robustness.KEY, robustness.TITLE, lambda: robustness.robustness_finding(audit, groups)),
        section(inferior.KEY, inferior.TITLE, lambda: inferior.inferior_finding(audit), "general"),
        Section("warnings", "Warnings", lambda: warning_findings(audit)),
    ]


def findings(audit: AuditContext, split: Split | None = None) -> tuple[Finding, ...]:
    return tuple(finding for section in sections(audit, split) for finding in section.compute())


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
    """Only what strict JSON can hold. An undefined number becomes null."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
