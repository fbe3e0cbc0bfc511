"""The lines above the queue, and an item beside the evidence against it."""

import math
from collections.abc import Callable

from rich.text import Text

from benchtui.audit.items.columns import formatted
from benchtui.text import counted, one_line
from benchtui.ui import look
from benchtui.ui.item import cards, listing
from benchtui.ui.item.solvers import model_lines
from benchtui.ui.panes.triage.view import DOMINATED, Case, TriageView
from benchtui.ui.state import Filter
from benchtui.ui.widgets.charts import gauge
from benchtui.ui.widgets.layout import beside, clip, flow, hanging, hints, shorten, spread, wrap
from benchtui.ui.widgets.table import Record

KeyOf = Callable[[str], str]
_DIVIDER = " │ "
_FACTS = ("welfare_auto", "welfare_aug", "cost", "sigma", "mean_score", "z")


def head(view: TriageView, chosen: Filter, key: KeyOf, width: int) -> list[Text]:
    """The queue's settings, each with its key; then the progress."""
    policy, total = view.audit.policy, len(view.listing.rows)
    settings = [(key("triage.queue"), view.kind.title)]
    if view.name == DOMINATED:
        settings += [
            (key("triage.axes"), "on " + ", ".join(axis.removeprefix("welfare_") for axis in view.axes)),
            (key("triage.within"), "within family" if policy.within_family else "across families"),
        ]
    if policy.adjust_position or any(notice.code == "answer-position" for notice in view.notices):
        settings.append((key("triage.adjust"), "adjusted" if policy.adjust_position else "unadjusted"))
    done = view.flagged + view.kept
    progress = Text.assemble(
        gauge(done / total if total else 0, 24 if width >= 110 else 8, look.GOOD),
        f" {done:,} of {total:,} decided",
    )
    if width >= 110:
        progress.append(f"  ⚑ {view.flagged:,}  ✓ {view.kept:,}", look.DIM)
    if chosen:
        progress.append(f" · {one_line(str(chosen))}", look.ACCENT)
    comparable = f"{view.queue.comparable:,} of {view.items.height:,} comparable"
    return [clip(hints(settings), width), spread(progress, Text(comparable, look.DIM), width)]


def nothing(view: TriageView, chosen: Filter, key: KeyOf, width: int) -> list[Text]:
    if not view.queue.comparable:
        title, advice = "No item can be compared", view.queue.about
    elif len(view.queue.rows):
        title = f"None of this queue's {counted(len(view.queue.rows), 'item')} passes the filter"
        advice = f"{key('app.back')} clears the filter."
    else:
        title, advice = "The queue is empty", f"No item meets its test: {view.queue.about}"
    other = f"{key('triage.axes')} changes the axes, and " if view.name == DOMINATED else ""
    paragraphs = [Text(title, look.HEADING), Text(), Text(advice), Text()]
    paragraphs.append(Text(f"{other}{key('triage.queue')} chooses another queue.", look.DIM))
    return [Text(), *(line for paragraph in paragraphs for line in wrap(paragraph, min(width, 76)))]


def evidence(case: Case, about: str, width: int, height: int) -> list[Text]:
    rule = Text("─" * width, look.DIM)
    return [rule, *_evidence(case, about, width, max(height - 2, 4)), rule][:height]


