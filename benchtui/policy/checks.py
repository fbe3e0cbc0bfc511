"""The ranges that settings can have, and the checks that hold a value to one."""

import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from numbers import Real
from types import MappingProxyType
from typing import Annotated, Any, get_args, get_origin

import msgspec
from msgspec import Meta

from benchtui.errors import InputError

# The limit of 1e12 keeps products of settings far from overflow.
Positive = Annotated[float, Meta(ge=1e-12, le=1e12, description="a number above 0 (from 1e-12 to 1e12)")]
NotNegative = Annotated[float, Meta(ge=0, le=1e12, description="a number from 0 to 1e12")]
Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max, description="a number")]


def between(least: float, most: float, whole: bool = False) -> Meta:
    kind = "a whole number" if whole else "a number"
    return Meta(ge=least, le=most, description=f"{kind} from {least:,} to {most:,}")


def check_choice(key: str, value: object, choices: Collection[str | None]) -> None:
    if value not in tuple(choices):
        raise InputError(f"{key} cannot be {value!r}. Choose from {', '.join(filter(None, choices))}.")


def in_range(key: str, value: Any, kind: Any) -> Any:
    """Converts a number, or each number of a table, to its `Annotated` type. Other values pass as they are.

    A table comes back read-only, and without its empty inner tables.
    """
    base, *notes = get_args(kind) if get_origin(kind) is Annotated else (kind,)
    if get_origin(base) is Mapping:
        inner = get_args(base)[1]
        nested = get_origin(inner) is Mapping
        entries = ((str(name), entry) for name, entry in value.items() if not nested or entry)
        return MappingProxyType({name: in_range(f"{key}.{name}", entry, inner) for name, entry in entries})
    if base not in (int, float):
        return value
    if isinstance(value, Real) and not (isinstance(value, bool) and base is float):
        with suppress(msgspec.ValidationError):
            return msgspec.convert(float(value), kind, strict=False)
    raise InputError(f"{key} cannot be {value!r}. Give {notes[0].description}.")
