"""A policy as plain data and as TOML. docs/reference/policy.md describes the settings."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
import tomli_w
from msgspec import inspect

from benchtui.errors import InputError, suggest
from benchtui.policy import composite
from benchtui.policy.model import CHOICES, Policy
from benchtui.text import counted

FORMAT = 1
#: Settings whose text is one of our own words, and so matches in any case.
_WORDS = {*CHOICES, *composite.CHOICES, "direction", "baseline"}
_BOOLEANS = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


class Difference(NamedTuple):
    key: str  # as in a policy file, such as "risk" or "prices.sft"
    before: Any  # None where it is not set
    after: Any


def to_dict(policy: Policy) -> dict[str, Any]:
    """Plain data, for JSON or TOML. Defaults are spelled out, in case a later version changes one."""
    return {"format": FORMAT, **_plain(policy)}


def _plain(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        fields = {name: _plain(field) for name, field in msgspec.structs.asdict(value).items()}
        return {name: field for name, field in fields.items() if field not in (None, "", [], {})}
    if isinstance(value, Mapping):
        return {key: _plain(value[key]) for key in value}
    if isinstance(value, tuple | list):
        return [each if isinstance(each, str) else _plain(each) for each in value]
    return value


def to_toml(policy: Policy) -> str:
    return tomli_w.dumps(to_dict(policy))


def from_toml(text: str, origin: str) -> Policy:
    """`origin` names the file in messages."""
    text = text.removeprefix("\ufeff")
    if not text.strip():
        raise InputError(f"{origin} is empty. For the default policy, write format = {FORMAT} in it.")
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        lines, where = text.split("\n"), re.search(r"at line (\d+)", str(error))
        line = (lines[int(where[1]) - 1] if where else lines[-1]).strip()[:80]
        line = line.replace("\xa0", "<no-break space>")
        raise InputError(
            f"{origin} is not valid TOML: {error}{f' in `{line}`' if line else ''}. Write each setting once, "
            'as key = value, with text in straight quotes and a point in decimals: rule = "macro", mix = 0.5.'
        ) from error
    return from_dict(data, origin)


def from_dict(data: Mapping[str, Any], origin: str = "The policy") -> Policy:
    """The inverse of `to_dict`. Keys match in any case, and a setting that is left out has its default."""
    try:
        if not isinstance(data, Mapping):
            raise InputError("this is not a table of settings. Write each as key = value.")
        settings = dict(data)
        for key in [key for key in settings if _key(key) == "format"]:
            _check_format(_typed(settings.pop(key), inspect.IntType(), "format"))
        settings = _typed(settings, inspect.type_info(Policy), "")
        return msgspec.convert(settings, Policy)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from error
    except msgspec.ValidationError as error:
        cause = error.__cause__
        message = cause if isinstance(cause, InputError) else f"{error}. Correct it, or remove it."
        raise InputError(f"{origin}: {message}") from error


def _check_format(version: int) -> None:
    if version > FORMAT:
        raise InputError(
            f"it has format {version}, and this benchtui reads up to {FORMAT}. Upgrade benchtui."
        )
    if version < 1:
        raise InputError(f"format cannot be {version}. Write format = {FORMAT}.")


def _key(name: str) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lower())


def _typed(value: Any, kind: inspect.Type, key: str) -> Any:
    """`value` in the type that the setting has, wherever what was meant is beyond doubt."""
    if isinstance(kind, inspect.UnionType):
        if value is None and kind.includes_none:
            return None
        kinds = [each for each in kind.types if not isinstance(each, inspect.NoneType)]
        for each in kinds[:-1]:
            with suppress(InputError):
                return _typed(value, each, key)
        return _typed(value, kinds[-1], key)
    if isinstance(kind, inspect.StructType | inspect.DictType) and not isinstance(value, Mapping):
        raise InputError(f"{key} must be a table. Write [{key}] on a line, and name = value on those below.")
    if isinstance(kind, inspect.StructType):
        return _fields(value, kind, key)
    if isinstance(kind, inspect.DictType):
        names = [str(name).lower() for name in value]
        if key == "prices" and len(set(names)) < len(names):
            raise InputError("prices names one axis twice, in different case. Keep one.")
        return {str(name): _typed(each, kind.value_type, f"{key}.{name}") for name, each in value.items()}
    if isinstance(kind, inspect.CollectionType):
        values = value if isinstance(value, list | tuple) else [value]
        if isinstance(kind.item_type, inspect.StrType) and set(map(type, values)) <= {str}:
            return values
        return [_typed(each, kind.item_type, key) for each in values]
    return _scalar(value, kind, key)


def _fields(table: Mapping[str, Any], kind: inspect.StructType, parent: str) -> dict[str, Any]:
    types = {field.encode_name: field.type for field in kind.fields}
    prefix, fields = f"{parent}." if parent else "", {}
    for written, value in table.items():
        name = _key(written)
        if name not in types:
            hint = _misplaced(name, parent) or suggest(name, types, most=len(types))
            raise InputError(f"there is no setting {prefix + str(written)!r}. {hint}")
        if name in fields:
            raise InputError(f"{prefix}{name} is set twice. Keep one.")
        fields[name] = _typed(value, types[name], prefix + name)
        if name in _WORDS and isinstance(fields[name], str):
            fields[name] = _key(fields[name]).replace("_", "-")
    return fields


def _misplaced(name: str, parent: str) -> str:
    if parent and name in Policy.__struct_fields__:
        return f"Move {name} above the first [table]."
    return ""


def _scalar(value: Any, kind: inspect.Type, key: str) -> Any:
    if isinstance(kind, inspect.BoolType):
        if (truth := _BOOLEANS.get(str(value).strip().lower())) is not None:
            return truth
        remedy = "Write true or false."
    elif isinstance(kind, inspect.StrType):
        if type(value) in (str, int):
            return str(value)
        remedy = "Give text, in quotes."  # 1.10 and 1.1 are one number, but two ids
    elif isinstance(kind, inspect.IntType | inspect.FloatType):
        whole = isinstance(kind, inspect.IntType)
        with suppress(ValueError, TypeError, OverflowError):
            if not isinstance(value, bool) and not (whole and float(value) % 1):
                return int(float(value)) if whole else float(value)
        remedy = "Give a whole number." if whole else "Give a plain number, such as 0.5."
        parent, _, name = key.rpartition(".")
        if isinstance(value, Mapping):
            remedy += " Put a name in quotes if it has a dot in it."
        remedy = _misplaced(_key(name), parent) or remedy
    else:
        return value
    raise InputError(f"{key} cannot be {str(value)[:60]!r}. {remedy}")


def differences(a: Policy, b: Policy) -> list[Difference]:
    """Each setting that differs, in the order of the fields. Tables are compared entry by entry."""
    return list(_compare(a, b, ""))


def _compare(a: Any, b: Any, key: str) -> Iterator[Difference]:
    if a is b or a == b:
        return
    if isinstance(a, msgspec.Struct) or isinstance(b, msgspec.Struct):
        a, b = (msgspec.structs.asdict(each) if each is not None else {} for each in (a, b))
    if isinstance(a, Mapping) or isinstance(b, Mapping):
        a, b = a or {}, b or {}
        for name in {**a, **b}:
            yield from _compare(a.get(name), b.get(name), f"{key}.{name}" if key else name)
    else:
        yield Difference(key, a, b)


def shown(value: Any) -> str:
    """One side of a `Difference`, in a few words."""
    if value is None or value in ("", ()):
        return "unset"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, tuple):
        return ", ".join(map(str, value[:4])) + (f" and {len(value) - 4:,} more" if len(value) > 4 else "")
    return str(value)


def describe_change(a: Policy, b: Policy, most: int = 3) -> str:
    """Such as "rule to macro; risk from 1 to 2". Empty if they are the same."""
    words, excluded, restored = [], 0, 0
    for key, before, after in differences(a, b):
        if key.startswith("excluded."):
            old, new = set(before or ()), set(after or ())
            excluded, restored = excluded + len(new - old), restored + len(old - new)
        elif before is None:
            words.append(f"{key} to {shown(after)}")
        else:
            words.append(f"{key} from {shown(before)} to {shown(after)}")
    words += [
        f"{verb} {counted(n, 'item')}" for verb, n in (("exclude", excluded), ("restore", restored)) if n
    ]
    return "; ".join(words[:most] + [f"{len(words) - most:,} more"] * (len(words) > most))
