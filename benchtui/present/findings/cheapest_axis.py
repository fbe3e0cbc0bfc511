"""Cheapest axis: which kind of training effort buys score most cheaply."""

from typing import Any

import numpy as np

from benchtui.analysis.groups import order_statistics
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.findings.cheapest_axis import items_by_axis, leader_if_dearer
from benchtui.audit.measures.cost import costs, partly_sloped, prices
from benchtui.audit.measures.primitives import filtered
from benchtui.dataset import Rows
from benchtui.present.document import Bar, Bars, Distributions, Evidence, column
from benchtui.present.findings.finding import Finding
from benchtui.present.findings.quantile_table import quantile_table
from benchtui.text import counted, dollars

NEEDS_SLOPES = "an effort panel (item, axis, effort, score) or beta_<axis> columns"
DEARER = 10  # the caveat tries the leading axis at this many times its price


@derived
def finding(audit: AuditContext) -> Finding:
    cost, priced = filtered(audit).cost, costs(audit)
    finite, stuck = np.isfinite(cost), np.flatnonzero(np.isinf(cost))
    set_aside = priced.failed.count()
    if not finite.any():
        if len(stuck):
            sentence = (
                f"No axis improves any of the {counted(len(stuck), 'item')} with a cost: it is infinite."
            )
            figures: dict[str, Any] = {"items": 0, "no_improving_axis": len(stuck)}
            return Finding(sentence, behind=Evidence("no improving axis", stuck), figures=figures)
        lack = f"The filters set aside the cost of {counted(set_aside, 'item')}; cost_filter says why."
        return Finding(lack if set_aside else f"No item has a cost. Add {NEEDS_SLOPES}.", missing=True)

    by_axis = items_by_axis(audit)
    total, median = sum(map(len, by_axis.values())), float(np.median(cost[finite]))
    typical = (
        f"At the median of {counted(int(finite.sum()), 'item')}, +0.10 of score costs {dollars(median)}."
    )
    if len(stuck):
        typical += f" No axis improves another {len(stuck):,}."
    figures = {"items": int(finite.sum()), "no_improving_axis": len(stuck), "median_cost": median}
    spread = Distributions("Dollars for +0.10 of score", {"all items": order_statistics(cost)}, log=True)
    columns = [column("cost", "cost", dollars)]
    if total:
        columns.append(column("axis", "cheapest_axis"))
    tables = (quantile_table(audit, "cost", cost, {"cheapest_axis": priced.cheapest}, columns),)
    aside = f" The filters set aside {counted(set_aside, 'item')}." if set_aside else ""
    if not total:
        caveat = f"The costs are as stated. To see which axis is cheapest, add {NEEDS_SLOPES}.{aside}"
        behind = Evidence("finite cost", np.flatnonzero(finite))
        return Finding(typical, caveat, [spread], tables, behind, figures, title="Cost")

    bars = []
    for axis, rows in by_axis.items():
        name, share = axis.upper(), len(rows) / total
        bars.append(Bar(name, share, f"{share:.1%}", Evidence(f"cheapest by {name}", rows)))
    others = "".join(f", {bar.label} for {bar.text}" for bar in bars[1:6])
    # The shares leave out the items that nothing improves, and those whose cost is only stated.
    every = total == finite.sum() + len(stuck)
    whole = "items" if every else f"the {counted(total, 'item')}"
    sentence = (
        f"{bars[0].label} is the cheapest axis for {bars[0].text} of {whole}{'' if every else ' with one'}"
        f"{others}. {typical}"
    )
    shares = {
        "cheapest": {bar.label: {"items": len(bar.behind.rows), "share": bar.value} for bar in bars},
        "prices": {axis.upper(): price for axis, price in prices(audit).items()},
    }
    charts = (Bars("Share of items for which the axis is cheapest", bars), spread)
    caveat = _price_caveat(audit, by_axis) + aside
    if partial := partly_sloped(audit):
        caveat += f" An axis cannot win where it has no slope, as on {counted(partial, 'item')}."
    gist = ", ".join(f"{bar.label} {bar.text}" for bar in bars) + f" of {whole}."
    return Finding(sentence, caveat, charts, tables, bars[0].behind, figures | shares, gist)


def _price_caveat(audit: AuditContext, by_axis: dict[str, Rows]) -> str:
    leader = next(iter(by_axis))
    listed = ", ".join(f"{axis.upper()} ${price:g}" for axis, price in prices(audit).items())
    if len(by_axis) == 1:
        return f"Only one axis was measured ({listed} a unit)."
    winner, share = leader_if_dearer(audit, by_axis, DEARER)
    outcome = "it still leads" if winner == leader else f"{winner.upper()} leads"
    return (
        f"The shares follow the prices ({listed} a unit): if {leader.upper()} costs {DEARER} times as much, "
        f"{outcome}, with {share:.1%}."
    )
