"""The report for readers who will not open a terminal. See docs/reference/report.md."""

import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.present.render import html, markdown
from benchtui.present.report import build_report


def report_text(audit: AuditContext, format: str, marks: pl.DataFrame | None = None) -> str:
    """`format` is "html" or "markdown". `marks` are the store's flags and notes."""
    render = html.render if format == "html" else markdown.render
    return render(build_report(audit, marks))
