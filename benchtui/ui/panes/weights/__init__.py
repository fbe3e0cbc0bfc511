"""The Weights pane: the policy's settings, beside what they do to the weights and the leaderboard."""

from benchtui.ui.actions import Action
from benchtui.ui.panes.weights.pane import WeightsPane

ABOUT = (
    "Choose what each item weighs. Move to a setting and step it, or type a value: the weights and the "
    "leaderboard follow as you type. Every edit is saved, and can be undone."
)
ACTIONS = (
    Action("weights.edit", ("enter", "space"), "edit", "Type or choose the setting's value.", footer=True),
    Action("weights.more", ("+", "="), "more", "Step the setting up. So does moving right."),
    Action("weights.less", ("-",), "less", "Step the setting down. So does moving left."),
    Action("weights.rule", ("W",), "rule", "Choose the weight rule.", footer=True),
    Action(
        "weights.multiply", ("*",), "multiply", "Set a multiplier on a family, task or item.", footer=True
    ),
    Action("weights.pin", ("@",), "pin", "Fix the selected item's weight."),
    Action("weights.exclude", ("0",), "exclude item", "Exclude the selected item, or bring it back."),
    Action("weights.adjust", ("a",), "adjust", "Switch the adjustment for answer position on or off."),
    Action("weights.default", ("d", "delete"), "default", "Put the setting back, or remove the edit."),
    Action("weights.reset", ("D",), "reset all", "Put the whole policy back to the defaults."),
    Action("weights.save", (">",), "save", "Save the policy under a name, or as a TOML file.", footer=True),
    Action("weights.open", ("<",), "open", "Switch to a saved policy, or read a TOML file.", footer=True),
    Action("weights.compare", ("c",), "compare", "Compare this policy with a saved one.", footer=True),
    Action("weights.forget", (), "delete policy", "Delete a saved policy."),
    Action("weights.focus", ("tab",), "scroll results", "Move between the settings and the results."),
)
GLOSSARY = {
    "weight": "How much an item counts. The mean is 1, so uniform averaging gives every item 1.",
    "primitives": "The paper's word for an item's welfare (value to workers), cost to improve, and noise.",
    "count like": "The effective items: how many equally weighted items would be as spread out as these.",
    "measured": "The share of the weight on items where a primitive was measured or stated, not imputed.",
    "driven by": "Each cause's share of the weights' variance. One that offsets the others is negative.",
    "imputed": "Filled in from the task's and family's means. A guess, used only for weights.",
    "spending": "Where the model predicts a lab would invest, chasing this score. A negative share is a cut.",
    "averaged": "Weights allow for the error in each cost and noise. Plug-in weights take them as exact.",
    "pin": "A weight fixed at a value. The other items share the rest.",
}
PANE = WeightsPane
