"""Items: the table, by quadrant, with a preview of the selected item."""

from benchtui.ui.actions import Action
from benchtui.ui.item import cards
from benchtui.ui.panes.items.pane import ItemsPane as PANE

__all__ = ["ABOUT", "ACTIONS", "GLOSSARY", "PANE"]

ABOUT = (
    "The audited items, with what was measured on each. The filter and the selected item carry over to the "
    "other panes. To find the items that should go, use Triage."
)
ACTIONS = (
    Action("items.sort", ("s",), "sort", "Sort by any column; choose it again to reverse.", footer=True),
    Action("items.open", ("enter",), "inspect", "Inspect the item, or list the group's items.", footer=True),
    Action("items.next_quadrant", ("tab", "]"), "quadrant", "Show the next quadrant.", footer=True),
    Action("items.previous_quadrant", ("shift+tab", "["), "previous quadrant", "Show the previous quadrant."),
    Action(
        "items.roll_up",
        ("b",),
        "roll up",
        "Sum up by family, then by task.",
        footer=True,
    ),
    Action("items.columns", ("|",), "columns", "Choose the columns and their order.", footer=True),
    Action("items.jump", ("J",), "jump", "Jump to an item by its task and id.", footer=True),
    Action("items.reverse", ("S",), "reverse", "Reverse the sort."),
    Action("items.range", ("v",), "range", "Start or drop a range of items.", footer=True),
    Action("items.flag_all", ("F",), "flag all", "Flag every item listed, with a reason."),
    Action("items.unmark", ("x",), "unmark", "Unmark the item or the range."),
    Action("items.unaudited", ("H",), "all items", "Show or hide the items that have only text."),
    Action("items.preview", ("z",), "preview", "Hide or show the preview."),
)
GLOSSARY = {
    **cards.TERMS,
    "score": "The item's mean score over the models on the leaderboard.",
    "⚑ ✓ ✎ ≠ ?": "Flagged; kept; has a note; reviewers disagree; an earlier mark needs review.",
    "filter": "Words are looked for in ids, questions, choices and notes. Text with an operator is SQL "
    "over the "
    'columns\' full names, which Tab completes: suspicion > 0.8 and "score:MODEL" = 0.',
    "‹ ›": "More columns lie to that side: move left or right.",
    "roll-up": "Welfare and weight are means, and cost, sigma and z are medians, of the measured items only.",
}
