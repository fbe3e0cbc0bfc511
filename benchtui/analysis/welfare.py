"""Item welfare from ranked activities. See "Welfare" in docs/method/primitives.md."""

import numpy as np
import polars as pl
from msgspec import Struct

from benchtui.benchmark.dataset import Floats

QUADRANTS = ("green", "automate", "augment", "red")
QUADRANT = pl.Enum(QUADRANTS)
#: Each framing of the judge's question, and the activity score that it draws on.
FRAMINGS = {"automation": "auto", "augmentation": "aug"}
TOLERANCE = 1e-9


def quadrant(auto: pl.Expr, aug: pl.Expr, threshold: float) -> pl.Expr:
    """The quadrant is null unless both scores are known."""
    low_auto, low_aug = ((score < threshold - TOLERANCE).cast(pl.UInt8) for score in (auto, aug))
    return pl.lit(pl.Series(QUADRANTS, dtype=QUADRANT)).gather(low_auto * 2 + low_aug)


def ranking_scores(rankings: pl.Series, values: dict[str, float], top: int, harmonic: bool) -> Floats:
    """Scores lists of activity ids. An activity with no value uses up its rank and adds nothing."""
    rank_weights = 1 / np.arange(1, top + 1) if harmonic else np.ones(top)
    inner = rankings.dtype.inner if isinstance(rankings.dtype, pl.List) else None
    names = inner if isinstance(inner, pl.Enum) else pl.Enum(list(values))
    # The spare last entry serves a rank that is empty, or whose id is unknown.
    value = np.array([*(values.get(name, np.nan) for name in names.categories), np.nan])
    kept, term = ~np.isnan(value), np.nan_to_num(value)
    total, any_kept = np.zeros(len(rankings)), np.zeros(len(rankings), dtype=bool)
    for rank, rank_weight in enumerate(rank_weights):
        ids = rankings.list.get(rank, null_on_oob=True).cast(names, strict=False)
        codes = ids.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        any_kept |= kept[codes]
        total += (rank_weight * term)[codes]
    return np.where(any_kept, total / rank_weights.sum(), np.nan)


def combine(auto: Floats, aug: Floats, mix: float, floor: float) -> Floats:
    """Mixes the two framings into one number. A framing with no share in the mix need not be known."""
    mixed = auto if mix == 1 else aug if mix == 0 else mix * auto + (1 - mix) * aug
    return np.maximum(0.0, mixed - floor)


class LoadingMass(Struct, frozen=True):
    """Where one framing's ranked slots fall, among kept activities."""

    by_activity: dict[str, int]
    by_quadrant: dict[str, int]

    def share(self, quadrant: str) -> float:
        slots = sum(self.by_quadrant.values())
        return self.by_quadrant[quadrant] / slots if slots else float("nan")


def count_slots(rankings: pl.Series, quadrants: dict[str, str], top: int) -> LoadingMass:
    counts = dict(rankings.list.head(top).explode().alias("id").value_counts().iter_rows())
    by_activity = {activity: counts.get(activity, 0) for activity in quadrants}
    by_quadrant = dict.fromkeys(QUADRANTS, 0)
    for activity, slots in by_activity.items():
        by_quadrant[quadrants[activity]] += slots
    return LoadingMass(by_activity, by_quadrant)
