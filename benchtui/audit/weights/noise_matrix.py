"""S, the covariance of the items' noise that the optimal rules weigh against."""

import numpy as np

from benchtui.analysis.weights import LowRank
from benchtui.audit.derived import AuditContext
from benchtui.audit.measures.noise import seed_residuals
from benchtui.audit.weights.imputed import measured
from benchtui.benchmark.dataset import Floats, Rows
from benchtui.errors import InputError

FLOOR_QUANTILE = 0.1


def noise_matrix(audit: AuditContext, rows: Rows, variance: Floats, shared: bool) -> LowRank:
    """Blends the diagonal with the panel's covariance. Each item keeps its own variance."""
    # With shared gains a weight grows as 1 / variance, so one item that was quiet by luck could take most.
    if shared and audit.policy.estimates == "averaged" and len(variance):
        variance = np.maximum(variance, np.quantile(variance, FLOOR_QUANTILE, method="lower"))
    if not (blend := audit.policy.covariance):
        return LowRank.of(variance)
    if (residuals := seed_residuals(audit)) is None:
        raise InputError("covariance needs a raw seed panel, and no source has one. Add one, or set it to 0.")
    panel_rows, panel_factor = residuals
    # An item whose sigma was set aside has an imputed variance, and no measured covariance to go with it.
    own = np.isin(rows, panel_rows) & measured(audit, False)["sigma"][rows]
    factor = np.zeros((len(rows), panel_factor.shape[1]))
    factor[own] = panel_factor[np.searchsorted(panel_rows, rows[own])]
    norms = np.linalg.norm(factor, axis=1)
    factor *= np.divide(np.sqrt(blend * variance), norms, out=np.zeros(len(rows)), where=norms > 0)[:, None]
    return LowRank(variance * np.where(norms > 0, 1 - blend, 1), factor)
