"""The record that describes a setting. It is the last note of the setting's `Annotated` type."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

#: The section of the settings that the Evidence pane lists. The Weights pane lists the other sections.
LEADERBOARD = "Leaderboard"
#: The kinds of result that a setting can change: the item table, and the models' scores with their intervals.
ITEMS, SCORES = "items", "scores"


@dataclass(frozen=True, eq=False)
class Field:
    """What is said of a setting, beside its type and its default."""

    help: str
    #: The command-line option, then what stands for its value in the help, as in "--risk X".
    flag: str = ""
    #: The words that the setting may be, each with its meaning.
    choices: Mapping[Any, str] = field(default_factory=dict)
    #: Its section and its label in a pane's list, as in "Rule: risk aversion". Others are edited elsewhere.
    listed: str = ""
    #: What the data must have for it to matter, as named in audit/weights/relevance.py.
    needs: str = ""
    #: A key steps it by this much, or with 0 along 1, 2, 5, 10 and so on.
    step: float = 0
    #: What its flag changes. A command that gives neither kind of result does not offer it.
    acts_on: tuple[str, ...] = (ITEMS, SCORES)

    @property
    def section(self) -> str:
        return self.listed.partition(": ")[0]

    @property
    def label(self) -> str:
        return self.listed.partition(": ")[2]


def records(kind: type[msgspec.Struct], prefix: str = "") -> Mapping[str, Field]:
    return {prefix + name: notes.__metadata__[-1] for name, notes in kind.__annotations__.items()}
