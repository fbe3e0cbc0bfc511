"""The filter prompt, and completion of SQL for any prompt."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from benchtui.analysis.filters import looks_like_sql
from benchtui.audit.groups import groups
from benchtui.audit.items.column_record import AXIS
from benchtui.audit.items.columns import ITEM_COLUMNS
from benchtui.audit.items.screening import model_columns
from benchtui.audit.items.table import ON_REQUEST, measured_table
from benchtui.audit.measures.cost import slopes
from benchtui.benchmark.columns import MARK_COLUMNS, REVIEW_COLUMNS
from benchtui.benchmark.faults import FAULTS
from benchtui.errors import InputError
from benchtui.text import counted
from benchtui.ui import look
from benchtui.ui.item.selection import matching
from benchtui.ui.pane import Pane
from benchtui.ui.session import Session
from benchtui.ui.widgets.dialogs import Prompt

HINT = "Words to look for, or SQL such as family = 'mmlu' and cost > 1000"
TYPING_PAUSE = 0.04  # seconds
_VALUE = re.compile(
    r"(\w+)\s*(?:=|!=|<>|\s(?:not\s+)?in\s*\((?:\s*'[^']*'\s*,)*)\s*('[^']*)?$", re.IGNORECASE
)
_NAME = re.compile(r"(?:^|[(,<>=+*/-]|\b(?:and|or|not)\s)\s*([A-Za-z_]\w*)$", re.IGNORECASE)


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def equals(column: str, text: str) -> str:
    return f"{column} = {quoted(text)}"


class SqlCompleter:
    """Completes column names, and the values of columns that have few. Give it to a Prompt."""

    def __init__(self, session: Session) -> None:
        audit = session.audit
        known = [
            *ITEM_COLUMNS,
            *audit.dataset.items.columns,
            *MARK_COLUMNS,
            *REVIEW_COLUMNS,
            *ON_REQUEST,
            *model_columns(audit.dataset),
        ]
        self._columns = [name for name in dict.fromkeys(known) if not name.endswith(AXIS)]
        self._values: dict[str, Sequence[str]] = {
            "quadrant": [name for name in look.QUADRANTS if name != look.UNJUDGED],
            "flag": list(look.STATUSES),
            "fault": FAULTS,
            "verdict": ["robust", "fragile"],
        }

        def look_up() -> tuple[list[str], dict[str, Sequence[str]]]:
            grouped, axes = groups(audit), [axis.upper() for axis in slopes(audit).axes]
            values = {"family": grouped.families[:5000], "task": grouped.tasks[:5000], "cheapest_axis": axes}
            return measured_table(audit).columns[1:], values

        def learn(found: tuple[list[str], dict[str, Sequence[str]]]) -> None:
            self._columns = list(dict.fromkeys([*self._columns, *found[0]]))
            self._values |= found[1]

        session.jobs.start("completions", look_up, learn, lambda _: None, label="Listing the columns")

    def tasks(self, typed: str) -> tuple[int, Sequence[str]]:
        """Complete a bare task name instead."""
        names = self._values.get("task", ()) if typed else ()
        return len(typed), [f"{name} " for name in names if name.startswith(typed)]

    def __call__(self, typed: str) -> tuple[int, Sequence[str]]:
        if (value := _VALUE.search(typed)) and value[1] in self._values:
            start = value[2] or ""
            return len(start), [
                name for name in map(quoted, self._values[value[1]]) if name.startswith(start)
            ]
        if typed.count("'") % 2 == 0 and (name := _NAME.search(typed)) and name[1] not in self._columns:
            found = [column for column in self._columns if column.lower().startswith(name[1].lower())]
            return len(name[1]), [column if column.isidentifier() else f'"{column}"' for column in found]
        return 0, ()


def filter(pane: Pane[Any]) -> None:
    session, before = pane.session, pane.session.state.filter.text

    def apply(text: str, delay: float = TYPING_PAUSE) -> None:
        state = replace(session.state, filter=replace(session.state.filter, text=text))

        def passed(count: int) -> None:
            kind = "the SQL condition" if looks_like_sql(text) else "these words"
            prompt.hint = (
                f"{counted(count, 'item')} for {kind}. Enter keeps it, Esc cancels." if text else HINT
            )
            if text != session.state.filter.text:
                session.set_filter(text=text)
            if prompt.closed and "filter" not in pane.WATCHES:
                session.run("pane.items")

        def refused(error: Exception) -> None:
            if not isinstance(error, InputError):
                session.fail(error)
                return
            prompt.error = str(error)
            if prompt.closed:
                session.ask(prompt)

        session.jobs.start(
            "filter", lambda: int(matching(state).sum()), passed, refused, label="Filtering", delay=delay
        )

    def cancel() -> None:
        session.jobs.drop("filter")
        if before != session.state.filter.text:
            session.set_filter(text=before)

    prompt = Prompt(
        "Filter",
        lambda text: apply(text, delay=0),
        before,
        hint=HINT,
        changed=apply,
        cancelled=cancel,
        complete=SqlCompleter(session),
    )
    session.ask(prompt)


def back(pane: Pane[Any]) -> None:
    """Take off the filter's parts one at a time, in a pane that shows it."""
    session, chosen = pane.session, pane.session.state.filter
    if "filter" not in pane.WATCHES:
        return
    if chosen.text:
        session.set_filter(text="")
    elif chosen.rows is not None:
        session.set_filter(rows=None, label="")
    elif chosen.quadrant:
        session.set_filter(quadrant=None)
