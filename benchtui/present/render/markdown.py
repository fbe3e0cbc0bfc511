"""A document as Markdown. Bar charts become tables; the other charts only repeat a table."""

import re
from collections.abc import Iterator, Sequence

from benchtui.present.document import (
    Bars,
    Block,
    Bullets,
    Cards,
    Document,
    Heading,
    Paragraph,
    Table,
    Verbatim,
)
from benchtui.present.render.escapes import markdown_text
from benchtui.text import printable

_BLOCK_START = re.compile(r"^([0-9]+(?=[.)](?: |$))|(?=[-+=]))")


def render(document: Document) -> str:
    parts = [f"# {markdown_text(document.title)}", _line(document.subtitle)]
    if document.simulated:
        parts.append("> **Simulated data.** Nothing in this report is a measurement.")
    for chapter in document.chapters:
        parts.append(f"## {markdown_text(chapter.title)}{' (simulated)' if document.simulated else ''}")
        parts += [part for block in chapter.blocks for part in _block(block)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _line(text: str, label: str = "") -> str:
    """The text escaped for the start of a line, where it must not start a list either."""
    escaped = _BLOCK_START.sub(r"\1\\", markdown_text(text))
    return f"**{markdown_text(label)}.** {escaped}".rstrip() if label else escaped


def _grid(header: Sequence[str], numeric: Sequence[bool], rows: Sequence[Sequence[str]]) -> str:
    first, *others = ([markdown_text(cell) for cell in cells] for cells in (header, *rows))
    rule = ["---:" if right else "---" for right in numeric]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (first, rule, *others))


def _block(block: Block) -> Iterator[str]:
    match block:
        case Heading(text, minor):
            yield f"{'####' if minor else '###'} {markdown_text(text)}"
        case Paragraph(text, label, tone):
            yield f"> {_line(text, label)}" if tone == "warning" else _line(text, label)
        case Bullets(items, title):
            yield from (_line(title), "\n".join(f"- {_line(item)}" for item in items))
        case Verbatim(text, title):
            fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
            yield from (title and f"{_line(title)}:", f"{fence}\n{printable(text)}\n{fence}")
        case Table(columns=columns):
            yield _line(block.lead, block.title)
            if rows := block.cells():
                yield _grid([each.title for each in columns], [each.numeric for each in columns], rows)
            if block.rest:
                yield f"{block.rest:,} more rows are in `{block.rest_in}`."
            yield _line(block.note)
        case Cards(cards):
            rows = [
                [
                    f"⚠ {each.title}" if each.warning else each.title,
                    f"{each.headline} {each.gist}".strip(),
                    each.step,
                ]
                for each in cards
            ]
            yield _grid(["finding", "result", "next step"], [False] * 3, rows)
        case Bars(title, bars):
            yield _grid(["", title], [False, True], [[bar.label, bar.text] for bar in bars])
