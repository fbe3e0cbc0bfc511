"""The report for readers who will not open a terminal. See docs/reference/report.md."""

import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.present.private import public_wording, reworded
from benchtui.present.render import html, markdown
from benchtui.present.report.chapters import build_report
from benchtui.present.report.no_text import without_text

_PRIVATE_MARKS = ("note", "marked_by", "decisions")


def report_text(
    audit: AuditContext,
    format: str,
    marks: pl.DataFrame | None = None,
    private: bool = False,
    text: bool = True,
) -> str:
    """`format` is "html" or "markdown". `private` lets in the marks' notes, login names and local paths."""
    shown = marks
    if marks is not None and not private:
        shown = marks.with_columns(pl.lit(None, pl.String).alias(name) for name in _PRIVATE_MARKS)
    document = build_report(audit, shown)
    if not text:
        document = without_text(document, audit)
    if not private:
        document = reworded(document, public_wording(audit.dataset, marks))
    return html.render(document) if format == "html" else markdown.render(document)
