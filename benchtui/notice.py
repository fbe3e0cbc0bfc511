"""Warnings that travel with a result."""

from typing import NamedTuple


class Notice(NamedTuple):
    code: str  # stable, such as "answer-position"
    title: str  # a few words, for a line with little room
    text: str  # whole sentences
