"""Rewrites the list of settings in docs/reference/policy.md from the records in policy/fields.py."""

import re
from pathlib import Path

from benchtui.policy.composite import Component, Composite, Gate
from benchtui.policy.fields import RANGES, SETTINGS
from benchtui.policy.model import Policy
from benchtui.text import typed

PAGE = Path(__file__).parents[1] / "docs/reference/policy.md"
HEADING = "## Settings\n\n"
#: The defaults of each table of a policy file.
DEFAULTS = {
    "": Policy(),
    "composite": Composite(),
    "composite.components.NAME": Component(),
    "composite.gates.NAME": Gate(),
}


def entry(key: str) -> str:
    table, _, name = key.rpartition(".")
    field, default = SETTINGS[key], getattr(DEFAULTS[table], name)
    words = [f"`{word}`" for word in field.choices if word and word != default]
    if isinstance(default, int | float | str) and default != "":
        words.insert(0, f"**{typed(default).lower()}**")
    if limits := re.search(r"(?<=from )\S+ to [\d.,]+$", RANGES.get(key, "")):
        words.append(limits[0])
    values = f" ({', '.join(words)})" if words else ""
    flag = f", `{field.flag.split()[0]}`" if field.flag else ""
    return f"- `{name}`{flag}{values}: {field.help}\n"


def section(table: str) -> str:
    entries = "".join(entry(key) for key in SETTINGS if key.rpartition(".")[0] == table)
    return f"\nUnder `[{table}]`:\n\n{entries}" if table else entries


def page() -> str:
    introduction = PAGE.read_text("utf-8").partition(HEADING)[0]
    legend = "Defaults are bold. An option follows the key, where there is one."
    return f"{introduction}{HEADING}{legend}\n\n{''.join(map(section, DEFAULTS))}"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
