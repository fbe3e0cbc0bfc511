"""Simulated panels whose true sigmas and slopes are known, in the shapes that real panels have."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import betaincinv, ndtr

from benchtui import Audit
from benchtui.benchmark.dataset import About, Dataset, Panel

AXES = ("a", "b", "c")


@dataclass(frozen=True)
class Design:
    seeds: int = 5
    checkpoints: int = 4
    efforts: int = 6
    #: This is the correlation between a seed's luck at any two checkpoints, before scores are bounded.
    correlation: float = 0.0
    binary: bool = False
    missing: float = 0.0
    identical: bool = False
    shuffled: bool = False


def long_panel(scores, missing, random, **labels):
    """Lays out an array (items, first label, second label), less a share of its cells."""
    row, *places = np.indices(scores.shape).reshape(3, -1)
    columns = {
        name: pl.Series(values).gather(at) for (name, values), at in zip(labels.items(), places, strict=True)
    }
    frame = pl.DataFrame({"row": row.astype(np.uint32), **columns, "score": scores.ravel().astype(float)})
    return Panel(frame.filter(random.random(frame.height) >= missing).lazy())


def world(design, items=2000, seed=0):
    """Gives an audit of a seed panel and an effort panel, each item's true sigma, and its true gains."""
    random = np.random.default_rng(seed)

    def by_item(values):
        return np.broadcast_to(values[:1], values.shape) if design.identical else values

    mean = by_item(0.04 + 0.92 / (1 + np.exp(random.normal(0, 1, items))))[:, None, None]
    z = by_item(np.minimum(random.lognormal(-1.3, 0.45, items), 0.7))[:, None, None]
    shape = (items, design.checkpoints, design.seeds)
    shared, own = random.normal(size=(items, 1, design.seeds)), random.normal(size=shape)
    luck = ndtr(np.sqrt(design.correlation) * shared + np.sqrt(1 - design.correlation) * own)
    if design.binary:
        seeds, z = luck < mean, 1.0
    else:
        seeds = betaincinv(mean * (1 / z**2 - 1), (1 - mean) * (1 / z**2 - 1), luck)

    room, effort = np.minimum(mean, 1 - mean), np.linspace(0, 1, design.efforts)
    gains = by_item(random.normal(0.12, 0.2, (items, len(AXES), 1))).clip(-0.7, 0.7) * room
    if design.binary:  # Such scores show a slope only if it is steep, and is seen at many efforts.
        line = (mean + 2 * gains.clip(-room / 2, room / 2) * (2 * effort - 1)).clip(0, 1)
        gains, efforts = 4 * gains.clip(-room / 2, room / 2), random.random(line.shape) < line
    else:
        efforts = random.normal(
            mean + gains * effort, room * by_item(random.lognormal(-3, 0.3, (items, 1, 1)))
        )
    if design.shuffled:
        efforts = random.permuted(efforts, axis=2)

    names = {
        "checkpoint": np.arange(design.checkpoints).astype(str),
        "seed": np.arange(design.seeds).astype(str),
    }
    dataset = Dataset(
        pl.DataFrame({"task": "t", "item": np.arange(items).astype(str), "family": "t", "welfare": 1.0}),
        seed_panel=long_panel(seeds, design.missing, random, **names),
        effort_panel=long_panel(efforts, design.missing, random, axis=AXES, effort=effort),
        about=About(simulated=True, prices=dict.fromkeys(AXES, 1.0)),
    )
    return Audit(dataset), (z * np.sqrt(mean * (1 - mean))).ravel(), gains[:, :, 0]


def coverage(intervals, truth):
    """Gives the share of intervals that hold their item's true rank, or one of the ranks of its tie."""
    ranked = ~np.isnan(intervals.rank)
    values, low, high = pl.Series(truth[ranked]), intervals.low[ranked], intervals.high[ranked]
    held = (values.rank("min").to_numpy() <= high) & (values.rank("max").to_numpy() >= low)
    return held[~np.isnan(low)].mean()
