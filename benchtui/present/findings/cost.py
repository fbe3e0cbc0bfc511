"""Cheapest axis: which kind of training effort buys score most cheaply."""

from typing import Any

import numpy as np

from benchtui.analysis.cost import cheapest
from benchtui.analysis.groups import order_statistics
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.cost import costs, partly_sloped, prices, slopes
from benchtui.audit.measures.primitives import filtered
from benchtui.dataset import Rows
from benchtui.present.document import Bar, Bars, Distributions, Evidence, Finding, column
from benchtui.present.findings.quantiles import quantile_table
from benchtui.text import counted, dollars

KEY, TITLE = "cheapest-axis", "Cheapest axis"
NEEDS_SLOPES = "an effort panel (item, axis, effort, score) or beta_<axis> columns"
DEARER = 10  # the caveat tries the leading axis at this many times its price


@derived
def cost_finding(audit: AuditContext) -> Finding:
    cost, priced = filtered(audit).cost, costs(audit)
    finite, stuck = np.isfinite(cost), np.flatnonzero(np.isinf(cost))
    set_aside = priced.failed.count()
    if not finite.any():
        if len(stuck):
            sentence = (
                f"No axis improves any of the {counted(len(stuck), 'item')} with a cost: it is infinite."
            )
            figures: dict[str, Any] = {"items": 0, "no_improving_axis": len(stuck)}
            return Finding(KEY, TITLE, sentence, behind=Evidence("no improving axis", stuck), figures=figures)
        lack = f"The filters set aside the cost of {counted(set_aside, 'item')}; cost_filter says why."
        return Finding(
            KEY, TITLE, lack if set_aside else f"No item has a cost. Add {NEEDS_SLOPES}.", missing=True
        )

    by_axis = {
        axis: np.flatnonzero(finite & (priced.cheapest == axis.upper()).fill_null(False).to_numpy())
        for axis in slopes(audit).axes
    }
    by_axis = dict(sorted(by_axis.items(), key=lambda pair: -len(pair[1])))
    total, median = sum(map(len, by_axis.values())), float(np.median(cost[finite]))
    typical = (
        f"At the median of {counted(int(finite.sum()), 'item')}, +0.10 of score costs {dollars(median)}."
    )
    if len(stuck):
        typical += f" No axis improves another {len(stuck):,}."
    figures = {"items": int(finite.sum()), "no_improving_axis": len(stuck), "median_cost": median}
    spread = Distributions("dollars for +0.10 of score", {"all items": order_statistics(cost)}, log=True)
    columns = (column("cost", "cost", dollars), *[column("axis", "cheapest_axis")] * bool(total))
    tables = (quantile_table(audit, "cost", cost, {"cheapest_axis": priced.cheapest}, columns),)
    aside = f" The filters set aside {counted(set_aside, 'item')}." if set_aside else ""
    if not total:
        caveat = f"The costs are as stated. To see which axis is cheapest, add {NEEDS_SLOPES}.{aside}"
        behind = Evidence("finite cost", np.flatnonzero(finite))
        return Finding(KEY, "Cost", typical, caveat, (spread,), tables, behind, figures)

    bars = tuple(
        Bar(
            axis.upper(),
            len(rows) / total,
            f"{len(rows) / total:.1%}",
            Evidence(f"cheapest by {axis.upper()}", rows),
        )
        for axis, rows in by_axis.items()
    )
    others = "".join(f", {bar.label} for {bar.text}" for bar in bars[1:6])
    # The shares leave out the items that nothing improves, and those whose cost is only stated.
    whole = "items" if total == finite.sum() + len(stuck) else f"the {counted(total, 'item')} with one"
    sentence = f"{bars[0].label} is the cheapest axis for {bars[0].text} of {whole}{others}. {typical}"
    shares = {
        "cheapest": {bar.label: {"items": len(bar.behind.rows), "share": bar.value} for bar in bars},
        "prices": {axis.upper(): price for axis, price in prices(audit).items()},
    }
    charts = (Bars("Share of items for which the axis is cheapest", bars), spread)
    caveat = _price_caveat(audit, by_axis) + aside
    if partial := partly_sloped(audit):
        caveat += f" An axis cannot win where it has no slope, as on {counted(partial, 'item')}."
    gist = ", ".join(f"{bar.label} {bar.text}" for bar in bars) + f" of {whole.partition(' with')[0]}."
    return Finding(KEY, TITLE, sentence, caveat, charts, tables, bars[0].behind, figures | shares, gist=gist)


def _price_caveat(audit: AuditContext, by_axis: dict[str, Rows]) -> str:
    axes, leader = slopes(audit).axes, next(iter(by_axis))
    listed = ", ".join(f"{axis.upper()} ${price:g}" for axis, price in prices(audit).items())
    if len(axes) == 1:
        return f"Only one axis was measured ({listed} a unit)."
    rows = np.concatenate(list(by_axis.values()))
    _, chosen = cheapest(costs(audit).by_axis[rows] * [DEARER if axis == leader else 1 for axis in axes])
    shares = np.bincount(chosen, minlength=len(axes)) / len(rows)
    winner = axes[shares.argmax()]
    outcome = "it still leads" if winner == leader else f"{winner.upper()} leads"
    return (
        f"The shares follow the prices ({listed} a unit): if {leader.upper()} costs {DEARER} times as much, "
        f"{outcome}, with {shares.max():.1%}."
    )
