"""What the models on the leaderboard scored and answered, item by item."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchtui.audit.arrays import rows_of, spread
from benchtui.audit.derived import AuditContext, derived
from benchtui.benchmark.dataset import NO_RESPONSE, Dataset, Floats, Scores
from benchtui.notice import Notice
from benchtui.text import counted

#: By task and item, the 0-based option that counts as right.
Keys = Mapping[str, Mapping[str, int]]


class Correction(NamedTuple):
    row: int
    #: The new key, and any option with the same text. It is empty if the item has no such option.
    right: list[int]


def place_of(board: Scores, row: int) -> int | None:
    """Finds an item's position among the scored ones."""
    place = int(np.searchsorted(board.rows, row))
    return place if place < len(board.rows) and board.rows[place] == row else None


def options_of(dataset: Dataset, row: int) -> list[str]:
    choices = dataset.items["choices"][row] if "choices" in dataset.items else None
    return [] if choices is None else [(text or "").strip() for text in choices]


def same_options(options: list[str], key: int) -> list[int]:
    """Lists the options that say what the key says. Without their text, that is the key alone."""
    if not options:
        return [key]
    return [at for at, text in enumerate(options) if key < len(options) and text == options[key]]


def _corrections(dataset: Dataset, keys: Keys) -> Iterator[Correction]:
    """Leaves out items that the data lacks, and keys that the sources have already."""
    options = (option for items in keys.values() for option in items.values())
    stated = dataset.items.get_column("answer", default=None)
    for row, option in zip(rows_of(dataset, keys).tolist(), options, strict=True):
        if row >= 0 and (stated is None or stated[row] != option):
            yield Correction(row, same_options(options_of(dataset, row), option))


def rescored(dataset: Dataset, board: Scores, keys: Keys) -> Scores:
    """Scores the corrected items again from the responses. A model with none there has no score."""
    changes = [
        (place, right)
        for row, right in _corrections(dataset, keys)
        if right and board.per_item and (place := place_of(board, row)) is not None
    ]
    if not changes:
        return board
    values = board.values.copy()
    for place, right in changes:
        if board.responses is None or not board.responses.has_options[place]:
            values[place] = np.nan
        else:
            chosen = board.responses.chosen[place]
            values[place] = np.where(chosen == NO_RESPONSE, np.nan, np.isin(chosen, right))
    variants = {name: rescored(dataset, other, keys) for name, other in board.variants.items()}
    return replace(board, values=values, variants=variants)


@derived
def scores(audit: AuditContext) -> Scores | None:
    """The leaderboard's scores under the policy's corrected keys. Every number reads them from here."""
    board = audit.dataset.scores
    return board and rescored(audit.dataset, board, audit.policy.keys)


def key_notices(audit: AuditContext) -> list[Notice]:
    """Says where a corrected key could not be applied to every model."""
    before, after, notices = audit.dataset.scores, scores(audit), []
    corrections = list(_corrections(audit.dataset, audit.policy.keys))
    if unknown := sum(not right for _, right in corrections):
        text = f"The policy's keys name an option that the item lacks for {counted(unknown, 'item')}. "
        notices.append(
            Notice("unknown-keys", "corrected keys not applied", f"{text}Those keys are not used.")
        )
    if before and after and before is not after:
        places = [place for row, _ in corrections if (place := place_of(before, row)) is not None]
        if lost := int((np.isnan(after.values[places]) & ~np.isnan(before.values[places])).sum()):
            text = (
                f"Correcting keys left {counted(lost, 'score')} missing, not wrong: "
                "no chosen option was logged there to score again."
            )
            notices.append(Notice("not-rescored", f"{counted(lost, 'score')} could not be rescored", text))
        if (np.nan_to_num(before.values[places]) % 1).any():
            text = "Corrected items are scored 0 or 1 by the chosen option, where the sources graded them."
            notices.append(Notice("rescored-binary", "corrected items are scored 0 or 1", text))
    return notices


def unit_scores(board: Scores | None) -> Floats | None:
    """Gives per-item scores from 0 to 1. Another scale is mapped by its least and its most."""
    if board is None or not board.per_item or np.isnan(least := np.fmin.reduce(board.values, axis=None)):
        return None
    most = np.fmax.reduce(board.values, axis=None)
    return board.values if least >= 0 and most <= 1 else (board.values - least) / ((most - least) or 1)


@derived
def model_mean(audit: AuditContext) -> Floats | None:
    """By row, the item's mean score over the models that have one."""
    if (board := scores(audit)) is None:
        return None
    known = ~np.isnan(board.values)
    with np.errstate(invalid="ignore"):
        return spread(audit.dataset, board.rows, board.values.sum(axis=1, where=known) / known.sum(axis=1))
