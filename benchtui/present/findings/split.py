"""The two groups of items to compare: the user's filters, or math against general."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from benchtui.analysis.filters import columns_used, matches
from benchtui.audit.derived import AuditContext, derived
from benchtui.dataset import Mask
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


@dataclass(frozen=True, eq=False)
class Split:
    """Two groups with no item in common."""

    names: tuple[str, str]
    first: Mask
    second: Mask
    meaning: str  # whole sentences that say what the groups are
    filters: tuple[str, str] | None = None  # None for the preset


@derived
def math_split(audit: AuditContext) -> Split:
    """The paper's math tasks, and any other task or family named for math or arithmetic."""
    items = audit.dataset.items
    named = [items[name].unique() for name in ("task", "family")]
    tasks, families = (names.filter(names.str.contains("(?i)math|arithmetic")).to_list() for names in named)
    listed = items["task"].is_in(MATH_TASKS).to_numpy()
    math = listed | (items["task"].is_in(tasks) | items["family"].is_in(families)).to_numpy()
    parts = ["the paper's math tasks"] * bool(listed.any())
    parts += ['every task or family with "math" or "arithmetic" in its name'] * bool((math & ~listed).any())
    return Split(("math", "general"), math, ~math, f"Math is {' and '.join(parts)}; general is the rest.")


def columns_needed(*filters: str) -> set[str]:
    return {name for sql in filters if sql.strip() for name in columns_used(sql)}


def split_by(table: pl.DataFrame, first: str, second: str = "") -> Split:
    """Groups A and B by two SQL filters over a table of all the items. With no second, B is the rest."""
    first, second = first.strip(), second.strip()
    in_first = matches(table, first).to_numpy()
    in_second = matches(table, second).to_numpy() if second else ~in_first
    for sql, mask in ((first, in_first), (second, in_second)):
        if sql and not mask.any():
            raise InputError(f"No item matches the group {sql!r}. Check its values, and their case.")
    if not (in_second & ~in_first).any():
        raise InputError(f"The group {first!r} leaves no other item to compare with. Narrow it.")
    meaning = f"A is {one_line(first)}; B is {one_line(second) or 'the rest'}."
    if overlap := int(np.count_nonzero(in_first & in_second)):
        meaning += f" B leaves out {counted(overlap, 'item')} that A has."
    return Split(("A", "B"), in_first, in_second & ~in_first, meaning, (first, second))
