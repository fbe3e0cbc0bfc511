"""Each item's seed variance, from a raw panel where there is one and else from a summary."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from benchtui.analysis.noise import Pooled, pool_variance, residual_factor, standardise
from benchtui.audit.arrays import column, first_failure, prefer
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures import panels
from benchtui.dataset import Floats, Rows


@dataclass(frozen=True)
class Noise:
    sigma: Floats
    mean: Floats
    z: Floats
    #: Why the item fails the noise filter; null if it passes.
    failed: pl.Series
    #: The paper's reference line for z, 1 / sqrt(checkpoints). None unless scores are probabilities.
    floor: float | None
    #: What varies between the repeats, such as "training seed" or "epoch". Empty if no source says.
    repeat: str


@derived
def seed_levels(audit: AuditContext, name: str) -> tuple[str, ...]:
    """Lists the seed panel's distinct seeds or checkpoints, in order."""
    panel = audit.dataset.seed_panel
    return panels.levels(panel, name) if panel else ()


@derived
def pooled(audit: AuditContext) -> Pooled | None:
    panel, items = audit.dataset.seed_panel, audit.dataset.items.height
    checkpoints = seed_levels(audit, "checkpoint")
    if panel is None or not checkpoints:
        return None
    panels.check_size("items by checkpoints", items, len(checkpoints))
    arrays = (
        (panels.codes(batch, "row"), panels.codes(batch, "checkpoint"), batch["score"].to_numpy())
        for batch in panels.batches(panel, "Pooling seed variance", checkpoint=checkpoints)
    )
    return pool_variance(arrays, items, len(checkpoints))


@derived
def noise(audit: AuditContext) -> Noise:
    dataset, policy = audit.dataset, audit.policy
    sigma, mean = column(dataset, "sigma"), column(dataset, "mean_score")
    checkpoints = dataset.about.checkpoints
    repeat = "training seed" if checkpoints else ""
    if dataset.seed_panel and (panel := pooled(audit)):
        mean = np.where(np.isnan(panel.sigma), prefer(mean, panel.mean), panel.mean)
        sigma = prefer(panel.sigma, sigma)
        checkpoints = int(panel.checkpoints.max()) if panel.probabilities else None
        repeat = dataset.seed_panel.repeat
    rounded = np.where(np.isnan(sigma), np.nan, np.round(mean, 12))  # a mean on the boundary passes
    tests = {
        f"mean score below {policy.mean_min:g}": rounded < policy.mean_min,
        f"mean score above {policy.mean_max:g}": rounded > policy.mean_max,
        f"variance below {policy.variance_min:g}": sigma**2 < policy.variance_min * (1 - 1e-12),
    }
    floor = checkpoints**-0.5 if checkpoints else None
    return Noise(sigma, mean, standardise(sigma, mean), first_failure(tests, len(sigma)), floor, repeat)


def seed_cube(audit: AuditContext, rows: Rows) -> Floats:
    """Reads these items' scores as (items, checkpoints, seeds), with NaN where one is missing."""
    panel = audit.dataset.seed_panel
    assert panel is not None
    checkpoints, seeds = seed_levels(audit, "checkpoint"), seed_levels(audit, "seed")
    panels.check_size("items by checkpoints by seeds", len(rows), len(checkpoints), len(seeds))
    place = np.full(audit.dataset.items.height, len(rows))  # other items go to a spare last row
    place[rows] = np.arange(len(rows))
    cube = np.full((len(rows) + 1, len(checkpoints), len(seeds)), np.nan)
    for batch in panels.batches(panel, "Reading the seed panel", checkpoint=checkpoints, seed=seeds):
        item, checkpoint, seed = (panels.codes(batch, name) for name in ("row", "checkpoint", "seed"))
        cube[place[item], checkpoint, seed] = batch["score"].to_numpy()
    return cube[:-1]


@derived
def seed_residuals(audit: AuditContext) -> tuple[Rows, Floats] | None:
    """Gives the rows with a sigma from the panel, and F (rows, runs). FF' is their covariance."""
    panel = pooled(audit)
    if panel is None or np.isnan(panel.sigma).all():
        return None
    rows = np.flatnonzero(~np.isnan(panel.sigma))
    return rows, residual_factor(seed_cube(audit, rows))


@derived
def seed_spread(audit: AuditContext, row: int) -> pl.DataFrame | None:
    """Gives one item's observations in order: checkpoint (an Enum of all the panel's), seed and score."""
    panel = audit.dataset.seed_panel
    if panel is None:
        return None
    ordered = [pl.col(name).cast(pl.Enum(seed_levels(audit, name))) for name in ("checkpoint", "seed")]
    points = panel.frame.filter(pl.col("row") == row).select(*ordered, "score").collect(engine="streaming")
    return points.sort("checkpoint", "seed") if points.height else None
