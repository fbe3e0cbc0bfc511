"""Item ids in the form that lm-evaluation-harness takes for --samples: {"task": [0, 3, 6]}.

The harness runs the whole of a task that the file leaves out or gives an empty list. So no file can say
"none of this task", and such a task has to be left out of --tasks.
"""

import json
from pathlib import Path
from typing import Literal

import polars as pl

from benchtui import files
from benchtui.dataset import KEY
from benchtui.errors import InputError
from benchtui.notice import Notice
from benchtui.sources.formats.raw_table import listed
from benchtui.store.marks import FLAGGED
from benchtui.text import counted

_POSITION = r"^(?:0|[1-9][0-9]{0,17})$"


def pick(table: pl.DataFrame, which: Literal["flagged", "unflagged"]) -> pl.DataFrame:
    """What a benchmark keeps is every item that is not flagged, whether or not anyone has looked at it."""
    flagged = pl.col("flag").eq_missing(FLAGGED)
    return table.filter(flagged if which == "flagged" else ~flagged)


def samples_text(chosen: pl.DataFrame, everything: pl.DataFrame) -> tuple[str, list[Notice]]:
    """The JSON for the `chosen` items, and what its user must know. `everything` has all the items."""
    if chosen.is_empty():
        raise InputError(
            "No item is chosen, and lm-evaluation-harness would take an empty list to mean all of them. "
            "Flag some items, or widen the filter."
        )
    if (odd := chosen.filter(~pl.col("item").str.contains(_POSITION))).height:
        task, item = odd.select(KEY).row(0)
        raise InputError(
            f"--samples takes positions in a task (0, 1, 2 and so on), but {task} has the id {item!r}. "
            "Export another format, or number the items by the harness's doc_id."
        )
    ids = dict(chosen.group_by("task").agg(pl.col("item").cast(pl.Int64).sort()).iter_rows())
    lines = [f"  {json.dumps(task)}: {json.dumps(ids[task])}" for task in sorted(ids)]
    only_flagged = chosen["flag"].eq_missing(FLAGGED).all()
    return "{\n" + ",\n".join(lines) + "\n}\n", _notices(sorted(ids), everything, only_flagged)


def _notices(tasks: list[str], everything: pl.DataFrame, only_flagged: bool) -> list[Notice]:
    last = pl.col("item").cast(pl.Int64, strict=False).max()
    sizes = everything.group_by("task").agg(gaps=last + 1 - pl.len()).sort("task")
    present, notices = pl.col("task").is_in(tasks), []
    if (empty := sizes.filter(~present)).height:
        text = (
            f"The list has no item of {counted(empty.height, 'task')} ({listed(empty['task'], 4)}). "
            "lm-evaluation-harness runs an unlisted task in full, so give --tasks only the file's keys."
        )
        notices.append(Notice("tasks-left-out", "leave unlisted tasks out of --tasks", text))
    if not only_flagged and (partial := sizes.filter(present, pl.col("gaps") > 0)).height:
        text = (
            f"The sources lack at least {counted(int(partial['gaps'].sum()), 'item')} of "
            f"{listed(partial['task'], 4)}, which a run with this list skips too. "
            "To keep them, add a source that lists every item, such as the item text."
        )
        notices.append(Notice("ids-missing", "the sources lack some ids", text))
    return notices


def export_samples(table: pl.DataFrame, which: Literal["flagged", "unflagged"], path: Path) -> list[Notice]:
    """`table` is the whole item table, with marks. The file has no room for the notices: show them."""
    text, notices = samples_text(pick(table, which), table)
    files.write_text(path, text)
    return notices
