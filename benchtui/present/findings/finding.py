"""What a finding is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from benchtui.present.document import NO_ITEMS, Bars, Distributions, Evidence, Record, Table


@dataclass(frozen=True, eq=False)
class Finding:
    #: The result. If `missing`, what table would give one.
    sentence: str
    caveat: str = ""
    #: The first is the one to show where there is room for only one.
    charts: Sequence[Bars | Distributions] = ()
    tables: Sequence[Table] = ()
    behind: Evidence = NO_ITEMS
    figures: Record = field(default_factory=dict)  # the numbers in the sentence, for JSON
    gist: str = ""  # the result in half a line, where the sentence's start would not do
    missing: bool = False
    warning: bool = False
    #: These two come from the finding's record in summary.py, though it may give another title.
    key: str = ""
    title: str = ""
