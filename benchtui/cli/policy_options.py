"""The options that change the policy, built from the records in policy/fields.py."""

from collections.abc import Callable, Mapping
from typing import Any

import click

from benchtui.errors import InputError
from benchtui.policy.fields import FIELDS, RANGES
from benchtui.policy.model import Policy
from benchtui.text import typed


def pairs(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """Reads a repeatable option of the form NAME=VALUE."""
    found: dict[str, str] = {}
    for text in given:
        name, equals, value = text.partition("=")
        if not equals or not name.strip():
            raise click.BadParameter(f"{text!r} is not in the form {option.metavar}.")
        if found.setdefault(name.strip(), value) != value:
            raise click.BadParameter(f"{name!r} is given two values. Keep one.")
    return found


def _prices(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    prices = {}
    for axis, price in pairs(context, option, given).items():
        try:
            prices[axis.lower()] = float(price.removeprefix("$"))
        except ValueError:
            raise click.BadParameter(
                f"{price!r} is not a number of dollars. Write it as {axis}=0.2."
            ) from None
    return prices


def _option(name: str, default: object) -> Callable[[Any], Any]:
    field = FIELDS[name]
    flag, _, metavar = field.flag.partition(" ")
    if isinstance(default, bool):
        text = f"{field.help} Default: {'on' if default else 'off'}."
        return click.option(f"{flag}/--no-{flag[2:]}", name, default=None, help=text)
    if isinstance(default, tuple | Mapping):
        callback = _prices if name == "prices" else None
        text = f"{field.help} Repeatable."
        return click.option(flag, name, multiple=True, callback=callback, metavar=metavar, help=text)
    words = [word for word in field.choices if word]
    kind = click.Choice(words, case_sensitive=False) if words else type(default)
    allowed = f" Give {RANGES[name]}." if name in RANGES else ""
    text = f"{field.help}{allowed} Default: {typed(default) or field.choices[None]}."
    return click.option(flag, name, type=kind, metavar=metavar or None, help=text)


_FLAGGED = {name: getattr(Policy(), name) for name, field in FIELDS.items() if field.flag}
POLICY_OPTIONS = tuple(_option(name, default) for name, default in _FLAGGED.items())


def take_changes(given: dict[str, Any]) -> dict[str, Any]:
    """Removes the policy's options from a command's arguments, and returns those that were set."""
    settings = {name: given.pop(name) for name in _FLAGGED}
    changes = {name: value for name, value in settings.items() if value not in (None, (), {})}
    changed(Policy(), changes)  # A wrong value is refused before any slow work.
    return changes


def changed(policy: Policy, changes: Mapping[str, Any]) -> Policy:
    """Applies the options to a policy. A price is added to the policy's own prices."""
    try:
        return policy.replace(**{**changes, "prices": {**policy.prices, **changes.get("prices", {})}})
    except InputError as error:
        raise InputError(f"--{str(error).replace('prices.', 'price ', 1)}") from error


def as_typed(changes: Mapping[str, Any]) -> str:
    """Gives the options that make these changes."""
    words = []
    for name, value in changes.items():
        flag = FIELDS[name].flag.split()[0]
        if isinstance(value, bool):
            words.append(flag if value else f"--no-{flag[2:]}")
        elif isinstance(value, Mapping):
            words += [f"{flag} {key}={typed(entry)}" for key, entry in value.items()]
        else:
            words += [f"{flag} {typed(each)}" for each in (value if isinstance(value, tuple) else [value])]
    return " ".join(words)
