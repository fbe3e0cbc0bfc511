"""Write the action table into docs/reference/keys.md: python -m scripts.keys_page"""

from collections.abc import Iterable
from pathlib import Path

from benchtui.ui.actions import GLOBAL, MOVES, PANES, Action, key_label, pane_module

PAGE = Path(__file__).resolve().parents[1] / "docs/reference/keys.md"
MARKER = "<!-- Below is written by: python -m scripts.keys_page -->\n"


def _section(title: str, actions: Iterable[Action]) -> str:
    def keys(action: Action) -> str:
        return " ".join(f"`{key_label(key)}`" for key in action.keys) or "Palette"

    return "".join([f"\n### {title}\n\n", *(f"- {keys(a)} (`{a.id}`): {a.help}\n" for a in actions)])


def with_tables(page: str) -> str:
    tables = [_section("Everywhere", GLOBAL), _section("Moving", MOVES)]
    tables += [_section(name.title(), pane_module(name).ACTIONS) for name in PANES]
    return page.partition(MARKER)[0] + MARKER + "".join(tables)


if __name__ == "__main__":
    PAGE.write_text(with_tables(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
