"""Two groups of items: dominance between them, and their gap, allowing for a task's items being alike."""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchtui.analysis.dominance import SAMPLED_ITEMS, count_dominators, frontier
from benchtui.benchmark.dataset import Floats, Mask, Rows
from benchtui.progress import report

#: Beyond this many units, random pools of them are resampled. That bounds the work and keeps the variance.
MOST_UNITS = 2_000
#: With up to this many units, draws are cheap enough to take ten times as many.
FEW_UNITS = 200
BATCH = 1_000_000  # units drawn at once
#: Beyond this many items, the median count of dominators is estimated from a sample of each group.
COUNTED_ITEMS = 50_000


class Gap(NamedTuple):
    """The second group's mean less the first's. The fields after `unit` say nothing if it is None."""

    first_mean: float
    second_mean: float
    gap: float
    first_items: int
    second_items: int
    first_tasks: int
    second_tasks: int
    #: What was resampled: tasks, or items if a group lies within one task, or nothing if it is one item.
    unit: Literal["task", "item"] | None = None
    low: float = math.nan
    high: float = math.nan
    p_above: float = math.nan  # one-sided, against the second group's mean being the higher
    p_below: float = math.nan
    draws: int = 0
    shared_tasks: int = 0  # with items in both groups

    @property
    def p_two_sided(self) -> float:
        return float(np.minimum(1.0, 2 * np.minimum(self.p_above, self.p_below)))


class GroupStanding(NamedTuple):
    """One group against the other. Only the median can be an estimate."""

    frontier: int  # its items on the frontier of both groups together
    dominated_by_other: int  # its items that an item of the other group dominates
    median_dominators: float  # in the other group
    median_estimated: bool


def standings(
    first: Floats, second: Floats, counted_items: int = COUNTED_ITEMS
) -> tuple[GroupStanding, GroupStanding]:
    """From each group's items by axes, with lower being better."""
    exact, rng = len(first) + len(second) <= counted_items, np.random.default_rng(0)
    best = [frontier(values) for values in (first, second)]

    def dominators(items: Floats, rivals: Floats) -> Rows:
        both = np.concatenate([items, rivals])
        return count_dominators(both, np.arange(len(both)) >= len(items))[: len(items)]

    def sample(values: Floats) -> Floats:
        return values[rng.choice(len(values), min(len(values), 4 * SAMPLED_ITEMS), replace=False)]

    def standing(ours: Floats, our_best: Mask, theirs: Floats, their_best: Mask) -> GroupStanding:
        # Whatever an item of theirs dominates, an item on their frontier does too.
        counts = dominators(ours, theirs if exact else theirs[their_best])
        on_frontier, dominated = int((our_best & (counts == 0)).sum()), int((counts > 0).sum())
        if exact:
            return GroupStanding(on_frontier, dominated, float(np.median(counts)), False)
        rivals = sample(theirs)
        median = float(np.median(dominators(sample(ours), rivals))) * len(theirs) / len(rivals)
        return GroupStanding(on_frontier, dominated, round(median), True)

    return standing(first, best[0], second, best[1]), standing(second, best[1], first, best[0])


def gap(
    values: Floats, tasks: NDArray[np.integer], first: Mask, second: Mask, replicates: int, seed: int
) -> Gap | None:
    """Compare pooled item means, over finite values. None if either group has no such value."""
    finite = np.isfinite(values)
    first, second = first & finite, second & finite
    if not (first.any() and second.any()):
        return None
    means = float(values[first].mean()), float(values[second].mean())
    items = int(first.sum()), int(second.sum())
    ours, theirs = (int(np.count_nonzero(np.bincount(tasks[group]))) for group in (first, second))
    result = Gap(*means, means[1] - means[0], *items, ours, theirs)
    if min(items) < 2:
        return result
    by_task = min(ours, theirs) > 1
    totals = _totals(values, tasks if by_task else np.arange(len(values)), first, second)
    draws = replicates * (10 if len(totals) <= FEW_UNITS else 1)
    rng = np.random.default_rng(seed)
    low, high = np.quantile(_resampled_gaps(totals, draws, rng), [0.025, 0.975])
    shared = int(((totals[:, 1] > 0) & (totals[:, 3] > 0)).sum())
    null = (_flipped_gaps if shared > 1 else _permuted_gaps)(totals, draws, rng)
    tolerance = 1e-12 * float(np.abs(values[first | second]).max())
    return result._replace(
        unit="task" if by_task else "item",
        low=float(low),
        high=float(high),
        p_above=(1 + int((null >= result.gap - tolerance).sum())) / (1 + draws),
        p_below=(1 + int((null <= result.gap + tolerance).sum())) / (1 + draws),
        draws=draws,
        shared_tasks=shared,
    )


