"""Inspect: everything that is known of one item."""

from benchtui.ui.actions import Action
from benchtui.ui.item import cards
from benchtui.ui.panes.inspect.pane import InspectPane as PANE

__all__ = ["ABOUT", "ACTIONS", "GLOSSARY", "PANE"]

ABOUT = (
    "One item: its text, what it costs to improve, how noisy it is, the work it stands for, and who "
    "solves it. "
    "Up and down scroll; left and right step through the list that you came from."
)
ACTIONS = (
    Action("inspect.next", ("]",), "next item", "Go to the next item in the list.", footer=True),
    Action("inspect.previous", ("[",), "previous", "Go to the previous item in the list."),
    Action("inspect.section", ("tab", "space"), "section", "Scroll to the next section.", footer=True),
    Action(
        "inspect.rank", ("r",), "rank", "Rank or correct the item's activities, under your name.", footer=True
    ),
    Action(
        "inspect.axis", ("a",), "axis", "Show the confidence band of the next axis of effort.", footer=True
    ),
    Action(
        "inspect.scale",
        ("s",),
        "scale",
        "Switch the dollar scale between linear and logarithmic.",
        footer=True,
    ),
)
GLOSSARY = {
    "cost curve": "The score gained against the dollars spent, for each axis of effort. Where a line "
    "meets +0.10 "
    "is that axis's cost. Symbols are observed scores; a source with only slopes has none.",
    "PT, SFT, RL": "Pretraining, supervised fine-tuning and reinforcement learning.",
    "band": "The 95% confidence band of the fitted line, between the two dotted curves.",
    "reference line": "z = 1 / √checkpoints, the paper's binomial floor. It is shown only for probability "
    "scores.",
    "rank interval": "Where the item's rank falls, from the lowest value up, in 95% of bootstrap resamples. "
    "Nominal means that the true rank is inside less often than that; see docs/method/primitives.md.",
    "activities": "The kinds of work that a rater found the item to test, the most relevant first. Workers' "
    "ratings of those give auto and aug.",
    **cards.TERMS,
}
