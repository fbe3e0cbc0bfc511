"""The reading options that were chosen on screen."""

import shlex
from collections.abc import Mapping
from typing import NamedTuple

from benchtui.errors import InputError

_PAIRED = {"--map": "mapping", "--select": "select", "--recode": "recode"}


class Chosen(NamedTuple):
    mapping: Mapping[str, str] = {}
    select: Mapping[str, str] = {}
    recode: Mapping[str, str] = {}
    samples: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Chosen":
        try:
            words = iter(shlex.split(text))
        except ValueError:
            raise InputError("A quote is not closed. Close it.") from None
        paired: dict[str, dict[str, str]] = {field: {} for field in _PAIRED.values()}
        samples = None
        for word in words:
            flag, is_joined, given = word.partition("=")
            given = given if is_joined else next(words, "")
            name, equals, value = given.partition("=")
            if flag == "--samples" and given:
                samples = given
            elif flag in _PAIRED and name and equals:
                paired[_PAIRED[flag]][name] = value
            else:
                raise InputError(
                    f"{word} {given}: write --map ROLE=PLACE, --select COLUMN=VALUE, --recode VALUE=SCORE "
                    "or --samples RULE."
                )
        return cls(**paired, samples=samples)

    def mapped(self, more: Mapping[str, str]) -> "Chosen":
        return self._replace(mapping={**self.mapping, **more})

    def without(self, *roles: str) -> "Chosen":
        return self._replace(mapping={role: at for role, at in self.mapping.items() if role not in roles})

    def as_options(self) -> str:
        """Write the command-line options that repeat the choice."""
        words = [
            f"{flag}{'=' if name.startswith('-') else ' '}{shlex.quote(f'{name}={value}')}"
            for flag, field in _PAIRED.items()
            for name, value in getattr(self, field).items()
        ]
        return " ".join([*words, *([f"--samples {shlex.quote(self.samples)}"] if self.samples else [])])
