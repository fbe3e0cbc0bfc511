"""How far each item's true variance and gains may be from their estimates. Only raw panels tell."""

import numpy as np

from benchtui.analysis.gain_draws import GainEstimates
from benchtui.analysis.moderation import Moderated, moderate, moderate_binary
from benchtui.analysis.noise import checkpoint_correlation
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures import panels
from benchtui.audit.measures.cost import gains, prices, slopes
from benchtui.audit.measures.noise import observed_noise, pooled, seed_cube, seed_levels
from benchtui.benchmark.dataset import Floats

SAMPLED_CELLS = 500_000  # This much of a panel is ample for a correlation that all its items share.


def _correlation(audit: AuditContext) -> tuple[float, float]:
    panel, checkpoints = pooled(audit), len(seed_levels(audit, "checkpoint"))
    if panel is None or checkpoints < 2 or not len(rows := np.flatnonzero(panel.sigma > 0)):
        return 0.0, 0.0
    most = max(SAMPLED_CELLS // (checkpoints * len(seed_levels(audit, "seed"))), 1)
    return checkpoint_correlation(seed_cube(audit, panels.spaced(rows, most)))


@derived
def moderated_variance(audit: AuditContext) -> Moderated | None:
    """Gives sigma squared by row. It is NaN for an item whose sigma does not come from a panel."""
    panel = observed_noise(audit)
    if panel is None or np.isnan(panel.sigma).all():
        return None
    # The checkpoints of one run are correlated, so they are worth fewer independent ones.
    mean_correlation, mean_square = _correlation(audit)
    scores, groups, variance = panel.observations, panel.checkpoints.astype(float), panel.sigma**2
    others = np.maximum(groups - 1, 0)
    if panel.binary:
        return moderate_binary(variance, panel.mean, scores, groups, scores / (1 + others * mean_correlation))
    freedom = (scores - groups) / (1 + others * mean_square)
    return moderate(variance, freedom, np.where(np.isnan(variance), np.nan, panel.mean))


@derived
def _slope_errors(audit: AuditContext) -> tuple[Floats, Floats] | None:
    """Gives the moderated standard errors and their degrees of freedom, both as (items, axes)."""
    fit = slopes(audit)
    if fit.lines is None or np.isnan(fit.se).all():
        return None
    lines, errors, freedom = fit.lines, np.empty(fit.beta.shape), np.empty(fit.beta.shape)
    mean = lines.mean_score()
    for axis, fitted in enumerate(fit.fitted.T):
        own_freedom = lines.points[:, axis] - 2
        moderated = moderate(lines.variance[:, axis], own_freedom, np.where(fitted, mean, np.nan))
        errors[:, axis] = np.sqrt(moderated.variance / np.where(fitted, lines.spread[:, axis], np.nan))
        freedom[:, axis] = moderated.freedom
    return errors, freedom


@derived
def gain_estimates(audit: AuditContext) -> GainEstimates | None:
    """Gives the gains per dollar with their errors, before any filter or adjustment."""
    if (found := _slope_errors(audit)) is None:
        return None
    errors, freedom = found
    return GainEstimates.of(gains(audit), errors / np.array(list(prices(audit).values())), freedom)