def order_statistics(values: Floats, most: int = 400) -> tuple[float, ...]:
    """The finite values in order, thinned evenly: enough to draw their cumulative distribution."""
    ordered = np.sort(values[np.isfinite(values)])
    if len(ordered) > most:
        ordered = ordered[np.arange(1, most + 1) * len(ordered) // most - 1]
    return tuple(ordered.tolist())


def _totals(values: Floats, units: NDArray[np.integer], first: Mask, second: Mask) -> Floats:
    """A row per unit that has an item in either group: the first's sum and count, then the second's."""
    size = int(units.max()) + 1
    totals = np.column_stack(
        [np.bincount(units[group], each, size) for group in (first, second) for each in (values[group], None)]
    )
    return np.asarray(totals[totals[:, 1] + totals[:, 3] > 0], np.float64)


def _resampled_gaps(totals: Floats, draws: int, rng: np.random.Generator) -> Floats:
    """Resample units within each group. A task that has items in both is drawn for both at once."""
    in_first, in_second = totals[:, 1] > 0, totals[:, 3] > 0
    strata = [in_first & ~in_second, in_second & ~in_first, in_first & in_second]
    if any(stratum.sum() == 1 for stratum in strata):
        # A stratum of one would be drawn every time and add no spread, so draw the groups apart.
        parts = [totals[in_first] * [1, 1, 0, 0], totals[in_second] * [0, 0, 1, 1]]
    else:
        parts = [totals[stratum] for stratum in strata if stratum.any()]
    sums = np.zeros((draws, 4))
    for part in parts:
        units = _pooled(part, math.ceil(len(part) / MOST_UNITS), rng)
        count, step = len(units), max(1, BATCH // len(units))
        for start in range(0, draws, step):
            report("Resampling the groups", start, draws)
            size = min(step, draws - start)
            picks = rng.integers(count, size=(size, count)) + count * np.arange(size)[:, None]
            times = np.bincount(picks.ravel(), minlength=size * count).reshape(size, count)
            sums[start : start + size] += times @ units
    return sums[:, 2] / sums[:, 3] - sums[:, 0] / sums[:, 1]


def _permuted_gaps(totals: Floats, draws: int, rng: np.random.Generator) -> Floats:
    """Deal the units to the groups afresh. A task that has items in both counts as two units."""
    first, second = totals[totals[:, 1] > 0, :2], totals[totals[:, 3] > 0, 2:]
    pool = math.ceil(min(len(first), len(second)) / MOST_UNITS)
    first, second = _pooled(first, pool, rng), _pooled(second, pool, rng)
    units, fewer = np.concatenate([first, second]), min(len(first), len(second))
    if len(units) <= FEW_UNITS:
        sums = np.empty((draws, 2))
        for start in range(0, draws, step := BATCH // len(units)):
            report("Permuting the groups", start, draws)
            chosen = np.tile(np.arange(len(units)) < fewer, (min(step, draws - start), 1))
            sums[start : start + step] = rng.permuted(chosen, axis=1) @ units
    else:
        sums, columns = np.empty((draws, 2)), np.ascontiguousarray(units.T)
        for draw in range(draws):
            report("Permuting the groups", draw, draws)
            picks = rng.choice(len(units), fewer, replace=False, shuffle=False)
            sums[draw] = columns.take(picks, axis=1).sum(axis=1)
    rest = units.sum(axis=0) - sums
    gaps: Floats = rest[:, 0] / rest[:, 1] - sums[:, 0] / sums[:, 1]
    return gaps if fewer == len(first) else -gaps


def _flipped_gaps(totals: Floats, draws: int, rng: np.random.Generator) -> Floats:
    """For groups that cut across tasks: give each task's part of the gap a random sign.

    Dealing a task's two halves out apart would count what they have in common as noise.
    """
    first_sum, first_count, second_sum, second_count = totals.T
    mean = (first_sum.sum() + second_sum.sum()) / (first_count.sum() + second_count.sum())
    parts = (second_sum - mean * second_count) / second_count.sum()
    parts -= (first_sum - mean * first_count) / first_count.sum()
    parts = _pooled(parts[:, None], math.ceil(len(parts) / MOST_UNITS), rng)[:, 0]
    gaps = np.empty(draws)
    for start in range(0, draws, step := BATCH // len(parts)):
        report("Permuting the groups", start, draws)
        gaps[start : start + step] = rng.choice([-1.0, 1.0], (min(step, draws - start), len(parts))) @ parts
    return gaps


def _pooled(units: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Add the units up in random pools of about `size`."""
    if size == 1:
        return units
    pools = rng.permutation(len(units)) % math.ceil(len(units) / size)
    return np.column_stack([np.bincount(pools, column) for column in units.T]).astype(np.float64)
