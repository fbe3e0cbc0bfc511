"""New results laid out on an edition's items, under its keys, with a word on whatever does not fit."""

from typing import NamedTuple

import numpy as np
import polars as pl

from benchtui.audit.revised import regraded
from benchtui.benchmark.dataset import KEY, Dataset, Floats, Mask, Scores
from benchtui.benchmark.identity import EDITED, HASHES, RENUMBERED, content_hashes, match_items
from benchtui.edition.contents import EditionContents
from benchtui.errors import InputError
from benchtui.notice import Notice
from benchtui.sources.kinds.keyed_table import ALL
from benchtui.text import counted, listed


class Alignment(NamedTuple):
    """The arrays are the edition's items by the new models."""

    models: tuple[str, ...]
    scores: Floats  # NaN where a model has none that counts
    unanswered: Mask  # where it had one, but no response to score again under the edition's key
    notices: list[Notice]
    notes: list[str]  # on what was ignored or not checked, which is usual


def align(edition: EditionContents, dataset: Dataset, by_id: bool = False) -> Alignment:
    """`by_id` trusts the ids, and does not compare the items' content."""
    board = dataset.scores
    if board is None or not board.per_item:
        raise InputError(
            "There are no per-item scores in these sources. Give harness logs, or a table with the columns "
            "task, item, model and score."
        )
    ours, theirs = edition.items, dataset.items[board.rows]
    theirs = theirs.select(KEY).hstack(
        content_hashes(theirs.select(KEY) if by_id else theirs, ours["question_hash"])
    )
    if ours["item"].is_unique().all() and theirs["item"].is_unique().all() and _lacks_task(ours, theirs):
        found = match_items(*(side.with_columns(task=pl.lit(ALL)) for side in (ours, theirs)))
    else:
        found = match_items(ours, theirs)
    pairs = ours.select(*KEY, "corrected_key", *HASHES).hstack(found).with_row_index("index")
    pairs = pairs.hstack(theirs.select(pl.all().gather(pairs["position"]).name.prefix("their_")))
    usable = pairs.filter(pl.col("how") != EDITED)
    if usable.is_empty():
        raise _nothing_matches(pairs, theirs)
    keys, other_key = _keys_to_apply(usable, dataset, board)
    places, positions = usable["index"].to_numpy(), usable["position"].to_numpy()
    before, after = np.full((2, ours.height, len(board.models)), np.nan)
    before[places], after[places] = board.values[positions], regraded(dataset, board, keys).values[positions]
    unanswered = np.isnan(after) & ~np.isnan(before)
    notices = [
        *_content_notices(pairs, other_key),
        *_scale_notices(edition, before),
        *_protocol_notices(edition, board),
    ]
    if dataset.about.simulated:
        notices.insert(0, Notice("simulated", "simulated data", "These scores are simulated."))
    return Alignment(board.models, after, unanswered, notices, _notes(pairs, theirs))


def _lacks_task(ours: pl.DataFrame, theirs: pl.DataFrame) -> bool:
    """A table with no task column is taken to be of the edition, and the reverse if there is one task."""
    return (theirs["task"] == ALL).all() or ((ours["task"] == ALL).all() and theirs["task"].n_unique() == 1)


def _keys_to_apply(
    pairs: pl.DataFrame, dataset: Dataset, board: Scores
) -> tuple[dict[int, int], pl.DataFrame]:
    """Give the edition's keys by the new data's rows and options, and the uncorrected items among them."""
    both_have_options = pl.col("choices_hash").is_not_null() & pl.col("their_choices_hash").is_not_null()
    comparable = both_have_options & pl.col("question_hash").eq_missing(pl.col("their_question_hash"))
    differs = pl.col("key_hash") != pl.col("their_key_hash")
    wanted = pairs.with_columns(comparable=comparable).filter(
        pl.col("corrected_key").is_not_null() | (comparable & differs)
    )
    wanted = wanted.with_columns(row=board.rows[wanted["position"].to_numpy()], option="corrected_key")
    keys = dict(wanted.filter(~pl.col("comparable")).select("row", "option").iter_rows())
    # The options may have been shuffled. Most are not, so the key's own place is tried first.
    waiting = wanted.filter("comparable")
    keys |= _with_the_keys_text(waiting.drop_nulls("option"), dataset)
    if len(waiting := waiting.filter(~pl.col("row").is_in(list(keys)))):
        counts = dataset.items["choices"].list.len().gather(waiting["row"])
        keys |= _with_the_keys_text(
            waiting.with_columns(option=pl.int_ranges(counts)).explode("option"), dataset
        )
    return keys, wanted.filter(pl.col("corrected_key").is_null())


