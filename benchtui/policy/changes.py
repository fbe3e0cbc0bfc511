"""How two policies differ, as a list and in words."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import msgspec

from benchtui.policy.model import Policy
from benchtui.text import counted, typed


class Difference(NamedTuple):
    key: str  # as in a policy file, such as "risk" or "prices.sft"
    before: Any  # None where it is not set
    after: Any


def differences(a: Policy, b: Policy) -> list[Difference]:
    """Lists each setting that differs, in the order of the fields. Tables are compared entry by entry."""
    return list(_compare(a, b, ""))


def _compare(a: Any, b: Any, key: str) -> Iterator[Difference]:
    if a is b or a == b:
        return
    if isinstance(a, msgspec.Struct) or isinstance(b, msgspec.Struct):
        a, b = (msgspec.structs.asdict(each) if each is not None else {} for each in (a, b))
    if isinstance(a, Mapping) or isinstance(b, Mapping):
        a, b = a or {}, b or {}
        for name in {**a, **b}:
            yield from _compare(a.get(name), b.get(name), f"{key}.{name}" if key else name)
    else:
        yield Difference(key, a, b)


def shown(value: Any) -> str:
    """Gives one side of a `Difference`, in a few words."""
    if value is None or value in ("", ()):
        return "unset"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return ", ".join(map(str, value[:4])) + (f" and {len(value) - 4:,} more" if len(value) > 4 else "")
    return typed(value)


def describe_change(a: Policy, b: Policy, most: int = 3) -> str:
    """Says what differs, as in "rule to macro; risk from 1 to 2". It is empty if nothing does."""
    words, excluded, restored = [], 0, 0
    for key, before, after in differences(a, b):
        if key.startswith("excluded."):
            old, new = set(before or ()), set(after or ())
            excluded, restored = excluded + len(new - old), restored + len(old - new)
        elif before is None:
            words.append(f"{key} to {shown(after)}")
        else:
            words.append(f"{key} from {shown(before)} to {shown(after)}")
    words += [
        f"{verb} {counted(n, 'item')}" for verb, n in (("exclude", excluded), ("restore", restored)) if n
    ]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return "; ".join(words)
