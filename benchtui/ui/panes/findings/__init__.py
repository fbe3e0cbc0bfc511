"""The Findings pane."""

from benchtui.ui.actions import Action
from benchtui.ui.panes.findings.pane import FindingsPane

ABOUT = (
    "The audit at a glance, under the policy in force. Each finding has a headline, a small chart and the "
    "next step, with the key of the pane where that is done. Its details hold the caveat and the evidence."
)
ACTIONS = (
    Action(
        "findings.evidence",
        ("space",),
        "caveat and details",
        "Show the finding's caveat, charts and tables, or go back. Right and left do the same.",
        footer=True,
    ),
    Action(
        "findings.open", ("enter",), "items", "List the items behind the finding, bar or row.", footer=True
    ),
    Action(
        "findings.compare",
        ("c",),
        "groups",
        "Compare any two groups of items, given as SQL filters.",
        footer=True,
    ),
    Action(
        "findings.robustness", ("W",), "robustness", "Show the findings under other scorings.", footer=True
    ),
    Action("findings.preset", (), "math", "Compare math against general again."),
    Action("findings.next", ("tab",), "next", "Go to the next finding."),
    Action("findings.previous", ("shift+tab",), "previous", "Go to the previous finding."),
)
GLOSSARY = {
    "wanted work": "The paper's loading mass: the share of the items' ranked work activities, or slots, "
    "that falls in each quadrant.",
    "green": "Workers want it both automated and assisted (augmented), up to the threshold.",
    "cheapest training": "The paper's cheapest axis: the training that buys an item's score for least.",
    "beats, dominates": "Is at least as good on every axis, and better on one.",
    "unbeaten, frontier": "The items that no other item dominates.",
    "z": "Sigma over sqrt(p (1 - p)), for mean score p, so that easy and hard items compare fairly.",
    "reference line": "The paper's yardstick for z: 1 over the square root of the number of checkpoints.",
    "robust": "One same item dominates it under every judge and scoring, with rank intervals apart.",
    "suspect": "An item that the strongest models miss in a way that suggests a fault, such as a wrong key.",
    "shortcut": "A way to beat chance without reading the question.",
    "reliability": "Cronbach's alpha: the share of the variance between models that is not chance.",
    "gap needed": "The gap at which a paired test at 5% tells two models apart, on these items.",
}
PANE = FindingsPane
