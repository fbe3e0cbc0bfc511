"""Refuses a condition that would read anything but the open table, or take unbounded memory or time.

It works on tokens, because Polars opens a subquery's files, and copies operands, while it parses.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from benchtui.analysis.sql_tokens import Token

LONGEST_CHAIN = 500  # of operators; Polars' time grows with the cube of this
MOST_COPIES = 1 << 16
MOST_VALUE_BYTES = 100_000
MOST_TOTAL_BYTES = 1 << 30
_NUMBER_BYTES = 8

_QUERIES = {"select", "from", "with", "values", "table"}
#: Polars may write out the operands of each of these twice.
_DOUBLING = {"between", "like", "ilike", "distinct", "case", "[", "~~", "~~*", "!~~", "!~~*"}
_JOINING = {"||", "+"}
_CLAUSES = {"and", "or", "when"}
_CHAINING = {*_DOUBLING, "is", "in", "xor", "not", "regexp", "rlike", "at", "."}
_NOT_FUNCTIONS = {*_CLAUSES, "not", "in", "then", "else", "over"}


class _Value(NamedTuple):
    """Upper estimates for one part of a condition."""

    size: float  # bytes a row
    copies: float = 1  # how often its innermost operand may be written out
    chain: int = 0  # the operators that are applied one after another
    literal: Token | None = None  # if it is nothing but that


def _count(arguments: Sequence[_Value], position: int) -> float:
    literal = arguments[position].literal if position < len(arguments) else None
    if literal is None or literal.kind != "number":
        raise ValueError("a length or count that it repeats by is not a plain number")
    return float(literal.source)


def _replaced(arguments: Sequence[_Value], plain: bool) -> float:
    text, old, new = (*arguments, _Value(0), _Value(0))[:3]
    shortest = max(old.size, 1) if plain and old.literal else 1
    return text.size * (1 + new.size / shortest)


def _formatted(arguments: Sequence[_Value]) -> float:
    if not (layout := arguments[0].literal) or layout.kind != "text" or "*" in layout.value:
        raise ValueError("its format is not plain text with fixed widths")
    widths = sum(map(float, re.findall(r"\d+", layout.value)))
    return widths + layout.value.count("%") * max(each.size for each in arguments) + _joined(arguments)


def _joined(arguments: Sequence[_Value]) -> float:
    return sum(each.size for each in arguments)


#: The functions whose result can be far longer than their arguments, given those and the table's rows.
_GROWTH: Mapping[str, Callable[[Sequence[_Value], int], float]] = {
    name: growth
    for names, growth in {
        "lpad rpad": lambda given, _: _count(given, 1) * 4,
        "repeat": lambda given, _: given[0].size * _count(given, 1),
        "replace": lambda given, _: _replaced(given, plain=True),
        "regexp_replace": lambda given, _: _replaced(given, plain=False),
        "format printf": lambda given, _: _formatted(given),
        "concat": lambda given, _: _joined(given),
        "concat_ws": lambda given, _: _joined(given) + given[0].size * len(given),
        "array_to_string": lambda given, _: given[0].size * (1 + _joined(given[1:]) / _NUMBER_BYTES),
        "generate_series range": lambda given, _: sum(_count(given, at) for at in range(len(given))) * 8,
        "array_agg listagg string_agg group_concat": lambda given, rows: _joined(given) * rows,
        "apply array_apply array_transform list_apply list_transform": lambda given, _: (
            given[0].size * _joined(given[1:])
        ),
    }.items()
    for name in names.split()
}


def check_limits(found: Sequence[Token], widths: Mapping[str, float] = {}, rows: int = 1) -> None:
    """Raise ValueError with the cause. `widths` has the mean size in bytes of each column that is used."""
    for token, following in pairwise(found):
        opens_query = token.keyword == "(" and following.keyword in _QUERIES
        if opens_query or (following.keyword == "(" and token.value.lower().startswith(("read_", "scan_"))):
            raise ValueError("it has a subquery or reads a file, and a filter sees only the open items")
    _Estimate(iter(found), widths, rows).values(depth=0)


class _Estimate:
    def __init__(self, found: Iterator[Token], widths: Mapping[str, float], rows: int) -> None:
        self._tokens, self._widths, self._rows = found, widths, rows
        # A table that is large already may be copied a few times.
        widest = max(widths.values(), default=0)
        self._largest = max(min(MOST_VALUE_BYTES, MOST_TOTAL_BYTES / max(rows, 1)), 4 * widest)

    def values(self, depth: int) -> list[_Value]:
        """One estimate for each value between commas, up to the closing bracket."""
        if depth > 50:
            raise ValueError("it is nested too deeply")
        values: list[_Value] = []
        parts: list[Token | _Value] = []
        for token in self._tokens:
            if token.keyword == ")":
                break
            if token.keyword == ",":
                values.append(self._value(parts))
                parts = []
            elif token.keyword == "(":
                last = parts[-1] if parts else None
                name = last.value.lower() if isinstance(last, Token) and last.kind in ("word", "name") else ""
                parts.append(self._call(name, self.values(depth + 1)))
            else:
                parts.append(token)
        return [*values, self._value(parts)]

    def _call(self, name: str, arguments: list[_Value]) -> _Value:
        size = _GROWTH[name](arguments, self._rows) if name in _GROWTH else max(a.size for a in arguments)
        copies = max(each.copies for each in arguments)
        copies *= 4 if name and name not in _NOT_FUNCTIONS else 1
        return self._checked(size, copies, max(each.chain for each in arguments))

    def _value(self, parts: Sequence[Token | _Value]) -> _Value:
        clauses = [self._clause(clause) for clause in _clauses(parts)]
        literal = parts[0] if len(parts) == 1 and isinstance(parts[0], Token) else None
        literal = literal if literal and literal.kind in ("text", "number") else None
        size, copies = max(each.size for each in clauses), max(each.copies for each in clauses)
        chain = len(clauses) - 1 + max(each.chain for each in clauses)
        return self._checked(size, copies, chain)._replace(literal=literal)

    def _clause(self, parts: Sequence[Token | _Value]) -> _Value:
        keywords = [part.keyword for part in parts if isinstance(part, Token)]
        sizes = [self._size(part) for part in parts]
        copies = max((part.copies for part in parts if isinstance(part, _Value)), default=1)
        doublings = min(sum(keyword in _DOUBLING for keyword in keywords), 64)
        size = sum(sizes) if _JOINING.intersection(keywords) else max(sizes, default=0)
        chain = max((part.chain for part in parts if isinstance(part, _Value)), default=0)
        chain += sum(isinstance(part, Token) and _chains(part) for part in parts)
        return self._checked(size, copies * 2**doublings, chain)

    def _size(self, part: Token | _Value) -> float:
        if isinstance(part, _Value):
            return part.size
        if part.kind in ("text", "coded"):
            return len(part.value.encode(errors="replace"))
        return self._widths.get(part.value, 0 if part.kind in ("operator", "mark") else _NUMBER_BYTES)

    def _checked(self, size: float, copies: float, chain: int) -> _Value:
        if chain > LONGEST_CHAIN:
            raise ValueError(f"it chains over {LONGEST_CHAIN} operators. Give a long list as item IN (1, 2)")
        if size > self._largest:
            raise ValueError(f"it could build text of over {self._largest:,.0f} bytes for each item")
        if copies > MOST_COPIES:
            raise ValueError("it is nested too deeply")
        return _Value(size, copies, chain)


def _chains(token: Token) -> bool:
    return token.kind == "operator" or token.keyword in _CHAINING


def _clauses(parts: Sequence[Token | _Value]) -> Iterator[list[Token | _Value]]:
    """The runs between AND, OR and WHEN. The AND of a BETWEEN divides nothing."""
    clause: list[Token | _Value] = []
    in_between = False
    for part in parts:
        keyword = part.keyword if isinstance(part, Token) else ""
        if keyword in _CLAUSES and not in_between:
            yield clause
            clause = []
        else:
            clause.append(part)
            in_between = keyword == "between" or (in_between and keyword != "and")
    yield clause
