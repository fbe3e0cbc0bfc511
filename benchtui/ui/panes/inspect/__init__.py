"""Inspect: everything that is known of one item."""

from benchtui.ui.actions import Action
from benchtui.ui.item import cards
from benchtui.ui.panes.inspect.pane import InspectPane as PANE

__all__ = ["ABOUT", "ACTIONS", "GLOSSARY", "PANE"]

ABOUT = (
    "One item: its text, tests and patch, what the models answered, what it costs to improve, how noisy it "
    "is and the work that it stands for, as far as the data has these. "
    "Up and down scroll; left and right step through the list that you came from."
)
ACTIONS = (
    Action("inspect.next", ("]",), "next item", "Go to the next item.", footer=True),
    Action("inspect.previous", ("[",), "previous", "Go to the previous item."),
    Action("inspect.section", ("tab", "space"), "section", "Scroll to the next section.", footer=True),
    Action("inspect.correct", ("c",), "fix key", "Correct the key, and regrade the models.", footer=True),
    Action("inspect.edit", ("E",), "edit", "Reword the question or an option.", footer=True),
    Action("inspect.response", ("A",), "response", "Read one model's response in full.", footer=True),
    Action(
        "inspect.rank", ("#",), "rank", "Rank or correct the item's activities, under your name.", footer=True
    ),
    Action(
        "inspect.axis", ("p",), "axis", "Show the confidence band of the next axis of effort.", footer=True
    ),
    Action(
        "inspect.scale",
        ("L",),
        "scale",
        "Switch the cost chart between linear and log.",
        footer=True,
    ),
)
GLOSSARY = {
    "strong models": "Those whose scores on all the items come near the best models'.",
    "run, trial": "A run is one attempt by one model. Its trial is its number among the model's attempts.",
    "ungraded": "The run has no verdict, as when its sandbox or the grader broke.",
    "response curve": "The fitted chance of solving the item against a model's ability, with each model at "
    "its own score (a two-parameter item response model). Difficulty is the ability at which the chance is a "
    "half. A curve that falls can mean a wrong key; with few models it is rough.",
    "cost curve": "The score gained against the dollars spent, for each axis of effort. Where a line "
    "meets +0.10 "
    "is that axis's cost. Symbols are observed scores; a source with only slopes has none.",
    "PT, SFT, RL": "Pretraining, supervised fine-tuning and reinforcement learning.",
    "band": "The 95% confidence band of the fitted line, between the two dotted curves.",
    "reference line": "z = 1 / √checkpoints, the paper's binomial floor. It is shown only for probability "
    "scores.",
    "rank interval": "Where the item's true rank lies with 95% confidence, from the lowest value up.",
    "activities": "The kinds of work that a rater found the item to test, the most relevant first. Workers' "
    "ratings of those give auto and aug.",
    **cards.TERMS,
}
