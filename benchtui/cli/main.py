"""The entry point: finds the command, and turns an InputError into one message and status 2."""

import gc
import os
import sys
from importlib import import_module

import click

from benchtui.errors import InputError
from benchtui.text import printable
from benchtui.version import __version__

#: Each is the `command` of a module in `benchtui.cli.commands`, imported only when it is used.
COMMANDS = {
    "open": "workbench",
    "init": "init",
    "add": "add",
    "audit": "audit",
    "items": "items",
    "ranks": "ranks",
    "compare": "compare",
    "transcript": "transcript",
    "flag": "flag",
    "fix": "fix",
    "reviews": "reviews",
    "report": "report",
    "freeze": "freeze",
    "score": "score",
    "diff": "diff",
    "import": "import_logs",
    "judge": "judge",
    "fetch": "fetch",
    "simulate": "simulate",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"benchtui.cli.commands.{COMMANDS[cmd_name]}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in {*COMMANDS, "-h", "--help", "--version"}:
            args = ["open", *args]
        return super().parse_args(ctx, args)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="benchtui")
def cli() -> None:
    """Audit an AI benchmark item by item.

    With no command, `benchtui [SOURCE...]` opens the workbench. With no source, it opens the built-in
    example.
    """


def main(args: list[str] | None = None) -> None:
    gc.set_threshold(200_000)  # at the default of 700, collecting takes a tenth of the start-up time
    try:
        cli(args, prog_name="benchtui")
    except InputError as error:
        click.echo(f"benchtui: {printable(str(error))}", err=True)
        sys.exit(2)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
