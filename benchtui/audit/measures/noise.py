"""Each item's noise: from a seed panel, else from a summary, else about the trend of one training run."""

import numpy as np
import polars as pl
from msgspec import Struct

from benchtui.analysis.cost import Lines, fit_lines
from benchtui.analysis.noise import Pooled, pool_variance, residual_factor, standardise
from benchtui.audit import revised
from benchtui.audit.arrays import column, first_failure, prefer
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures import panels
from benchtui.benchmark.dataset import CHECKPOINT, SAMPLE, Floats, Mask, Panel, Rows

LEAST_LATE = 4  # A run's late checkpoints are the later half, and at least this many.
_NAMES = {
    "": "noise",
    "training seed": "seed noise",
    CHECKPOINT: "checkpoint noise",
    SAMPLE: "sampling noise",
}


class Noise(Struct, frozen=True):
    sigma: Floats
    mean: Floats
    z: Floats
    #: Why the item fails the noise filter; null if it passes.
    failed: pl.Series
    #: The paper's reference line for z, 1 / sqrt(checkpoints). None unless scores are probabilities.
    floor: float | None
    #: What varies between the repeats, such as "training seed" or "epoch". Empty if no source says.
    repeat: str

    @property
    def name(self) -> str:
        """Says what kind of noise sigma is, such as "checkpoint noise"."""
        return _NAMES.get(self.repeat, f"noise across {self.repeat}s")


@derived
def seed_levels(audit: AuditContext, name: str) -> tuple[str, ...]:
    """Lists the seed panel's distinct seeds or checkpoints, in order."""
    panel = audit.dataset.seed_panel
    return panels.levels(panel, name) if panel else ()


@derived
def pooled(audit: AuditContext) -> Pooled | None:
    panel, items = revised.seed_panel(audit), audit.dataset.items.height
    checkpoints = seed_levels(audit, "checkpoint")
    if panel is None or not checkpoints:
        return None
    panels.check_size("items by checkpoints", items, len(checkpoints))
    arrays = (
        (panels.codes(batch, "row"), panels.codes(batch, "checkpoint"), batch["score"].to_numpy())
        for batch in panels.batches(panel.for_noise, "Pooling seed variance", checkpoint=checkpoints)
    )
    return pool_variance(arrays, items, len(checkpoints))


@derived
def late_checkpoints(audit: AuditContext, panel: Panel) -> tuple[Lines, bool]:
    """Fits a line to each item's late scores in a training run, and says whether all are 0 or 1."""
    from_last = pl.col("effort").rank("dense", descending=True).over("row")
    most = pl.max_horizontal(LEAST_LATE, (pl.col("effort").n_unique().over("row") + 1) // 2)
    late = panel.frame.filter(from_last <= most).collect()
    arrays = panels.codes(late, "row"), late["effort"].to_numpy(), late["score"].to_numpy()
    return fit_lines([arrays], audit.dataset.items.height, 1), late["score"].is_in([0.0, 1.0]).all()


@derived
def observed_noise(audit: AuditContext) -> Pooled | None:
    """Gives the noise that raw scores show. One run's checkpoints are used only if nothing else has any."""
    dataset, run = audit.dataset, audit.dataset.effort_panel
    if (
        dataset.seed_panel
        or not run
        or run.repeat != CHECKPOINT
        or not np.isnan(column(dataset, "sigma")).all()
    ):
        return pooled(audit)
    lines, binary = late_checkpoints(audit, run.for_noise)
    sigma, fitted = (
        np.sqrt(lines.variance[:, 0]),
        np.full(dataset.items.height, 2),
    )  # A line has two parameters.
    return Pooled(sigma, lines.mean_score(), lines.points[:, 0], fitted, False, binary)


def too_quiet(audit: AuditContext, sigma: Floats) -> Mask:
    return sigma**2 < audit.policy.variance_min * (1 - 1e-12)  # A variance on the boundary passes.


@derived
def noise(audit: AuditContext) -> Noise:
    dataset, policy = audit.dataset, audit.policy
    sigma, mean = column(dataset, "sigma"), column(dataset, "mean_score")
    checkpoints = dataset.about.checkpoints
    repeat = "training seed" if checkpoints else ""
    if panel := observed_noise(audit):
        mean = np.where(np.isnan(panel.sigma), prefer(mean, panel.mean), panel.mean)
        sigma = prefer(panel.sigma, sigma)
        checkpoints = int(panel.checkpoints.max()) if panel.probabilities else None
        repeat = dataset.seed_panel.repeat if dataset.seed_panel else CHECKPOINT
    rounded = np.round(mean, 12)  # a mean on the boundary passes
    rounded[np.isnan(sigma)] = np.nan
    tests = {
        f"mean score below {policy.mean_min:g}": rounded < policy.mean_min,
        f"mean score above {policy.mean_max:g}": rounded > policy.mean_max,
        f"variance below {policy.variance_min:g}": too_quiet(audit, sigma),
    }
    floor, z = checkpoints**-0.5 if checkpoints else None, standardise(sigma, mean)
    if panel and panel.binary:  # The mean of scores of 0 or 1 fixes their variance, so z says nothing.
        z[~np.isnan(panel.sigma)] = np.nan
    return Noise(sigma, mean, z, first_failure(tests, len(sigma)), floor, repeat)


def seed_cube(audit: AuditContext, rows: Rows, for_noise: bool = False) -> Floats:
    """Reads these items' scores as (items, checkpoints, seeds), with NaN where one is missing.

    `for_noise` reads what sigma is measured on, which may be probabilities.
    """
    panel = revised.seed_panel(audit)
    assert panel is not None
    panel = panel.for_noise if for_noise else panel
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
    panel = revised.seed_panel(audit)
    if panel is None:
        return None
    ordered = [pl.col(name).cast(pl.Enum(seed_levels(audit, name))) for name in ("checkpoint", "seed")]
    points = (
        panel.for_noise.frame.filter(pl.col("row") == row)
        .select(*ordered, "score")
        .collect(engine="streaming")
    )
    return points.sort("checkpoint", "seed") if points.height else None
