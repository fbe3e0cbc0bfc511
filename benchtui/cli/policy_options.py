"""The options that change the policy, built from the records in policy/fields.py."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import click

from benchtui.cli.groups import POLICY, shared_option
from benchtui.errors import InputError
from benchtui.policy.fields import FIELDS
from benchtui.policy.model import Policy
from benchtui.policy.record import SCORES
from benchtui.text import typed

_MOST_CHOICES = 4  # more would not fit beside the flag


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
        return shared_option(POLICY, f"{flag}/--no-{flag[2:]}", name, default=None, help=text)
    if isinstance(default, tuple | Mapping):
        callback = _prices if name == "prices" else None
        text = f"{field.help} Repeatable."
        return shared_option(POLICY, flag, name, multiple=True, callback=callback, metavar=metavar, help=text)
    words = [word for word in field.choices if word]
    kind = click.Choice(words, case_sensitive=False) if words else type(default)
    text = f"{field.help} Default: {typed(default) or field.choices[None]}."
    if len(words) > _MOST_CHOICES:
        metavar, text = "NAME", f"{text} One of {', '.join(words)}."
    return shared_option(POLICY, flag, name, type=kind, metavar=metavar or None, help=text)


_FLAGGED = {name: getattr(Policy(), name) for name, field in FIELDS.items() if field.flag}


def policy_options(results: Collection[str]) -> list[Callable[[Any], Any]]:
    """The options that can change these kinds of result."""
    acting = (name for name in _FLAGGED if set(FIELDS[name].acts_on) & set(results))
    return [_option(name, _FLAGGED[name]) for name in acting]


def why_not_offered(flag: str, command: click.Command) -> str | None:
    """Explains a policy's option that a command lacks, and says what to do instead."""
    flags = {FIELDS[name].flag.split()[0]: name for name in _FLAGGED}
    offered = {parameter.name for parameter in command.params}
    if flag in ("--policy", "--original"):
        name = None
    elif (name := flags.get(flag.replace("--no-", "--", 1))) is None:
        return None
    if "sources" not in offered:
        return None
    start = f"{command.name} does not take {flag}"
    if command.name == "score":
        return f"{start}: an edition's policy and decisions are fixed. Give it to freeze, for a new edition."
    if "policy" not in offered or name is None:
        return f"{start}, which would change nothing that it does. Leave it out."
    in_a_file = f"set {name} in a file for --policy."
    if not offered & _FLAGGED.keys():
        return f"{start}, which changes no correction. Leave it out or, if a filter needs it, {in_a_file}"
    if FIELDS[name].acts_on == (SCORES,):
        return f"{start}, which changes the models' intervals and no item. Leave it out, or give it to ranks."
    unless = f"or, if a gate's filter needs it, {in_a_file}"
    return f"{start}, which changes no weight or score. Leave it out {unless}"


def take_changes(given: dict[str, Any]) -> dict[str, Any]:
    """Removes the policy's options from a command's arguments, and returns those that were set."""
    settings = {name: given.pop(name, None) for name in _FLAGGED}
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
