"""A seeded benchmark of any size, with the true parameters behind it.

Panels are drawn a block of items at a time, each block from its own random stream. So memory stays
bounded, and the primitives are the estimates from the very panels that are (or would be) written.
"""

import math
import shutil
from collections.abc import Callable, Iterator
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars.io.plugins import register_io_source

from benchtui import progress
from benchtui.analysis.activities import ACTIVITY_IDS
from benchtui.analysis.cost import PAPER_PRICES
from benchtui.benchmark.dataset import KEY, Floats
from benchtui.errors import InputError
from benchtui.sources import limits
from benchtui.sources.manifest import MANIFEST_NAME, Manifest, read_manifest, write_manifest

NAME = "simulated"
RAW = "raw"  # the subfolder of panels and true parameters
TRUTH = "truth.parquet"
PANELS = ("seed_panel.parquet", "effort_panel.parquet")
JUDGES = ("sim-judge-a", "sim-judge-b")
UNITS = {"pt": "billion tokens", "sft": "examples", "rl": "prompts"}
EFFORTS = np.outer([300, 100_000, 40_000], np.linspace(0, 1, 6))  # axes by levels
BLOCK_CELLS = 1_000_000
MISKEYED_SHARE = 0.015

_A, _B, _C = pl.col("a"), pl.col("b"), pl.col("c")
#: Per family: a question, its numbers, its answer, and the typical seed noise z.
FAMILIES: dict[str, tuple[str, list[pl.Expr], pl.Expr, float]] = {
    "algebra": ("Solve {}x + {} = {} for x.", [_C, _B, _A * _C + _B], _A, 0.20),
    "arithmetic": ("What is {} + {} * {}?", [_A, _B, _C], _A + _B * _C, 0.15),
    "geometry": ("A box is {} by {} by {} cm. What is its volume?", [_A, _B, _C], _A * _B * _C, 0.30),
    "money": (
        "{} tickets cost ${} each, plus a ${} fee. What is the total?",
        [_C, _A, _B],
        _A * _C + _B,
        0.45,
    ),
    "sequences": ("What follows {}, {}, {}?", [_A, _A + _B, _A + 2 * _B], _A + 3 * _B, 0.35),
}


@dataclass(frozen=True)
class Simulation:
    items: int = 2_000
    models: int = 10
    seed: int = 0
    seeds: int = 5
    checkpoints: int = 4
    panels: bool = True

    def __post_init__(self) -> None:
        for name, least in {"items": 1, "models": 0, "seed": 0, "seeds": 2, "checkpoints": 1}.items():
            if getattr(self, name) < least:
                raise InputError(f"--{name} cannot be {getattr(self, name)}. Give {least} or more.")
        repeats = self.seeds * self.checkpoints
        for what, amount, limit in (
            ("items", self.items, limits.MAX_ITEMS),
            ("models", self.models, limits.MAX_COLUMNS),
            ("scores", self.items * self.models, limits.MAX_SCORE_CELLS),
            ("seeds times checkpoints", repeats, BLOCK_CELLS),
            ("seed panel rows", self.items * repeats, limits.MAX_TABLE_ROWS),
        ):
            limits.check("This simulation", what, amount, limit, "Ask for fewer.")


