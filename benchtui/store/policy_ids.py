"""A saved policy names items by id. These functions keep each setting on the item it was made for."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from benchtui.benchmark.dataset import KEY
from benchtui.policy.model import Policy
from benchtui.store.matching import KEY_CHANGED, placed, text_hashes, with_current_keys, with_rows
from benchtui.store.policy_edits import Patch, patch_between, patched

Key = tuple[str, str]
#: By task, then item. An edit's body holds these under "hashes".
Hashes = dict[str, dict[str, int]]
#: Where each displaced item is now, or None where that is not sure.
Moves = Mapping[Key, Key | None]
_BY_ITEM = ("excluded", "keys", "pins", "item_multipliers")


def _entries(patch: Patch) -> Iterator[tuple[str, Key, Any]]:
    """Yield each setting, item and value. An exclusion's value is "add" or "remove"."""
    for name in _BY_ITEM:
        for task, change in patch.get(name, {}).items():
            if name == "excluded":
                yield from ((name, (task, item), verb) for verb, ids in change.items() for item in ids)
            else:
                yield from ((name, (task, item), value) for item, value in change.items())


def item_settings(policy: Policy) -> Patch:
    """Give a policy's settings for single items, as a patch."""
    return patch_between(_without_items(policy), policy)


def _without_items(policy: Policy) -> Policy:
    return policy.replace(**{name: {} for name in _BY_ITEM})


def named_items(patch: Patch) -> pl.DataFrame:
    keys = list({key for _, key, _ in _entries(patch)})
    return pl.DataFrame(keys, dict.fromkeys(KEY, pl.String), orient="row")


def hashes_of(patch: Patch, items: pl.DataFrame) -> Hashes:
    """Hash the items that a patch names, so that they can be found again."""
    hashes: Hashes = {}
    if "text" in items and any(name in patch for name in _BY_ITEM):
        named = with_rows(named_items(patch), items).sort("row")
        for task, item, value in (
            named.select(*KEY, text_hashes(items, named["row"])).drop_nulls().iter_rows()
        ):
            hashes.setdefault(task, {})[item] = value
    return hashes


def hash_table(hashes: Hashes) -> pl.DataFrame:
    rows = [(task, item, value) for task, values in hashes.items() for item, value in values.items()]
    return pl.DataFrame(rows, {"task": pl.String, "item": pl.String, "text_hash": pl.UInt32}, orient="row")


def find_moves(known: pl.DataFrame, items: pl.DataFrame) -> Moves:
    """Find which of `known` (task, item, text_hash) are displaced. A new key does not make another item."""
    found = placed(known, items).with_columns(unsure=pl.col("doubt").fill_null(KEY_CHANGED) != KEY_CHANGED)
    found = found.filter(pl.col("moved") | pl.col("unsure"))
    old, new = found.select(KEY).rows(), with_current_keys(found, items).select(KEY).rows()
    return {key: None if unsure else now for key, now, unsure in zip(old, new, found["unsure"], strict=True)}


def renumbered(patch: Patch, moves: Moves) -> Patch:
    """Give the patch with today's ids, and without the items that cannot be found for sure."""
    result = {name: value for name, value in patch.items() if name not in _BY_ITEM}
    for name, key, value in _entries(patch):
        if now := moves.get(key, key):
            tasks, (task, item) = result.setdefault(name, {}), now
            if name == "excluded":
                tasks.setdefault(task, {"add": [], "remove": []})[value].append(item)
            else:
                tasks.setdefault(task, {})[item] = value
    return result


def renumbered_policy(policy: Policy, moves: Moves) -> Policy:
    return patched(_without_items(policy), renumbered(item_settings(policy), moves))
