"""Users' filters: Polars SQL expressions, and plain text."""

import re

import polars as pl

from benchtui.analysis.sql_limits import check_limits
from benchtui.analysis.sql_tokens import Token, spelled, text_token, tokens
from benchtui.errors import InputError, suggest
from benchtui.text import encodable

_SHAPES = {
    **dict.fromkeys(("=", "==", "!=", "<>"), "="),
    **dict.fromkeys(("<", "<=", ">", ">="), "<"),
    **{symbol: symbol for symbol in "(),.-"},
    "not": "n",
    "in": "i",
    "between": "b",
}
_ID_IN_NUMBERS = re.compile(r"(?<!\.)I(?:=-?0|n?i\((?:-?0,?)+\))")
_ID_ORDERED = re.compile(r"(?<!\.)I(?:<|n?b)-?0")
_NOTHING = Token("space", "")
_LIKES = {"like": "~", "ilike": "~*"}
_POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
_OPERATOR = re.compile(
    r"[<>=~]|\bis\s+(?:not\b|null|true|false)|\b(?:i?like\s+'|in\s*\(|between\s+[\d'-])", re.IGNORECASE
)
SEARCHED = ("task", "item", "family", "text", "passage", "topic", "reason", "note")
EXAMPLE = "Write a condition such as: family = 'mmlu' AND cost < 1000"


def _ids_as_text(found: list[Token]) -> list[Token]:
    """Ids are text, but people write `item = 2`, `item IN (1, 2)` and `item < 100`."""
    found, shape = list(found), "".join(map(_shape, found))
    for listed in _ID_IN_NUMBERS.finditer(shape):
        for number in re.finditer("-?0", listed[0]):
            start, stop = (listed.start() + at for at in number.span())
            written = "".join(token.source for token in found[start:stop])
            found[start:stop] = [_NOTHING] * (stop - start - 1) + [text_token(written)]
    for ordered in _ID_ORDERED.finditer(shape):
        found[ordered.start()] = Token("word", f"TRY_CAST({found[ordered.start()].source} AS DOUBLE)")
    return found


def _shape(token: Token) -> str:
    """One character for each token, so that a regular expression can find a run of them."""
    if token.kind == "number":
        return "0"
    if token.kind in ("word", "name") and token.value in ("item", "task", "family"):
        return "I"
    return _SHAPES.get(token.keyword, "?")


def _escaped_likes(found: list[Token]) -> list[Token]:
    """Polars' LIKE has no escapes, so a pattern that has any becomes a regular expression."""
    result: list[Token] = []
    for position, token in enumerate(found):
        result.append(token)
        ending = [each.keyword or each.kind for each in result[-4:]]
        if ending[-3:] == ["text", "escape", "text"] and ending[0] in _LIKES:
            escape = result.pop().value
            result.pop()
        elif ending[-1] == "text" and ending[-2:-1] and ending[-2] in _LIKES:
            # '%\%' is how a backslash, as in LaTeX, is looked for.
            has_clause = any(each.keyword == "escape" for each in found[position + 1 : position + 2])
            if has_clause or token.value == r"%\%" or not re.search(r"\\[_%]", token.value):
                continue
            escape = "\\"
        else:
            continue
        pattern, operator = result.pop().value, _LIKES[result.pop().keyword]
        if result and result[-1].keyword == "not":
            operator = "!" + operator
            result.pop()
        result += [Token("operator", operator), text_token(_like_as_regex(pattern, escape))]
    return result


def _like_as_regex(pattern: str, escape: str) -> str:
    escaped = f"{re.escape(escape)}(?:[_%]|{re.escape(escape)})|" if escape else ""
    pieces = re.findall(f"(?s){escaped}.", pattern)
    wildcards = {"%": ".*", "_": "."}
    return "(?s)^" + "".join(wildcards.get(piece) or pl.escape_regex(piece[-1]) for piece in pieces) + "$"


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].removeprefix("sql parser error: ").rstrip(".")


def _named(sql: str) -> str:
    return f"The filter {sql if len(sql) <= 200 else sql[:200] + '…'!r}"


def _parse(sql: str) -> pl.Expr:
    try:
        found = tokens(encodable(sql))
    except ValueError as error:
        raise InputError(f"{_named(sql)} is not valid SQL: {error}. {EXAMPLE}") from None
    try:
        check_limits(found)
    except ValueError as error:
        raise InputError(f"{_named(sql)} is refused: {error}. {EXAMPLE}") from None
    text = spelled(_escaped_likes(_ids_as_text(found)))
    try:
        pl.sql_expr(f"({text})")  # Polars would read stray words after a bare expression as its name
        return pl.sql_expr(text)
    except _POLARS_ERRORS as error:
        raise InputError(f"{_named(sql)} is not valid SQL: {_first_line(error)}. {EXAMPLE}") from None


def columns_used(sql: str) -> set[str]:
    return set(_parse(sql).meta.root_names())


def matches(table: pl.DataFrame, sql: str) -> pl.Series:
    """Which rows a SQL condition holds for. Where it is null, it does not hold."""
    condition = _parse(sql)
    used = set(condition.meta.root_names())
    for name in sorted(used - set(table.columns)):
        raise InputError(
            f"{_named(sql)} names {name!r}, which is not a column. {suggest(name, table.columns, 30)} "
            "Put text in single quotes."
        )
    # An enumeration would refuse a value outside it, and has no LIKE.
    as_text = [
        pl.col(name).cast(pl.String) for name in used if table.schema[name] in (pl.Enum, pl.Categorical)
    ]
    try:
        result = table.lazy().with_columns(as_text).with_columns(_held=condition).select("_held").collect()
    except _POLARS_ERRORS as error:
        raise InputError(f"{_named(sql)} cannot be applied: {_first_line(error)}. {EXAMPLE}") from None
    if result.dtypes[0] != pl.Boolean:
        raise InputError(f"{_named(sql)} is not true or false for each item. {EXAMPLE}")
    return result.to_series().fill_null(False)


def looks_like_sql(text: str) -> bool:
    return bool(_OPERATOR.search(text))


def mentions(table: pl.DataFrame, text: str) -> pl.Series:
    """Which rows hold every word of `text`, in any case, in their ids, question, choices or note."""
    fields = [pl.col(name).cast(pl.String) for name in SEARCHED if name in table.columns]
    if "choices" in table.columns:
        fields.append(pl.col("choices").list.join("\n"))
    found = [
        pl.any_horizontal(field.str.contains(f"(?i){pl.escape_regex(word)}") for field in fields)
        for word in text.split()
    ]
    held = pl.all_horizontal(found) if found else pl.repeat(True, pl.len())
    return table.select(held.fill_null(False)).to_series()
