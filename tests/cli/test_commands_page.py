import re
from pathlib import Path

import click
import pytest

from benchtui.cli.main import COMMANDS, cli

PAGE = (Path(__file__).parents[2] / "docs/reference/commands.md").read_text("utf-8")


def listed(heading):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    first_cells = re.findall(r"^\| (.*?) \|", section, re.MULTILINE)
    return set(re.findall(r"`(--?[a-z-]+)", " ".join(first_cells)))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_page_lists_exactly_each_commands_options(name):
    parameters = cli.get_command(click.Context(cli), name).params
    options = {flag for each in parameters for flag in each.opts + each.secondary_opts if flag[0] == "-"}
    documented = listed(name)
    for mark, heading in (("--db", "Common options"), ("--force", "Output options")):
        documented |= listed(heading) if mark in options else set()
    assert documented == options
