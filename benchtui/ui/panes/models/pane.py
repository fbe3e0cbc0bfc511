"""Three lists, each opening from the one before: models, their tasks, and their items."""

from collections.abc import Collection
from functools import partial

import numpy as np
import polars as pl
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from benchtui.audit.models.profiles import items_of
from benchtui.audit.models.two_models import model_pair
from benchtui.benchmark.dataset import Rows
from benchtui.errors import InputError
from benchtui.text import counted, score
from benchtui.ui.item import cards
from benchtui.ui.pane import Missing, Pane
from benchtui.ui.panes.models import drawing, profile
from benchtui.ui.panes.models.view import Reading, Subject, View, build, reading, with_unanswered
from benchtui.ui.panes.ranks.cells import NO_SCORES
from benchtui.ui.render import scrolling_columns
from benchtui.ui.state import State
from benchtui.ui.widgets.dialogs import Choice, Option, Reader
from benchtui.ui.widgets.layout import heading
from benchtui.ui.widgets.panel import TextPanel
from benchtui.ui.widgets.table import FrameTable

ROOMY = (150, 34)  # from this size, the tasks and the items are on screen at once
TASKS_WIDTH = 76  # beside the items


class ModelsPane(Pane[View]):
    DEFAULT_CSS = """
    ModelsPane { padding-left: 1; }
    ModelsPane FrameTable, ModelsPane #lists { height: 1fr; }
    ModelsPane #by-task, ModelsPane #by-item { width: 1fr; }
    ModelsPane #by-task { margin-right: 1; }
    ModelsPane .title { height: 1; }
    ModelsPane #head, ModelsPane #profile, ModelsPane #reading { padding-right: 1; }
    """
    WORKING = "Reading the models' results"
    KEYS_WAIT = True

    def compose(self) -> ComposeResult:
        self._open: tuple[str, ...] = ()  # none, one model or two
        self._picked: str | None = None  # the first of two, until the second is
        self._on_items = False
        self._reading: Reading | None = None
        self.head = TextPanel(lambda width, _: self._head(width), id="head")
        self._profiles = pl.DataFrame()
        self.profile = TextPanel(self._draw_profile, id="profile")
        self.models = FrameTable(lambda _: self._moved(), lambda _: self.session.run("models.open"))
        self.tasks = FrameTable(lambda _: self._list_items(0), lambda _: self.session.run("models.open"))
        self.items = FrameTable(lambda _: self._read(), lambda _: self.session.run("models.open"))
        self.titles = [TextPanel(draw, classes="title") for draw in (self._tasks_title, self._items_title)]
        self.by_task = Vertical(self.titles[0], self.tasks, id="by-task")
        self.by_item = Vertical(self.titles[1], self.items, id="by-item")
        self.lists = Horizontal(self.by_task, self.by_item, id="lists")
        self.preview = TextPanel(self._draw_item, id="reading")
        self.models.frozen, self.items.empty = 2, "There are none."
        yield from (self.head, self.models, self.profile, self.lists, self.preview)

    def compute(self, state: State) -> View:
        if state.audit.dataset.scores is None:
            raise Missing("No model scores", NO_SCORES)
        try:
            return build(state.audit, self._open)
        except InputError:  # an edit has left the two with nothing in common
            return build(state.audit, ())

    def show(self, view: View) -> None:
        self._open = view.subject.models if view.subject else ()
        self.set_notices(view.notices)
        self._list_models(view.profiles)
        if not view.subject and (scores := view.audit.dataset.scores) and scores.responses:
            self.follow("blanks", lambda: with_unanswered(view), self._list_models, "Reading the responses")

    def _list_models(self, profiles: pl.DataFrame) -> None:
        self._profiles = profiles
        self._fill()

    def _moved(self) -> None:
        self.profile.show()
        self.session.repaint()

    def on_resize(self) -> None:
        self._fill()

    def entered(self) -> None:
        self._read()

    @property
    def _subject(self) -> Subject | None:
        return self.view.subject if self.view else None

    @property
    def _several_tasks(self) -> bool:
        return self._subject is not None and self._subject.tasks.frame.height > 2  # one row is the total

    @property
    def _roomy(self) -> bool:
        return self.app.size.width >= ROOMY[0] and self.app.size.height >= ROOMY[1]

    def _fill(self) -> None:
        if self.view is None:
            return
        width = self.app.size.width - 2
        self.models.show(self._profiles, profile.columns(self._profiles, self._picked, width))
        if subject := self._subject:
            columns = scrolling_columns(subject.tasks, TASKS_WIDTH if self._roomy else width)
            self.tasks.show(subject.tasks.frame, columns)
            self._list_items()
        self._arrange()

    def _list_items(self, cursor: int | None = None) -> None:
        """List the items of the task under the cursor."""
        if (subject := self._subject) and (record := self.tasks.record):
            frame, task = subject.items.frame, record["task"]
            order = None if task is None else (frame["task"] == task).arg_true().to_numpy().astype(np.intp)
            width = self.app.size.width - (TASKS_WIDTH if self._roomy else 0)
            columns = scrolling_columns(subject.items, width)
            several = task is None and self._several_tasks
            self.items.show(frame, columns if several else columns[1:], cursor, order)
            self.titles[1].show()
            self._read()

    def _arrange(self) -> None:
        """Show the lists that fit, and light the one that the keys move."""
        opened, roomy, (width, height) = self._subject is not None, self._roomy, self.app.size
        self.models.display = self.profile.display = not opened
        self.lists.display = opened
        below = profile.height(self._profiles)
        self.models.styles.height = listed = max(min(self.models.count + 2, self.room[1] - 1 - below), 3)
        self.profile.styles.height = max(self.room[1] - 1 - listed, 0)
        on_tasks = self._several_tasks and not self._on_items  # with one task, its items stand in its place
        self.by_task.display = on_tasks or (roomy and self._several_tasks)
        self.by_item.display = roomy or not on_tasks
        self.by_task.styles.width = TASKS_WIDTH if roomy else "1fr"
        self.preview.display = opened and (roomy or self._on_items)
        self.preview.styles.height = height * 2 // 5 if roomy else height // 2
        self.head.styles.height = len(self._head(width - 2))
        self.mover = (self.tasks if on_tasks else self.items) if opened else self.models
        for table in (self.tasks, self.items):
            table.set_active(table is self.mover)
        for panel in (self.head, self.profile, *self.titles):
            panel.show()
        self.session.repaint()

    def _read(self) -> None:
        """Fetch the item under the cursor."""

        def arrived(item: Reading) -> None:
            self._reading = item
            self.preview.show()

        view, record, self._reading = self.view, self.items.record, None
        if view and view.subject and record:
            models, row = view.subject.models, record["row"]
            self.follow("item", lambda: reading(view.audit, models, row), arrived, "Reading the responses")
            if self.mover is self.items:
                self.session.select(row)
        else:
            self.preview.show()

    # Drawing

    def _head(self, width: int) -> list[Text]:
        if self.view is None:
            return []
        if subject := self._subject:
            return drawing.summary(subject, width, self._roomy or not self._on_items)
        count = self.view.profiles.height
        return [heading(counted(count, "model"), width, "and what sets each apart" if count > 1 else "")]

    def _draw_profile(self, width: int, height: int) -> list[Text]:
        if (record := self.models.record) is None:
            return []
        spare = height - profile.height(self._profiles)
        return profile.lines(record, self.models.count > 1, self._picked, self.session.key, width, spare)

    def _tasks_title(self, width: int, height: int) -> list[Text]:
        return [heading(self._subject.tasks.title, width - 1)] if self._subject else []

    def _items_title(self, width: int, height: int) -> list[Text]:
        return [heading(self._label, width - 1, f"{self.items.count:,}")] if self._subject else []

    @property
    def _label(self) -> str:
        assert self._subject
        task = (self.tasks.record or {}).get("task")
        return f"{self._subject.items.title} in {task}" if task else self._subject.items.title

    def _draw_item(self, width: int, height: int) -> list[Text]:
        if self._subject is None or self._reading is None:
            return []
        return drawing.item_lines(self._subject, self._reading, width, height)

    # Keys

    def idle_actions(self) -> Collection[str]:
        alone = ["models.compare", "models.find"] if self.models.count < 2 else []
        if self._subject is None:
            return [*alone, "models.read", *([] if self._own_items() else ["models.items"])]
        return [*alone, "models.find"] if self._on_items else [*alone, "models.find", "models.read"]

    def listed(self) -> Rows | None:
        if self._subject is None:
            return None
        rows: Rows = self.items.frame["row"].to_numpy().astype(np.intp)
        return rows if self.items.order is None else rows[self.items.order]

    def picked(self) -> Rows:
        record = self.items.record if self.mover is self.items else None
        return np.array([record["row"]] if record else [], np.intp)

    def _go(self, *models: str) -> None:
        self._open, self._picked, self._on_items, self.tasks.cursor, self.items.cursor = (
            models,
            None,
            False,
            0,
            0,
        )
        self.reload()

    def _compare(self, first: str, second: str) -> None:
        """A pair with nothing in common is refused before the screen changes."""
        audit = self.session.audit
        self.session.prepare(
            lambda: model_pair(audit, first, second), lambda _: self._go(first, second), "Comparing the two"
        )

    def _focus(self, on_items: bool) -> None:
        self._on_items = on_items
        self._arrange()
        self._read()

    def action_open(self) -> None:
        if self._subject is None and self._picked:
            self.action_compare()
        elif self._subject is None:
            self._go(self.models.frame["model"][self.models.cursor])
        elif not self._on_items:
            self._focus(True)
        elif record := self.items.record:
            self.session.go_to_item(record["row"])

    def action_compare(self) -> None:
        if self.models.count < 2:
            raise InputError("There is only one model, so there is none to compare it with.")
        if self._open:
            first = self._open[0]
            others = self._options(self.models.frame.filter(pl.col("model") != first))
            self.session.ask(
                Choice(f"Compare {first} with", others, partial(self._compare, first), search=True)
            )
            return
        model = self.models.frame["model"][self.models.cursor]
        if self._picked and self._picked != model:
            self._compare(self._picked, model)
        else:
            self._picked = None if self._picked else model
            self._fill()

    def action_focus(self) -> None:
        if self._subject:
            self._focus(not self._on_items)

    def action_back(self) -> None:
        if self.session.jobs.cancel_slow():
            return
        if self._subject and self._on_items:
            self._focus(False)
        else:
            self._go()

    @staticmethod
    def _options(means: pl.DataFrame) -> list[Option]:
        return [
            Option(model, model, "" if mean is None else score(mean)) for model, mean, *_ in means.iter_rows()
        ]

    def action_find(self) -> None:
        def jump(model: str) -> None:
            self.models.go_to(self.models.frame["model"].index_of(model) or 0)
            if self._open:
                self._go(model)

        self.session.ask(Choice("Find a model", self._options(self.models.frame), jump, search=True))

    def action_read(self) -> None:
        view, subject, record = self.view, self._subject, self.items.record
        if not (view and subject and record):
            raise InputError("There is no item to read. Open a model first.")

        def arrived(item: Reading) -> None:
            self.session.ask(Reader(cards.name(item.record), partial(drawing.item_lines, subject, item)))

        self.session.prepare(lambda: reading(view.audit, subject.models, record["row"]), arrived, "Reading")

    def _own_items(self) -> list[Option]:
        """The kinds of item that set the model under the cursor apart."""
        record = self.models.record or {}
        return [
            Option(kind, f"Items {words}", f"{record[kind]:,}")
            for kind, (_, words) in profile.KINDS.items()
            if record.get(kind)
        ]

    def _list_own_items(self, model: str, kind: str) -> None:
        session, audit = self.session, self.session.audit
        show = partial(session.show_items, label=f"{model}: items {profile.KINDS[kind][1]}")
        session.prepare(lambda: items_of(audit, model, kind), show, "Finding the items")

    def action_items(self) -> None:
        if self._subject is None and (options := self._own_items()):
            model = self.models.frame["model"][self.models.cursor]
            self.session.ask(Choice(model, options, partial(self._list_own_items, model)))
            return
        if (rows := self.listed()) is None or not len(rows):
            raise InputError("There are no items to list. Open a model first.")
        self.session.show_items(rows, f"{self._label}: {' and '.join(self._open)}")
