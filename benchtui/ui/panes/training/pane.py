"""A list of the tasks, and the curves of the one under the cursor."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from msgspec import Struct
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from benchtui.audit.groups import groups
from benchtui.audit.tasks.curves import TrainingRun, training_runs
from benchtui.audit.tasks.table import NEEDS_TRAINING, task_notices, task_table, worth_tracking_first
from benchtui.audit.warnings import labelled
from benchtui.benchmark.dataset import Rows
from benchtui.export.tables import save_table
from benchtui.notice import Notice
from benchtui.text import counted
from benchtui.ui.commands.exports import ask_where, export
from benchtui.ui.pane import Missing, Pane
from benchtui.ui.panes.training import drawing
from benchtui.ui.state import State
from benchtui.ui.widgets.dialogs import Choice, Option
from benchtui.ui.widgets.panel import TextPanel
from benchtui.ui.widgets.table import FrameTable

SIDE_BY_SIDE, LIST_WIDTH = 160, 100
#: Each order's column, whether it descends, and what comes first under it.
ORDERS = {
    "worth tracking": (None, False, "rising tasks, by snr"),
    "snr": ("snr", True, "the highest"),
    "signal": ("signal", True, "the highest"),
    "noise": ("noise", False, "the lowest"),
    "last": ("last_score", True, "the highest"),
    "task": ("task", False, "by name"),
}


class View(Struct, frozen=True, eq=False):
    runs: tuple[TrainingRun, ...]
    judged: TrainingRun
    table: pl.DataFrame
    notices: list[Notice]


class TrainingPane(Pane[View]):
    DEFAULT_CSS = """
    TrainingPane { padding-left: 1; }
    TrainingPane Container { height: 1fr; }
    """
    WORKING = "Following the tasks over training"
    KEYS_WAIT = True

    def compose(self) -> ComposeResult:
        self._run: str | None = None
        self._order, self._log = next(iter(ORDERS)), False
        self.head = TextPanel(lambda width, _: self._headline(width))
        self.mover = self.tasks = FrameTable(lambda _: self.curves.show(), lambda _: self.action_open())
        self.curves = TextPanel(self._draw_curves)
        self.body = Container(self.tasks, self.curves)
        yield from (self.head, self.body)

    def compute(self, state: State) -> View:
        if not (runs := training_runs(state.audit)):
            raise Missing("No training run", f"This shows which tasks learn. {NEEDS_TRAINING}")
        judged = next((run for run in runs if run.name == self._run), runs[0])
        table, (column, descending, _) = task_table(state.audit, judged.name), ORDERS[self._order]
        if column is None:
            table = worth_tracking_first(table)
        elif column != "task":
            table = table.sort(column, descending=descending, nulls_last=True, maintain_order=True)
        return View(runs, judged, table, task_notices(state.audit))

    def show(self, view: View) -> None:
        self.set_notices(view.notices)
        self._arrange()

    def on_resize(self) -> None:
        self._arrange()

    def _arrange(self) -> None:
        if (view := self.view) is None:
            return
        width, height = self.room
        self.head.styles.height = head = max(len(self._headline(width - 1)), 1)
        wide, left = width >= SIDE_BY_SIDE, height - head
        listed = min(view.table.height + 2, max(left * 9 // 20, 3))
        self.body.styles.layout = "horizontal" if wide else "vertical"
        self.tasks.styles.width, self.tasks.styles.height = (
            (LIST_WIDTH, left) if wide else (width - 1, listed)
        )
        self.curves.styles.width = width - 1 - (LIST_WIDTH if wide else 0)
        self.curves.styles.padding = (0, 1, 0, int(wide))
        self.curves.styles.height = min(left, 30) if wide else left - listed
        self.tasks.show(view.table, drawing.columns(view.table, view.judged, LIST_WIDTH if wide else width))
        self.head.show()
        self.curves.show()

    def _headline(self, width: int) -> list[Text]:
        return drawing.headline(self.view.table, self.view.judged, width) if self.view else []

    def _draw_curves(self, width: int, height: int) -> list[Text]:
        if self.view is None or (record := self.tasks.record) is None:
            return []
        return drawing.task_plot(self.view.runs, self.view.judged, record["task"], self._log, width, height)[
            :height
        ]

    def picked(self) -> Rows:
        """Flag, note and copy mean all the items of the task under the cursor."""
        if self.view is None or (record := self.tasks.record) is None:
            return np.empty(0, np.intp)
        grouped = groups(self.session.audit)
        return np.flatnonzero(grouped.task == grouped.tasks.index(record["task"]))

    def idle_actions(self) -> tuple[str, ...]:
        return () if self.view and len(self.view.runs) > 1 else ("training.run",)

    def action_open(self) -> None:
        if record := self.tasks.record:
            self.session.show_items(self.picked(), f"task {record['task']}")

    def action_run(self) -> None:
        def chosen(name: str) -> None:
            self._run, self.tasks.cursor = name, 0
            self.reload()

        assert self.view
        options = [Option(run.name, run.name, counted(len(run.curves), "task")) for run in self.view.runs]
        self.session.ask(Choice("Judge the tasks by", options, chosen, current=self.view.judged.name))

    def action_sort(self) -> None:
        def chosen(name: str) -> None:
            self._order, self.tasks.cursor = name, 0
            self.reload()

        options = [Option(name, name, first) for name, (*_, first) in ORDERS.items()]
        self.session.ask(Choice("Order the tasks by", options, chosen, current=self._order))

    def action_scale(self) -> None:
        self._log = not self._log
        self.curves.show()

    def action_export(self) -> None:
        if (view := self.view) is None:
            export(self)
            return

        def write(path: Path) -> tuple[str, Sequence[Notice]]:
            save_table(labelled(view.table, view.notices), path, None, view.notices)
            return counted(view.table.height, "task"), view.notices

        ask_where(self.session, "tasks.csv", write)
