"""How far a total score moves from seed to seed under each weighting."""

from dataclasses import dataclass

import numpy as np

from benchtui import progress
from benchtui.analysis.noise import held_out_sigma, pool_cube, total_sigma
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.noise import noise, seed_cube, seed_levels, seed_residuals
from benchtui.audit.measures.uncertainty import moderate_pooled
from benchtui.audit.weights.reweigh import Reweigher
from benchtui.audit.weights.weights import pins, scaled_to_mean_1, weights
from benchtui.benchmark.dataset import Floats, Rows

LEAST_SEEDS = 3
MOST_HELD_OUT = 10


@dataclass(frozen=True)
class TotalNoise:
    """Standard deviations of the total score of the seed panel's model, over `items` in scope."""

    uniform: float
    #: This is None where the weights come from the panel, and no figure for new seeds can be trusted.
    weighted: float | None
    items: int
    repeat: str


def _on_new_seeds(audit: AuditContext, panel_rows: Rows) -> float | None:
    """Scores each seed by weights that were fitted without it. Weights look too good on their own seeds."""
    # In these two cases, the figure was up to a fifth off on held-out seeds.
    untrusted = weights(audit).rule == "precision" or audit.policy.covariance
    if untrusted or len(seed_levels(audit, "seed")) < LEAST_SEEDS:
        return None
    rule, cube, policy = Reweigher(audit), seed_cube(audit, panel_rows, for_noise=True), audit.policy
    places = np.flatnonzero(np.isin(rule.rows, panel_rows))
    in_panel = np.searchsorted(panel_rows, rule.rows[places])
    own = weights(audit).measured["sigma"][rule.rows[places]]

    def weights_without(seed: int) -> Floats:
        progress.report("Weighing without each seed", seed, min(cube.shape[2], MOST_HELD_OUT))
        pooled = pool_cube(np.delete(cube, seed, axis=2))
        averaged = policy.estimates == "averaged"
        variance = (moderate_pooled(audit, pooled).variance if averaged else pooled.sigma**2)[in_panel]
        # An item with too few other seeds keeps the variance that it has.
        usable = own & ~np.isnan(variance)
        variances = rule.with_variances(places[usable], variance[usable])
        refitted = rule.weigh(variances)
        v = np.zeros(len(panel_rows))
        v[in_panel] = scaled_to_mean_1(refitted, pins(audit)[rule.rows])[places]
        return v

    panel = audit.dataset.seed_panel
    return held_out_sigma(
        seed_cube(audit, panel_rows) if panel and panel.probability else cube, weights_without, MOST_HELD_OUT
    )


@derived
def total_score_noise(audit: AuditContext) -> TotalNoise | None:
    """It is None without a raw seed panel, since summaries do not say how items move together."""
    if (residuals := seed_residuals(audit)) is None:
        return None
    (rows, factor), result = residuals, weights(audit)
    v = result.values[rows]
    in_scope = ~np.isnan(v)
    if not np.nansum(v):
        return None
    uniform, in_sample = (total_sigma(factor, np.where(in_scope, x, 0.0)) for x in (1.0, v))
    weighted = _on_new_seeds(audit, rows) if "sigma" in result.uses else in_sample
    return TotalNoise(uniform, weighted, int(in_scope.sum()), noise(audit).repeat)
