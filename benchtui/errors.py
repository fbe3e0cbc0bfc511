"""The errors that users see."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """Something the user can put right. The message names the cause and the remedy."""


@dataclass(eq=False)
class UnknownColumns(InputError):
    """A table in which some roles have no column. The workbench shows it, and lets the analyst choose."""

    message: str
    path: Path
    columns: list[str]
    rows: list[tuple[str, ...]]  # the first few, as text
    roles: tuple[str, ...]  # those to ask for
    known: dict[str, str]  # the columns of the others
    #: The same rows' values at places that are no column: inside objects, in the path, and the position.
    other_places: dict[str, list[str]] = field(default_factory=dict)
    #: The places that were tried and work, by role.
    suggested: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.message


def suggest(name: str, known: Iterable[str], most: int = 12) -> str:
    """A sentence that helps with a mistyped name: the nearest known one, or else the choices."""
    names = list(known)
    if nearest := get_close_matches(name, names, n=1):
        return f"Did you mean {nearest[0]!r}?"
    if not names:
        return "There are none to choose from."
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return f"Choose from {', '.join(names[:most])}{more}."
