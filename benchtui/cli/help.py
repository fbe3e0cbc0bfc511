"""Help that fits a screen of 80 by 24: the options that matter in full, and the others by name."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from inspect import cleandoc

import click

from benchtui.cli.groups import GROUPS, GroupedOption

OWN, OTHER = "Options", "Other"
_WIDEST_FLAG = 20  # a longer one has a line to itself


def by_group(options: Iterable[click.Option]) -> Mapping[str, list[click.Option]]:
    """A command's own options under OWN, and then each shared group that it has."""
    groups: dict[str, list[click.Option]] = {title: [] for title in (OWN, *GROUPS)}
    for option in options:
        groups[option.group if isinstance(option, GroupedOption) else OWN].append(option)
    return {title: found for title, found in groups.items() if found}


def _rows(context: click.Context, options: Iterable[click.Option]) -> list[tuple[str, str]]:
    return [row for option in options if (row := option.get_help_record(context))]


def _show_all(context: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked and isinstance(command := context.command, Explained):
        click.echo(command.whole_help(context))
        context.exit()


class Explained(click.Command):
    """A module's command with two kinds of help. `first` names the options that the short one explains."""

    def __init__(self, plain: click.Command, first: Sequence[str]) -> None:
        ask = click.Option(
            ["--help-all"], is_flag=True, is_eager=True, expose_value=False, callback=_show_all
        )
        super().__init__(plain.name, plain.context_settings, plain.callback, [*plain.params, ask], plain.help)
        named = {option.opts[0]: option for option in plain.params if isinstance(option, click.Option)}
        self.first = [named.pop(flag) for flag in first]
        self.rest = list(named.values())

    @property
    def groups(self) -> Mapping[str, list[click.Option]]:
        return by_group([*self.first, *self.rest])

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        summary, _, more = cleandoc(self.help or "").partition("\n\n")
        self._introduce(ctx, formatter, summary)
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_dl(_rows(ctx, self.first), _WIDEST_FLAG)
        if self.rest:
            with formatter.section("--help-all says more, and explains these"):
                _write_names(formatter, by_group(self.rest))
        elif more:
            formatter.write("\n--help-all says more.\n")

    def whole_help(self, context: click.Context) -> str:
        formatter = context.make_formatter()
        self._introduce(context, formatter, cleandoc(self.help or ""))
        for title, options in self.groups.items():
            with formatter.section(title):
                formatter.write_dl(_rows(context, options), _WIDEST_FLAG)
        return formatter.getvalue().rstrip("\n")

    def _introduce(self, context: click.Context, formatter: click.HelpFormatter, text: str) -> None:
        self.format_usage(context, formatter)
        formatter.write_paragraph()
        formatter.write_text(text)


def _write_names(formatter: click.HelpFormatter, groups: Mapping[str, list[click.Option]]) -> None:
    """Click would break a line inside a flag, at its hyphen."""
    margin = max(map(len, (OTHER, *GROUPS))) + 4
    for title, options in groups.items():
        names = " ".join(option.opts[-1] for option in options)
        start = f"  {OTHER if title == OWN else title}".ljust(margin)
        lines = textwrap.wrap(names, formatter.width - margin, break_on_hyphens=False)
        formatter.write(start + f"\n{' ' * margin}".join(lines) + "\n")
