"""Welfare that the user states for a whole task or family: in the policy, or in a table."""

from collections.abc import Mapping

import numpy as np

from benchtui.audit.arrays import encode, nothing
from benchtui.audit.derived import AuditContext, derived
from benchtui.benchmark.dataset import Dataset, Floats, Rows
from benchtui.errors import suggest
from benchtui.notice import Notice
from benchtui.text import listed

#: The narrower statement comes first, and wins.
LEVELS = ("task", "family")


@derived
def _names(audit: AuditContext, level: str) -> tuple[tuple[str, ...], Rows]:
    return encode(audit.dataset.items[level])


def _by_row(audit: AuditContext, level: str, values: Mapping[str, float]) -> Floats:
    if not values:
        return nothing(audit.dataset)
    names, codes = _names(audit, level)
    by_name = np.array([values.get(name, np.nan) for name in names])
    return np.asarray(by_name[codes])


def _of_policy(audit: AuditContext, level: str) -> Mapping[str, float]:
    return audit.policy.task_welfare if level == "task" else audit.policy.family_welfare


def in_policy(audit: AuditContext, level: str) -> Floats:
    """Gives, by row, what the policy states for the item's task or family."""
    return _by_row(audit, level, _of_policy(audit, level))


def _of_table(dataset: Dataset, level: str, column: str) -> dict[str, float]:
    if dataset.stated_welfare is None:
        return {}
    return dict(dataset.stated_welfare.filter(level=level).select("name", column).drop_nulls().iter_rows())


@derived
def in_table(audit: AuditContext, level: str) -> tuple[Floats, Floats, Floats]:
    """Gives, by row, the welfare, automation and augmentation that a table states at this level."""
    value, auto, aug = (
        _by_row(audit, level, _of_table(audit.dataset, level, column))
        for column in ("welfare", "welfare_auto", "welfare_aug")
    )
    return value, auto, aug


def unknown_names(audit: AuditContext) -> list[Notice]:
    """A saved policy outlasts a change of sources, so a name that the data lacks is not refused."""
    notices = []
    for level in LEVELS:
        if stated := _of_policy(audit, level):
            names = _names(audit, level)[0]
            if unknown := sorted(stated.keys() - set(names)):
                text = (
                    f"The policy's {level}_welfare names {listed(unknown)}, which the data does not have. "
                    f"{suggest(unknown[0], names)}"
                )
                notices.append(Notice("unknown-items", f"welfare is stated for an unknown {level}", text))
    return notices
