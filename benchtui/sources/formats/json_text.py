"""JSON as Python writes it, which is not always strict JSON."""

import json
import math
from functools import cache
from typing import Any

import msgspec

TOO_DEEP = "has too many levels of nesting to be read"


@cache
def decoder(kind: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind)


def parse(data: bytes | bytearray | msgspec.Raw, kind: Any = Any) -> Any:
    """Raises ValueError or RecursionError. Given a `kind`, NaN and the infinities become null."""
    try:
        return decoder(kind).decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError):
        # NaN, Infinity and half surrogates are read only by Python's own, slower parser.
        text = bytes(data).decode("utf-8-sig")
        if kind is Any:
            return json.loads(text)
        loose = json.loads(text, parse_constant=_finite, parse_float=_finite)
        return decoder(kind).decode(json.dumps(loose, ensure_ascii=False).encode(errors="replace"))


def _finite(text: str) -> float | None:
    return value if math.isfinite(value := float(text)) else None
