"""Which items are Pareto-inferior on the policy's axes. Only measured values take part."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchtui.analysis.dominance import dominating, dominator_counts
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.groups import groups, has_data
from benchtui.audit.measures.primitives import primitives
from benchtui.audit.measures.welfare import welfare
from benchtui.benchmark.dataset import Floats, Mask, Rows


@dataclass(frozen=True)
class Comparison:
    """The values that items are compared on."""

    axes: tuple[str, ...]  # names of item table columns
    values: tuple[Floats, ...]  # one array an axis, as measured
    comparable: Mask
    #: Each item's family when items are compared only within it.
    family: Rows | None

    def oriented_axes(self, rows: Rows) -> Iterator[Floats]:
        """These items on each axis, with welfare negated so that lower is always better."""
        for axis, values in zip(self.axes, self.values, strict=True):
            yield -values[rows] if axis.startswith("welfare") else values[rows]

    def oriented(self, rows: Rows) -> Floats:
        """The same, as items by axes."""
        return np.stack([*self.oriented_axes(rows)]).T

    def pools(self) -> Iterator[Rows]:
        """The sets of rows that are compared with each other."""
        rows = np.flatnonzero(self.comparable)
        if self.family is not None and len(rows):
            rows = rows[np.argsort(self.family[rows], kind="stable")]
            yield from np.split(rows, np.flatnonzero(np.diff(self.family[rows])) + 1)
        elif len(rows):
            yield rows


@dataclass(frozen=True)
class Dominance(Comparison):
    counts: Floats  # NaN for an item that is not comparable
    estimated: Mask  # the count is from a sample; a count of 0 never is


@derived
def comparison(audit: AuditContext) -> Comparison:
    pareto, axes = audit.policy.pareto, {}
    if pareto != "cost-noise":
        found = welfare(audit)
        axes = (
            {"welfare": found.value}
            if found.single
            else {"welfare_auto": found.auto, "welfare_aug": found.aug}
        )
    if pareto != "welfare":
        axes["cost"], axes["sigma"] = primitives(audit).cost, primitives(audit).sigma
    comparable = has_data(audit) & ~np.logical_or.reduce([np.isnan(values) for values in axes.values()])
    family = groups(audit).family if audit.policy.within_family else None
    return Comparison(tuple(axes), tuple(axes.values()), comparable, family)


@derived
def dominance(audit: AuditContext) -> Dominance:
    compared = comparison(audit)
    counts, estimated = np.full(len(compared.comparable), np.nan), np.zeros_like(compared.comparable)
    for rows in compared.pools():
        counts[rows], estimated[rows] = dominator_counts(compared.oriented_axes(rows))
    return Dominance(compared.axes, compared.values, compared.comparable, compared.family, counts, estimated)


def nearest_dominator(audit: AuditContext, row: int) -> int:
    """The least dominated of the items that dominate this one, from its own task if it has any."""
    rivals, task = all_dominators(audit, row), groups(audit).task
    return int(rivals[np.lexsort((dominance(audit).counts[rivals], task[rivals] != task[row]))[0]])


@derived
def all_dominators(audit: AuditContext, row: int) -> Rows:
    """Exactly the rows that dominate this one, at any size."""
    compared = comparison(audit)
    peers = compared.comparable & compared.comparable[row]
    for axis, values in zip(compared.axes, compared.values, strict=True):  # so that few rows are copied
        own, slack = values[row], 1e-8 * (1 + min(abs(values[row]), 1e300))
        peers &= values >= own - slack if axis.startswith("welfare") else values <= own + slack
    rivals = np.flatnonzero(
        peers if compared.family is None else peers & (compared.family == compared.family[row])
    )
    return rivals[dominating(compared.oriented(rivals), compared.oriented(np.array([row]))[0])]
