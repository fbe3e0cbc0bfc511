"""Items that repeat another, found by hashing and sorting. No step compares all pairs.

Items are a frame of `text`, `choices` and `key`, which is the right answer's text, and may be null.
`task` numbers the tasks. It may have `passage` and `images` too, and items that differ in those are no
copies.
"""

import re
from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
import polars as pl

from benchtui.analysis.shared_inputs import is_bare, link_twins
from benchtui.benchmark.dataset import Mask, Rows
from benchtui.benchmark.identity import folded_text
from benchtui.progress import report

LEAST_SHARED = 0.8  # of the words of two near duplicates, and of the letters of a word and its misspelling
RARE = 3  # a key and options that at most this many items have are no template's
#: Words that may come and go without changing what is asked. "A" may name a thing, so it is not one.
FILLERS = frozenset(("an", "the", "of", "following", "these", "which", "what", "please"))
NEGATIONS = frozenset(("not", "no", "never", "except", "least", "false", "incorrect", "cannot", "t"))
#: A word that gains one of these at its start is its opposite, and no misspelling.
_OPPOSING = ("a", "ab", "anti", "de", "dis", "il", "im", "in", "ir", "non", "un")
_BETWEEN_FIGURES = r"[^\d+*/^=<>%×÷−±≤≥]+"
#: A Chinese character, a number, a run of letters, or a symbol that is not a sentence's punctuation.
_WORD = r"[\u4e00-\u9fff]|\d+(?:[.,]\d+)*|[^\W\d_\u4e00-\u9fff]+|[^\w\s.,:;?!'\"‘’“”]"
_SORTED_TAIL = 60


class Copies(NamedTuple):
    """Each array has one entry per item."""

    original: Rows  # the first item of those that it repeats; -1 if there is none
    exact: Mask  # it differs from that one only in case, spacing and the order of options
    other_key: Mask  # their right answers differ
    shared_input: Mask  # no copy, though an earlier item has its text: their tasks ask different things


def _plain(text: pl.Expr) -> pl.Expr:
    return folded_text(text).str.to_lowercase()


