"""The Welfare pane: a plot with a cursor among the activities or the items, or else the tasks' values."""

from contextlib import suppress

import numpy as np
from rich.text import Text
from textual.app import ComposeResult

from benchtui.analysis.welfare import QUADRANTS
from benchtui.audit.findings.loading_mass import loading_on
from benchtui.audit.measures.welfare import framing_scores
from benchtui.benchmark.dataset import Floats, Rows
from benchtui.errors import InputError
from benchtui.notice import Notice
from benchtui.present.findings.loading_mass import NEEDS_RANKINGS
from benchtui.text import counted
from benchtui.ui import look
from benchtui.ui.commands.filters import back
from benchtui.ui.pane import Pane
from benchtui.ui.panes.welfare import side
from benchtui.ui.panes.welfare.scatter import activity_places, activity_plot, item_plot, neighbour
from benchtui.ui.panes.welfare.values import TaskValues, ValuesView, aftermath, values_of
from benchtui.ui.panes.welfare.view import WelfareView, view_of
from benchtui.ui.state import State, Topic
from benchtui.ui.widgets.charts import Plot
from benchtui.ui.widgets.dialogs import Choice, Option
from benchtui.ui.widgets.layout import beside, heading, shorten
from benchtui.ui.widgets.panel import TextPanel, moved

THRESHOLD_STEP = 0.1
PAGE = 10  # points
ITEM_LINES, ACTIVITY_LINES = 14, 7  # kept for the point under the cursor, when a list follows


