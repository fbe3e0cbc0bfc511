"""Whether the gold answer's position explains a number. See docs/method/primitives.md."""

from functools import partial

import numpy as np

from benchtui.benchmark.dataset import Floats, Rows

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
    values, cell = values[known], cell[known]
    # The sums are by cell, of which there are few, so that a million items need few temporary arrays.
    counts = np.bincount(cell)
    means, family_of = np.bincount(cell, values) / np.maximum(counts, 1), np.zeros(len(counts), np.intp)
    family_of[cell] = family[known]
    values -= means[cell]
    by_family = partial(np.bincount, family_of, minlength=families)
    items, within = by_family(counts), by_family(np.bincount(cell, values**2))
    family_means = by_family(counts * means) / np.maximum(items, 1)
    between = by_family(counts * (means - family_means[family_of]) ** 2)
    varies = between + within > 1e-20 * (within + by_family(counts * means**2))
    share = np.divide(between, between + within, out=np.full(families, np.nan), where=varies)
    return share, items.astype(np.intp)


def position_factors(values: Floats, family: Rows, cell: Rows) -> Floats:
    """Gives the factors that swap each position's mean logarithm for its family's, or 1 without either."""
    known = np.isfinite(values) & (values > 0) & (cell >= 0)
    logs = np.log(values[known])
    shifts = np.zeros(cell.max(initial=0) + 2)  # The spare last entry serves the cell -1.
    shifts[cell[known]] = _means(logs, family[known]) - _means(logs, cell[known])
    return np.asarray(np.exp(shifts)[cell])


def position_centring(values: Floats, family: Rows, cell: Rows) -> tuple[Floats, Floats]:
    """Gives the scale and the shift that swap each position's mean and spread for its family's.

    They suit values of either sign, from which no factor can take a shift out.
    """
    known = np.isfinite(values) & (cell >= 0)
    own, family, known_cell = values[known], family[known], cell[known]
    means = _means(own, known_cell)
    squares = (own - means) ** 2
    of_family, of_cell = _means(squares, family), _means(squares, known_cell)
    scale, shift = np.ones(cell.max(initial=0) + 2), np.zeros(cell.max(initial=0) + 2)
    scale[known_cell] = np.sqrt(np.divide(of_family, of_cell, out=np.ones(len(own)), where=of_cell > 0))
    shift[known_cell] = _means(own, family) - scale[known_cell] * means
    return scale[cell], shift[cell]


def position_ratios(values: Floats, family: Rows, cell: Rows) -> Floats:
    """Gives the factors that swap each position's mean for its family's, or 1 where that mean is 0."""
    known, ratios = cell >= 0, np.ones(len(values))
    of_family, of_cell = _means(values[known], family[known]), _means(values[known], cell[known])
    ratios[known] = np.divide(of_family, of_cell, out=np.ones(len(of_cell)), where=of_cell > 0)
    return ratios