class _World:
    """The true parameters, and draws from them."""

    def __init__(self, plan: Simulation) -> None:
        self.plan, size = plan, plan.items
        rng = self._random("truth")
        tasks = min(size, max(len(FAMILIES), min(200, round(math.sqrt(size) / 3))))
        shares = rng.dirichlet(np.full(tasks, 3.0))
        counts = 1 + rng.multinomial(size - tasks, shares)
        task_family = np.arange(tasks) * len(FAMILIES) // tasks
        names = [f"sim_{list(FAMILIES)[family]}_{n + 1}" for n, family in enumerate(task_family)]
        self.task = np.repeat(np.arange(tasks), counts)
        self.family = task_family[self.task]
        item = np.arange(size) - np.repeat(counts.cumsum() - counts, counts)
        self.keys = pl.DataFrame({"task": _named(names, self.task), "item": item.astype(np.int32)})

        self.difficulty = rng.normal(0, 0.4, tasks)[self.task] + rng.normal(0, 0.9, size)
        self.miskeyed = rng.random(size) < MISKEYED_SHARE
        self.discrimination = rng.lognormal(0.3, 0.3, size) * np.where(self.miskeyed, -1, 1)
        self.mean = 0.04 + 0.92 * _logistic(rng.normal(-self.difficulty, 0.3))
        typical = np.array([z for *_, z in FAMILIES.values()])[self.family]
        z = np.minimum(typical * rng.lognormal(0, 0.3, size), 0.7)
        self.sigma = z * np.sqrt(self.mean * (1 - self.mean))
        # Gains and their noise scale with the room left, which keeps scores inside [0, 1] unclipped.
        room = np.minimum(self.mean, 1 - self.mean)
        gain = rng.normal(0.12, 0.08, (tasks, len(PAPER_PRICES)))[self.task] + rng.normal(
            0, 0.18, (size, len(PAPER_PRICES))
        )
        self.beta = gain.clip(-0.7, 0.7) * room[:, None] / EFFORTS[:, -1]
        self.effort_noise = 0.04 * room
        self.affinity = rng.normal(0, 1.6, (2, tasks, len(ACTIVITY_IDS))).astype(np.float32)
        self.affinity += self.affinity[::-1] / 2  # the two framings partly agree

        self.right = np.concatenate([self._numbers(rows)["right"] for rows in self.blocks(10)])
        self.key = (self.right + self.miskeyed) % 4
        # One option draws an extra share of an item's wrong answers. If it is miskeyed, the right one does.
        rng = self._random("lures")
        self.lure = np.where(self.miskeyed, self.right, (self.key + rng.integers(1, 4, size)) % 4)
        self.lure_share = np.where(self.miskeyed, 0.9, rng.beta(1.5, 3, size))

        rng = self._random("models")
        self.ability = np.sort(rng.normal(0.4, 0.6, plan.models))[::-1, None]
        self.ability = self.ability + rng.normal(0, 0.35, (plan.models, len(FAMILIES)))

    def _random(self, purpose: str, block: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.plan.seed, int.from_bytes(purpose.encode()), block])

    def blocks(self, cells_per_item: int) -> list[slice]:
        step = max(1, BLOCK_CELLS // cells_per_item)
        return [slice(at, min(at + step, self.plan.items)) for at in range(0, self.plan.items, step)]

    def _long(self, rows: slice, each: int, **columns: object) -> pl.DataFrame:
        keys = self.keys[np.repeat(np.arange(rows.start, rows.stop), each)]
        return keys.hstack(pl.DataFrame(columns))

    def _numbers(self, rows: slice) -> dict[str, NDArray[np.int64]]:
        """Draws the questions' numbers, the right option, and the step from one option to the next."""
        rng, ranges = (
            self._random("questions", rows.start),
            {"a": (20, 1000), "b": (2, 100), "c": (2, 20), "right": (0, 4), "step": (1, 7)},
        )
        return {name: rng.integers(*ends, rows.stop - rows.start) for name, ends in ranges.items()}

    def questions(self, rows: slice) -> pl.DataFrame:
        family_names = _named(list(FAMILIES), self.family[rows])
        frame = self._long(rows, 1, family=family_names, answer=self.key[rows], **self._numbers(rows))
        parts = []
        for family, (question, numbers, answer, _) in FAMILIES.items():
            choices = [(answer + (n - pl.col("right")) * pl.col("step")).cast(pl.String) for n in range(4)]
            part = frame.filter(family=family).select(
                *KEY,
                "family",
                text=pl.format(f"{question} (simulated)", *numbers),
                choices=pl.concat_list(choices),
                answer=pl.col("answer").cast(pl.Int32),
            )
            parts.append(part)
        return pl.concat(parts)

    def seed_scores(self, rows: slice) -> Floats:
        """Draws (items, checkpoints, seeds). Beta draws stay in [0, 1] and have the true variance."""
        mean, checkpoints = self.mean[rows, None], self.plan.checkpoints
        drift = (np.arange(checkpoints) - (checkpoints - 1) / 2) / checkpoints
        means = (mean + 0.3 * mean * (1 - mean) * drift)[:, :, None]
        concentration = means * (1 - means) / self.sigma[rows, None, None] ** 2 - 1
        shape = (len(mean), checkpoints, self.plan.seeds)
        return self._random("seeds", rows.start).beta(
            means * concentration, (1 - means) * concentration, shape
        )

    def effort_scores(self, rows: slice) -> Floats:
        """Draws scores as (items, axes, levels of effort)."""
        line = self.mean[rows, None, None] + self.beta[rows, :, None] * EFFORTS
        return self._random("efforts", rows.start).normal(line, self.effort_noise[rows, None, None])

    def seed_panel(self, rows: slice) -> pl.DataFrame:
        scores = self.seed_scores(rows)
        _, checkpoint, seed = np.indices(scores.shape, np.int32).reshape(3, -1)
        return self._long(rows, scores[0].size, seed=seed, checkpoint=checkpoint + 1, score=scores.ravel())

    def effort_panel(self, rows: slice) -> pl.DataFrame:
        scores = self.effort_scores(rows)
        _, axis, level = np.indices(scores.shape, np.int32).reshape(3, -1)
        axes, efforts = _named(list(PAPER_PRICES), axis), EFFORTS[axis, level]
        return self._long(rows, EFFORTS.size, axis=axes, effort=efforts, score=scores.ravel())

    def primitives(self, rows: slice) -> pl.DataFrame:
        seeds, efforts = self.seed_scores(rows), self.effort_scores(rows)
        centred = EFFORTS - EFFORTS.mean(axis=1, keepdims=True)
        slopes = (efforts * centred).sum(axis=2) / (centred**2).sum(axis=1)
        return self._long(
            rows,
            1,
            **{f"beta_{axis}": slopes[:, n] for n, axis in enumerate(PAPER_PRICES)},
            anchor_score=efforts[:, :, 0].mean(axis=1),
            sigma=np.sqrt(seeds.var(axis=2, ddof=1).mean(axis=1)),
            mean_score=seeds.mean(axis=(1, 2)),
        )

    def truth(self, rows: slice) -> pl.DataFrame:
        return self._long(
            rows,
            1,
            **{f"true_beta_{axis}": self.beta[rows, n] for n, axis in enumerate(PAPER_PRICES)},
            true_effort_noise=self.effort_noise[rows],
            true_sigma=self.sigma[rows],
            true_mean_score=self.mean[rows],
            true_difficulty=self.difficulty[rows],
            true_discrimination=self.discrimination[rows],
            true_miskeyed=self.miskeyed[rows],
            true_answer=self.right[rows],
        )

    def rankings(self, rows: slice) -> pl.DataFrame:
        rng, parts = self._random("rankings", rows.start), []
        for affinity, perspective in zip(self.affinity, ("automation", "augmentation"), strict=True):
            relevance = affinity[self.task[rows]]
            relevance += 3.5 * rng.random(relevance.shape, np.float32)
            for judge in JUDGES:
                seen = relevance + 1.5 * rng.random(relevance.shape, np.float32)
                ids = _named(ACTIVITY_IDS, np.argsort(-seen, axis=1)[:, :5].ravel())
                ranked = self._long(rows, 1, ranked_gwa_ids=ids.reshape((-1, 5)).arr.to_list())
                parts.append(ranked.with_columns(perspective=pl.lit(perspective), rater=pl.lit(judge)))
        return pl.concat(parts)

    def scores(self, rows: slice) -> pl.DataFrame:
        models = self.plan.models
        lead = self.ability.T[self.family[rows]] - self.difficulty[rows, None]
        chance = _logistic(self.discrimination[rows, None] * lead)
        solved = self._random("scores", rows.start).random(chance.shape) < chance
        names = [f"sim-model-{n + 1:0{len(str(models))}}" for n in range(models)]
        model = _named(names, np.tile(np.arange(models), len(chance)))
        rng, key = self._random("responses", rows.start), self.key[rows, None]
        lured = rng.random(chance.shape) < self.lure_share[rows, None]
        wrong = np.where(lured, self.lure[rows, None], (key + rng.integers(1, 4, chance.shape)) % 4)
        response = _named(list("ABCD"), np.where(solved, key, wrong).ravel())
        return self._long(rows, models, model=model, score=solved.ravel().astype(np.int8), response=response)


def _logistic(x: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-x)))


