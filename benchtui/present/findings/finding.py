"""What a finding is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from benchtui.present.document import NO_ITEMS, Bars, Card, Distributions, Evidence, Record, Scatter, Table

#: A fault in 5% of the items matters as much as half of them being solved by every strong model.
FAULT_FACTOR = 10


class Stake(NamedTuple):
    """What a finding means for this benchmark. The greater comes first."""

    level: int = 1  # background
    size: float = 0.0

    @classmethod
    def fault(cls, reach: float) -> "Stake":
        """The scores may be wrong as they stand, for this share of the items, weight or ranks."""
        return cls(2, FAULT_FACTOR * reach)

    @classmethod
    def limit(cls, reach: float) -> "Stake":
        """The scores are right, but this share of the benchmark shows less than it seems to."""
        return cls(2, reach)

    @property
    def matters(self) -> bool:
        return self.level >= 2


ASKED_FOR, BACKGROUND, WEAK_EVIDENCE, ALL_CLEAR = Stake(3), Stake(1), Stake(0, 1), Stake(0)


class Glance(NamedTuple):
    """A finding in short. The headline with its gist, and the step, each fit 48 columns if they can."""

    headline: str = ""  # a number, if one says something
    gist: str = ""  # reads on from it; without one, the finding's sentence stands in
    step: str = ""  # what to do next
    pane: str = ""  # of the workbench, where that is done
    chart: Bars | None = None  # in place of the finding's first bar chart


@dataclass(frozen=True, eq=False)
class Finding:
    #: The result, or else why there is none.
    sentence: str
    caveat: str = ""
    charts: Sequence[Bars | Distributions | Scatter] = ()
    tables: Sequence[Table] = ()
    behind: Evidence = NO_ITEMS
    figures: Record = field(default_factory=dict)  # the numbers in the sentence, for JSON
    glance: Glance = field(default_factory=Glance)
    stake: Stake = BACKGROUND
    missing: bool = False
    needs: str = ""  # if `missing`: the data that would give a result, in a few words
    warning: bool = False
    #: These two come from the finding's record in summary.py, though it may give another title.
    key: str = ""
    title: str = ""

    @property
    def card(self) -> Card:
        headline, gist, step, _, chart = self.glance
        chart = chart or next((each for each in self.charts if isinstance(each, Bars)), None)
        small = chart and chart._replace(reference=None)  # a card has no room to say what the line is
        return Card(self.title, headline, gist or self.sentence, step, small, self.warning)


def lacking(needs: str, sentence: str) -> Finding:
    """A finding that the data cannot give."""
    return Finding(sentence, stake=Stake(-1), missing=True, needs=needs)
