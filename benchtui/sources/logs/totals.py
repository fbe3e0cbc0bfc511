"""The totals that logs state, against those that benchtui gets from their rows."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from benchtui.errors import InputError

TOLERANCE = 1e-4  # harnesses may round an aggregate to four places


def agrees(found: float, stated: float) -> bool:
    return abs(found - stated) <= TOLERANCE * max(1, abs(stated))


class Total(Struct, frozen=True):
    path: Path
    #: What it is, as in "mean acc".
    name: str
    stated: float
    found: float | None

    @property
    def agrees(self) -> bool:
        return self.found is not None and agrees(self.found, self.stated)


def check_totals(totals: Sequence[Total], waiver: str) -> str:
    """Say in a line that the totals are reproduced, or refuse. `waiver` is the option that skips this."""
    if wrong := [total for total in totals if not total.agrees]:
        first, others = wrong[0], f" In all, {len(wrong):,} totals differ." if len(wrong) > 1 else ""
        found = "nothing" if first.found is None else f"{first.found:.5g}"
        raise InputError(
            f"{first.path}: the run states {first.stated:.5g} as its {first.name}, but its items give "
            f"{found}.{others} Its files may be of different runs, or edited: restore them. "
            f"To use the items' scores as they are, add {waiver}."
        )
    if len(totals) == 1:
        return f"the run's own {totals[0].name}, {totals[0].stated:.4g}, is reproduced"
    return f"the {len(totals):,} totals that the logs state are reproduced"
