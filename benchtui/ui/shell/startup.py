"""Opens the sources in a thread, so that it overlaps with importing Textual. Imports nothing heavy."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from benchtui import progress
from benchtui.ui.shell.chosen_options import Chosen

if TYPE_CHECKING:
    from benchtui.api import Audit
    from benchtui.store.store import Store

#: Above this many items, the first rows are shown before anything is computed for them.
LARGE = 100_000


class Workspace(NamedTuple):
    audit: "Audit"
    store: "Store"
    policy_origin: str = ""


#: Opens the sources, with the options that the user chose on screen.
Open = Callable[[Chosen], Workspace]


class Opening(Future[Workspace]):
    label = "Opening the sources"
    share: float | None = None
    chosen = Chosen()
    _work: Open
    _thread: threading.Thread

    @classmethod
    def start(cls, work: Open, chosen: Chosen | None = None) -> "Opening":
        opening = cls()
        opening._work, opening.chosen = work, chosen or Chosen()
        opening._thread = threading.Thread(target=opening._run, daemon=True)
        opening._thread.start()
        return opening

    def again(self, chosen: Chosen) -> "Opening":
        return self.start(self._work, chosen)

    def finish(self, patience: float) -> bool:
        """Wait a little for the thread. Returns whether it has ended."""
        self._thread.join(patience)
        return not self._thread.is_alive()

    def _on_progress(self, label: str, done: float, total: float | None) -> None:
        if self.cancelled():
            raise progress.Cancelled
        self.label, self.share = label, done / total if total else None

    def _run(self) -> None:
        try:
            with progress.listening(self._on_progress):
                opened = self._work(self.chosen)
        except Exception as error:
            if not self.cancelled():
                self.set_exception(error)
            return
        if not self.cancelled():
            self.set_result(opened)


def begin_table(opening: Future[Workspace]) -> None:
    """Compute a small item table while the screen is set up. The pane does slow work, with progress."""
    from benchtui.audit.items.table import item_table

    if opening.cancelled() or opening.exception():
        return
    audit = opening.result().audit
    dataset = audit.dataset
    if dataset.items.height <= LARGE // 2 and not (dataset.seed_panel or dataset.effort_panel):
        with suppress(Exception):  # the pane meets it again, and says it
            item_table(audit)
