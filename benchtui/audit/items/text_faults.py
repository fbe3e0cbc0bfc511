"""Faults that the items' text shows by itself: duplicates, defects and shortcuts."""

import numpy as np
import polars as pl

from benchtui.analysis.defects import find_defects
from benchtui.analysis.duplicates import Copies, find_copies
from benchtui.analysis.shortcuts import find_shortcuts
from benchtui.audit.arrays import names_holding
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.groups import groups, has_data
from benchtui.benchmark.dataset import Mask
from benchtui.benchmark.identity import content_of


def _texts(audit: AuditContext) -> pl.DataFrame:
    """The items as they were read, with null for what the sources lack."""
    return content_of(audit.dataset.items).with_columns(audit.dataset.items["task"])


def checked(audit: AuditContext) -> Mask:
    """The items whose faults are listed: those with scores or primitives, or all if none has any."""
    return has_data(audit) if has_data(audit).any() else ~has_data(audit)


@derived
def duplicates(audit: AuditContext) -> Copies | None:
    """By row, the item that each one repeats. It is None if the data has no text."""
    if "text" not in audit.dataset.items:
        return None
    keyed = pl.col("choices").list.get(pl.col("answer"), null_on_oob=True)
    key = pl.coalesce(keyed, "answer_text", pl.col("answer").cast(pl.String))
    table = _texts(audit).select("passage", "text", "images", "choices", key=key, task=groups(audit).task)
    if checked(audit).all():
        return find_copies(table)
    # Audited items go first, so that none is called the copy of an item that is not in the benchmark.
    order = np.argsort(~checked(audit), kind="stable")
    found, back = find_copies(table[order]), np.argsort(order)
    original = np.where(found.original < 0, -1, order[found.original])
    return Copies(original[back], *(mask[back] for mask in found[1:]))


def twin_of(audit: AuditContext, row: int) -> int | None:
    """An item that asks the same as this one, with another key if any has."""
    if (found := duplicates(audit)) is None:
        return None
    if found.original[row] >= 0:
        return int(found.original[row])
    copies = np.flatnonzero(found.original == row)
    return int(copies[found.other_key[copies].argmax()]) if len(copies) else None


@derived
def twin_keys_differ(audit: AuditContext) -> Mask:
    """By row, whether it is one of two twins with different keys."""
    differ = np.zeros(audit.dataset.items.height, bool)
    if (found := duplicates(audit)) is not None:
        differ[found.other_key] = differ[found.original[found.other_key]] = True
    return differ


def duplicate_of(audit: AuditContext) -> pl.Series | None:
    """By row, the repeated item's task and id, as "task/id"."""
    if (found := duplicates(audit)) is None:
        return None
    items, rows = audit.dataset.items, np.flatnonzero(found.original >= 0)
    originals = items.select("task", "item")[found.original[rows]]
    return items["task"].clear(items.height).scatter(rows, originals["task"] + "/" + originals["item"])


@derived
def defects(audit: AuditContext) -> dict[str, Mask]:
    """For each kind of defect, the gravest first, which rows have it. It is empty without text or options."""
    if not {"text", "choices"} & set(audit.dataset.items.columns):
        return {}
    return {kind.name: kind.to_numpy() for kind in find_defects(_texts(audit))}


def defect_names(audit: AuditContext) -> pl.Series | None:
    """By row, the item's defects as a list in words."""
    if not (kinds := defects(audit)):
        return None
    return names_holding(kinds, ", ")


@derived
def shortcuts(audit: AuditContext) -> pl.DataFrame:
    """Each task's tests, as `find_shortcuts` gives them. It is empty if no item has a key."""
    return find_shortcuts(_texts(audit).filter(checked(audit)))
