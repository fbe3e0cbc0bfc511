"""How far a total score moves from seed to seed under each weighting."""

from dataclasses import dataclass

import numpy as np

from benchtui.analysis.noise import total_sigma
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.noise import noise, seed_residuals
from benchtui.audit.weights.weights import weights


@dataclass(frozen=True)
class TotalNoise:
    """Standard deviations of the total score of the seed panel's model, over `items` in scope.

    The weights were estimated from the same panel, so `weighted` is likely a little low for new seeds.
    """

    uniform: float
    weighted: float
    items: int
    repeat: str


@derived
def total_score_noise(audit: AuditContext) -> TotalNoise | None:
    """It is None without a raw seed panel, since summaries do not say how items move together."""
    if (residuals := seed_residuals(audit)) is None:
        return None
    rows, factor = residuals
    v = weights(audit).values[rows]
    in_scope = ~np.isnan(v)
    if not np.nansum(v):
        return None
    uniform, weighted = (total_sigma(factor, np.where(in_scope, x, 0.0)) for x in (1.0, v))
    return TotalNoise(uniform, weighted, int(in_scope.sum()), noise(audit).repeat)
