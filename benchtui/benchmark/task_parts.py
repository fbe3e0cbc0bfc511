"""Which of the item table's text columns hold a task's reference solution and its tests."""

from collections.abc import Iterable

SOLUTION_NAMES = ("solution", "patch", "gold_patch", "canonical_solution", "reference_solution")
TESTS_NAMES = ("tests", "test_patch", "test", "test_code")


def _first_named(columns: Iterable[str], names: tuple[str, ...]) -> str | None:
    spellings = {column.lower(): column for column in columns}
    return next((spellings[name] for name in names if name in spellings), None)


def solution_column(columns: Iterable[str]) -> str | None:
    return _first_named(columns, SOLUTION_NAMES)


def tests_column(columns: Iterable[str]) -> str | None:
    return _first_named(columns, TESTS_NAMES)
