"""Rewrites the list of settings in docs/reference/policy.md from the records in policy/fields.py."""

import re
from pathlib import Path

from benchtui.policy.fields import FIELDS, RANGES
from benchtui.policy.model import Policy
from benchtui.text import typed

PAGE = Path(__file__).parents[1] / "docs/reference/policy.md"
HEADING = "## Settings\n\n"


def entry(name: str) -> str:
    field, default = FIELDS[name], getattr(Policy(), name)
    words = [f"`{word}`" for word in field.choices if word and word != default]
    if isinstance(default, int | float | str) and default != "":
        words.insert(0, f"**{typed(default).lower()}**")
    if limits := re.search(r"(?<=from )\S+ to [\d.,]+$", RANGES.get(name, "")):
        words.append(limits[0])
    values = f" ({', '.join(words)})" if words else ""
    return f"- `{name}`{values}: {field.help}\n"


def page() -> str:
    introduction = PAGE.read_text("utf-8").partition(HEADING)[0]
    return f"{introduction}{HEADING}Defaults are bold.\n\n{''.join(map(entry, FIELDS))}"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
