"""The report as Markdown. Bar charts become tables; the other charts only repeat a table."""

import re
from collections.abc import Iterator, Sequence

from benchtui.present.document import Bars
from benchtui.present.render.escapes import markdown_text
from benchtui.present.report_blocks import Block, Bullets, Grid, Heading, Listing, Paragraph, Report
from benchtui.text import printable

_BLOCK_START = re.compile(r"^([0-9]+(?=[.)](?: |$))|(?=[-+=]))")


def render(report: Report) -> str:
    parts = [f"# {markdown_text(report.title)}", _line(report.subtitle)]
    if report.simulated:
        parts.append("> **Simulated data.** Nothing in this report is a measurement.")
    for chapter in report.chapters:
        parts.append(f"## {chapter.title}{' (simulated)' * report.simulated}")
        parts += [part for block in chapter.blocks for part in _block(block)]
    return "\n\n".join(parts) + "\n"


def _line(text: str) -> str:
    """Text that starts a line must not start a list either."""
    return _BLOCK_START.sub(r"\1\\", markdown_text(text))


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(markdown_text, cells))} |"


def _block(block: Block) -> Iterator[str]:
    match block:
        case Heading(text):
            yield f"### {markdown_text(text)}"
        case Paragraph(text, label, style):
            lead = f"**{markdown_text(label)}.** " if label else ""
            yield f"{'> ' * (style == 'warning')}{lead}{_line(text)}".rstrip()
        case Bullets(items):
            yield "\n".join(f"- {_line(item)}" for item in items)
        case Listing(title, text):
            fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
            yield f"{markdown_text(title)}:\n\n{fence}\n{printable(text)}\n{fence}"
        case Grid(header, numeric, rows, rest):
            rule = f"| {' | '.join('---:' if right else '---' for right in numeric)} |"
            yield "\n".join([_row(header), rule, *map(_row, rows)])
            if rest:
                yield rest  # our own words, with a command in them
        case Bars():
            yield from _block(
                Grid(["", block.title], [False, True], [[bar.label, bar.text] for bar in block.bars])
            )
