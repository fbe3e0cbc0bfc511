"""The report for readers who will not open a terminal. See docs/reference/report.md."""

import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.present.private import public_wording, reworded
from benchtui.present.render import html, markdown
from benchtui.present.report import build_report


def report_text(
    audit: AuditContext, format: str, marks: pl.DataFrame | None = None, private: bool = False
) -> str:
    """`format` is "html" or "markdown". `private` lets in the marks' notes, login names and local paths."""
    render = html.render if format == "html" else markdown.render
    if private:
        return render(build_report(audit, marks))
    unnoted = None if marks is None else marks.with_columns(note=pl.lit(None, pl.String))
    return render(reworded(build_report(audit, unnoted), public_wording(audit.dataset, marks)))
