"""The record of a layout that a tool or a benchmark is known to have."""

from msgspec import Struct

from benchtui.benchmark.dataset import About
from benchtui.sources.layouts.layout import Layout


class Known(Struct, frozen=True, kw_only=True):
    #: For the account of opening: "read as EvalPlus's results".
    name: str
    #: Places that its files all have, and others lack. PLACE~PATTERN must match the first values there.
    #: A record whose layout has `rows` in a JSON document needs marks that start with $.
    marks: tuple[str, ...]
    #: A role whose place a file lacks is left to the guesser, as is all else that this does not say.
    layout: Layout
    remark: str = ""
    #: Given unless the user names another score.
    warning: str = ""
    #: Nothing is guessed, --map does not apply, and no column is read but the roles' and those of `keeps`.
    complete: bool = False
    keeps: tuple[str, ...] = ()
    #: Credits, caveats and units.
    about: About | None = None
    #: The kind of table that makes this one needless, and the words for that.
    replaced_by: tuple[str, str] | None = None
    #: The name of the layout whose files come before this one's, in whatever order they are given.
    after: str = ""
