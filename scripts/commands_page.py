"""Write the commands and their options into docs/reference/commands.md: python -m scripts.commands_page"""

from collections.abc import Iterable
from pathlib import Path

import click

from benchtui.cli.groups import OUTPUT, READING, SAVED_WORK
from benchtui.cli.help import OWN, Explained
from benchtui.cli.main import COMMANDS, STAGES, cli

PAGE = Path(__file__).resolve().parents[1] / "docs/reference/commands.md"
MARKER = "<!-- Below is written by: python -m scripts.commands_page -->\n"


def _spellings(options: Iterable[click.Option]) -> str:
    """Only the names: what each option does is for `--help` to say."""
    context = click.Context(cli)
    records = filter(None, (option.get_help_record(context) for option in options))
    return ", ".join(dict.fromkeys(f"`{flags}`" for flags, _ in records))


def _command(name: str, command: Explained) -> str:
    usage = " ".join([name, *command.collect_usage_pieces(click.Context(command))[1:]])
    return f"**`{usage}`**: {COMMANDS[name].summary}\n{_spellings(command.groups.get(OWN, ()))}".rstrip()


def with_commands(page: str) -> str:
    context = click.Context(cli)
    commands = {
        name: each for name in COMMANDS if isinstance(each := cli.get_command(context, name), Explained)
    }
    parts = []
    for title, stage in STAGES.items():
        parts += [f"## {title}", *(_command(name, commands[name]) for name in stage)]
    parts.append("## Shared options")
    for group in (OUTPUT, READING, SAVED_WORK):
        options = (option for command in commands.values() for option in command.groups.get(group, ()))
        parts.append(f"**{group}**: {_spellings(options)}")
    return page.partition(MARKER)[0] + MARKER + "\n" + "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(with_commands(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