def _with_the_keys_text(options: pl.DataFrame, dataset: Dataset) -> dict[int, int]:
    """By row, the first of these options that has the text of the edition's key."""
    items = dataset.items[options["row"]].with_columns(answer=options["option"].cast(pl.Int32))
    found = options.filter(content_hashes(items, options["question_hash"])["key_hash"] == options["key_hash"])
    return dict(found.select("row", "option").reverse().iter_rows())


def _scale_notices(edition: EditionContents, scores: Floats) -> list[Notice]:
    """Refuse scores that cannot be on the edition's scale, and warn of those that are unlikely to be."""
    least, most = edition.manifest.scoring.score_range
    outside = scores[(scores < 0) | (scores > 1)]
    if least >= 0 and most <= 1 and outside.size:
        raise InputError(
            f"The edition's item scores run from 0 to 1, and these sources have {outside[0]:g}. "
            "Give scores on the same scale."
        )
    text = f"The edition's item scores run from {least:g} to {most:g}, but all of these are from 0 to 1."
    return [Notice("scales", "the scale may differ", text)] if most > 1 and not outside.size else []


def _some(items: pl.DataFrame) -> str:
    return f"{counted(items.height, 'item')} ({listed([' '.join(key) for key in items.select(KEY).rows()])})"


def _nothing_matches(pairs: pl.DataFrame, theirs: pl.DataFrame) -> InputError:
    if pairs["how"].count():
        return InputError(
            f"These sources have the ids of {_some(pairs.drop_nulls('how'))}, but other content under each. "
            "If they are the same items in another format, add --by-id."
        )
    return InputError(
        f"These sources have none of the edition's items. It has {_some(pairs)}, and they have "
        f"{_some(theirs)}. Check the task names and ids."
    )


def _content_notices(pairs: pl.DataFrame, other_key: pl.DataFrame) -> list[Notice]:
    free_text = pl.all_horizontal(pl.col("choices_hash", "their_choices_hash").is_null())
    other_answer = pairs.filter(
        pl.col("how") != EDITED, free_text, pl.col("key_hash") != pl.col("their_key_hash")
    )
    cases = [
        (
            "content-differs",
            pairs.filter(how=EDITED),
            "with other content",
            "Their question or options are not the edition's, so they count as missing. If only the format "
            "differs, add --by-id.",
        ),
        ("renumbered", pairs.filter(how=RENUMBERED), "under other ids", "They were found by their content."),
        ("key-differs", other_key, "with another key", "They were scored again with the edition's key."),
        (
            "answer-differs",
            other_answer,
            "with another reference answer",
            "Their scores are used as they are. Check that the answers differ only in format.",
        ),
    ]
    return [
        Notice(
            code,
            f"{counted(items.height, 'item')} {what}",
            f"The sources have {_some(items)} {what}. {effect}",
        )
        for code, items, what, effect in cases
        if items.height
    ]


def _notes(pairs: pl.DataFrame, theirs: pl.DataFrame) -> list[str]:
    unused = theirs.with_row_index("position").join(pairs, on="position", how="anti")
    in_edition, notes = pl.col("task").is_in(pairs["their_task"].drop_nulls().unique().implode()), []
    if tasks := unused.filter(~in_edition)["task"].unique().sort().to_list():
        notes.append(f"Ignored {counted(len(tasks), 'task')} with no item in the edition: {listed(tasks)}.")
    if extra := unused.filter(in_edition).height:
        notes.append(f"Ignored {counted(extra, 'other item')} of the edition's tasks.")
    unchecked = pl.col("how").is_not_null() & pl.col("question_hash").is_not_null()
    if count := pairs.filter(unchecked, pl.col("their_question_hash").is_null()).height:
        notes.append(
            f"Matched {counted(count, 'item')} by id alone, with no text to check against the edition."
        )
    return notes


def _protocol_notices(edition: EditionContents, board: Scores) -> list[Notice]:
    known = edition.manifest.protocols
    facts = {
        fact for own in board.protocols.values() for fact in own.items() if fact[0] in ("metric", "shots")
    }
    differences = [
        f"{name} {value}, not {listed(known[name])}"
        for name, value in sorted(facts)
        if value not in known.get(name, [value])
    ]
    text = f"These models were not run as the reference models were: {'; '.join(differences)}."
    return [Notice("protocols", "protocols differ", text)] if differences else []
