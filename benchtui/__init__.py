"""Audit an AI benchmark item by item. The public API is `__all__`; see docs/reference/python-api.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from benchtui.version import __version__ as __version__

if TYPE_CHECKING:
    from benchtui.api import Audit, load
    from benchtui.edition.edition import Edition
    from benchtui.errors import InputError
    from benchtui.policy.model import Policy

__all__ = ["Audit", "Edition", "InputError", "Policy", "load"]

_HOMES = {
    "load": "api",
    "Audit": "api",
    "Edition": "edition.edition",
    "Policy": "policy.model",
    "InputError": "errors",
}


def __getattr__(name: str) -> Any:
    # Late, so that `benchtui --help` does not wait for Polars.
    if name not in _HOMES:
        raise AttributeError(f"module 'benchtui' has no attribute {name!r}")
    return getattr(import_module(f"benchtui.{_HOMES[name]}"), name)
