"""Everything that a program can be written against, as sets of names."""

import inspect
import re

import click

import benchtui
from benchtui.cli.main import cli
from benchtui.ui.actions import all_actions


def commands():
    """Each command, each of its flags, and each value that a flag offers."""
    context = click.Context(cli)
    for name in cli.list_commands(context):
        yield name
        for option in cli.get_command(context, name).params:
            for flag in (flag for flag in option.opts + option.secondary_opts if flag.startswith("-")):
                yield f"{name} {flag}"
                yield from (f"{name} {flag} {value}" for value in getattr(option.type, "choices", ()))


def actions():
    for action in all_actions():
        yield action.id
        if action.id.startswith("pane."):
            yield from (f"{action.id} {key}" for key in action.keys)


def python_api():
    """Each public name, and each argument: by position where it has one, and whether it is needed."""
    yield from benchtui.__all__
    yield from (f"Policy.{field}" for field in benchtui.Policy.__struct_fields__)
    methods = {
        "Audit": (
            *("items", "scores", "leaderboard", "compare", "ranks", "findings"),
            *("warnings", "flag", "freeze", "with_policy"),
        ),
        "Edition": ("load", "save", "score", "items", "warnings"),
        "Policy": ("replace", "excluding"),
    }
    functions = {"load": benchtui.load}
    for owner, names in methods.items():
        functions |= {f"{owner}.{name}": getattr(getattr(benchtui, owner), name) for name in names}
    for name, function in functions.items():
        for position, argument in enumerate(inspect.signature(function).parameters.values()):
            place = position if argument.kind is argument.POSITIONAL_OR_KEYWORD else argument.kind.name
            needed = "needed" if argument.default is argument.empty else "optional"
            yield f"{name} {argument.name} {place} {needed}"


def json_keys(value, path=""):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from json_keys(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from json_keys(inner, f"{path}[]")


def documented(checkout):
    """The words that a release's manual sets as code. Only these columns and JSON keys are promised."""
    pages = [checkout / "README.md", *checkout.glob("docs/*/*.md"), *checkout.glob("docs/*.md")]
    text = "\n".join(page.read_text("utf-8") for page in pages)
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL))
    return " ".join(sorted(set(re.findall(r"[A-Za-z_]\w*", code)))) + "\n"


def surface():
    return {part.__name__: sorted(set(part())) for part in (commands, actions, python_api)}
