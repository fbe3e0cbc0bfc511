"""The progress line on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from benchtui import progress
from benchtui.text import one_line


@contextmanager
def show_progress() -> Iterator[None]:
    """Draw what the block reports, if standard error is a terminal. Print results after the block."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    words = TextColumn("{task.description}", markup=False)
    columns = words, BarColumn(20), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as line:
        line.add_task("", total=None)
        (task,) = line.tasks

        def listener(label: str, done: float, total: float | None) -> None:
            # Progress.update cannot go back to an unknown total, and stops the clock when a stage ends.
            task.description, task.completed, task.total = one_line(label), done, total or None

        with progress.listening(listener):
            yield
