"""The benchmarks' data: made by `benchtui simulate` on first use, and kept for the next run."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import benchtui
from benchtui.benchmark.dataset import KEY
from tests.benchmarks.measure import PROGRAM, Unavailable

FOLDER = Path(os.environ.get("BENCH_DATA") or Path(tempfile.gettempdir()) / "benchtui-bench")
REAL = Path(__file__).resolve().parents[3] / "shared/data"


def simulated(items, models=10, seeds=2, checkpoints=1, panels=False):
    folder = FOLDER / f"{items}-items-{models}-models-{f'{seeds}x{checkpoints}' if panels else 'no'}-panels"
    if not (folder / "benchtui.json").exists():
        sizes = {"--items": items, "--models": models, "--seeds": seeds, "--checkpoints": checkpoints}
        options = [str(part) for pair in sizes.items() for part in pair] + ["--no-panels"] * (not panels)
        subprocess.run([PROGRAM, "simulate", "-o", folder, *options], check=True, capture_output=True)
    return folder


def real_sources():
    """The OLMES audit, with its items' text and ten models' scores."""
    if not REAL.is_dir():
        raise Unavailable(f"the real data is not in {REAL}")
    return (
        REAL / "olmes-audit",
        REAL / "olmes-text/items.parquet",
        REAL / "leaderboards/mmlu-10-models.parquet",
    )


def item_table(items):
    """One Parquet file with a row to an item: its text, its two welfare scores, its slopes and its sigma."""
    folder = simulated(items)
    path = folder.with_name(f"{items}-items.parquet")
    if not path.exists():
        welfare = benchtui.load(folder).items().select(*KEY, "welfare_auto", "welfare_aug")
        table = pl.read_parquet(folder / "items.parquet")
        for more in (welfare.cast({"item": pl.Int32}), pl.read_parquet(folder / "primitives.parquet")):
            table = table.join(more, on=KEY, maintain_order="left")
        label = pl.read_parquet_metadata(folder / "items.parquet")["benchtui"]  # says that it is simulated
        table.write_parquet(path, metadata={"benchtui": label})
    return path


def score_tables(items, models):
    """The same random 0/1 scores as a wide and as a long Parquet file."""
    wide, long = (FOLDER / f"{items}-by-{models}-{shape}.parquet" for shape in ("wide", "long"))
    if not long.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        scores = np.random.default_rng(0).integers(0, 2, (models, items), np.int8)
        keys = pl.DataFrame({"task": [f"task_{at % 20}" for at in range(items)], "item": range(items)})
        columns = [pl.Series(f"org/model-{at}", own) for at, own in enumerate(scores)]
        keys.hstack(columns).write_parquet(wide)
        rows = (keys.with_columns(model=pl.lit(own.name), score=own).lazy() for own in columns)
        pl.concat(rows).sink_parquet(long)
    return wide, long


def response_tables(suffix, items=100_000, models=10, letters=2_000):
    """A long score table with 2 GB of random responses, and the same table without them."""
    full, bare = (FOLDER / f"{items}-by-{models}-{name}{suffix}" for name in ("responses", "no-responses"))
    if not bare.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        words = np.random.default_rng(0).choice(list("abcdefgh    ,.\n"), (1_000, letters - 10))
        texts = pl.Series(["".join(text) for text in words])
        at = pl.col("at")
        rows = pl.LazyFrame({"at": range(items * models)}).select(
            model=pl.format("model-{}", at // items),
            task=pl.lit("essays"),
            item=at % items,
            score=at.hash() % 2,
            response=pl.format("{} {}", at, (at % 1_000).replace_strict(range(1_000), texts)),
        )
        for path, table in ((full, rows), (bare, rows.drop("response"))):
            getattr(table, f"sink_{suffix[1:].replace('jsonl', 'ndjson')}")(path)
    return full, bare
