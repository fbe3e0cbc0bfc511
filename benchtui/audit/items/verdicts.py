"""Whether a dominated item stays dominated when the scoring changes and its noise is allowed for."""

from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec import Struct

from benchtui.analysis import robust
from benchtui.analysis.robust import Test
from benchtui.audit.arrays import column, labels
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.groups import groups
from benchtui.audit.items.dominance import all_dominators, comparison, dominance
from benchtui.audit.measures.primitives import filtered
from benchtui.audit.measures.rank_intervals import cost_intervals, rank_intervals
from benchtui.audit.measures.variants import variants
from benchtui.benchmark.dataset import Floats, Rows
from benchtui.notice import Notice
from benchtui.progress import report
from benchtui.text import counted

#: Tests of an item against a block of challengers: some seconds' work, and ample for 100,000 items.
BUDGET = 1e8
OUTDATED = "the published cost intervals hold only at the published prices"


class Verdict(NamedTuple):
    #: "robust" or "fragile". None if the item is not dominated, or the data offers nothing to check.
    label: str | None
    #: The item to show beside it: one that passes every check if there is one.
    dominator: int | None
    reason: str  # whole sentences


class _Contest(Struct, frozen=True, eq=False):
    """The comparable items, ordered so that an item's dominators come before it."""

    rows: Rows
    family: Rows  # all the same, unless items are compared only within their family
    dominates: list[Test]
    checks: dict[str, list[Test]]
    #: Cost is an axis, and a price edit has outdated its intervals.
    outdated: bool

    @property
    def tests(self) -> list[Test]:
        # Intervals are last among the checks and pass the fewest, so they go first.
        each = [test for tests in [*reversed(self.checks.values()), self.dominates] for test in tests]
        return list({id(test): test for test in each}.values())


@derived
def _contest(audit: AuditContext) -> _Contest:
    compared = comparison(audit)
    rows = np.flatnonzero(compared.comparable)
    family = np.zeros(len(rows), np.intp) if compared.family is None else compared.family[rows]
    within = None if compared.family is None else family
    ranks = np.array([robust.ranked(-values, within) for values in compared.oriented(rows).T])
    order = np.lexsort((-ranks.sum(axis=0), family))
    rows, ranks = rows[order], np.ascontiguousarray(ranks[:, order])
    checks: dict[str, list[Test]] = {}
    if "welfare_auto" in compared.axes and len(rows):
        for variant in variants(audit):
            report("Preparing the verdicts")
            # Where a judge ranked only some items, the others keep the scores in use.
            changed = [
                robust.ranked(np.where(covers[rows], scores[rows], in_use[rows]))
                for scores, covers, in_use in zip(
                    variant.scores, variant.covers, compared.values, strict=False
                )
            ]
            if any(covers[rows].any() for covers in variant.covers):
                strictly = robust.better_somewhere([*changed, *ranks[2:]])
                checks[variant.label] = [*map(robust.at_least, changed), strictly]
    for axis, values in zip(compared.axes, compared.values, strict=True):
        if axis in ("cost", "sigma") and len(rows) and (tests := _interval_tests(audit, axis, values, rows)):
            checks[f"{axis} intervals"] = tests
    published = (
        audit.dataset.effort_panel is None and not np.isnan(column(audit.dataset, "cost_rank_lo")).all()
    )
    outdated = "cost" in compared.axes and published and cost_intervals(audit) is None
    dominates = [*map(robust.at_least, ranks), robust.better_somewhere(ranks)]
    return _Contest(rows, family[order], dominates, checks, outdated)


def _interval_tests(audit: AuditContext, axis: str, in_use: Floats, rows: Rows) -> list[Test]:
    found = rank_intervals(audit, axis)
    if found is None or np.isnan(found.low[rows]).all():
        return []
    tests = [robust.interval_below(found.low[rows], found.high[rows])]
    raw, used = getattr(filtered(audit), axis)[rows], in_use[rows]
    if (raw != used).any():
        # The intervals are of unadjusted values. They still part two items if the adjustment did not
        # bring the two closer, that is, if it scaled the challenger's value by no more than the item's.
        factor = np.divide(used, raw, out=np.ones(len(rows)), where=raw != used)
        tests.append(robust.at_least(robust.ranked(-factor)))
    return tests


def checks(audit: AuditContext) -> tuple[str, ...]:
    """What a verdict is tested against on the policy's axes, such as "top 3" or "sigma intervals"."""
    return tuple(_contest(audit).checks)