def _named(names: "list[str] | tuple[str, ...]", codes: NDArray[np.integer]) -> pl.Series:
    return pl.Series(names).gather(codes)


def _write(path: Path, draw: Callable[[slice], pl.DataFrame], blocks: list[slice], about: Manifest) -> None:
    first, caller = draw(blocks[0]), copy_context()  # Polars asks for blocks from a thread of its own

    def frames(*_: object) -> Iterator[pl.DataFrame]:
        yield first
        for done, rows in enumerate(blocks[1:], 1):
            caller.run(progress.report, f"Simulating {path.stem.replace('_', ' ')}", done, len(blocks))
            yield draw(rows)

    # Each file carries the manifest too, so it is still labelled when it is copied out of the folder.
    label = {"benchtui": msgspec.json.encode(msgspec.structs.replace(about, ignore=())).decode()}
    table = register_io_source(frames, schema=first.schema)
    table.sink_parquet(path, compression="lz4", metadata=label)


def _fill(folder: Path, plan: Simulation) -> None:
    world, repeats = _World(plan), plan.seeds * plan.checkpoints
    about = Manifest(
        name=NAME,
        simulated=True,
        caveats={"general": f"Simulated with seed {plan.seed}. No value was measured on a real model."},
        prices=dict(PAPER_PRICES),
        effort_units=UNITS,
    )
    (folder / RAW).mkdir()
    write_manifest(folder, msgspec.structs.replace(about, ignore=(RAW,)))
    write_manifest(folder / RAW, msgspec.structs.replace(about, ignore=(TRUTH,)))
    panel_blocks = world.blocks(repeats)  # the same blocks, so the same draws, for panels and primitives
    _write(folder / "items.parquet", world.questions, world.blocks(10), about)
    _write(folder / "primitives.parquet", world.primitives, panel_blocks, about)
    _write(folder / "rankings.parquet", world.rankings, world.blocks(20), about)
    _write(folder / RAW / TRUTH, world.truth, world.blocks(10), about)
    if plan.models:
        _write(folder / "scores.parquet", world.scores, world.blocks(plan.models), about)
    if plan.panels:
        for name, draw in zip(PANELS, (world.seed_panel, world.effort_panel), strict=True):
            _write(folder / RAW / name, draw, panel_blocks, about)


