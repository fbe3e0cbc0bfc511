"""The totals that logs state, against those that benchtui gets from their rows."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from benchtui.errors import InputError
from benchtui.sources import totals


def agrees(found: float, stated: float) -> bool:
    """Harnesses write a fraction to four places or more, so their 0.74 is not a rounded 0.742."""
    return totals.agrees(f"{stated:.4f}" if abs(stated) <= 1 else round(stated, 4), found)


class Total(Struct, frozen=True):
    path: Path
    #: What it is, as in "mean acc".
    name: str
    stated: float
    found: float | None

    @property
    def agrees(self) -> bool:
        return self.found is not None and agrees(self.found, self.stated)


def check_totals(stated: Sequence[Total], waiver: str) -> str:
    """Say in a line that the totals are reproduced, or refuse. `waiver` is the option that skips this."""
    if wrong := [total for total in stated if not total.agrees]:
        first, others = wrong[0], f" In all, {len(wrong):,} totals differ." if len(wrong) > 1 else ""
        found = "nothing" if first.found is None else f"{first.found:.5g}"
        raise InputError(
            f"{first.path}: the run states {first.stated:.5g} as its {first.name}, but its items give "
            f"{found}.{others} Its files may be of different runs, or edited: restore them. "
            f"To use the items' scores as they are, add {waiver}."
        )
    if len(stated) == 1:
        return f"the run's own {stated[0].name}, {stated[0].stated:.4g}, is reproduced"
    return f"the {len(stated):,} totals that the logs state are reproduced"
