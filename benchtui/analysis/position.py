"""Whether the gold answer's position explains a number. See docs/method/primitives.md."""

import numpy as np

from benchtui.dataset import Floats, Rows

WARN_SHARE = 0.25
WARN_ITEMS = 50


def _means(values: Floats, group: Rows, groups: int = 0) -> Floats:
    """Gives each value its group's mean."""
    sums, counts = np.bincount(group, values, groups), np.bincount(group, minlength=groups)
    means: Floats = (sums / np.maximum(counts, 1))[group]
    return means


def explained_share(values: Floats, family: Rows, cell: Rows, families: int) -> tuple[Floats, Rows]:
    """Gives eta squared of a one-way ANOVA within each family, and the items behind it.

    `cell` numbers the pairs of family and position, and is negative where the position is unknown.
    """
    known = np.isfinite(values) & (cell >= 0)
    values, family, cell = values[known], family[known], cell[known]
    family_mean = _means(values, family)
    between = np.bincount(family, (_means(values, cell) - family_mean) ** 2, families)
    total = np.bincount(family, (values - family_mean) ** 2, families)
    varies = total > 1e-20 * np.bincount(family, values**2, families)
    share = np.divide(between, total, out=np.full(families, np.nan), where=varies)
    return share, np.bincount(family, minlength=families)


def position_factors(values: Floats, family: Rows, cell: Rows) -> Floats:
    """Gives the factors that swap each position's mean logarithm for its family's, or 1 without either."""
    known = np.isfinite(values) & (values > 0) & (cell >= 0)
    logs = np.log(values[known])
    shifts = np.zeros(cell.max(initial=0) + 2)  # The spare last entry serves the cell -1.
    shifts[cell[known]] = _means(logs, family[known]) - _means(logs, cell[known])
    return np.asarray(np.exp(shifts)[cell])
