"""Which kind of training effort buys score most cheaply."""

import numpy as np

from benchtui.analysis.cost import cheapest
from benchtui.audit.derived import AuditContext
from benchtui.audit.measures.cost import costs, slopes
from benchtui.audit.measures.primitives import filtered
from benchtui.benchmark.dataset import Rows


def items_by_axis(audit: AuditContext) -> dict[str, Rows]:
    """The items with a finite cost for which each axis is the cheapest, with the commonest axis first."""
    finite, chosen = np.isfinite(filtered(audit).cost), costs(audit).cheapest
    by_axis = {
        axis: np.flatnonzero(finite & (chosen == axis.upper()).fill_null(False).to_numpy())
        for axis in slopes(audit).axes
    }
    return dict(sorted(by_axis.items(), key=lambda pair: -len(pair[1])))


def leader_if_dearer(audit: AuditContext, by_axis: dict[str, Rows], factor: float) -> tuple[str, float]:
    """The commonest axis and its share, were today's leader to cost `factor` times as much."""
    axes, leader, rows = slopes(audit).axes, next(iter(by_axis)), np.concatenate(list(by_axis.values()))
    _, chosen = cheapest(costs(audit).by_axis[rows] * [factor if axis == leader else 1 for axis in axes])
    shares = np.bincount(chosen, minlength=len(axes)) / len(rows)
    return axes[shares.argmax()], float(shares.max())
