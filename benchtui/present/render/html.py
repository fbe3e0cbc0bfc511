"""A document as one HTML file that loads nothing. Its one script adds search, and it reads without."""

import re
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from hashlib import sha256
from importlib.resources import files
from itertools import chain

from benchtui.present.document import Case, Document, Wording
from benchtui.present.render.svg import draw
from benchtui.text import excerpt, one_line, printable

FIRST_ROWS = 12  # a table over twice as long is folded after these
LISTED_CASES = 15  # the other decisions are folded
OPEN_WORDS = 700  # the first decisions are open, as far as these go
LONGEST_COMPARED = 4_000  # words and spaces; comparing takes quadratic time


def render(document: Document) -> str:
    from jinja2 import Environment, FunctionLoader, StrictUndefined

    environment = Environment(
        loader=FunctionLoader(_asset),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = _asset("report.js")
    environment.globals.update(
        draw=draw,
        kind=lambda block: type(block).__name__,
        brief=lambda text, width: excerpt(one_line(text[: 20 * width]), width),
        changes=_changes,
        opened=_opened,
        tally=_tally,
        flatten=chain.from_iterable,
        simulated=document.simulated,
        FIRST_ROWS=FIRST_ROWS,
        LISTED_CASES=LISTED_CASES,
    )
    # The page allows the script with this digest and no other, so users' text could not run even unescaped.
    digest = b64encode(sha256(script.encode()).digest()).decode()
    page = environment.get_template("report.html.jinja")
    return printable(page.render(report=document, style=_asset("report.css"), script=script, digest=digest))


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _tally(names: Iterable[str]) -> dict[str, int]:
    return dict(Counter(filter(None, names)))


def _words(part: object) -> int:
    if isinstance(part, str):
        return len(part.split())
    return sum(map(_words, part)) if isinstance(part, list | tuple) else 1


def _opened(cases: Sequence[Case]) -> int:
    """How many of the first decisions are open."""
    left = OPEN_WORDS
    for count, case in enumerate(cases[:LISTED_CASES]):
        if (left := left - _words(case._replace(code=()))) < 0:
            return count
    return LISTED_CASES


def _changes(wording: Wording) -> list[list[tuple[str, bool]]]:
    """The old and the new text, each in pieces that say whether the other lacks them."""
    old, new = (re.findall(r"\s+|\w+|.", text) for text in wording)
    if max(len(old), len(new)) > LONGEST_COMPARED:
        return [[(text, False)] for text in wording]
    edits = SequenceMatcher(None, old, new).get_opcodes()
    return [
        [("".join(old[start:end]), tag != "equal") for tag, start, end, _, _ in edits if start < end],
        [("".join(new[start:end]), tag != "equal") for tag, _, _, start, end in edits if start < end],
    ]
