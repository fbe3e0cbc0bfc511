"""A document as Markdown. Nothing is folded. Bar charts become tables; other charts only repeat one."""

import re
from collections.abc import Iterator, Sequence

from benchtui.present.document import (
    Bars,
    Block,
    Bullets,
    Case,
    Cases,
    Conclusions,
    Document,
    Fold,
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
        case Conclusions(points):
            yield "\n".join(f"- {_line(each.text, '⚠ ' * each.warning + each.label)}" for each in points)
        case Fold(title=title, blocks=blocks):
            yield from (part for each in (Heading(title), *blocks) for part in _block(each))
        case Cases(cases):
            yield from (part for case in cases for part in _case(case))
        case Bars(title, bars):
            yield _grid(["", title], [False, True], [[bar.label, bar.text] for bar in bars])


def _case(case: Case) -> Iterator[str]:
    yield f"### {markdown_text(case.name)}: {', '.join(case.outcomes)}"
    key = f"{case.key.old or 'none'} → {case.key.new}" if case.key.new else case.key.old
    fields = {
        "Fault": case.fault,
        "Reason": case.reason,
        "Note": case.note,
        "Decided by": case.reviewers,
        "Passage": case.passage,
        "Old question" if case.question.new else "Question": case.question.old,
        "New question": case.question.new,
        "Key": key,
    }
    yield from (_line(text, label) for label, text in fields.items() if text)
    options = case.options
    columns = {
        "option": [each.letter for each in options],
        "text": [each.wording.old for each in options],
        "new text": [each.wording.new for each in options],
        "key": [each.role for each in options],
        "votes": [f"{each.vote.number:,}" for each in options if case.has_votes_by_option],
        "models": [each.vote.models for each in options],
    }
    if filled := {title: cells for title, cells in columns.items() if any(cells)}:
        yield _grid(
            list(filled), [title == "votes" for title in filled], list(zip(*filled.values(), strict=True))
        )
    votes = [*((f"Answered “{text}”", vote) for text, vote in case.answers), *case.tallies]
    yield "\n".join(
        f"- {_line(f'{label}: {vote.number:,} of {case.voters:,}. {vote.models}'.rstrip())}"
        for label, vote in votes
    )
    yield from map(_line, case.remarks)
    yield from (part for each in case.code for part in _block(each))
