"""Edits of the current policy, kept setting by setting so that two workbenches' edits combine."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from benchtui.errors import InputError
from benchtui.policy.fields import FIELDS
from benchtui.policy.file import from_dict, to_dict
from benchtui.policy.formats import FORMAT, defaults_of, ignores_covariance, upgraded_rule
from benchtui.policy.model import Policy

#: By setting: its new value; for a table, the entries that changed, with null for a removed one; for
#: `excluded`, per task, the ids to "add" and to "remove". Format 2 adds the key "format".
Patch = dict[str, Any]


def patch_between(before: Policy, after: Policy) -> Patch:
    patch: Patch = {}
    for name in FIELDS:
        old, new = getattr(before, name), getattr(after, name)
        if old is new or old == new:
            continue
        if name == "excluded":
            patch[name] = {
                task: _ids_between(old.get(task, ()), new.get(task, ()))
                for task in {**old, **new}
                if old.get(task) != new.get(task)
            }
        elif name == "composite":  # its settings constrain each other, so it changes as a whole
            patch[name] = to_dict(Policy(composite=new)).get(name, {})
        else:
            patch[name] = _entries_between(old, new) if isinstance(new, Mapping) else new
    return {"format": FORMAT, **patch} if patch else {}


def _ids_between(old: tuple[str, ...], new: tuple[str, ...]) -> dict[str, list[str]]:
    return {"add": sorted(set(new).difference(old)), "remove": sorted(set(old).difference(new))}


def _entries_between(old: Mapping[str, Any], new: Mapping[str, Any]) -> Patch:
    return {
        key: _entries_between(old.get(key, {}), new.get(key, {}))
        if isinstance(either, Mapping)
        else new.get(key)
        for key, either in {**old, **new}.items()
        if old.get(key) != new.get(key)
    }


def patched(policy: Policy, patch: Patch) -> Policy:
    changes = {}
    for name, change in patch.items():
        if name == "excluded":
            changes[name] = ids = dict(policy.excluded)
            for task, lists in change.items():
                ids[task] = tuple(set(ids.get(task, ())).difference(lists["remove"]).union(lists["add"]))
        elif name != "format":
            changes[name] = _value(name, getattr(policy, name), change, _format(patch))
    return policy.replace(**changes) if changes else policy


def _format(patch: Patch) -> int:
    return int(patch.get("format", 1))


def _value(name: str, old: Any, change: Any, version: int) -> Any:
    if name == "composite":
        return from_dict({"format": version, name: change}).composite
    if name == "rule":
        return upgraded_rule(change, version)
    return _with_entries(old, change) if isinstance(change, Mapping) else change


def _with_entries(old: Mapping[str, Any], change: Mapping[str, Any]) -> Patch:
    entries = dict(old)
    for key, value in change.items():
        entries[key] = _with_entries(old.get(key, {}), value) if isinstance(value, Mapping) else value
    return {key: value for key, value in entries.items() if value is not None}


def patched_if_valid(policy: Policy, patch: Patch) -> Policy:
    """Two edits that are each valid may not be together, such as a minimum above the other's maximum."""
    with suppress(InputError):
        return patched(policy, patch)
    return policy


class PolicyLog:
    def __init__(self) -> None:
        self.patches: dict[int, Patch] = {}
        self.current = Policy()
        self._after: dict[int, Policy] = {}  # so that an undo replays only the edits that follow it

    def replay(self, first: int, undone: Collection[int]) -> None:
        # Edits name only what changed, so they start from the defaults that the first was made against.
        version = next(map(_format, self.patches.values()), FORMAT)
        policy = defaults_of(version)
        for edit, patch in self.patches.items():
            if _format(patch) == FORMAT:
                policy = _as_meant(policy, version)
            if edit >= first:
                self._after[edit] = policy if edit in undone else patched_if_valid(policy, patch)
            policy, version = self._after[edit], _format(patch)
        self.current = _as_meant(policy, version)


def _as_meant(policy: Policy, version: int) -> Policy:
    """Drop a covariance that did nothing when it was saved. A later edit of that time may still need it."""
    return (
        policy.replace(covariance=0.0)
        if policy.covariance and ignores_covariance(policy.rule, version)
        else policy
    )
