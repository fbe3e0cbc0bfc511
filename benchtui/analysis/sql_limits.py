"""Refuses a condition that would read anything but the open table, or take unbounded memory or time.

It works on tokens, because Polars opens a subquery's files, and copies operands, while it parses.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from benchtui.analysis.sql_tokens import Token
from benchtui.errors import suggest

LONGEST_CHAIN = 500  # of operators and arguments; Polars' time grows with the cube of this
MOST_COPIES = 1 << 16
LONGEST_FILLER = 100

#: None of these reads a file, or gives more than its arguments hold.
_BOUNDED = """
    abs cbrt ceil ceiling div exp floor ln log log2 log10 log1p mod pi pow power round sign sqrt trunc
    acos asin atan atan2 cos sin tan degrees radians erf erfc
    cast try_cast coalesce greatest if ifnull least nullif typeof
    date date_part date_trunc datediff day extract month strftime strptime time timestamp year
    bit_length char_length character_length concat ends_with initcap left length lower ltrim normalize
    octet_length position regexp_extract regexp_like reverse right rtrim split_part starts_with
    string_to_array strpos substr substring trim upper
    array_contains array_get array_length array_lower array_mean array_reverse array_sum array_unique
    array_upper cardinality
    avg bool_and bool_or corr count count_if covar first last max median min quantile_cont quantile_disc
    stddev stdev sum var variance
    cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number
""".split()  # noqa: SIM905
#: These can lengthen a text, so one may not be given another's result, or a long filler.
_LENGTHENING = ("array_to_string", "lpad", "regexp_replace", "replace", "rpad")
FUNCTIONS = frozenset((*_BOUNDED, *_LENGTHENING))

_QUERIES = {"select", "from", "with", "values", "table"}
#: Polars may write out the operands of each of these twice.
_DOUBLING = {"between", "like", "ilike", "distinct", "case", "[", "~~", "~~*", "!~~", "!~~*"}
_CLAUSES = {"and", "or", "when"}
_CHAINING = {*_DOUBLING, "is", "in", "xor", "not", "regexp", "rlike", "at", "."}
#: Words that a bracket may follow without their being a function.
_NOT_FUNCTIONS = {
    *_CLAUSES,
    *_CHAINING,
    *("then", "else", "over", "by", "from", "for", "any", "all", "filter", "where", "decimal", "varchar"),
}


class _Value(NamedTuple):
    """Upper estimates for one part of a condition."""

    copies: float = 1  # how often its innermost operand may be written out
    chain: int = 0  # the operators that are applied one after another
    lengthened: bool = False
    is_filler: bool = False  # it is nothing but a short text or a small number


def check_limits(found: Sequence[Token]) -> None:
    """Raise ValueError with the cause."""
    for token, following in pairwise(found):
        if token.keyword == "(" and following.keyword in _QUERIES:
            raise ValueError("it has a subquery, and a filter sees only the open items")
    _values(iter(found), depth=0)


def _values(found: Iterator[Token], depth: int) -> list[_Value]:
    """One estimate for each value between commas, up to the closing bracket."""
    if depth > 50:
        raise ValueError("it is nested too deeply")
    values: list[_Value] = []
    parts: list[Token | _Value] = []
    for token in found:
        if token.keyword == ")":
            break
        if token.keyword == ",":
            values.append(_value(parts))
            parts = []
        elif token.keyword == "(":
            parts.append(_call(_function(parts[-1]) if parts else "", _values(found, depth + 1)))
        else:
            parts.append(token)
    return [*values, _value(parts)]


def _function(before: Token | _Value) -> str:
    """Names the function whose bracket this comes before, if it is one."""
    if isinstance(before, _Value) or before.kind not in ("word", "name") or before.keyword in _NOT_FUNCTIONS:
        return ""
    if (name := before.value.lower()) not in FUNCTIONS:
        advice = suggest(name, sorted(FUNCTIONS)).rstrip(".")
        raise ValueError(f"{name} is not a function that a filter may use. {advice}")
    return name


def _call(name: str, arguments: list[_Value]) -> _Value:
    whole = _widest(arguments)
    if name in _LENGTHENING:
        if whole.lengthened or not all(each.is_filler for each in arguments[1:]):
            raise ValueError(
                f"{name} could build very long text. Give it a column, and then plain text or numbers of "
                f"length {LONGEST_FILLER} at most"
            )
        whole = whole._replace(lengthened=True)
    return _checked(whole, 4, len(arguments) - 1) if name else whole


def _value(parts: Sequence[Token | _Value]) -> _Value:
    if len(parts) == 1 and isinstance(only := parts[0], Token) and only.kind in ("text", "number"):
        length = float(only.value) if only.kind == "number" else len(only.value)
        return _Value(is_filler=length <= LONGEST_FILLER)
    clauses = [_clause(clause) for clause in _clauses(parts)]
    return _checked(_widest(clauses), 1, len(clauses) - 1)


def _clause(parts: Sequence[Token | _Value]) -> _Value:
    own = [part for part in parts if isinstance(part, Token)]
    doublings = min(sum(token.keyword in _DOUBLING for token in own), 64)
    chain = sum(token.kind == "operator" or token.keyword in _CHAINING for token in own)
    return _checked(_widest([part for part in parts if isinstance(part, _Value)]), 2**doublings, chain)


def _widest(values: Sequence[_Value]) -> _Value:
    return _Value(
        max((each.copies for each in values), default=1),
        max((each.chain for each in values), default=0),
        any(each.lengthened for each in values),
    )


def _checked(value: _Value, copies: float, chain: int) -> _Value:
    """The value once it is copied and chained so much more."""
    value = value._replace(copies=value.copies * copies, chain=value.chain + chain)
    if value.chain > LONGEST_CHAIN:
        raise ValueError(f"it chains over {LONGEST_CHAIN} operators. Give a long list as item IN (1, 2)")
    if value.copies > MOST_COPIES:
        raise ValueError("it is nested too deeply")
    return value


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
