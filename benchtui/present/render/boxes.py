"""Distributions as box plots in plain characters, a line a group, for where a curve would not fit."""

import numpy as np

from benchtui.present.document import Distributions
from benchtui.text import dollars

LEGEND = "5%--[25%=|=75%]--95%"


def box_plots(chart: Distributions, width: int) -> tuple[dict[str, str], str]:
    """Each group's line, and the scale to go under them, all `width` characters wide."""
    width, shares = max(width, 2), [0.05, 0.25, 0.5, 0.75, 0.95]
    points = {name: np.quantile(curve, shares, method="inverted_cdf") for name, curve in chart.curves.items()}
    low, high = min(each[0] for each in points.values()), max(each[-1] for each in points.values())
    lines = {}
    for name, each in points.items():
        start, *placed, end = np.log([low, *each, high]) if chart.log else [low, *each, high]
        columns = [round((value - start) / (end - start or 1) * (width - 1)) for value in placed]
        line = np.full(width, " ")
        line[columns[0] : columns[4] + 1] = "-"
        line[columns[1] : columns[3] + 1] = "="
        for column, symbol in zip((columns[1], columns[3], columns[2]), "[]|", strict=True):
            line[column] = symbol
        lines[name] = "".join(line)
    left, right = (dollars(value) if chart.log else f"{value:.3g}" for value in (low, high))
    return lines, f"{left} {right.rjust(width - len(left) - 1)}"
