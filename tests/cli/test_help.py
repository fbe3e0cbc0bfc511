import click
import pytest

from benchtui.cli.main import COMMANDS, cli


@pytest.fixture(autouse=True)
def small_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=" ".join)
def test_help_fits_a_small_screen_with_the_prompt(run, command):
    lines = run(*command, "--help").out.splitlines()
    assert 5 < len(lines) <= 23 and max(map(len, lines)) <= 80


@pytest.mark.parametrize("name", COMMANDS)
def test_the_short_help_names_every_option_and_the_whole_one_explains_it(run, name):
    short, whole = run(name, "--help").out, run(name, "--help-all").out
    for option in cli.get_command(click.Context(cli), name).params:
        if isinstance(option, click.Option) and option.help:
            assert option.opts[-1] in short.split()
            assert "".join(option.help.split()) in "".join(whole.split())


def test_the_programs_help_lists_every_command(run):
    assert set(COMMANDS) <= set(run("--help").out.split())
