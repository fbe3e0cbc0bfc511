"""What the model said on each item, kept compactly until the score table is written."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from os import SEEK_END
from string import ascii_uppercase
from typing import IO

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchtui.files import unwritable
from benchtui.sources.logs import content
from benchtui.sources.logs.choice_metrics import NO_OPTION, Options, chosen_options, probabilities
from benchtui.sources.logs.model import Item, Response, TaskLog

NO_ROOM = "Set TMPDIR to a folder that is writable and has room."
_LETTERS = pl.Series([*ascii_uppercase, None])


class SpooledTexts(msgspec.Struct, frozen=True):
    """A log's free-text answers, which wait in a file because all the logs' may not fit in memory."""

    file: IO[bytes]
    start: int
    size: int

    @classmethod
    def write(cls, file: IO[bytes], texts: Sequence[str | None]) -> "SpooledTexts":
        try:
            return cls(file, file.seek(0, SEEK_END), file.write(msgspec.msgpack.encode(texts)))
        except OSError as error:
            raise unwritable("a temporary file", error, NO_ROOM) from error

    def read(self) -> list[str | None]:
        self.file.seek(self.start)
        return msgspec.msgpack.decode(self.file.read(self.size), type=list[str | None])


class Responses(msgspec.Struct, frozen=True):
    """One response an item. Options are numbered as in the items table, whatever their order in the log."""

    options: NDArray[np.int8]
    #: Items by options, with NaN after an item's last option.
    probabilities: NDArray[np.float32] | None
    texts: SpooledTexts | None

    @property
    def columns(self) -> list[str]:
        """The columns of the score table that these fill."""
        answered = self.texts or (self.options != NO_OPTION).any()
        held = {"response": answered, "option_probs": self.probabilities is not None}
        return [name for name, is_held in held.items() if is_held]

    @property
    def text_bytes(self) -> int:
        return self.texts.size if self.texts else 0


def keep_responses(
    log: TaskLog, metric: str, members: NDArray[np.intp], listed: Sequence[Item], spool: IO[bytes]
) -> Responses | None:
    """The responses that a metric scored.

    `members` has an entry for each row of the log: its place among the scored items, or -1. `listed` has each
    row's item as the items table holds it.
    """
    shares = None
    if log.logprobs is not None:
        shares = np.where(log.logprobs == -np.inf, np.nan, probabilities(log.logprobs)).astype(np.float32)
    texts: list[str | None] = []
    if (logged := log.responses.get(metric, log.responses.get(None))) is not None:
        said = list(map(_as_option, logged, log.items))
        options = np.array([each if isinstance(each, int) else NO_OPTION for each in said], np.intp)
        texts = [each if isinstance(each, str) else None for each in said]
    elif log.logprobs is not None:
        options = chosen_options(log, log.logprobs, metric)
    else:
        return None
    if listed != log.items:
        _reorder(options, shares, log.items, listed)
    for row in np.flatnonzero(options >= len(ascii_uppercase)).tolist():  # past Z, it goes by its text
        texts = texts or [None] * len(options)
        texts[row], options[row] = dict(enumerate(listed[row].choices or ())).get(options[row]), NO_OPTION
    rows = np.flatnonzero(members >= 0) if log.repeats is None else _commonest(options, texts, members)
    rows = rows[np.argsort(members[rows])]
    return Responses(
        options[rows].astype(np.int8),
        None if shares is None else shares[rows],
        SpooledTexts.write(spool, [texts[row] for row in rows]) if any(texts) else None,
    )


def _as_option(response: Response, item: Item) -> Response:
    if not isinstance(response, str):
        return response if response is not None and 0 <= response < 2**31 else None
    option = content.gold_index(response, item.choices, letters_first=True)
    return (response.strip() or None) if option is None else option


def _reorder(
    options: Options, shares: NDArray[np.float32] | None, own: Sequence[Item], listed: Sequence[Item]
) -> None:
    """Renumber the options of items that this log shuffled."""
    for row, (item, other) in enumerate(zip(own, listed, strict=True)):
        if not item.choices or not other.choices or item.choices == other.choices:
            continue
        places = content.option_places(item.choices, other.choices)
        options[row] = dict(enumerate(places)).get(options[row], NO_OPTION)
        if shares is not None:
            moved = np.full_like(shares[row], np.nan)
            if len(places) <= len(moved):
                moved[places] = shares[row, : len(places)]
            shares[row] = moved


def _commonest(options: Options, texts: Sequence[str | None], members: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each item, the first of its repeats that gave its commonest answer."""
    said = list(zip_longest(options.tolist(), texts))
    repeats: dict[int, list[int]] = defaultdict(list)
    for row in np.flatnonzero(members >= 0).tolist():
        repeats[members[row]].append(row)
    chosen = []
    for rows in repeats.values():
        counts = Counter(said[row] for row in rows if said[row] != (NO_OPTION, None))
        chosen.append(max(rows, key=lambda row: counts[said[row]]))
    return np.array(chosen, np.intp)


def response_columns(logs: Sequence[tuple[Responses | None, int]]) -> list[pl.Series]:
    """`response` and `option_probs` for consecutive logs, each given with its number of items."""
    ends = np.cumsum([count for _, count in logs])
    width = max((r.probabilities.shape[1] for r, _ in logs if r and r.probabilities is not None), default=1)
    options, shares = np.full(ends[-1], NO_OPTION), np.full((ends[-1], width), np.nan, np.float32)
    texts: list[str | None] = []
    for (kept, count), end in zip(logs, ends, strict=True):
        texts += kept.texts.read() if kept and kept.texts else [None] * count
        if kept:
            options[end - count : end] = kept.options
        if kept and kept.probabilities is not None:
            shares[end - count : end, : kept.probabilities.shape[1]] = kept.probabilities
    known = ~np.isnan(shares)
    counts = pl.Series(np.where(known.any(axis=1), width - known[:, ::-1].argmax(axis=1), 0))
    lists = pl.lit(pl.Series(np.nan_to_num(shares))).arr.to_list().list.head(pl.lit(counts))
    return pl.select(
        response=pl.coalesce(_LETTERS[options], pl.Series(texts, dtype=pl.String)),
        option_probs=pl.when(counts > 0).then(lists),
    ).get_columns()
