"""What reviewers have decided about items. Unlike a policy's choices, these hold under every policy."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl
from msgspec import Struct, field, structs

FLAGGED, KEPT = "flagged", "kept"


class Correction(Struct, frozen=True, omit_defaults=True):
    """How an item should differ from the sources. Options count from 0, in the order of its `choices`."""

    #: The right option, several that are each right, or a free-text answer.
    key: int | tuple[int, ...] | str | None = None
    text: str | None = None
    options: Mapping[int, str] = {}
    #: The new wording asks what the old did, so earlier results still count.
    cosmetic: bool = False


class Reviews(Struct, frozen=True, eq=False):
    """The flagged and kept items. `via` names the queue that led to one, and `decided` orders them."""

    frame: pl.DataFrame = field(
        default_factory=lambda: pl.DataFrame(
            schema={
                "row": pl.UInt32,
                "flag": pl.String,
                "fault": pl.String,
                "via": pl.String,
                "decided": pl.Int64,
            }
        )
    )


class Decisions(Struct, frozen=True):
    """Items are named by their rows in the dataset."""

    excluded: frozenset[int] = frozenset()
    corrections: Mapping[int, Correction] = {}
    reviews: Reviews = Reviews()

    def replace(self, **parts: Any) -> "Decisions":
        return structs.replace(self, **parts)

    def excluding(self, rows: Iterable[int]) -> "Decisions":
        return self.replace(excluded=self.excluded.union(rows))
