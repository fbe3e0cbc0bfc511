"""The kinds of question that the judge can be asked. Each is a module here, with a `QUESTION`."""

from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `benchtui --help` lists the names, and must not wait for the modules
    from benchtui.judge.prompt import Question

NAMES = tuple(module.name for module in iter_modules(__path__))


def question(name: str) -> "Question":
    found: Question = import_module(f"{__name__}.{name}").QUESTION
    return found