def simulate(folder: Path, plan: Simulation | None = None) -> None:
    """Write a benchmark into a new folder, an empty one, or over an earlier simulation."""
    scratch = None
    try:
        if folder.exists() and not _may_replace(folder):
            raise InputError(f"{folder} holds something other than a simulation. Name a new or empty folder.")
        folder.mkdir(parents=True, exist_ok=True)
        scratch = Path(mkdtemp(prefix=".simulating-", dir=folder))
        _fill(scratch, plan or Simulation())
        (folder / RAW).mkdir(exist_ok=True)
        for optional in ("scores.parquet", *(f"{RAW}/{name}" for name in PANELS)):
            (folder / optional).unlink(missing_ok=True)
        for path in [*scratch.rglob(MANIFEST_NAME), *scratch.rglob("*.parquet")]:
            path.replace(folder / path.relative_to(scratch))
    except (OSError, pl.exceptions.ComputeError) as error:
        raise InputError(
            f"Cannot write {folder}: {getattr(error, 'strerror', None) or error}. "
            "Choose a folder that is writable and has room."
        ) from error
    finally:
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)


def _may_replace(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    manifest = read_manifest(folder)
    if manifest is not None:
        return manifest.simulated and manifest.name == NAME
    return all(path.name.startswith(".simulating-") for path in folder.iterdir())
