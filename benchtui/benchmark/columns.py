"""The names that benchtui's own columns have, and the one rule for a user's column of such a name.

Ours keep their names, and the user's becomes `source_NAME`. Case does not tell names apart.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from benchtui.benchmark.dataset import KEY, PRIMITIVE_COLUMNS, TEXT_COLUMNS, Dataset, SourceNote

PREFIX = "source_"
#: The store fills these.
MARK_COLUMNS = ("flag", "note", "reason", "marked_by", "marked_at", "text_changed")
#: `decisions` has each author's, where several decided. `conflict` is true while they differ, and false
#: once that is settled. `review` describes a mark that may belong to the item, and is not applied.
#: `correction` is as in `key C`, and `exclusion` is "excluded" where a reviewer left the item out.
REVIEW_COLUMNS = ("fault", "decisions", "conflict", "review", "correction", "exclusion")

_IN_DATASET = frozenset((*KEY, "family", *TEXT_COLUMNS, *PRIMITIVE_COLUMNS))
#: A weight rule looks for `source_weight`, so a reader must give it that name.
_IN_EVERY_TABLE = frozenset(("row", "weight", *MARK_COLUMNS, "text_hash", "warnings"))
_BY_AXIS = re.compile("(beta|se|cost)_.+")


def is_reserved(name: str) -> bool:
    """Whether a reader must not give a user's column this name. `kept_apart` sees to computed columns."""
    plain = name.casefold()
    return plain in _IN_DATASET or plain in _IN_EVERY_TABLE or bool(_BY_AXIS.fullmatch(plain))


def source_name(name: str, taken: Collection[str]) -> str:
    """Gives the name for a user's column that collides with one of ours."""
    name = PREFIX + name
    return source_name(name, taken) if name in taken else name


def kept_apart(dataset: Dataset, computed: Iterable[str]) -> Dataset:
    """Renames the user's columns that have the name of a `computed` one, or of one that reviews fill."""
    ours, names = {*computed, *REVIEW_COLUMNS}, dataset.items.columns
    renamed = {
        name: source_name(name, names) for name in names if name.casefold() in ours and not is_reserved(name)
    }
    if not renamed:
        return dataset
    kept = ", ".join(f"{old} as {new}" for old, new in renamed.items())
    note = SourceNote(dataset.about.name, "read", f"to keep clear of benchtui's own columns, kept {kept}")
    return replace(
        dataset, items=dataset.items.rename(renamed), renamed=renamed, notes=(*dataset.notes, note)
    )
