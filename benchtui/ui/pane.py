"""The base of the panes: compute a view in a worker, then show it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import ClassVar, Generic, TypeVar

import numpy as np
from textual.widget import Widget

from benchtui.benchmark.dataset import Rows
from benchtui.errors import InputError
from benchtui.notice import Notice
from benchtui.progress import Cancelled
from benchtui.ui.actions import FIRST_PANE, pane_module
from benchtui.ui.session import Session
from benchtui.ui.shell import chrome
from benchtui.ui.state import State, Topic
from benchtui.ui.widgets.panel import Lines

View = TypeVar("View")
Result = TypeVar("Result")


class Missing(Exception):
    """Raised by `compute` when the data lacks what the pane shows. `text` says which table would fill it."""

    def __init__(self, title: str, text: str) -> None:
        super().__init__(text)
        self.title, self.text = title, text


class Pane(Widget, Generic[View]):
    """A subclass gives `compose`, `compute`, `show`, and an `action_name` for each of its module's ACTIONS.

    A method named after a global action, such as `action_export` or `action_back`, replaces it here.
    """

    #: The changes that make the view out of date. The others reach `changed`.
    WATCHES: ClassVar[frozenset[Topic]] = frozenset({"audit"})
    #: Shown while `compute` runs, until it reports progress of its own.
    WORKING: ClassVar[str] = "Computing"
    #: Whether keys typed ahead wait for each new view, so that they act on the item they were meant for.
    KEYS_WAIT: ClassVar[bool] = False
    #: Global actions that lead the footer.
    FOOTER: ClassVar[tuple[str, ...]] = ()
    #: The codes of the warnings that matter most here, in order. Only the first is named on screen.
    LEADING_NOTICES: ClassVar[tuple[str, ...]] = ()

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(id=name)
        self.session = session
        #: None until the first `compute` ends, and after one fails.
        self.view: View | None = None
        self.notices: Sequence[Notice] = ()
        #: Shown in place of the pane while it has no view.
        self.trouble: Exception | None = None
        #: The widget that the movement keys go to.
        self.mover: Lines | None = None
        self._stale, self._in_front = True, False

    def compute(self, state: State) -> View:
        """Work out the view, in a worker. All work that grows with the number of items belongs here."""
        raise NotImplementedError

    def show(self, view: View) -> None:
        """Draw the view, on the UI thread, with `self.view` already set."""
        raise NotImplementedError

    def changed(self, topic: Topic) -> None:
        """Respond, while in front and with a view, to a change that is not in WATCHES."""

    def entered(self) -> None:
        """Respond to coming back to the front with a view that is still good."""
        self.changed("row")

    @property
    def room(self) -> tuple[int, int]:
        """The pane's width and height. Unlike `size`, they are right before its first layout."""
        width, height = self.app.size
        return width, max(height - chrome.header_height(width) - chrome.FOOT_HEIGHT, 0)

    def move(self, move: str) -> None:
        """Move by one of up, down, left, right, page_up, page_down, first and last."""
        if self.mover:
            self.mover.move(move)

    def picked(self) -> Rows:
        """The items that flag, note, copy and export mean by "selected"."""
        row = self.session.state.row
        return np.array([] if row is None else [row], np.intp)

    def listed(self) -> Rows | None:
        """The items that the pane lists, in its order, if it is a list of items."""
        return None

    def idle_actions(self) -> Collection[str]:
        """Name the actions that the view gives nothing to work on, so that the footer leaves them out."""
        return ()

    def main_actions(self) -> tuple[str, ...]:
        """Name the actions that the footer shows, as far as they fit."""
        own = (action.id for action in pane_module(self.id or FIRST_PANE).ACTIONS if action.footer)
        if self.view is None:
            return ()
        idle = self.idle_actions()
        return tuple(name for name in (*self.FOOTER, *own) if name not in idle)

    def reload(self) -> None:
        """Compute the view again: now, or when the pane next comes to the front."""
        self._stale = True
        if self._in_front:
            state = self.session.state
            self.session.jobs.drop(f"{self.id}/")
            self.session.jobs.start(
                f"{self.id}/view",
                lambda: self.compute(state),
                self._arrived,
                self._failed,
                label=self.WORKING,
            )

    def follow(
        self,
        name: str,
        work: Callable[[], Result],
        done: Callable[[Result], None],
        label: str = "Working",
        delay: float = 0,
    ) -> None:
        """Start slow work after the first paint. A reload, or a later call with this name, abandons it."""
        if self._in_front and not self.reloading:
            self.session.jobs.start(
                f"{self.id}/+{name}", work, done, self._follow_up_failed, label=label, delay=delay
            )

    @property
    def reloading(self) -> bool:
        return self.session.jobs.running(f"{self.id}/view")

    def set_notices(self, notices: Iterable[Notice]) -> None:
        """Set the pane's warnings. The header already says if the data is simulated, so that comes last."""
        places = {code: at - len(self.LEADING_NOTICES) for at, code in enumerate(self.LEADING_NOTICES)}
        places["simulated"] = 1
        self.notices = tuple(sorted(dict.fromkeys(notices), key=lambda notice: places.get(notice.code, 0)))
        self.session.repaint()

    @property
    def all_notices(self) -> tuple[Notice, ...]:
        """The store's warnings come first, in every pane."""
        return (*self.session.saved.notices, *self.notices)

    def on_change(self, topic: Topic) -> None:
        if topic in self.WATCHES:
            self.reload()
        elif self._in_front and self.view is not None:
            self.changed(topic)

    def activate(self) -> None:
        self._in_front = True
        if self._stale or self.view is None:
            self.reload()
        else:
            self.entered()

    def deactivate(self) -> None:
        self._in_front = False
        self._stale |= self.session.jobs.drop(f"{self.id}/")

    def _arrived(self, view: View) -> None:
        self.view, self.trouble, self._stale = view, None, False
        self.show(view)

    def _failed(self, error: Exception) -> None:
        # An old view would show numbers that the policy in force no longer gives.
        self.view, self.trouble, self.notices = None, error, ()
        if not isinstance(error, InputError | Missing | Cancelled):
            self.session.faults.append(error)

    def _follow_up_failed(self, error: Exception) -> None:
        self._stale = True
        self.session.fail(error)
