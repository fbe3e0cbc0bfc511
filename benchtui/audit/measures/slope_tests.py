"""Whether the slopes behind the costs are more than noise, and whether straight lines suit them."""

import numpy as np
import polars as pl

from benchtui.analysis.slope_tests import LEVEL, any_axis_p, cheapest_by_chance, looks_shuffled, poor_line_fit
from benchtui.audit.arrays import nothing
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures import panels
from benchtui.audit.measures.cost import costs, gains, slope_p, slopes
from benchtui.benchmark.dataset import Floats
from benchtui.notice import Notice
from benchtui.text import counted, listed

SAMPLED_ITEMS = 5000  # The average curve of this many stands for the whole panel's.


@derived
def cost_p(audit: AuditContext) -> Floats:
    """Gives, by row, the chance of so clear a rise on some axis if effort did nothing. It needs a panel."""
    return any_axis_p(slope_p(audit)) if slopes(audit).lines else nothing(audit.dataset)


@derived
def random_sign_shares(audit: AuditContext) -> dict[str, float] | None:
    """Gives the share of items that each axis would be cheapest for, if the slopes' signs were random."""
    axes = slopes(audit).axes
    if len(axes) < 2:
        return None
    shares = cheapest_by_chance(gains(audit)[costs(audit).failed.is_null().to_numpy()])
    return dict(zip(map(str.upper, axes), shares.tolist(), strict=True)) if shares.any() else None


def _poor_fits(audit: AuditContext) -> dict[str, float]:
    fit, panel = slopes(audit), audit.dataset.effort_panel
    if panel is None:
        return {}
    points = panels.of_rows(panel, panels.spaced(np.flatnonzero(fit.fitted.any(axis=1)), SAMPLED_ITEMS))
    poor = {}
    for axis in fit.axes:
        on_axis = points.filter(pl.col("axis").cast(pl.String) == axis)
        share = poor_line_fit(*(on_axis[name].to_numpy() for name in ("row", "effort", "score")))
        if share is not None:
            poor[axis.upper()] = share
    return poor


@derived
def slope_notices(audit: AuditContext) -> list[Notice]:
    if audit.dataset.effort_panel is None:
        return []
    notices, p = [], cost_p(audit)
    clear, tested = int((p <= LEVEL).sum()), int((~np.isnan(p)).sum())
    if looks_shuffled(clear, tested):
        text = (
            f"Only {clear:,} of {counted(tested, 'item')} clearly improve with effort, and shuffling the "
            f"efforts would give up to {LEVEL * tested:,.0f}. The costs, the cheapest axes and whatever "
            "rests on them may be noise. Check the effort column, or measure over a wider range of effort."
        )
        notices.append(Notice("no-slopes", "costs look like shuffled data", text))
    if poor := _poor_fits(audit):
        shares = listed([f"{share:.0%} on {axis}" for axis, share in poor.items()])
        text = (
            f"Scores do not follow a straight line in effort: of their average curve, a line explains only "
            f"{shares}. A cost sums up the range that was measured, and predicts nothing beyond it."
        )
        notices.append(Notice("curved", "a straight line fits the costs badly", text))
    return notices
