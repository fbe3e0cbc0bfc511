"""How much of a task's reference solution its own text gives away."""

import re
from typing import NamedTuple

SHORTEST_LINE = 8  # characters; shorter lines, such as "else:", occur anywhere
_HUNK = re.compile(r"^@@ -\d", re.M)


class Quoted(NamedTuple):
    found: int
    lines: int


def new_lines(solution: str) -> set[str]:
    """The lines that a solution brings, without their spaces: of a diff, those that it adds."""
    lines = solution.splitlines()
    if _HUNK.search(solution):
        lines = [line[1:] for line in lines if line.startswith("+") and not line.startswith("+++ ")]
    return {bare for line in lines if len(bare := "".join(line.split())) >= SHORTEST_LINE}


def quoted_lines(text: str, solution: str) -> Quoted:
    lines, bare = new_lines(solution), "".join(text.split())
    return Quoted(sum(line in bare for line in lines), len(lines))
