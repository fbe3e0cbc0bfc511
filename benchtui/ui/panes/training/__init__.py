"""The Training pane: which tasks learn, and which tell models apart."""

from benchtui.ui.actions import Action
from benchtui.ui.panes.training.pane import TrainingPane

ABOUT = (
    "Each task's score over training, with every run and seed on one plot. The tasks that are worth tracking "
    "come first: those that still rise, and whose signal stands furthest above their noise."
)
ACTIONS = (
    Action("training.open", ("enter",), "items", "List the task's items.", footer=True),
    Action("training.run", ("m",), "run", "Choose the run that the tasks are judged by.", footer=True),
    Action("training.sort", ("s",), "sort", "Choose the order of the tasks.", footer=True),
    Action(
        "training.scale",
        ("L",),
        "log scale",
        "Switch the plot's effort between a linear and a log scale.",
        footer=True,
    ),
)
GLOSSARY = {
    "rising, falling": "Later checkpoints score higher, or lower, more often than shuffled ones would.",
    "flat": "The order of the checkpoints cannot be told from a shuffled one.",
    "saturated": "The last checkpoints score 0.95 or more, so there is little left to learn.",
    "unlearned": "The last checkpoints score within 0.05 of a blind guess.",
    "last": "The mean score of the run's last five checkpoints, or of its later half if that is fewer.",
    "signal": "The range of the models' final scores, over their mean.",
    "noise": "The standard deviation over the last checkpoints, over their mean.",
    "snr": "Signal over noise. The higher it is, the better the task tells models apart.",
}
PANE = TrainingPane
