"""The groups of options that commands share, as the help and the manual list them."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

GROUPS = OUTPUT, READING, SAVED_WORK, POLICY = "Output", "Reading", "Saved work", "Policy"
Command = TypeVar("Command", bound=Callable[..., Any])


class GroupedOption(click.Option):
    def __init__(self, *names: Any, group: str, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.group = group


def shared_option(group: str, *names: str, **settings: Any) -> Callable[[Command], Command]:
    return click.option(*names, cls=GroupedOption, group=group, **settings)
