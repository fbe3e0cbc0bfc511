"""Axes with round ticks for a scatter, so that each renderer only has to place them."""

import math
from collections.abc import Sequence
from datetime import date

from benchtui.present.document import Scale

MOST_TICKS = 7


def _around(title: str, values: Sequence[float], ticks: Sequence[tuple[float, str]]) -> Scale:
    low, high = min(*values, ticks[0][0]), max(*values, ticks[-1][0])
    margin = 0.02 * (high - low)
    return Scale(title, low - margin, high + margin, ticks)


def linear_scale(title: str, values: Sequence[float], percent: bool = False) -> Scale:
    low, high = min(values), max(values)
    span = high - low if high - low > 1e-9 * abs(high) else 0.1 * abs(high) or 1.0
    power = 10.0 ** math.floor(math.log10(span / 4))
    step = next(power * lead for lead in (1, 2, 5, 10) if span / (power * lead) <= 5)
    first = math.floor(low / step + 1e-9)
    ticks = [count * step for count in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]
    return _around(title, values, [(t, f"{t * 100:.6g}%" if percent else f"{t:,.6g}") for t in ticks])


def dollar_scale(title: str, amounts: Sequence[float]) -> Scale:
    """An amount, which must be above 0, lies at its `log10`."""
    low, high = min(amounts), max(amounts)
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    for leads in ((1, 2, 5), (1, 3), (1,)):
        round_amounts = [lead * 10.0**power for power in powers for lead in leads]
        first = max(at for at, amount in enumerate(round_amounts) if amount <= low * (1 + 1e-9))
        last = min(at for at, amount in enumerate(round_amounts) if amount >= high and at > first)
        if len(ticks := round_amounts[first : last + 1]) <= MOST_TICKS + 1:
            break
    return _around(f"{title}, log scale", [math.log10(low)], [(math.log10(t), f"${t:,.9g}") for t in ticks])


def date_scale(title: str, days: Sequence[date]) -> Scale:
    """A date lies at its `toordinal()`."""
    first, last = (day.year * 12 + day.month - 1 for day in (min(days), max(days)))
    step = next(
        (months for months in (1, 2, 3, 6, 12, 24, 60) if last - first < months * (MOST_TICKS - 1)), 240
    )
    months = [month for month in range(first - first % step, last + 2, step) if 12 <= month < 120_000]
    starts = [date(month // 12, month % 12 + 1, 1) for month in months] or [min(days)]
    ticks = [(float(day.toordinal()), day.isoformat()[: 7 if step < 12 else 4]) for day in starts]
    return _around(title, [min(days).toordinal(), max(days).toordinal() + 1], ticks)
