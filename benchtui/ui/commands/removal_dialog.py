"""What excluding the flagged items would cost, shown before they are excluded."""

from collections.abc import Callable

from rich.text import Text

from benchtui.audit.ranks.removal import Removal, Step
from benchtui.text import counted, one_line, percent
from benchtui.ui import look
from benchtui.ui.widgets.charts import Axis, Plot
from benchtui.ui.widgets.dialogs import Dialog, boxed
from benchtui.ui.widgets.layout import flow, hanging, hints, wrap

#: Each curve's label, and its height at a step as a share.
CURVES: dict[str, Callable[[Removal, Step], float | None]] = {
    "weight": lambda _, step: step.weight,
    "predicted welfare": lambda _, step: step.welfare,
    "models moved": lambda cost, step: None if step.moved is None else step.moved / cost.models,
}


class RemovalDialog(Dialog):
    """Enter or `key`, the one that opened it, goes ahead."""

    def __init__(self, what: str, cost: Removal, gainers: str, key: str, accept: Callable[[], None]) -> None:
        self.what, self.cost, self._key, self._accept = what, cost, key, accept
        self.gainers = gainers

    def press(self, key: str, move: str | None) -> None:
        self.closed = key in ("enter", "y", self._key, "escape", "n", "q")
        if key in ("enter", "y", self._key):
            self._accept()

    def draw(self, width: int, height: int) -> list[Text]:
        inner = max(min(width - 4, 96), 4)
        body = self._facts(inner)
        if len(self.cost.steps) > 1 and (room := min(height - 3 - len(body), 20)) >= 9:
            body += [Text(), *self._curves(inner, room - 1)]
        keys = hints([("Enter", "exclude"), ("Esc", "cancel")])
        return boxed(f"Exclude {self.what}?", body[: max(height - 2, 1)], keys, inner)

    def _facts(self, width: int) -> list[Text]:
        cost, last = self.cost, self.cost.steps[-1]
        heavy = f"; {cost.above_average:,} of them weigh more than the average" if cost.above_average else ""
        facts = {
            "items": f"{last.items:,} of {cost.in_scope:,} ({percent(last.items / cost.in_scope)})",
            "weight": percent(last.weight) + heavy,
        }
        if last.welfare is not None:
            facts["welfare"] = f"{percent(last.welfare)} is lost: a prediction, which noise may understate"
        if last.moved is not None:
            swaps = f", and {counted(last.swapped or 0, 'pair')} would swap"
            moves = f"{last.moved:,} of {counted(cost.models, 'model')} would move{swaps}"
            facts["ranks"] = moves if last.moved else "no model would move"
        lines = [
            line
            for label, fact in facts.items()
            for line in hanging(Text(f"{label:<9}", look.DIM), fact, width)
        ]
        return lines + (wrap(one_line(self.gainers), width, most=3) if last.moved else [])

    def _curves(self, width: int, height: int) -> list[Text]:
        cost, curves = self.cost, {}
        for label, share in CURVES.items():
            known = [(step.items, y) for step in cost.steps if (y := share(cost, step)) is not None]
            if known:
                curves[label] = [0, *(x for x, _ in known)], [0.0, *(y for _, y in known)]
        badges = dict(zip(curves, map(look.series, range(len(curves))), strict=True))
        legend = flow(
            (Text(f"{badge.symbol} {label}", badge.style) for label, badge in badges.items()), width
        )
        top = max(max(ys) for _, ys in curves.values())
        across = Axis(0, cost.steps[-1].items, "items removed, the lightest first", format=_whole)
        plot = Plot(width, height - len(legend), across, Axis(0, top * 1.05 or 0.01, format=_percent))
        for label, (xs, ys) in reversed(curves.items()):
            plot.line(xs, ys, badges[label].style)
            plot.marks(xs[1:], ys[1:], badges[label].symbol, badges[label].style)
        return legend + plot.lines()


def _whole(count: float) -> str:
    return f"{count:,.0f}" if count == round(count) else ""


def _percent(share: float) -> str:
    return f"{share * 100:.3g}%"
