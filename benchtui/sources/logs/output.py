"""The tables and the manifest of an import."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import polars as pl

from benchtui import progress
from benchtui.dataset import KEY
from benchtui.sources.logs.build_tables import Arrangement, Block
from benchtui.sources.logs.folder import NEW_RUNS, RUNS
from benchtui.sources.manifest import Manifest, write_manifest

PIECE_ROWS = 1_000_000


def write_tables(folder: Path, items: pl.DataFrame, made: Arrangement) -> dict[str, int]:
    """Write each table that has rows, and return their sizes by file name."""
    tables = {"scores": made.scores, "seed_panel": made.seed_panel, "effort_panel": made.effort_panel}
    if made.anchor:
        rows = np.concatenate([block.rows for block in made.anchor])
        total = np.bincount(rows, np.concatenate([block.scores for block in made.anchor]), len(items))
        count = np.bincount(rows, minlength=len(items))
        mean = np.divide(total, count, out=np.full(len(items), np.nan), where=count > 0)
        items = items.with_columns(anchor_score=pl.Series(mean, nan_to_null=True))
    kept = np.zeros(len(items), dtype=bool)
    for listed in made.items:
        kept[listed] = True
    items.filter(kept).write_parquet(folder / "items.parquet")
    sizes = {"items.parquet": int(kept.sum())}
    for name, blocks in tables.items():
        if blocks:
            _write_blocks(folder / f"{name}.parquet", items.select(KEY), blocks)
            sizes[f"{name}.parquet"] = sum(len(block.rows) for block in blocks)
    return sizes


def _write_blocks(path: Path, keys: pl.DataFrame, blocks: Sequence[Block]) -> None:
    """Ids and labels are spelt out a piece at a time, so the whole table is never in memory."""
    with TemporaryDirectory(dir=path.parent) as scratch:
        pieces = []
        for number, piece in enumerate(_pieces(blocks)):
            progress.report(f"Writing {path.name}", number * PIECE_ROWS)
            which = np.repeat(np.arange(len(piece)), [len(block.rows) for block in piece])
            labels = pl.DataFrame([dict(block.labels) for block in piece])[which]
            frame = keys[np.concatenate([block.rows for block in piece])].hstack(labels)
            pieces.append(Path(scratch, f"{number}.parquet"))
            frame.with_columns(score=np.concatenate([block.scores for block in piece])).write_parquet(
                pieces[-1]
            )
        if len(pieces) == 1:
            pieces[0].rename(path)
        else:
            pl.scan_parquet(pieces, glob=False, hive_partitioning=False).sink_parquet(path)


def _pieces(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    piece: list[Block] = []
    size = 0
    for block in blocks:
        if size >= PIECE_ROWS:
            yield piece
            piece, size = [], 0
        piece.append(block)
        size += len(block.rows)
    yield piece


def write_description(folder: Path, earlier: Manifest | None, name: str, made: Arrangement) -> None:
    """The manifest. What the user added to an earlier one, such as prices, is kept."""
    manifest = earlier or Manifest(name=name)
    protocols = {model: manifest.protocols.get(model, {}) | facts for model, facts in made.protocols.items()}
    ignore = tuple(dict.fromkeys([*manifest.ignore, RUNS, NEW_RUNS]))
    write_manifest(
        folder, msgspec.structs.replace(manifest, repeat=made.repeat, protocols=protocols, ignore=ignore)
    )
