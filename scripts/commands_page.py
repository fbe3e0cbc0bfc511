"""Write the commands' own help into docs/reference/commands.md: python -m scripts.commands_page"""

from collections.abc import Iterable
from pathlib import Path

import click

from benchtui.cli.main import cli

PAGE = Path(__file__).resolve().parents[1] / "docs/reference/commands.md"
MARKER = "<!-- Below is written by: python -m scripts.commands_page -->\n"
SHARED_BY = 4  # an option that this many commands have is listed once

Option = tuple[str, str]


def _options(command: click.Command) -> list[Option]:
    context = click.Context(command)
    records = (each.get_help_record(context) for each in command.params if isinstance(each, click.Option))
    return [record for record in records if record]


def _listed(options: Iterable[Option]) -> str:
    return "".join(f"- `{flags}`: {' '.join(meaning.split())}\n" for flags, meaning in options)


def with_commands(page: str) -> str:
    context = click.Context(cli)
    commands = {
        name: command for name in cli.list_commands(context) if (command := cli.get_command(context, name))
    }
    users: dict[Option, list[str]] = {}
    for name, command in commands.items():
        for option in _options(command):
            users.setdefault(option, []).append(name)
    shared: dict[tuple[str, ...], list[Option]] = {}
    for option, names in users.items():
        if len(names) >= SHARED_BY:
            shared.setdefault(tuple(names), []).append(option)
    parts = []
    for name, command in commands.items():
        usage = " ".join(["benchtui", name, *command.collect_usage_pieces(click.Context(command))[1:]])
        own = _listed(option for option in _options(command) if len(users[option]) < SHARED_BY)
        parts.append(f"## {name}\n\n`{usage}`: {command.get_short_help_str(200)}\n\n{own}".rstrip())
    parts.append("## Shared options")
    parts += [f"For {', '.join(names)}:\n\n{_listed(options)}".rstrip() for names, options in shared.items()]
    return page.partition(MARKER)[0] + MARKER + "\n" + "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(with_commands(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
