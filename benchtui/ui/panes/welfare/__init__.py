"""The Welfare pane."""

from benchtui.ui.actions import Action
from benchtui.ui.panes.welfare.pane import WelfarePane

ABOUT = (
    "Work activities and items on the two welfare axes. An activity's scores come from workers' ratings; "
    "an item's are a weighted mean over the activities that a judge ranked for it. The movement keys "
    "go from point to point."
)
ACTIONS = (
    Action(
        "welfare.open",
        ("enter",),
        "open",
        "List the activity's items, or inspect the item.",
        footer=True,
    ),
    Action(
        "welfare.layer", ("tab",), "items/activities", "Move among the items, or the activities.", footer=True
    ),
    Action("welfare.quadrant", ("p",), "quadrant", "Pick a quadrant, and list its items.", footer=True),
    Action("welfare.frontier", ("F",), "frontier", "List the items on the frontier.", footer=True),
    Action("welfare.next", (".",), "next", "Go to the next point, even a hidden one."),
    Action("welfare.previous", (",",), "previous", "Go to the previous point."),
    Action("welfare.raise", ("+", "="), "raise threshold", "Raise the threshold by 0.1."),
    Action("welfare.lower", ("-",), "lower threshold", "Lower the threshold by 0.1."),
)
GLOSSARY = {
    "automation": "How much workers want an AI to do this work alone, from 1 to 5.",
    "augmentation": "How much workers want a person kept in the work, with an AI assisting, from 1 to 5.",
    "quadrant": "Green reaches the threshold on both axes, automate and augment on one, red on neither.",
    "pick": "One activity in a judge's ranked list for an item. The judge makes a list for each axis.",
    "share of picks": "The share that goes to an activity or a quadrant: the paper's loading mass.",
    "frontier": "The items that no other item matches on both axes and beats on one.",
}
PANE = WelfarePane
