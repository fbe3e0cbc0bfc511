"""Writes an import's files, and puts them in place together, never over anything that the user edited."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import file_digest
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import polars as pl

from benchtui import files, progress
from benchtui.benchmark.dataset import KEY
from benchtui.benchmark.runs import FIELDS, ONLY_TRIAL, RUN, TRIALS_FILE
from benchtui.errors import InputError
from benchtui.sources.logs import jsonio
from benchtui.sources.logs.build_tables import Block, ImportTables
from benchtui.sources.logs.responses import KeptChoices
from benchtui.sources.logs.runs_table import AMOUNTS
from benchtui.sources.manifest import FIRST_FORMAT, Manifest, write_manifest
from benchtui.sources.manifest import FORMAT as FOLDER_FORMAT

RECORD_NAME = ".benchtui-import.json"
FORMAT = 1
TABLES = ("items.parquet", "scores.parquet", "seed_panel.parquet", "effort_panel.parquet", TRIALS_FILE)
#: A table of the user's by this name is in the way only if the import has curves to write.
CURVES = "checkpoints.parquet"
_NEW_IN_ITEMS = {"passage", "images"}
_NEW_IN_RESULTS = {*FIELDS, "probability"} - {"response", "option_probs"}
RUNS = "runs.csv"
NEW_RUNS = "runs.new.csv"
PIECE_ROWS = 1_000_000
GROUP_ROWS = 125_000
ROW_BYTES = 50  # a response of this length counts as another row of its piece


def write_tables(folder: Path, items: pl.DataFrame, made: ImportTables) -> dict[str, int]:
    """Write each table that has rows, and return their sizes by file name."""
    tables = {
        "scores": made.scores,
        "seed_panel": made.seed_panel,
        "effort_panel": made.effort_panel,
        "checkpoints": made.checkpoints,
    }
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
            sizes[f"{name}.parquet"] = _write_blocks(folder / f"{name}.parquet", items.select(KEY), blocks)
    if any(block.runs and (block.runs.is_repeated or len(block.runs.left_out)) for block in made.scores):
        sizes[TRIALS_FILE] = _write_blocks(
            folder / TRIALS_FILE, items.select(KEY), made.scores, by_trial=True
        )
    return sizes


def _write_blocks(path: Path, keys: pl.DataFrame, blocks: Sequence[Block], by_trial: bool = False) -> int:
    """Ids and labels are spelt out a piece at a time, so the whole table is never in memory."""
    kept = [block.runs for block in blocks if block.runs]
    filled = {name for block in blocks for name, label in block.labels.items() if label is not None}
    filled |= {name for runs in kept for name in (runs.fields if by_trial else runs.item_fields)}
    counts = [block.runs.count if by_trial and block.runs else len(block.rows) for block in blocks]
    sizes = np.add(counts, [block.runs.text_bytes // ROW_BYTES if block.runs else 0 for block in blocks])
    # A row group is held whole, to be written or read, so long responses make for short ones.
    group_rows = max(1, GROUP_ROWS * sum(counts) // int(sizes.sum()))
    numbers, done = iter(np.cumsum(sizes) // PIECE_ROWS), 0
    with TemporaryDirectory(dir=path.parent) as scratch:
        pieces = []
        for number, group in groupby(blocks, lambda _: next(numbers)):
            progress.report(f"Writing {path.name}", done, len(blocks))
            pieces.append(Path(scratch, f"{number}.parquet"))
            frame = _frame(keys, piece := list(group), filled, by_trial)
            frame.write_parquet(pieces[-1], row_group_size=group_rows)
            done += len(piece)
        if len(pieces) == 1:
            pieces[0].rename(path)
        else:
            whole = pl.scan_parquet(pieces, glob=False, hive_partitioning=False)
            whole.sink_parquet(path, row_group_size=group_rows)
    return int(pl.scan_parquet(path, glob=False).select(pl.len()).collect().item())


def _frame(keys: pl.DataFrame, blocks: Sequence[Block], filled: set[str], by_trial: bool) -> pl.DataFrame:
    """The blocks' rows, with the labels and the runs' fields that are `filled` somewhere in the table."""
    types = {name: field.dtype for name, field in FIELDS.items() if name in filled}
    types |= {"option_probs": pl.List(pl.Float32)} if "option_probs" in types else {}
    choices = [block.runs for block in blocks if isinstance(block.runs, KeptChoices)]
    if len(choices) == len(blocks):
        scores, whole = np.concatenate([block.scores for block in blocks]), KeptChoices.joined(choices)
        frames, counts = (
            [_runs(Block({}, whole.rows, scores, whole), by_trial)],
            [each.count for each in choices],
        )
    else:
        frames = [_runs(block, by_trial) for block in blocks]
        counts = list(map(len, frames))
    runs = pl.concat(
        [frames[0].select(pl.exclude(*FIELDS)).clear(), pl.DataFrame(schema=types), *frames], how="diagonal"
    )
    schema = {
        name: pl.Float64 if name in AMOUNTS else pl.String for name in blocks[0].labels if name in filled
    }
    labels = pl.DataFrame([dict(block.labels) for block in blocks], schema)[
        np.repeat(range(len(blocks)), counts)
    ]
    return keys[runs["row"]].hstack(labels).hstack(runs.drop("row"))


def _runs(block: Block, by_trial: bool) -> pl.DataFrame:
    """row, perhaps trial, score, and any fields."""
    if by_trial and block.runs:
        return block.runs.trials().drop("at")
    frame = pl.DataFrame({"row": block.rows, "score": block.scores}, nan_to_null=True)
    if by_trial:
        return frame.drop_nulls().select("row", pl.lit(ONLY_TRIAL, RUN["trial"]).alias("trial"), "score")
    return frame.hstack(block.runs.by_item()) if block.runs and block.runs.item_fields else frame


def write_description(folder: Path, manifest: Manifest, made: ImportTables, ignore: Sequence[str]) -> None:
    """Write the manifest, keeping what the user added to an earlier one, such as prices."""
    protocols = {model: manifest.protocols.get(model, {}) | facts for model, facts in made.protocols.items()}
    ignore = tuple(dict.fromkeys([*manifest.ignore, *ignore, RUNS, NEW_RUNS, TRIALS_FILE]))
    write_manifest(
        folder,
        msgspec.structs.replace(
            manifest,
            format=FOLDER_FORMAT if made.task_protocols or _has_new_tables(folder) else FIRST_FORMAT,
            repeat=made.repeat,
            protocols=protocols,
            task_protocols=made.task_protocols,
            ignore=ignore,
        ),
    )


def _has_new_tables(folder: Path) -> bool:
    """Whether a reader of the first format would lose or misread something in the imported tables."""
    for path in folder.glob("*.parquet"):
        new = _NEW_IN_ITEMS if path.name == "items.parquet" else _NEW_IN_RESULTS
        if path.name in (TRIALS_FILE, CURVES) or new & set(
            pl.scan_parquet(path, glob=False).collect_schema()
        ):
            return True
    return False


class Record(msgspec.Struct):
    """The checksums that each file may have if an import wrote it."""

    format: int
    files: dict[str, list[str]] = {}


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. Give -o a folder.")
        saved = path / RECORD_NAME
        self._record = jsonio.document(saved, Record) if saved.is_file() else Record(FORMAT)
        if self._record.format > FORMAT:
            raise InputError(f"{path} was imported by a newer benchtui. Upgrade, or choose another folder.")
        self._refuse_users_tables(TABLES)

    def is_users(self, name: str) -> bool:
        """Whether the folder holds a file of this name that is not as an import left it."""
        path = self.path / name
        try:
            return path.exists() and _checksum(path) not in self._record.files.get(name, ())
        except OSError:
            return True

    def _refuse_users_tables(self, names: Iterable[str]) -> None:
        for name in names:
            if self.is_users(name):
                raise InputError(
                    f"{self.path / name} was not written by an import, or has been changed since. "
                    "Nothing was imported. Rename or remove it, or choose another folder."
                )

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yield an empty folder. If the block succeeds, its files replace those of the last import."""
        final = self.path.resolve()
        home = final if final.is_dir() else final.parent
        try:
            home.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=home, prefix=".benchtui-") as scratch:
                stage = Path(scratch, "new")  # unlike the scratch folder, it gets the usual permissions
                stage.mkdir()
                yield stage
                written = {path.name: [_checksum(path)] for path in stage.iterdir()}
                if final.is_dir():
                    self._swap(stage, written)
                else:
                    _save(stage, written)
                    stage.rename(final)
        except (OSError, pl.exceptions.ComputeError) as error:
            raise files.unwritable(
                self.path, error, "Choose a folder that is writable and has room."
            ) from error

    def _swap(self, stage: Path, written: dict[str, list[str]]) -> None:
        self._refuse_users_tables((*TABLES, CURVES) if CURVES in written else TABLES)
        stale = [
            name for name in (*TABLES, CURVES, NEW_RUNS) if name not in written and not self.is_users(name)
        ]
        kept = {name: sums for name, sums in self._record.files.items() if name not in (*written, *stale)}
        # Both versions are recorded first, so that importing again mends a swap that was killed midway.
        old = self._record.files
        _save(self.path, {name: old.get(name, []) + written.get(name, []) for name in (*old, *written)})
        moves = [
            (self.path / name, stage / f"{name}.old")
            for name in (*written, *stale)
            if (self.path / name).exists()
        ]
        moves += [(stage / name, self.path / name) for name in written]
        done = []
        try:
            for source, target in moves:
                done.append((source, target))
                source.rename(target)
            _save(self.path, kept | written)
        except BaseException:
            for source, target in reversed(done):
                if not source.exists():
                    target.rename(source)
            raise


def _save(folder: Path, checksums: dict[str, list[str]]) -> None:
    files.write_text(
        folder / RECORD_NAME, msgspec.json.encode(Record(FORMAT, checksums), order="sorted").decode()
    )
