"""Downloading the parts of `olmes`, and building from them a folder that opens as a source."""

import shutil
from contextlib import closing, suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from benchtui import progress
from benchtui.errors import InputError
from benchtui.files import unwritable, user_path
from benchtui.sources.fetch import catalog, olmes_folder
from benchtui.sources.fetch.catalog import ANSWERS, AUDIT, Pinned
from benchtui.sources.fetch.download import Absent, FolderOrigin, Mismatch, OnBytes, WebOrigin, is_intact
from benchtui.sources.fetch.item_text import read_item_text
from benchtui.sources.fetch.mmlu_scores import score_answers
from benchtui.sources.fetch.package import download_wheel
from benchtui.sources.manifest import Manifest, write_manifest


class Fetched(Struct, frozen=True):
    folder: Path
    #: The verified originals, laid out as a mirror.
    downloads: Path
    new_files: int
    files: int
    items_with_text: int
    models: int
    scored_items: int
    lacking_licences: tuple[str, ...]


def fetch_olmes(mirror: str | None = None) -> Fetched:
    """Get whatever is missing or damaged, from `mirror` (an address or a folder) if one is given."""
    folder = olmes_folder()
    downloads = folder.with_name("olmes-downloads")
    pinned = [*catalog.data_files(), catalog.WHEEL]
    try:
        new_files, lacking = _download(pinned, mirror, downloads)
        pinned = [file for file in pinned if file not in lacking]
        with TemporaryDirectory(dir=folder.parent, prefix=".olmes-") as scratch:
            built = Path(scratch) / "olmes"
            counts = _build(pinned, downloads, built)
            _install(built, folder)
    except OSError as error:
        remedy = "Make room, or set XDG_CACHE_HOME to a folder that is writable."
        raise unwritable(folder.parent, error, remedy) from error
    return Fetched(folder, downloads, new_files, len(pinned), *counts, tuple(file.path for file in lacking))


def _download(pinned: list[Pinned], mirror: str | None, downloads: Path) -> tuple[int, list[Pinned]]:
    """How many files were new, and the licence texts that could not be had."""
    if mirror == "":  # probably an unset variable, and not a wish to use the internet
        raise InputError("--from is empty. Give it a folder or an http(s) address, or leave it out.")
    origin = FolderOrigin(user_path(mirror)) if mirror and "://" not in mirror else WebOrigin(mirror)
    progress.report("Checking the cache")
    wanted = [file for file in pinned if not is_intact(downloads / file.path, file)]
    done, total = 0, sum(file.size for file in wanted)
    with closing(origin):
        for file in wanted:
            target = downloads / file.path
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            on_bytes = partial(_report, file, done, total)
            on_bytes(0)
            if file is catalog.WHEEL:
                _get_wheel(origin if mirror else None, target, on_bytes)
            elif target.name == "LICENSE":
                with suppress(Absent, Mismatch):  # no number rests on it, and the licence is named anyway
                    origin.get(file, target, on_bytes)
            else:
                origin.get(file, target, on_bytes)
            done += file.size
    lacking = [file for file in wanted if not (downloads / file.path).is_file()]
    return len(wanted) - len(lacking), lacking


def _report(file: Pinned, before: int, total: int, arrived: int) -> None:
    progress.report(f"Fetching {file.path}", before + arrived, total)


def _get_wheel(mirror: FolderOrigin | WebOrigin | None, target: Path, on_bytes: OnBytes) -> None:
    if mirror:
        with suppress(Absent):
            mirror.get(catalog.WHEEL, target, on_bytes)
            return
    download_wheel(catalog.REQUIREMENT, catalog.WHEEL, target, on_bytes)


def _build(pinned: list[Pinned], downloads: Path, built: Path) -> tuple[int, int, int]:
    (built / "licences").mkdir(parents=True)
    answers = []
    for path in (Path(file.path) for file in pinned):
        if path.name == "LICENSE":
            shutil.copyfile(downloads / path, built / "licences" / f"{path.parent}.txt")
        elif path.is_relative_to(ANSWERS):
            answers.append(downloads / path)
        elif path.is_relative_to(AUDIT):
            copy = built / path.relative_to(AUDIT)
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(downloads / path, copy)
    progress.report("Reading the item text")
    items = read_item_text(downloads / catalog.WHEEL.path)
    progress.report("Scoring the models' answers")
    scores = score_answers(answers, items)
    for table, name in ((items, "items.parquet"), (scores, "mmlu-10-models.parquet")):
        packed = BytesIO()  # so that a full disk is an OSError, and not one of Polars' own
        table.write_parquet(packed)
        (built / name).write_bytes(packed.getvalue())
    models = scores["model"].unique().sort().to_list()
    manifest = Manifest(
        name="olmes",
        credits=catalog.CREDITS,
        protocols={model: {"source": "HELM, through MMLU-Redux", "metric": "accuracy"} for model in models},
        ignore=("licences",),
    )
    write_manifest(built, manifest)
    return len(items), len(models), scores.n_unique(["task", "doc_id"])


def _install(built: Path, folder: Path) -> None:
    try:
        built.rename(folder)
    except OSError:
        if not folder.is_dir():
            raise
        # Fetched before. Going file by file keeps the source whole throughout, and what the user added.
        for path in [path for path in built.rglob("*") if path.is_file()]:
            target = folder / path.relative_to(built)
            target.parent.mkdir(exist_ok=True)
            path.replace(target)
