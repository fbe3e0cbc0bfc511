"""What an agent did in one run, as turns. It is users' text, and may hold escape codes and secrets."""

import re
from typing import Literal

from msgspec import Struct

from benchtui.text import encodable, printable

#: "call" and "result" are a tool's. "end" is how the run ended, or what its grader said.
#: "log" is text with no turns of its own.
Role = Literal["system", "user", "agent", "thinking", "call", "result", "end", "log"]
#: Colours, cursor moves and window titles.
TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|[()][0-9A-B])")


class Turn(Struct, frozen=True, gc=False):
    role: Role
    text: str
    #: The tool, or what kind of ending it is.
    name: str = ""
    failed: bool = False


def readable(text: str) -> str:
    """A turn's text without a terminal's codes, and with nothing else that could drive one."""
    lines = TERMINAL_CODE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return printable(encodable(lines.replace("\t", "    "))).strip("\n").rstrip()
