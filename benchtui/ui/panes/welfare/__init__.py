"""The Welfare pane."""

from benchtui.ui.actions import Action
from benchtui.ui.panes.welfare.pane import WelfarePane

ABOUT = (
    "Work activities and items on the two welfare axes. An activity's scores come from workers' ratings; "
    "an item's are a weighted mean over the activities that a judge ranked for it. The movement keys "
    "go from point to point. To use your own values, state each task's welfare in the list of tasks."
)
ACTIONS = (
    Action("welfare.state", ("E",), "state values", "State the welfare of a task or family.", footer=True),
    Action("welfare.named", ("m",), "by name", "Pick tasks by parts of their names.", footer=True),
    Action(
        "welfare.tasks",
        ("b",),
        "plot",
        "Switch between the plot and the list of tasks.",
        footer=True,
        needs_view=False,
    ),
    Action("welfare.pick", ("space",), "pick", "Pick this task, to state several at once.", footer=True),
    Action("welfare.clear", ("d", "delete"), "unstate", "Take back the stated welfare.", footer=True),
    Action("welfare.items", ("i",), "in Items", "List the task's items."),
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
    Action("welfare.frontier", ("^",), "frontier", "List the items on the frontier.", footer=True),
    Action("welfare.next", (".",), "next", "Go to the next point, even a hidden one."),
    Action("welfare.previous", (",",), "previous", "Go to the previous point."),
    Action("welfare.raise", ("+", "="), "raise", "Raise the threshold by 0.1, or a task's welfare by 0.5."),
    Action("welfare.lower", ("-",), "lower", "Lower the threshold, or a task's welfare."),
)
GLOSSARY = {
    "stated": "Welfare that you gave a task or a family. It counts as measured. An item's own value wins.",
    "guessed, default": "Not stated, so imputed from the judged items. With none, it counts as 1.",
    "automation": "How much workers want an AI to do this work alone, from 1 to 5.",
    "augmentation": "How much workers want a person kept in the work, with an AI assisting, from 1 to 5.",
    "quadrant": "Green reaches the threshold on both axes, automate and augment on one, red on neither.",
    "pick": "One activity in a judge's ranked list for an item. The judge makes a list for each axis.",
    "share of picks": "The share that goes to an activity or a quadrant: the paper's loading mass.",
    "frontier": "The items that no other item matches on both axes and beats on one.",
}
PANE = WelfarePane
