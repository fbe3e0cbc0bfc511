"""Logs opened as a source, with no import step."""

import atexit
import shutil
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from tempfile import mkdtemp

from msgspec import Struct

from benchtui.benchmark.dataset import SourceNote
from benchtui.files import unwritable
from benchtui.sources.logs import find
from benchtui.sources.logs.importer import import_logs
from benchtui.sources.logs.responses import NO_ROOM
from benchtui.sources.manifest import MANIFEST_NAME
from benchtui.text import listed

FILES_LOOKED_AT = 200


class OpenedLogs(Struct, frozen=True):
    #: What `import` would write, in a private folder that lasts until the process ends.
    folder: Path
    #: The account of opening, under the user's paths.
    notes: list[SourceNote]
    #: Files among the logs that no harness wrote.
    others: list[Path]


def holds_logs(path: Path) -> bool:
    """Whether this is a log, a harness's file that goes with one, or a folder with one below it.

    A folder that has a manifest is a source already, whatever it holds.
    """
    if not path.is_dir():
        return path.is_file() and (find.is_log(path) or (find.is_companion(path) and holds_logs(path.parent)))
    inside = islice(find.walk(path), FILES_LOOKED_AT)
    return not (path / MANIFEST_NAME).is_file() and any(
        reader or (each.is_file() and find.is_log(each)) for each, _, reader in inside
    )


def open_logs(paths: Sequence[Path], metric: str | None = None, ignore_totals: bool = False) -> OpenedLogs:
    """Import the logs into a temporary folder. Nothing is written beside them."""
    try:
        scratch = mkdtemp(prefix="benchtui-")
    except OSError as error:
        raise unwritable("a temporary folder", error, NO_ROOM) from error
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    first = paths[0].resolve()
    folder = Path(scratch, (first.name if first.is_dir() else first.parent.name) or "logs")
    summary = import_logs(
        paths,
        folder,
        metric=metric,
        ignore_totals=ignore_totals,
        metric_option="--map score=",
        totals_option="--map total=none",
    )
    where = listed([str(path) for path in paths])
    read = "; ".join([f"{summary.logs_read()}{summary.scored_by('scores')}", *summary.notes])
    warnings = [*summary.warnings, *(f"Skipped: {message}" for message in summary.read.broken.values())]
    notes = [SourceNote(where, "read", read), *(SourceNote("", "warning", text) for text in warnings)]
    return OpenedLogs(folder, notes, summary.read.foreign)
