"""Write the action table into docs/reference/keys.md: python -m scripts.keys_page"""

from collections.abc import Iterable
from pathlib import Path

from benchtui.ui.actions import GLOBAL, MOVES, PANES, Action, key_label, pane_module

PAGE = Path(__file__).resolve().parents[1] / "docs/reference/keys.md"
MARKER = "<!-- Below is written by: python -m scripts.keys_page -->\n"

#: The default keys that several panes use: what each means, and the names of the actions that may have it.
SHARED = {
    "enter": ("Open what is under the cursor", "open edit"),
    "tab": ("Go to the pane's next part", "next next_quadrant layer section queue focus"),
    "shift+tab": ("Go to the part before", "previous previous_quadrant"),
    "]": ("Go to the next page or item", "next next_quadrant"),
    "[": ("Go to the one before", "previous previous_quadrant"),
    "m": ("Choose a model or a task by name", "find named family run"),
    "p": ("Pick what is shown", "page quadrant axis axes"),
    "b": ("Go by item, by task or by family", "roll_up tasks within resample"),
    "s": ("Sort", "sort"),
    "i": ("List these items in Items", "items drivers rivals"),
    "A": ("Read models' answers in full", "read response opinions"),
    "L": ("Switch a chart's log scale", "scale"),
    "E": ("Edit an item's wording, or a task's welfare", "edit state"),
    "v": ("Start a range", "range"),
    "F": ("Flag all", "flag_all"),
    "x": ("Unmark", "unmark"),
    "W": ("Weigh or combine the items another way", "rule aggregate robustness"),
    "a": ("Adjust for answer position", "adjust"),
    "+": ("Raise a value, or add an entry", "raise more gate"),
    "=": ("The same, without Shift", "raise more"),
    "-": ("Lower a value", "lower less"),
    "d": ("Go back to the default", "default clear reset"),
    "delete": ("The same", "default clear reset"),
}
#: The exceptions, which have two meanings.
TWO_MEANINGS = {
    "c": ("Correct the key, in Inspect and Triage. Elsewhere, compare", "correct compare"),
    "space": (
        "Move on, in Inspect and Triage. Elsewhere, pick what is under the cursor",
        "section skip pick edit evidence compare",
    ),
}


def _meanings() -> str:
    rows = (f"| `{key_label(key)}` | {meaning} |\n" for key, (meaning, _) in (SHARED | TWO_MEANINGS).items())
    lead = "A key means the same in every pane that has it, but for the last two here."
    return "".join([f"\n### In several panes\n\n{lead}\n\n| Key | Meaning |\n|---|---|\n", *rows])


def _keys(action: Action) -> str:
    return " ".join(f"`{key_label(key)}`" for key in action.keys) or "Palette"


def _explained(title: str, actions: Iterable[Action]) -> str:
    return "".join([f"\n### {title}\n\n", *(f"- {_keys(a)} (`{a.id}`): {a.help}\n" for a in actions)])


def _ids(title: str, actions: Iterable[Action]) -> str:
    """The screen's help says what a pane's keys do, but not the ids that the settings need."""
    return f"\n**{title}**: " + ", ".join(f"{_keys(a)} (`{a.id}`)" for a in actions) + "\n"


def with_tables(page: str) -> str:
    tables = [_explained("Everywhere", GLOBAL), _meanings()]
    tables += [
        "\n### Ids by pane\n\nIn a pane, `?` says what each of its keys does.\n",
        _ids("Moving", MOVES),
    ]
    tables += [_ids(name.title(), pane_module(name).ACTIONS) for name in PANES]
    return page.partition(MARKER)[0] + MARKER + "".join(tables)


if __name__ == "__main__":
    PAGE.write_text(with_tables(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