@derived
def _search(audit: AuditContext, robustly: bool = True, own_task: bool = False) -> Rows:
    """By row: the first dominator's row, or robust.NONE, or robust.UNSETTLED."""
    contest, counts = _contest(audit), dominance(audit).counts
    result = np.full(len(counts), robust.NONE, np.intp)
    if robustly and (contest.outdated or not contest.checks):
        return result
    rows, group, tests = contest.rows, contest.family, contest.tests if robustly else contest.dominates
    if own_task:
        group = group * len(groups(audit).tasks) + groups(audit).task[rows]
        order = np.argsort(group, kind="stable")
        rows, group, tests = (
            rows[order],
            group[order],
            [Test(offer[order], bar[order]) for offer, bar in tests],
        )
    found = robust.each_first_passing(tests, np.flatnonzero(counts[rows] > 0), group, BUDGET)
    result[rows] = np.where(found < 0, found, rows[np.maximum(found, 0)])
    return result


@derived
def verdicts(audit: AuditContext) -> pl.Series:
    """By row: "robust", "fragile", or null for an item that is not dominated.

    It is also null where there is nothing to check, or the search ran out; `verdict_notices` says so.
    """
    contest, found = _contest(audit), _search(audit)
    decided = (dominance(audit).counts > 0) & (found != robust.UNSETTLED)
    decided &= bool(contest.checks) or contest.outdated
    codes = np.where(decided, found < 0, -1)
    return labels(["robust", "fragile"], codes).cast(pl.String).alias("verdict")


@derived
def shown_dominators(audit: AuditContext) -> Rows:
    """By row, the dominator to show, or -1. A robust one comes first, and then one from the item's task."""
    found = [_search(audit, True, True), _search(audit), _search(audit, False, True), _search(audit, False)]
    return np.select([rows >= 0 for rows in found], found, -1)


@derived
def verdict(audit: AuditContext, row: int) -> Verdict:
    """One item's verdict. It is exact at any size, and does not wait for the others'."""
    if not comparison(audit).comparable[row]:
        return Verdict(None, None, "It is not measured on every axis, so it is not compared.")
    if not len(beaten_by := all_dominators(audit, row)):
        return Verdict(None, None, "No item dominates it.")
    contest = _contest(audit)
    place = int(np.flatnonzero(contest.rows == row)[0])
    challengers = np.flatnonzero(np.isin(contest.rows, beaten_by, kind="table"))
    task = groups(audit).task
    challengers = challengers[np.argsort(task[contest.rows[challengers]] != task[row], kind="stable")]
    if not contest.checks and not contest.outdated:
        reason = "The data has no rankings or rank intervals on these axes to check this against."
        return Verdict(None, int(contest.rows[challengers[0]]), reason)
    best = robust.first_passing(contest.tests, place, challengers)
    if best >= 0 and not contest.outdated:
        return Verdict("robust", int(contest.rows[best]), f"It holds under: {', '.join(contest.checks)}.")
    shown = challengers[:1] if best < 0 else np.array([best])
    failed = [name for name, tests in contest.checks.items() if robust.first_passing(tests, place, shown) < 0]
    reasons = (
        [f"No dominating item passes every check; this one fails: {', '.join(failed)}."] if failed else []
    )
    if contest.outdated:
        reasons.append(f"Cost cannot be checked: {OUTDATED}.")
    return Verdict("fragile", int(contest.rows[shown[0]]), " ".join(reasons))


def verdict_notices(audit: AuditContext) -> list[Notice]:
    """What a reader of `verdicts` must be told."""
    contest = _contest(audit)
    if not (dominance(audit).counts > 0).any():
        return []
    if contest.outdated:
        text = f"No verdict is robust, because the prices differ and {OUTDATED}."
        return [Notice("outdated-intervals", "edited prices: no verdict is robust", text)]
    if not contest.checks:
        text = "No item has a verdict: these axes have no rankings or rank intervals to check against."
        return [Notice("no-checks", "nothing to check verdicts against", text)]
    if unsettled := int((_search(audit) == robust.UNSETTLED).sum()):
        text = (
            f"The search for robust dominators reached its limit, leaving {counted(unsettled, 'item')} "
            "with no verdict. Triage works each one out when it shows it."
        )
        return [Notice("unsettled-verdicts", f"{unsettled:,} verdicts are open", text)]
    return []
