"""A policy as plain data and as TOML. docs/reference/policy.md describes the settings."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
import tomli_w
from msgspec import inspect

from benchtui.errors import InputError, suggest
from benchtui.policy.fields import FIELDS, SETTINGS
from benchtui.policy.formats import FORMAT, upgraded
from benchtui.policy.model import Policy

#: Settings whose text is one of our own words, and so matches in any case.
_WORDS = {*(key.rpartition(".")[2] for key, record in SETTINGS.items() if record.choices), "baseline"}
#: The table of a file that recognises the items which its settings name, by task and id.
HASHES = "hashes"
_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


def to_dict(policy: Policy) -> dict[str, Any]:
    """Gives plain data, for JSON or TOML. Defaults are spelled out, in case a later version changes one."""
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


def to_toml(policy: Policy, hashes: Mapping[str, Mapping[str, str]] = {}) -> str:
    return tomli_w.dumps(to_dict(policy) | ({HASHES: hashes} if hashes else {}))


def from_toml(text: str, origin: str) -> Policy:
    """Reads a policy file's text. `origin` names the file in messages."""
    return from_toml_with_hashes(text, origin)[0]


def from_toml_with_hashes(text: str, origin: str) -> tuple[Policy, dict[str, dict[str, str]], int]:
    """Gives the policy, the hashes of the items that it names, and the format that it was written in."""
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
    try:
        hashes = msgspec.convert(data.pop(HASHES, {}), dict[str, dict[str, str]])
    except msgspec.ValidationError:
        raise InputError(
            f"{origin}: [{HASHES}] is not as benchtui wrote it. Restore it, or remove it."
        ) from None
    policy = from_dict(data, origin)
    return policy, hashes, next((int(value) for key, value in data.items() if _key(key) == "format"), FORMAT)


def from_dict(data: Mapping[str, Any], origin: str = "The policy") -> Policy:
    """Undoes `to_dict`. Keys match in any case, and a missing setting has its format's default.

    Without a `format`, the settings were typed by hand, and get today's defaults.
    """
    try:
        if not isinstance(data, Mapping):
            raise InputError("this is not a table of settings. Write each as key = value.")
        settings, version = dict(data), FORMAT
        for key in [key for key in settings if _key(key) == "format"]:
            version = _typed(settings.pop(key), inspect.IntType(), "format")
            _check_format(version)
        settings = _typed(settings, inspect.type_info(Policy), "")
        return Policy(**upgraded(settings, version))
    except InputError as error:
        raise InputError(f"{origin}: {error}") from error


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
    """Gives `value` in the type that the setting has, wherever what was meant is beyond doubt."""
    if isinstance(kind, inspect.Metadata):
        kind = kind.type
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
    if parent and name in FIELDS:
        return f"Move {name} above the first [table]."
    return ""


def _scalar(value: Any, kind: inspect.Type, key: str) -> Any:
    if isinstance(kind, inspect.BoolType):
        if (word := str(value).strip().lower()) in _TRUE + _FALSE:
            return word in _TRUE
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
