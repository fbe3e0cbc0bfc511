"""The store's own thread: edits are saved one at a time, in the order they were made."""

import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any

from msgspec import Struct

from benchtui.benchmark.dataset import Dataset
from benchtui.benchmark.decisions import Decisions
from benchtui.errors import InputError
from benchtui.notice import Notice
from benchtui.policy.model import Policy
from benchtui.store.rankings import with_rankings
from benchtui.store.store import Store
from benchtui.ui.state import Marks

POLL_SECONDS = 1.0  # how soon another workbench's edits appear


class StoreContents(Struct, frozen=True):
    """What the file holds. A part that has not changed is the same object as before."""

    marks: Marks
    decisions: Decisions
    policy: Policy
    dataset: Dataset  # with the analysts' own rankings
    notices: tuple[Notice, ...]


class StoreTask(Struct, frozen=True):
    work: Callable[[Store], Any]
    done: Callable[[Any], None]
    #: False for a read, or for a place in a queue: the footer does not call these edits.
    edit: bool = True


#: Told of each request (None for others' edits), its result or error, and what the file then holds.
Report = Callable[[StoreTask | None, Any, StoreContents], object]


class Saver:
    def __init__(self, store: Store, dataset: Dataset, report: Report) -> None:
        self._store, self._report = store, report
        self._requests: SimpleQueue[StoreTask | None] = SimpleQueue()
        self._marks, self._rankings = store.marks(), store.rankings()
        self.saved = StoreContents(
            Marks.of(self._marks), store.in_force(), store.policy(), dataset, tuple(store.notices())
        )
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def submit(self, request: StoreTask) -> None:
        self._requests.put(request)

    def close(self) -> None:
        """Close the store, once the edits that were submitted are saved."""
        self._requests.put(None)
        if self._thread.is_alive():
            self._thread.join()
        self._store.close()

    def _serve(self) -> None:
        readable = True
        while True:
            try:
                request = self._requests.get(timeout=POLL_SECONDS)
            except Empty:
                readable = self._poll(readable)
                continue
            if request is None:
                return
            try:
                outcome = request.work(self._store)
                self._read()
            except Exception as error:
                outcome = error
            self._report(request, outcome, self.saved)

    def _poll(self, was_readable: bool) -> bool:
        try:
            if edits := self._store.refresh():
                self._read()
                self._report(None, edits, self.saved)
        except InputError as error:
            if was_readable:  # said once, not every second
                self._report(None, error, self.saved)
            return False
        return True

    def _read(self) -> None:
        store, marks, dataset = self._store, self.saved.marks, self.saved.dataset
        if (frame := store.marks()) is not self._marks:
            self._marks, marks = frame, Marks.of(frame)
        if (rankings := store.rankings()) is not self._rankings:
            self._rankings, dataset = rankings, with_rankings(store.dataset, rankings)
        self.saved = StoreContents(marks, store.in_force(), store.policy(), dataset, tuple(store.notices()))