def _evidence(case: Case, about: str, width: int, height: int) -> list[Text]:
    side = max((width - len(_DIVIDER)) // 2, 4)
    roomy = [Text()] if height >= 18 else []
    below = [*roomy, *_verdict(case, about, width, 4 if roomy else 2)]
    if roomy or height - len(below) > 8:
        below += cards.marks(case.record, width, 2 if roomy else 1)
    room = height - len(below)
    if case.rival:
        ours, theirs = _differences(case, case.rival)
        for lines, record in ((ours, case.record), (theirs, case.rival)):
            if roomy and record.get("model_mean") is not None:
                score = formatted("score", record["model_mean"])
                lines.append(Text(f"{'score':<9}{score:>9} the models' mean; not an axis", look.DIM))
        lead = Text.assemble(("beaten by ", look.DIM), cards.title(case.rival, side - 10))
        space = max(room - 1 - len(ours) - 2 * len(roomy), 1)
        texts = [cards.question(record, side, space) for record in (case.record, case.rival)]
        # The numbers stay on the same lines from one item to the next, so that the eye can rest on them.
        left = [cards.title(case.record, side), *roomy, *ours, *roomy, *texts[0]]
        right = [lead, *roomy, *theirs, *roomy, *texts[1]]
        for lines, activities in zip((left, right), case.activities, strict=True):
            if roomy and len(lines) + 1 + len(activities) <= room:
                lines += [Text(), *cards.labelled(activities, side)]
    else:
        left = [
            cards.title(case.record, side),
            *roomy,
            *cards.question(case.record, side, room - 1 - len(roomy)),
        ]
        right = _facts(case, side)
        if case.models and case.models.scores:
            right += [*roomy, *model_lines(case.models, side, room - len(right) - len(roomy))]
    left += [Text()] * (room - len(left))
    return (beside([left[:room], right[:room]], [side, side], _DIVIDER) + below)[:height]


def _differences(case: Case, rival: Record) -> tuple[list[Text], list[Text]]:
    def line(record: Record, axis: str, value: float) -> Text:
        name = axis if math.isclose(value, record[axis]) else f"{axis}_adjusted"
        return Text.assemble(
            (f"{listing.title(name).removesuffix('/+0.1'):<9}", look.DIM), formatted(axis, value).rjust(9)
        )

    ours = [line(case.record, axis, own) for axis, own, _ in case.values]
    theirs = [
        line(rival, axis, other) + Text(" ") + _change(axis, own, other) for axis, own, other in case.values
    ]
    return ours, theirs


def _change(axis: str, own: float, other: float) -> Text:
    if round(own, 9) == round(other, 9):
        return Text("= the same", look.DIM)
    if axis.startswith("welfare"):
        return Text(f"▲ {formatted(axis, other - own)} higher", look.GOOD)
    if math.isinf(own):
        return Text("▼ can be improved", look.GOOD)
    word = "cheaper" if axis == "cost" else "less noisy"
    if other > 0 and own / other >= 2:
        return Text(f"▼ {own / other:,.{1 if own / other < 10 else 0}f}× {word}", look.GOOD)
    saved = 1 - other / own
    return Text(f"▼ {f'{saved:.0%}' if saved >= 0.01 else 'under 1%'} {word}", look.GOOD)


def _verdict(case: Case, about: str, width: int, most: int) -> list[Text]:
    if not case.rival:
        reason = Text.assemble(
            (case.reason[:1].upper() + case.reason[1:] + ". ", look.WARN), (about, look.DIM)
        )
        return shorten(wrap(reason, width), most, width)
    count = f"{counted(case.beaten_by, 'item dominates', 'items dominate')} it. "
    if case.verdict is None:
        return wrap(Text.assemble(count, ("Checking how firmly…", look.DIM)), width)
    lead = {
        "robust": Text("■ robust  ", look.BAD + look.BOLD),
        "fragile": Text("○ fragile  ", look.WARN + look.BOLD),
        None: Text(),
    }[case.verdict.label]
    words = Text.assemble(count, (one_line(case.verdict.reason), look.DIM))
    return hanging(lead, words, width, most)


def _facts(case: Case, width: int) -> list[Text]:
    known = [name for name in _FACTS if case.record.get(name) is not None]
    parts = [
        Text.assemble(
            (f"{listing.title(name).removesuffix('/+0.1')} ", look.DIM), formatted(name, case.record[name])
        )
        for name in known
    ]
    return flow(parts, width) or [Text("No primitive is measured.", look.DIM)]
