"""What opens over the Ranks pane about agents' runs: who is hurt by ungraded ones, and what they cost."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from rich.text import Text

from benchtui.audit.derived import AuditContext
from benchtui.present.document import Scatter, Table
from benchtui.present.ranks.run_sections import dollars_chart
from benchtui.present.ranks.sections import section
from benchtui.text import one_line
from benchtui.ui import look
from benchtui.ui.render import scatter_lines, table_lines
from benchtui.ui.session import Session
from benchtui.ui.widgets.dialogs import Reader

MOST_ROWS = 500
PLOT_HEIGHT = 16


def _lines(table: Table, chart: Scatter | None, width: int) -> Iterator[Text]:
    if chart:
        yield from scatter_lines(chart, width, PLOT_HEIGHT)
    yield from (Text(one_line(table.lead)), Text())
    if table.columns:
        yield from (*table_lines(table, width), Text(), Text(table.note, look.DIM))


def _read(session: Session, name: str, chart_of: Callable[[AuditContext], Scatter | None]) -> None:
    def arrived(found: tuple[Table, Scatter | None]) -> None:
        session.ask(Reader(found[0].title, lambda width: _lines(*found, width)))

    def work() -> tuple[Table, Scatter | None]:
        return replace(section(audit, name), most=MOST_ROWS), chart_of(audit)

    audit = session.audit
    session.prepare(work, arrived, "Reading the runs")


def read_ungraded(session: Session) -> None:
    _read(session, "ungraded", lambda _: None)


def read_dollars(session: Session) -> None:
    _read(session, "dollars", dollars_chart)
