"""One item's runs: which passed, and which to read."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from msgspec import Struct

from benchtui.audit.derived import AuditContext
from benchtui.audit.items.one_item import model_scores
from benchtui.audit.revised import place_of, scale, scores
from benchtui.benchmark.answers import is_solved
from benchtui.benchmark.runs import Runs
from benchtui.benchmark.transcript import Turn
from benchtui.errors import InputError
from benchtui.sources.transcripts.read import TranscriptReader

NO_TRANSCRIPTS = "No run has a transcript. Open the agents' own folders, or give a table a transcript column."


class Run(Struct, frozen=True):
    """The fields after `passed` are those of `benchmark.runs.FIELDS`, and None where the source lacks one."""

    model: str
    trial: int
    score: float | None  # under the corrected key, or as it was logged if it cannot be regraded
    passed: bool
    outcome: str | None = None
    graded: bool | None = None
    exception: str | None = None
    feedback: str | None = None
    usd: float | None = None
    seconds: float | None = None
    steps: float | None = None
    transcript: str | None = None

    @property
    def is_ungraded(self) -> bool:
        return self.graded is False or self.score is None


def runs_table(audit: AuditContext) -> Runs | None:
    return audit.dataset.scores.runs if audit.dataset.scores else None


def has_transcripts(audit: AuditContext) -> bool:
    return (runs := runs_table(audit)) is not None and "transcript" in runs.fields


def item_runs(audit: AuditContext, row: int) -> list[Run]:
    """The runs by trial, with the best model over all the items first. It reads from disk."""
    board, runs, ends = scores(audit), runs_table(audit), scale(audit)
    if board is None or board.runs is None or runs is None or ends is None:
        return []
    fields = [name for name in Run.__struct_fields__ if name in runs.fields]
    found = runs.logged.fetch(pl.col("row") == row, *fields)
    if row in board.runs.rescored_rows:
        found = found.update(board.runs.fetch(pl.col("row") == row))
    found = found.drop("row").with_columns(pl.col("score").fill_nan(None))
    passed = np.zeros(found.height, np.bool_)
    if (place := place_of(board, row)) is not None:
        passed = is_solved(ends.merit(found["score"].to_numpy()[None], np.array([place]))[0])
    ranked = model_scores(audit, row)
    rank = {model: at for at, (model, _) in enumerate(ranked.scores if ranked else [])}
    listed = [Run(**each) for each in found.with_columns(passed=passed).iter_rows(named=True)]
    return sorted(listed, key=lambda run: rank.get(run.model, len(rank)))


def readable_runs(audit: AuditContext, row: int) -> list[Run]:
    """The item's runs that have a transcript. Raises InputError if none has."""
    if not has_transcripts(audit):
        raise InputError(NO_TRANSCRIPTS)
    if not (runs := [run for run in item_runs(audit, row) if run.transcript]):
        raise InputError("No run of this item has a transcript.")
    return runs


def first_to_read(runs: Sequence[Run]) -> Run:
    """The best model's failure says the most about a task."""
    return min(runs, key=lambda run: (run.passed, run.is_ungraded))


def counterpart(runs: Sequence[Run], run: Run) -> Run:
    """A run that went the other way. One of the same model differs by chance alone, so it is preferred."""
    if not (others := [each for each in runs if each.passed != run.passed]):
        raise InputError(
            f"No run of this item with a transcript {'failed' if run.passed else 'passed'}, so there is none "
            "to set beside it."
        )
    return min(others, key=lambda other: (other.is_ungraded, other.model != run.model))


def contrasting_pair(runs: Sequence[Run]) -> tuple[Run, Run]:
    """A passing run and a failing one, of one model if any did both."""
    passing = {run.model for run in runs if run.passed}
    failed = min(runs, key=lambda run: (run.passed, run.is_ungraded, run.model not in passing))
    return counterpart(runs, failed), failed


def read_turns(audit: AuditContext, run: Run) -> list[Turn]:
    """The run's transcript, and then what its result says of how it ended."""
    turns = TranscriptReader(audit.dataset.sources).turns(run.transcript or "")
    return [*turns, *ending(run.exception, run.feedback, run.passed)] or [Turn("end", "It has no turns.")]


def ending(exception: str | None, feedback: str | None, passed: bool = False) -> list[Turn]:
    said = [
        Turn("end", exception or "", "exception", True),
        Turn("end", feedback or "", "grader", not passed),
    ]
    return [turn for turn in said if turn.text]
