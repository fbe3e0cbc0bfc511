"""Users' text stays text in Markdown, and can be read back as it was."""

import re

from benchtui.text import printable

# Punctuation that marks up. An underscore inside a word does not; ":" and "." do only in a link.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$@#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=[wW]{3})\.")
_INVISIBLE = re.compile(r"^[^\S\n]|[^\S\n]\Z|[^\S\n ]")  # spaces that a table would trim or fold
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])|&#([0-9]{1,4}|12288);|<br>")


def markdown_text(text: str) -> str:
    """The text escaped for one line, such as a table's cell. Control characters alone do not survive."""
    text = "\t".join(map(printable, text.split("\t")))
    text = _INVISIBLE.sub(lambda space: f"&#{ord(space[0])};", _MARKUP.sub(r"\\\g<0>", text))
    return text.replace("\n", "<br>")


def from_markdown(cell: str) -> str:
    return _ESCAPED.sub(lambda found: found[1] or (chr(int(found[2])) if found[2] else "\n"), cell)
