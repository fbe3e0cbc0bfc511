"""Judges' verdicts on the item under review, each beside how often the analyst has borne that judge out."""

from rich.text import Text

from benchtui.audit.items.second_opinions import JudgeRecord, Opinion
from benchtui.text import excerpt, one_line
from benchtui.ui import look
from benchtui.ui.widgets.layout import wrap

LONGEST_NAME = 28


def _record(record: JudgeRecord) -> str:
    if record.precision is None:
        return "precision not yet measured"
    return f"precision {record.precision:.0%}, {record.confirmed} of {record.checked}"


def _verdict(opinion: Opinion, name: str) -> Text:
    said = f"faulty: {one_line(opinion.fault)}" if opinion.fault else "faulty"
    return Text.assemble(
        (f"Model {name} ", look.DIM),
        (f"says {said}", look.WARN) if opinion.says_faulty else ("says sound", look.GOOD),
        (f" ({_record(opinion.record)}). ", look.DIM),
        f"Fix: {one_line(opinion.fix).rstrip('.')}. " if opinion.fix else "",
        (one_line(opinion.reason or ""), look.DIM),
    )


def brief(opinions: list[Opinion], width: int, most: int) -> list[Text]:
    """The first verdict, after a count of them all if there are several."""
    if not opinions:
        return []
    first, faulty = opinions[0], sum(opinion.says_faulty for opinion in opinions)
    tally = f"{faulty} of {len(opinions)} judges say faulty. " if len(opinions) > 1 else ""
    name = excerpt(one_line(first.record.judge), LONGEST_NAME)
    return wrap(Text.assemble(tally, _verdict(first, name)), width, most=most)


def in_full(opinions: list[Opinion], width: int) -> list[Text]:
    about = (
        "These are model-labelled, and change nothing by themselves. Precision is how many of the items "
        "that a judge called faulty, and that you then decided, you flagged."
    )
    lines = wrap(about, width, look.DIM)
    for opinion in opinions:
        lines += [Text(), *wrap(_verdict(opinion, one_line(opinion.record.judge)), width)]
    return lines
