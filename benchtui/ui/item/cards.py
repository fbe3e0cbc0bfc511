"""One item in words, as Items, Inspect and Triage all show it. A record is a row of the item table."""

import math
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from rich.text import Text

from benchtui.audit.items.columns import formatted
from benchtui.text import one_line
from benchtui.ui import look
from benchtui.ui.widgets.charts import gauge
from benchtui.ui.widgets.layout import abridged, fit, flow, hanging, shorten, wrap
from benchtui.ui.widgets.table import Record

MOST_CHOICES = 26
MOST_LINES = 400  # of one text; more would make each redraw slow

TERMS = {
    "auto, aug": "How much workers want the item's activities done by an AI alone (automation), and by an AI "
    "helping a person (augmentation). From 1 to 5; higher is better.",
    "quadrant": "● Green reaches the threshold on both, ▲ Automate and ◆ Augment on one, ▼ Red on neither. "
    "· Unjudged has no welfare scores.",
    "cost": "Dollars to raise the item's score by 0.10 on its cheapest axis of effort; ∞ if none raises it. "
    "Lower is better.",
    "sigma": "How far the item's score moves between repeats, such as training seeds. Lower is better.",
    "z": "Sigma against that of a coin with the same mean score.",
    "beaten by": "How many items dominate it: as good on every axis, and better on one. 0 is the frontier; "
    "empty means that it is not measured on every axis; ≈ marks an estimate.",
    "weight": "What it counts for in the weighted score; the mean is 1. ~ marks one that rests on imputed "
    "values.",
    "(brackets)": "An estimate that fails a filter, and so counts as missing for weights and dominance.",
}


def name(record: Record) -> str:
    return one_line(f"{record['task']} {record['item']}")


def title(record: Record, width: int) -> Text:
    """Give an item's name, then its quadrant and family as far as they fit."""
    line = Text().append(abridged(name(record), width), look.BOLD)
    if badge := look.QUADRANTS.get(record["quadrant"]):
        forms = (f"  {badge.symbol} {badge.label}", f" {badge.symbol}", "")
        line.append(next((form for form in forms if line.cell_len + len(form) <= width), ""), badge.style)
    family = f"  family {one_line(record['family'])}"
    if not record["task"].startswith(record["family"]) and line.cell_len + len(family) <= width:
        line.append(family, look.DIM)
    return line


def question(record: Record, width: int, most: int = MOST_LINES) -> list[Text]:
    """The text, then the choices with the gold one ticked. With little room, the choices run together."""
    text = record.get("text") or record.get("topic")
    if not text:
        return wrap("No text. Add a table with task, item and text columns.", width, look.DIM, most)
    text = text.strip() if most == MOST_LINES else " ".join(text[: most * width * 2].split())
    body = wrap(text if record.get("text") else f"Topic: {text}", width, most=most)
    choices = _choices(record)
    listed = [line for lead, words in choices for line in hanging(lead, words, width, most=most)]
    row = flow((Text.assemble(lead, words) for lead, words in choices), width)
    if len(row) == 1 and row[0].cell_len <= width:
        listed = row
    if len(body) + len(listed) <= most or not choices:
        return body + listed
    room = max(most - len(body), most // 2)
    lettered = [Text.assemble(lead.plain.strip() + " ", words) for lead, words in choices]
    together = [line for part in flow(lettered, width) for line in wrap(part, width)]
    if len(together) > room:
        together = wrap(Text("  ").join(lettered), width)
    if len(together) > room:
        gold = [Text.assemble(lead, words) for lead, words in choices if "✓" in lead.plain]
        together = wrap(gold[0], width, most=max(most - len(body), 1)) if gold else []
    together = together[: most - 1]
    return shorten(body, most - len(together), width) + together


def _choices(record: Record) -> list[tuple[Text, Text]]:
    made = []
    for index, choice in enumerate((record.get("choices") or [])[:MOST_CHOICES]):
        gold = index == record.get("answer")
        lead = Text(f"{'✓' if gold else ' '}{ascii_uppercase[index]} ", look.GOOD if gold else look.DIM)
        made.append((lead, Text(one_line((choice or "")[:2000]), look.GOOD if gold else look.PLAIN)))
    if answer := record.get("answer_text") if record.get("answer") is None or not made else None:
        made.append((Text("✓ ", look.GOOD), Text(one_line(answer[:2000]), look.GOOD)))
    return made


def labelled(pairs: Sequence[tuple[str, str]], width: int) -> list[Text]:
    """A line for each name and value, with the values aligned."""
    column = min(max((len(label) for label, _ in pairs), default=0), width // 3)
    return [
        Text.assemble((fit(label, column) + "  ", look.DIM), fit(value, width - column - 2))
        for label, value in pairs
    ]


def marks(mark: Record, width: int, most: int = 6) -> list[Text]:
    """Give an item's status, reason and note, or nothing if it is unmarked."""
    lines = []
    if badge := look.STATUSES.get(mark.get("flag") or ""):
        words = Text().append(f"{badge.label} by {one_line(mark['marked_by'])}", badge.style)
        words.append(f": {one_line(mark['reason'])}" if mark["reason"] else "")
        lines += hanging(Text(f"{badge.symbol} ", badge.style), words, width, most)
    if mark.get("note"):
        lines += hanging(Text("✎ ", look.ACCENT), mark["note"], width, most)
    if mark.get("text_changed"):
        lines += wrap("⚠ Its text has changed since it was marked.", width, look.WARN)
    return lines


def standing(record: Record, shares: Mapping[str, float | None], width: int) -> list[Text]:
    """A line for each primitive: its value, and the share of measured items that it is better than."""
    lines = []
    for primitive, better in shares.items():
        line = Text().append(f"{primitive:<8}", look.DIM)
        if better is None:
            lines.append(line.append("not measured", look.DIM))
            continue
        style = look.GOOD if better >= 2 / 3 else look.BAD if better < 1 / 3 else look.WARN
        shown = formatted(primitive, record[primitive])
        line.append(f"({shown})".rjust(8) if record.get(f"{primitive}_filter") else shown.rjust(8))
        words = f" {'better than' if width >= 46 else 'beats'} {math.floor(better * 100):>2}%"
        lines.append(Text.assemble(line, " ", gauge(better, min(width - 17 - len(words), 30), style), words))
    return lines