class WelfarePane(Pane[WelfareView | ValuesView]):
    WATCHES = frozenset({"audit", "filter"})
    WORKING = "Scoring welfare"
    KEYS_WAIT = True
    DEFAULT_CSS = "WelfarePane > TextPanel { padding: 0 1; }"

    def compose(self) -> ComposeResult:
        self._wants_items = False
        #: Until the user chooses, the tasks are listed only if there is no item to plot.
        self._wants_tasks: bool | None = None
        self._activity = ""  # its id, which outlasts a reload
        self._plot: Plot | None = None
        self.panel = TextPanel(self._draw)
        self.panel.clicked = self._clicked
        self.tasks = TaskValues(self.session, self.reload)
        self.tasks.display = False
        yield from (self.panel, self.tasks)

    def compute(self, state: State) -> WelfareView | ValuesView:
        audit, listing, preview = state.audit, self._wants_tasks, self.tasks.preview
        if listing is None:
            listing = not audit.dataset.judges and bool(np.isnan(framing_scores(audit)).all())
        if not listing:
            return view_of(state)
        if preview:
            with suppress(InputError):  # Accepting it would say what is wrong.
                return values_of(audit.with_policy(preview), previewed=True)
        return values_of(audit, previewed=False)

    def show(self, view: WelfareView | ValuesView) -> None:
        self.panel.display, self.tasks.display = self.plotted is not None, self.plotted is None
        if isinstance(view, WelfareView):
            self.set_notices(())
            self.panel.show()
            return
        self.tasks.show(view)
        if not view.previewed:
            self.follow(
                "after", lambda: aftermath(view), self._show_aftermath, "Comparing the items", delay=0.2
            )

    def _show_aftermath(self, found: tuple[str, list[Notice]]) -> None:
        self.tasks.show_compared(found[0])
        self.set_notices(found[1])

    @property
    def plotted(self) -> WelfareView | None:
        return self.view if isinstance(self.view, WelfareView) else None

    def changed(self, topic: Topic) -> None:
        self.panel.show()

    # The cursor

    @property
    def _on_items(self) -> bool:
        assert self.plotted
        return bool(self.plotted.scored) and (self._wants_items or not self.plotted.activities)

    @property
    def _activity_place(self) -> int:
        assert self.plotted
        return next(
            (at for at, each in enumerate(self.plotted.activities) if each["id"] == self._activity), 0
        )

    @property
    def _row(self) -> int | None:
        """The selected item if it is on the plot, and else the first that is."""
        view, row = self.plotted, self.session.state.row
        assert view
        if row is not None and not np.isnan(view.auto[row] + view.aug[row]):
            return row
        return int(view.points[0]) if len(view.points) else None

    def _places(self) -> tuple[Floats, Floats]:
        view = self.plotted
        assert view
        return (view.auto[view.points], view.aug[view.points]) if self._on_items else activity_places(view)

    def _go(self, place: int) -> None:
        assert self.plotted
        if self._on_items:
            self.session.select(self.plotted.points[place])
        else:
            self._activity = self.plotted.activities[place]["id"]
        self.panel.show()

    def move(self, move: str) -> None:
        if not self.plotted:
            self.tasks.table.move(move)
            return
        if not self.panel.size.area:  # a key typed ahead of the first paint
            self._draw(*self.app.size)
        view, plot, (xs, ys) = self.plotted, self._plot, self._places()
        if not view or not plot or not len(xs):
            return
        if move not in ("left", "right", "up", "down"):
            self._step(move)
            return
        place, row = self._activity_place, self._row
        at = (view.auto[row], view.aug[row]) if self._on_items and row is not None else (xs[place], ys[place])
        column, line = (int(part[0]) for part in plot.cells(*at))
        if (found := neighbour(plot.cells(xs, ys), column, line, move)) is not None:
            self._go(found)

    def _step(self, move: str) -> None:
        if not self.plotted:
            self.tasks.table.move(move)
        elif count := len(self._places()[0]):
            place = (
                int((self.plotted.points == self._row).argmax()) if self._on_items else self._activity_place
            )
            self._go(moved(place, move, count, PAGE))

    def _clicked(self, x: int, y: int) -> None:
        plot = self._plot
        if self.plotted and plot and x < plot.width and len(self._places()[0]):
            columns, rows = plot.cells(*self._places())
            self._go(int(np.hypot(columns - (x - plot.left), 2 * (rows - (y - plot.top))).argmin()))

    def picked(self) -> Rows:
        if isinstance(self.view, ValuesView):
            return self.tasks.rows()
        row = self._row if self.plotted and self._on_items else None
        return np.array([] if row is None else [row], np.intp)

    # Drawing

    def _draw(self, width: int, height: int) -> list[Text]:
        view = self.plotted
        if view is None:
            return []
        words = min(max(31, width * 36 // 100), 60, width // 2)
        size = (width - words - 2, height)
        if self._on_items:
            self._plot = item_plot(view, *size, self._row)
        else:
            self._plot = activity_plot(view, *size, self._activity_place)
        return beside([self._plot.lines(), self._words(view, words, height)], [size[0], words], "  ")[:height]

    def _words(self, view: WelfareView, width: int, height: int) -> list[Text]:
        top = side.totals(view, width) + side.own_welfare(view, width, min(height // 4, 8))
        foot, row = side.notes(view, width, self._on_items), self._row
        top += [Text()] if height > 30 else []
        room = height - len(top) - len(foot) - 1
        if self._on_items and row is not None:
            title, about = "Item", side.item(view, row, self.session.state.marks.get(row).get("flag"), width)
            listed = side.frontier_list(view, row, width, room - ITEM_LINES - 1)
            kept = ITEM_LINES
        elif view.activities and not self._on_items:
            place = self._activity_place
            title, about = "Activity", side.activity(view, view.activities[place], width)
            listed = side.activity_list(view, place, width, room - ACTIVITY_LINES - 1)
            kept = ACTIVITY_LINES
        else:
            return [*top, *foot]
        # A list starts on one line wherever the cursor is, so that it does not jump.
        about = shorten(about, kept if listed else room, width)
        top += [heading(title, width), *about, *[Text()] * (kept + 1 - len(about) if listed else 0), *listed]
        return [*top, *[Text()] * (height - len(top) - len(foot)), *foot]

    # Keys

    def idle_actions(self) -> tuple[str, ...]:
        of_plot = ("welfare.open", "welfare.layer", "welfare.quadrant", "welfare.frontier")
        if not self.plotted:
            return of_plot
        return (
            "welfare.tasks",
            "welfare.pick",
            "welfare.named",
            "welfare.clear",
            *(() if self.plotted.scored else of_plot),
        )

    def action_tasks(self) -> None:
        self._wants_tasks = self.plotted is not None or (self.view is None and not self._wants_tasks)
        self.reload()

    def action_state(self) -> None:
        if self.plotted:
            self.action_tasks()
        else:
            self.tasks.state()

    def _need_tasks(self) -> TaskValues:
        if self.plotted:
            raise InputError(
                f"That is for the list of tasks, which {self.session.key('welfare.tasks')} shows."
            )
        return self.tasks

    def action_pick(self) -> None:
        self._need_tasks().pick()

    def action_named(self) -> None:
        self._need_tasks().pick_named()

    def action_clear(self) -> None:
        self._need_tasks().clear()

    def action_items(self) -> None:
        if record := self._need_tasks().table.record:
            self.session.show_items(self.tasks.rows(), f"{record['level']} {record['name']}")

    def action_back(self) -> None:
        if not self.session.jobs.cancel_slow() and not self.tasks.unpick():
            back(self)

    def action_next(self) -> None:
        self._step("down")

    def action_previous(self) -> None:
        self._step("up")

    def _need_items(self) -> WelfareView:
        if not self.plotted:
            raise InputError(f"That is for the plot, which {self.session.key('welfare.tasks')} shows.")
        if not self.plotted.scored:
            raise InputError(f"No item has both welfare scores. {NEEDS_RANKINGS}")
        return self.plotted

    def action_layer(self) -> None:
        self._need_items()
        self._wants_items = not self._wants_items
        if self._on_items and (row := self._row) is not None:
            self.session.select(row)
        self.panel.show()

    def action_open(self) -> None:
        if not self.plotted:
            self.tasks.state()
        elif self._on_items:
            if (row := self._row) is not None:
                self.session.go_to_item(row)
        elif self.plotted.activities:
            audit, name = self.session.audit, self.plotted.activities[self._activity_place]["id"]

            def found(rows: Rows) -> None:
                if len(rows):
                    self.session.show_items(rows, f"ranks {name}")
                else:
                    self.session.notify(f"No item ranks {name}.")

            self.session.prepare(lambda: loading_on(audit, [name]), found, "Finding the items")

    def action_frontier(self) -> None:
        self.session.show_items(self._need_items().frontier, "frontier of the welfare axes")

    def action_quadrant(self) -> None:
        def chosen(name: str) -> None:
            self.session.set_filter(quadrant=name, rows=None, label="")
            self.session.run("pane.items")

        view, row = self._need_items(), self._row
        if self._on_items:
            current = None if row is None else view.table["quadrant"][row]
        else:
            current = view.activities[self._activity_place]["quadrant"]
        options = [
            Option(name, f"{look.QUADRANTS[name].symbol} {name}", counted(view.quadrant_items[name], "item"))
            for name in QUADRANTS
        ]
        self.session.ask(Choice("List the items of a quadrant", options, chosen, current=current))

    def action_raise(self) -> None:
        self._shift_threshold(THRESHOLD_STEP)

    def action_lower(self) -> None:
        self._shift_threshold(-THRESHOLD_STEP)

    def _shift_threshold(self, step: float) -> None:
        if not self.plotted:
            self.tasks.step(1 if step > 0 else -1)
            return
        policy = self.session.policy
        threshold = min(max(round(policy.threshold + step, 9), 1), 5)
        if threshold != policy.threshold:
            self.session.edit_policy(policy.replace(threshold=threshold))
