"""Work off the UI thread. A job has a name, and a newer job of that name replaces it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, TypeVar

from benchtui import progress

Result = TypeVar("Result")
Failed = Callable[[Exception], None]

QUIET = 0.3  # seconds; quicker work shows no progress, and Esc does not count it as running


@dataclass(eq=False)
class Job:
    name: str
    work: Callable[[], Any]
    done: Callable[[Any], None]
    failed: Failed
    label: str
    cancellable: bool
    delay: float
    share: float | None = None
    started: float = field(default_factory=monotonic)
    dropped: threading.Event = field(default_factory=threading.Event)

    def on_progress(self, label: str, done: float, total: float | None) -> None:
        if self.dropped.is_set():
            raise progress.Cancelled
        self.label, self.share = label, done / total if total else None


class Jobs:
    """Runs jobs for the UI thread, where `done` and `failed` run too, and never for a dropped job."""

    def __init__(self, post: Callable[..., object], failed: Failed, changed: Callable[[], None]) -> None:
        self._post, self._failed, self._changed = post, failed, changed
        self._wanted: dict[str, Job] = {}
        self._threads: dict[str, threading.Thread] = {}

    def start(
        self,
        name: str,
        work: Callable[[], Result],
        done: Callable[[Result], None],
        failed: Failed | None = None,
        *,
        label: str = "Working",
        cancellable: bool = True,
        delay: float = 0,
        last: bool = False,
    ) -> None:
        """Start a job. If it is replaced within `delay` seconds, its work never begins.

        With `last`, it waits until no other job is running.
        """
        self._drop(name)
        job = self._wanted[name] = Job(name, work, done, failed or self._failed, label, cancellable, delay)
        # Otherwise it waits its turn, so that a held key cannot pile up threads.
        if not (self._threads if last else name in self._threads):
            self._launch(job)
        self._changed()

    def drop(self, prefix: str = "") -> bool:
        """Abandon, in silence, the jobs whose names start so. Returns whether there were any."""
        names = [name for name in self._wanted if name.startswith(prefix)]
        for name in names:
            self._drop(name)
        return bool(names)

    def cancel_slow(self) -> bool:
        """Stop what the user can see running. Each job's `failed` is given a Cancelled."""
        slow = [job for job in self.slow() if job.cancellable]
        for job in slow:
            self._drop(job.name)
            job.failed(progress.Cancelled())
        self._changed()
        return bool(slow)

    def slow(self) -> list[Job]:
        begun = (job for job in self._wanted.values() if job.name in self._threads)
        return [job for job in begun if monotonic() - job.started >= QUIET]

    def running(self, prefix: str) -> bool:
        return any(name.startswith(prefix) for name in self._wanted)

    @property
    def busy(self) -> bool:
        return bool(self._wanted)

    def stop(self, patience: float) -> bool:
        """Abandon everything. Returns whether every thread has ended."""
        self.drop()
        deadline = monotonic() + patience
        for thread in self._threads.values():
            thread.join(max(deadline - monotonic(), 0))
        return not any(thread.is_alive() for thread in self._threads.values())

    def _drop(self, name: str) -> None:
        if job := self._wanted.pop(name, None):
            job.dropped.set()

    def _launch(self, job: Job) -> None:
        thread = self._threads[job.name] = threading.Thread(target=self._run, args=[job], daemon=True)
        thread.start()

    def _run(self, job: Job) -> None:
        try:
            with progress.listening(job.on_progress):
                result = None if job.dropped.wait(job.delay) else job.work()
        except Exception as error:
            self._post(self._finish, job, job.failed, error)
        except BaseException as panic:  # how Polars reports a fault of its own
            self._post(self._finish, job, job.failed, RuntimeError(repr(panic)))
        else:
            self._post(self._finish, job, job.done, result)

    def _finish(self, job: Job, deliver: Callable[[Any], None], outcome: object) -> None:
        del self._threads[job.name]
        if not job.dropped.is_set():
            del self._wanted[job.name]
            try:
                deliver(outcome)
            except Exception as error:  # a fault in showing one result must not end the session
                self._failed(error)
        elif successor := self._wanted.get(job.name):
            self._launch(successor)
        if self._wanted and not self._threads:
            self._launch(next(iter(self._wanted.values())))
        self._changed()
