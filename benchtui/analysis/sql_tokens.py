"""A SQL condition as tokens, so that it can be checked and adjusted before Polars sees it."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<space>\s+|--[^\n]*|/\*.*?\*/)
    |(?P<coded>[eE]'(?:[^'\\]|\\.|'')*'|[xXbB]'[0-9a-fA-F]*')
    |(?P<text>'(?:[^']|'')*'|\$\$.*?\$\$)
    |(?P<name>"(?:[^"]|"")*"|`[^`]*`)
    |(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?(?!\w))
    |(?P<word>\w+)
    |(?P<mark>[()\[\],.])
    |(?P<operator>-(?!>)|(?:->|(?!/\*)[+*/%<>=!~|&^:@#?])+)""",
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    kind: str  # a group of _TOKEN
    source: str

    @property
    def value(self) -> str:
        """Text or a name without its quotes."""
        if self.kind not in ("text", "name"):
            return self.source
        quote = self.source[0]
        return self.source[2:-2] if quote == "$" else self.source[1:-1].replace(quote * 2, quote)

    @property
    def keyword(self) -> str:
        """A bare word in lower case, or a symbol. Nothing in quotes is a keyword."""
        return self.source.lower() if self.kind in ("word", "mark", "operator") else ""


def text_token(text: str) -> Token:
    return Token("text", "'" + text.replace("'", "''") + "'")


def tokens(sql: str) -> list[Token]:
    """Comments are dropped. Raises ValueError at the first character that starts no token."""
    found, position = [], 0
    while position < len(sql):
        if not (match := _TOKEN.match(sql, position)):
            symbol = sql[position]
            raise ValueError(
                f"a {symbol} is never closed" if symbol in "'\"`" else f"it has a stray {symbol}"
            )
        token, position = Token(str(match.lastgroup), match[0]), match.end()
        if token.kind != "space":
            found.append(text_token(token.value) if token.kind == "text" else token)
    return found


def spelled(found: Iterable[Token]) -> str:
    """The tokens with a space between each two, so that Polars cannot divide them in another way."""
    return " ".join(token.source for token in found)


def renamed_columns(sql: str, names: Mapping[str, str]) -> str:
    """The condition with these columns renamed, and all else as it was typed."""

    def renamed(match: re.Match[str]) -> str:
        token = Token(str(match.lastgroup), match[0])
        is_column = token.kind in ("word", "name") and token.value in names
        return token.source.replace(token.value, names[token.value]) if is_column else token.source

    return _TOKEN.sub(renamed, sql)
