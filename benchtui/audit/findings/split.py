"""The two groups of items to compare: the user's filters, or math against general."""

import numpy as np
import polars as pl
from msgspec import Struct

from benchtui.analysis.filters import columns_used, matches
from benchtui.audit.derived import AuditContext, derived
from benchtui.benchmark.dataset import Mask
from benchtui.errors import InputError
from benchtui.text import counted, one_line

#: The math group of Haupt et al. (arXiv 2605.30916).
MATH_TASKS = (
    "mathqa",
    "agieval_sat_math",
    "agieval_aqua_rat",
    "mmlu_college_mathematics",
    "mmlu_high_school_mathematics",
    "mmlu_elementary_mathematics",
    "mmlu_high_school_statistics",
    "mmlu_abstract_algebra",
    "mmlu_college_physics",
    "mmlu_high_school_physics",
    "mmlu_econometrics",
    "mmlu_formal_logic",
)


class Split(Struct, frozen=True, eq=False):
    """Two groups with no item in common."""

    names: tuple[str, str]
    first: Mask
    second: Mask
    meaning: str  # whole sentences that say what the groups are
    filters: tuple[str, str] | None = None  # None for the preset


class GroupError(InputError):
    """One of the two filters gives no group. `side` is 0 for the first and 1 for the second."""

    def __init__(self, message: str, side: int) -> None:
        super().__init__(message)
        self.side = side


@derived
def math_split(audit: AuditContext) -> Split:
    """The paper's math tasks, and any other task or family named for math or arithmetic."""
    items = audit.dataset.items
    named = [items[name].unique() for name in ("task", "family")]
    tasks, families = (names.filter(names.str.contains("(?i)math|arithmetic")).to_list() for names in named)
    listed = items["task"].is_in(MATH_TASKS).to_numpy()
    math = listed | (items["task"].is_in(tasks) | items["family"].is_in(families)).to_numpy()
    parts = ["the paper's math tasks"] if listed.any() else []
    if (math & ~listed).any():
        parts.append('every task or family with "math" or "arithmetic" in its name')
    return Split(("math", "general"), math, ~math, f"Math is {' and '.join(parts)}; general is the rest.")


def columns_needed(*filters: str) -> set[str]:
    return {name for sql in filters if sql.strip() for name in columns_used(sql)}


def split_by(table: pl.DataFrame, first: str, second: str = "") -> Split:
    """Groups A and B by two SQL filters over a table of all the items. With no second, B is the rest."""
    first, second = first.strip(), second.strip()
    in_first = _group(table, first, 0)
    in_second = _group(table, second, 1) if second else ~in_first
    if not (in_second & ~in_first).any():
        raise GroupError(f"The group {first!r} leaves no other item to compare with. Narrow it.", 0)
    meaning = f"A is {one_line(first)}; B is {one_line(second) or 'the rest'}."
    if overlap := int(np.count_nonzero(in_first & in_second)):
        meaning += f" B leaves out {counted(overlap, 'item')} that A has."
    return Split(("A", "B"), in_first, in_second & ~in_first, meaning, (first, second))


def _group(table: pl.DataFrame, sql: str, side: int) -> Mask:
    try:
        mask = matches(table, sql).to_numpy()
    except InputError as error:
        raise GroupError(str(error), side) from error
    if not mask.any():
        raise GroupError(f"No item matches the group {sql!r}. Check its values, and their case.", side)
    return mask
