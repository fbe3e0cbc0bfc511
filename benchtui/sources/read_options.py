"""What the user says about how to read the sources."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from msgspec import Struct

from benchtui.errors import InputError

#: In `--map`, these stand for the name of a table's file and of its folder.
FILE, FOLDER = "@file", "@folder"


class PassRule(Struct, frozen=True):
    """The chance that any of `k` samples passes (pass@k), or that all of them do (pass^k)."""

    k: int
    needs_all: bool

    def __str__(self) -> str:
        return f"pass{'^' if self.needs_all else '@'}{self.k}"


@dataclass(frozen=True)
class ReadOptions:
    select: Mapping[str, str] = field(default_factory=dict)
    mapping: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    #: The user has said that an item's repeated rows are samples.
    has_samples: bool = False
    #: None stands for the samples' mean.
    pass_rule: PassRule | None = None
    #: A score as it is written, and the number that it stands for. None is a missing score.
    recode: Mapping[str, float | None] = field(default_factory=dict)


def parse_pass_rule(text: str | None) -> PassRule | None:
    if text is None or text.lower() == "mean":
        return None
    if not (match := re.fullmatch(r"pass([@^])([1-9][0-9]{0,5})", text.lower())):
        raise InputError(f"--samples {text}: write mean, or pass@K or pass^K with a number, as in pass@5.")
    return PassRule(int(match[2]), needs_all=match[1] == "^")


def parse_recoding(given: Mapping[str, object]) -> dict[str, float | None]:
    recode: dict[str, float | None] = {}
    for written, meant in given.items():
        try:
            is_missing = meant is None or str(meant).lower() == "missing"
            recode[str(written).strip().lower()] = None if is_missing else float(str(meant))
        except ValueError:
            raise InputError(
                f"--recode {written}={meant}: {meant!r} is not a score. Give a number, or the word missing."
            ) from None
    return recode
