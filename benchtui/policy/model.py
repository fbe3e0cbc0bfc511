"""A policy holds every choice that can change a number."""

from collections.abc import Iterable
from types import MappingProxyType
from typing import Any

import msgspec

from benchtui.errors import InputError, suggest
from benchtui.policy.checks import check_choice, in_range
from benchtui.policy.composite import read_composite
from benchtui.policy.fields import FIELDS, TYPES, PolicyFields


class Policy(PolicyFields, frozen=True):
    """An immutable policy. `replace` makes an edited copy. docs/reference/policy.md describes each field."""

    def __post_init__(self) -> None:
        self._set("judges", (self.judges,) if isinstance(self.judges, str) else tuple(self.judges))
        self._set("prices", {axis.lower(): price for axis, price in self.prices.items()})
        self._set("composite", read_composite(self.composite))
        for name, field in FIELDS.items():
            if field.choices:
                check_choice(name, getattr(self, name), field.choices)
            elif name != "excluded":
                self._set(name, in_range(name, getattr(self, name), TYPES[name]))
        if not isinstance(self.excluded, MappingProxyType):  # It can be long, so it is sorted only when new.
            ids = {
                task: tuple(sorted(set(map(str, items)))) for task, items in self.excluded.items() if items
            }
            self._set("excluded", MappingProxyType(ids))
        for name in ("anchor", "mean"):
            if getattr(self, f"{name}_min") > getattr(self, f"{name}_max"):
                raise InputError(f"{name}_min is above {name}_max, so no item could pass. Swap them.")

    def _set(self, name: str, value: object) -> None:
        msgspec.structs.force_setattr(self, name, value)

    def replace(self, **changes: Any) -> "Policy":
        """Returns a copy with the given fields changed."""
        for name in changes.keys() - FIELDS.keys():
            raise InputError(f"A policy has no setting {name!r}. {suggest(name, FIELDS)}")
        return Policy(**{**msgspec.structs.asdict(self), **changes})

    def excluding(self, keys: Iterable[tuple[str, str]]) -> "Policy":
        """Returns a copy that also excludes these (task, item) pairs."""
        excluded = {task: list(items) for task, items in self.excluded.items()}
        for task, item in keys:
            excluded.setdefault(task, []).append(item)
        return self.replace(excluded=excluded)
