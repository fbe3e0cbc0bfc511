"""Triage: a queue of doubtful items, to flag, keep or skip with one key each."""

from benchtui.ui.actions import Action
from benchtui.ui.item import cards
from benchtui.ui.panes.triage.pane import TriagePane as PANE

__all__ = ["ABOUT", "ACTIONS", "GLOSSARY", "PANE"]

ABOUT = (
    "Work through a queue of doubtful items, the worst first. Flagging one saves why it is in the queue as "
    "the reason, and moves on. Then exclude the flagged to see the effect in Ranks, and export the list."
)
ACTIONS = (
    Action("triage.keep", ("o", "K"), "keep", "Keep the item, and move on.", footer=True),
    Action("triage.skip", ("space",), "skip", "Move on to the next undecided item.", footer=True),
    Action("triage.family", ("m",), "family", "Narrow the queue to one family.", footer=True),
    Action("triage.reason", ("r",), "reason", "Flag with a reason of your own, and move on.", footer=True),
    Action("triage.queue", ("tab",), "queue", "Choose another queue."),
    Action("triage.axes", ("p",), "axes", "Compare on all axes, on welfare only, or on cost and sigma."),
    Action("triage.within", ("s",), "scope", "Compare within each family, or across all of them."),
    Action("triage.adjust", ("a",), "adjust", "Switch the adjustment for answer position on or off."),
    Action("triage.open", ("enter",), "inspect", "Inspect the item.", footer=True),
    Action("triage.open_rival", ("d",), "dominator", "Inspect the item that dominates it."),
    Action("triage.rivals", ("D",), "all dominators", "List every item that dominates it."),
    Action("triage.range", ("v",), "range", "Start or drop a range, to flag or keep at once.", footer=True),
    Action("triage.flag_all", ("F",), "flag all", "Flag every undecided item in the queue, with a reason."),
    Action("triage.unmark", ("x",), "unmark", "Take the status off the item or the range."),
)
GLOSSARY = {
    "dominated": "Another item is at least as good on every axis, and better on one.",
    "comparable": "Measured on every axis in use. The other items are not judged at all, so their absence "
    "from "
    "the queue says nothing. Fewer axes make more items comparable.",
    "robust": "One same item dominates it under every judge and scoring variant, and their rank intervals do "
    "not overlap.",
    "fragile": "No single item passes all of those checks, so the dominance may be noise.",
    "answer position": "In some families cost and sigma depend mostly on which letter is right. The "
    "adjustment "
    "takes out each position's mean; adjusted values (adj) are estimates.",
    **{term: cards.TERMS[term] for term in ("auto, aug", "cost", "sigma", "z", "beaten by")},
}
