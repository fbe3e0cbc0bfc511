"""Cheapest axis: which kind of training effort buys score most cheaply."""

from dataclasses import replace

import numpy as np

from benchtui.analysis.groups import order_statistics
from benchtui.analysis.slope_tests import LEVEL
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.findings.cheapest_axis import items_by_axis, leader_if_dearer
from benchtui.audit.measures.cost import UNSURE_COST, cost_format, costs, partly_sloped, prices
from benchtui.audit.measures.primitives import filtered
from benchtui.audit.measures.slope_tests import cost_p, random_sign_shares
from benchtui.benchmark.dataset import Floats, Rows
from benchtui.present.document import Bar, Bars, Distributions, Evidence, Table, TableColumn, column
from benchtui.present.findings.finding import Finding, Glance, lacking
from benchtui.present.findings.quantile_table import quantile_table
from benchtui.text import counted, listed

NEEDS_SLOPES = "an effort panel (item, axis, effort, score) or beta_<axis> columns"
STEP = "Find the dearest: sort Items by cost."
DEARER = 10  # the caveat tries the leading axis at this many times its price


@derived
def finding(audit: AuditContext) -> Finding:
    cost, shown, p = filtered(audit).cost, cost_format(audit), cost_p(audit)
    finite, stuck = np.isfinite(cost), np.flatnonzero(np.isinf(cost))
    if not finite.any():
        return _without_a_finite_cost(audit, stuck)

    by_axis, items, median = items_by_axis(audit), int(finite.sum()), float(np.median(cost[finite]))
    total = sum(map(len, by_axis.values()))
    typical = f"At the median of {counted(items, 'item')}, +0.10 of score costs {shown(median)}."
    if len(stuck):
        typical += f" No axis improves another {len(stuck):,}."
    unsure = None if np.isnan(p[finite]).all() else int((p[finite] > LEVEL).sum())
    if unsure:
        typical += f" For {unsure:,} of the {items:,}, the slope cannot be told from zero."
    figures: dict[str, object] = {"items": items, "no_improving_axis": len(stuck), "median_cost": median}
    figures |= {"unit": shown.unit, "slope_unsure": unsure}
    spread = Distributions(
        f"Cost of +0.10 of score, in {shown.unit}", {"all items": order_statistics(cost)}, log=True
    )
    tables, set_aside = [_quantiles(audit, cost, bool(total))], costs(audit).failed.count()
    aside = f" The filters set aside {counted(set_aside, 'item')}." if set_aside else ""
    quartiles = zip(
        ("median", "lower quartile", "upper quartile"),
        np.quantile(cost[finite], [0.5, 0.25, 0.75]),
        strict=True,
    )
    chart = Bars("Cost of +0.10 of score", [Bar(name, value, shown(value)) for name, value in quartiles])
    glance = Glance(shown(median), "buys +0.10 on the median item", STEP, "items", chart)
    if not total:
        caveat = f"The costs are as stated. To see which axis is cheapest, add {NEEDS_SLOPES}.{aside}"
        behind = Evidence("finite cost", np.flatnonzero(finite))
        return Finding(typical, caveat, [spread], tables, behind, figures, glance, title="Cost")

    bars = []
    for axis, rows in by_axis.items():
        name, share = axis.upper(), len(rows) / total
        bars.append(Bar(name, share, f"{share:.1%}", Evidence(f"cheapest by {name}", rows)))
    figures |= {
        "cheapest": {bar.label: {"items": len(bar.behind.rows), "share": bar.value} for bar in bars},
        "prices": {axis.upper(): price for axis, price in prices(audit).items()},
        "random_sign_shares": (by_chance := random_sign_shares(audit)),
    }
    if len(bars) == 1:
        caveat = f"Only one axis was measured, {bars[0].label}, so there is none to compare it with.{aside}"
        return Finding(typical, caveat, [spread], tables, bars[0].behind, figures, glance, title="Cost")

    # The shares leave out the items that nothing improves, and those whose cost is only stated.
    whole = "items" if total == items + len(stuck) else f"the {counted(total, 'item')} with one"
    others = "".join(f", {bar.label} for {bar.text}" for bar in bars[1:6])
    sentence = f"{bars[0].label} is the cheapest axis for {bars[0].text} of {whole}{others}."
    charts, caveat = [Bars("Items cheapest by each axis", bars)], _price_caveat(audit, by_axis) + aside
    gist = f"are cheapest by {bars[0].label}"
    if by_chance:
        chance = [Bar(bar.label, by_chance[bar.label], f"{by_chance[bar.label]:.1%}") for bar in bars]
        charts.append(Bars("The same, with the slopes' signs drawn at random", chance))
        baseline = listed([each.text for each in chance], 6)
        sentence += f" With the slopes' signs drawn at random, the shares would be {baseline}."
        caveat += " Shares near the random ones show how far an axis moves scores, not that it improves them."
        gist += f"; {chance[0].text} by chance"
    if partial := partly_sloped(audit):
        caveat += f" An axis cannot win where it has no slope, as on {counted(partial, 'item')}."
    glance = Glance(bars[0].text, gist, STEP, "items")
    return Finding(
        f"{sentence} {typical}", caveat, [*charts, spread], tables, bars[0].behind, figures, glance
    )


def _without_a_finite_cost(audit: AuditContext, stuck: Rows) -> Finding:
    if len(stuck):
        sentence = f"No axis improves any of the {counted(len(stuck), 'item')} with a cost: it is infinite."
        figures = {"items": 0, "no_improving_axis": len(stuck)}
        glance = Glance(
            f"0 of {len(stuck):,}", "items improve with training", "Check the efforts and the slopes."
        )
        return Finding(sentence, behind=Evidence("no improving axis", stuck), figures=figures, glance=glance)
    if set_aside := costs(audit).failed.count():
        return lacking(
            "", f"The filters set aside the cost of {counted(set_aside, 'item')}; cost_filter says why."
        )
    return lacking("scores along a training run", f"No item has a cost. Add {NEEDS_SLOPES}.")


def _quantiles(audit: AuditContext, cost: Floats, by_axis: bool) -> Table:
    shown = cost_format(audit)
    columns = [
        TableColumn("cost", lambda record: shown(record["cost"], record["cost_p"])),
        column("axis", "cheapest_axis"),
    ]
    details = {"cheapest_axis": costs(audit).cheapest, "cost_p": cost_p(audit)}
    table = quantile_table(audit, "cost", cost, details, columns if by_axis else columns[:1])
    unsure = any(record["cost_p"] > LEVEL for record in table.records)
    return replace(table, note=f"{table.note} {UNSURE_COST}") if unsure else table


def _price_caveat(audit: AuditContext, by_axis: dict[str, Rows]) -> str:
    leader = next(iter(by_axis))
    priced = ", ".join(f"{axis.upper()} ${price:g}" for axis, price in prices(audit).items())
    winner, share = leader_if_dearer(audit, by_axis, DEARER)
    outcome = "it still leads" if winner == leader else f"{winner.upper()} leads"
    return (
        f"The shares follow the prices ({priced} a unit): if {leader.upper()} costs {DEARER} times as much, "
        f"{outcome}, with {share:.1%}."
    )
