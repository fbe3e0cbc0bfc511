"""How far each item's true variance and gains may be from their estimates. Only raw panels tell."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from benchtui.analysis.gain_draws import GainEstimates
from benchtui.analysis.joint_slopes import FittedSlopes, room_to_move, slope_samplers
from benchtui.analysis.moderation import LEAST_ITEMS, Moderated, moderate, moderate_binary
from benchtui.analysis.noise import Pooled, checkpoint_correlation
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures import panels
from benchtui.audit.measures.cost import gains, prices, saturated, slopes
from benchtui.audit.measures.noise import observed_noise, pooled, seed_cube, seed_levels
from benchtui.benchmark.dataset import Floats

SAMPLED_CELLS = 500_000  # This much of a panel is ample for a correlation that all its items share.


@derived
def _correlation(audit: AuditContext) -> tuple[float, float]:
    panel, checkpoints = pooled(audit), len(seed_levels(audit, "checkpoint"))
    if panel is None or checkpoints < 2 or not len(rows := np.flatnonzero(panel.sigma > 0)):
        return 0.0, 0.0
    most = max(SAMPLED_CELLS // (checkpoints * len(seed_levels(audit, "seed"))), 1)
    return checkpoint_correlation(seed_cube(audit, panels.spaced(rows, most), for_noise=True))


@derived
def moderated_variance(audit: AuditContext) -> Moderated | None:
    """Gives sigma squared by row. It is NaN for an item whose sigma does not come from a panel."""
    panel = observed_noise(audit)
    return None if panel is None or np.isnan(panel.sigma).all() else moderate_pooled(audit, panel)


def moderate_pooled(audit: AuditContext, panel: Pooled) -> Moderated:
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
    if (full := saturated(audit)) is not None:
        errors = np.where(full[:, None], 0.0, errors)
    return GainEstimates.of(gains(audit), errors / np.array(list(prices(audit).values())), freedom)


def gain_samplers(audit: AuditContext, random: "np.random.Generator") -> list[Iterator[Floats]]:
    """Gives endless draws of the true gains as (items, axes), for each prior. One with no error is fixed."""
    fit, estimates, price = slopes(audit), gain_estimates(audit), np.array(list(prices(audit).values()))
    assert estimates is not None and fit.lines is not None
    uncertain, gain, lines = estimates.error > 0, estimates.gain, fit.lines
    rows = np.flatnonzero(uncertain.any(axis=1))

    def among_all(drawn: Floats) -> Floats:
        true = gain.copy()
        true[rows] = np.where(uncertain[rows], drawn, gain[rows])
        return true

    if len(rows) < LEAST_ITEMS:  # There are too few to say what slopes are usual.
        return [(among_all(estimates.draw(rows, random)) for _ in count())]
    room = room_to_move(lines.score_sum[rows].sum(axis=1), lines.points[rows].sum(axis=1))
    raw, moderated = (np.where(uncertain, each, np.nan)[rows] for each in (fit.se / price, estimates.error))
    fitted = FittedSlopes(gain[rows], raw, moderated, lines.spread[rows], room)
    return [map(among_all, draws) for draws in slope_samplers(fitted, random)]