def find_copies(items: pl.DataFrame) -> Copies:
    shown = [_plain(pl.col(name)) for name in ("passage", "images") if name in items and items[name].count()]
    table = items.select(
        _plain(pl.col("text", "key")),
        pl.col("choices", "task"),
        answer=pl.col("key").str.strip_chars(),
        at=pl.int_range(pl.len(), dtype=pl.Int64),
        setting=pl.struct(shown).hash() if shown else pl.lit(0),
    )
    figures = pl.col("text").str.replace_all(_BETWEEN_FIGURES, " ").str.strip_chars()
    # Near duplicates share their numbers and their key. Only those that might be one go any further.
    pool = table.filter(pl.col("text") != "").with_columns(block=pl.struct(figures, "key", "setting").hash())
    pool = pool.filter(pl.col("block").is_duplicated() | pl.col("text").is_duplicated())
    options = _plain(pl.col("choices").list.join("\0")).str.replace_all(" ?\0 ?", "\0").str.split("\0")
    pool = pool.with_columns(options.list.eval(pl.element().hash() // 256))  # small enough to add up
    pool = pool.with_columns(options=pl.col("choices").list.sum().fill_null(0))
    pool = pool.with_columns(
        input=pl.struct("setting", "text", "options").hash(),
        bare=is_bare(pl.col("text"), pl.col("choices")) & pl.lit(not shown),
    )

    task, places = items["task"].to_numpy(), np.arange(items.height)
    links = link_twins(pool.select("at", "input", "task", "answer", "bare"), np.bincount(task))
    first = _joined(items.height, links.twins)
    # Bare words that differ by a letter are different words.
    near = _near_pairs(pool.filter(pl.Series((first == places)[pool["at"].to_numpy()]), ~pl.col("bare")))
    near = [pair for pair in near if tuple(sorted(task[list(pair)])) not in links.unlike]
    original = _joined(items.height, np.array(near, np.intp))[first]
    copied, repeated = original != places, np.zeros(items.height, bool)
    repeated[pool.filter(~pl.col("input").is_first_distinct())["at"].to_numpy()] = True
    other_key = (table["key"] != table["key"].gather(original)).fill_null(False).to_numpy()
    return Copies(np.where(copied, original, -1), copied & (original == first), other_key, repeated & ~copied)


def _neighbours(pool: pl.DataFrame) -> pl.DataFrame:
    """Sorts the items of each block in three ways, and pairs the positions of neighbours of like length.

    An edit near one end of a text leaves it next to its twin when sorted from the other end.
    """
    block, length = pool["block"].to_numpy(), pool["text"].str.len_bytes().to_numpy()
    text, pairs = pl.col("text"), []
    for by in ([text], [text.str.tail(_SORTED_TAIL).str.reverse()], [pl.col("options"), text]):
        order = pool.select(pl.arg_sort_by("block", *by, maintain_order=True)).to_series().to_numpy()
        one, other = order[:-1], order[1:]
        shorter, longer = np.sort([length[one], length[other]], axis=0)
        close = (block[one] == block[other]) & (shorter >= LEAST_SHARED * longer)
        pairs.append(np.sort([one[close], other[close]], axis=0))
    return pl.DataFrame(np.hstack(pairs).T, ["one", "other"], orient="row").unique()


def _near_pairs(pool: pl.DataFrame) -> list[tuple[int, int]]:
    """Finds near duplicates among items with the same numbers, the same key and mostly the same options."""
    pool = pool.with_columns(rare=pl.col("key").is_not_null() & (pl.len().over("key", "options") <= RARE))
    one, other = (pool.select("at", "text", "choices", "options", "rare")[side] for side in _neighbours(pool))
    pairs = one.hstack(other.rename(lambda name: f"other_{name}"))

    mine, theirs = pl.col("choices"), pl.col("other_choices")
    pairs = pairs.filter(
        (2 * mine.list.set_intersection(theirs).list.len() > mine.list.len()).fill_null(True)
    )
    pairs = pairs.select(
        "at",
        "other_at",
        "text",
        "other_text",
        pl.col("rare") & (pl.col("options") == pl.col("other_options")),
    )
    found = []
    for done, (at, other_at, text, other_text, rare) in enumerate(pairs.iter_rows()):
        if done % 10_000 == 0:
            report("Comparing similar items", done, pairs.height)
        if _asks_the_same(text, other_text, rare):
            found.append((at, other_at))
    return found


def _differing_words(one: str, other: str) -> tuple[list[str], list[str]]:
    """Gives the words of each text that lie between the start and the end that they share."""
    mine, theirs = one.split(" "), other.split(" ")
    for _ in range(2):
        while mine and theirs and mine[-1] == theirs[-1]:
            del mine[-1], theirs[-1]
        mine.reverse()
        theirs.reverse()
    return re.findall(_WORD, " ".join(mine)), re.findall(_WORD, " ".join(theirs))


def _asks_the_same(one: str, other: str, rare_answers: bool) -> bool:
    """Tells whether two texts differ only in punctuation, filler words and misspellings.

    Where the two share answers that few other items have, some other words may differ too.
    """
    if rare_answers:
        mine, theirs = Counter(re.findall(_WORD, one)), Counter(re.findall(_WORD, other))
        changed = (mine - theirs) + (theirs - mine)
        if changed.total() <= (1 - LEAST_SHARED) * (mine + theirs).total() and NEGATIONS.isdisjoint(changed):
            return True
    words, others = ([word for word in side if word not in FILLERS] for side in _differing_words(one, other))
    if "".join(words) == "".join(others):
        return True
    return len(words) == len(others) and all(map(_same_word, words, others))


def _same_word(one: str, other: str) -> bool:
    if one == other:
        return True
    short, long = sorted((one, other), key=len)
    if len(short) < 4 or not short.isalpha() or any(long == start + short for start in _OPPOSING):
        return False
    return SequenceMatcher(None, one, other).ratio() >= LEAST_SHARED


def _joined(items: int, pairs: Rows) -> Rows:
    """For each item, the first one that a chain of pairs links it to, which may be itself."""
    first = np.arange(items)
    one, other = pairs.reshape(-1, 2).T
    while (first[one] != first[other]).any():
        np.minimum.at(first, one, first[other])
        np.minimum.at(first, other, first[one])
        first = first[first]
    return first
