"""What each version of the policy format means, so that a stored policy keeps its numbers."""

from collections.abc import Mapping
from typing import Any

from benchtui.policy.model import Policy

FORMAT = 2
#: These are the settings that format 2 added, each with the value that does what format 1 did.
_ADDED = {"estimates": "plug-in", "filtered": "impute"}


def from_format_1(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Fills in the defaults that have changed since format 1."""
    composite = {"missing": "no-rank", **settings.get("composite", {})}
    return {"adjust_position": False, **_ADDED, **settings, "composite": composite}


def as_format_1(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out the later settings that change nothing, so that they change no fingerprint either."""
    return {name: value for name, value in settings.items() if _ADDED.get(name) != value} | {"format": 1}


FORMAT_1 = Policy(**from_format_1({}))
