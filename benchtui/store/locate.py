"""Which file holds an audit, and which other files might."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_state_path

from benchtui.benchmark.dataset import KEY, Dataset
from benchtui.errors import InputError
from benchtui.sources.fetch import olmes_folder
from benchtui.sources.find import EXAMPLE_FOLDERS
from benchtui.store.database import Database


class Offer(NamedTuple):
    """An audit that was made of the same items, from sources at other paths or in another order."""

    path: Path
    sources: tuple[str, ...]
    edits: int
    last_edit: str  # ISO 8601, UTC


def audits_folder() -> Path:
    return user_state_path("benchtui") / "audits"


def has_place(dataset: Dataset) -> bool:
    return any(Path(source).is_absolute() for source in dataset.sources)  # a frame has only a name


def default_path(dataset: Dataset) -> Path:
    if not has_place(dataset):
        raise InputError("This dataset came from no file, so its audit has no place of its own. Give db.")
    first = next(path for path in map(Path, dataset.sources) if path.is_absolute())
    # These move when benchtui is reinstalled or its cache is; the audit of them must not.
    for name, folder in [("olmes", olmes_folder()), *(("example", folder) for folder in EXAMPLE_FOLDERS)]:
        if first == folder.resolve():
            return audits_folder() / f"{name}.db"
    label = re.sub(r"[^A-Za-z0-9_-]+", "-", first.name)[:40].strip("-") or "audit"
    return audits_folder() / f"{label}-{hashlib.sha256(bytes(first)).hexdigest()[:12]}.db"


def keys_hash(dataset: Dataset) -> str:
    """Hash the items' keys, which a dataset holds in one order whatever the order of its sources."""
    digest = hashlib.sha256()
    for part in dataset.items.select(KEY).iter_slices(200_000):
        digest.update(part.write_csv(include_header=False, quote_style="always").encode())
    return digest.hexdigest()


def find_offers(dataset: Dataset) -> list[Offer]:
    """Find the audits of the same items or sources, the most recently edited first."""
    paths = [path for path in audits_folder().glob("*.db") if not path.is_symlink()]
    items, offers = keys_hash(dataset) if paths else "", []
    for path in paths:
        with suppress(InputError, ValueError), Database(path).reading() as connection:
            if connection is None:
                continue
            edits, last = connection.execute("SELECT count(*), max(time) FROM edits").fetchone()
            query = "SELECT sources, items FROM sessions ORDER BY rowid DESC"
            for listed, their_items in connection.execute(query).fetchall() if edits else []:
                sources = tuple(json.loads(listed))
                if their_items == items or set(sources[:1]) & set(dataset.sources):
                    offers.append(Offer(path, sources, edits, last))
                    break
    return sorted(offers, key=lambda offer: offer.last_edit, reverse=True)


def link(path: Path, offer: Offer) -> None:
    """Link rather than copy, since the sources may be opened the old way again and must find this work."""
    try:
        if path.is_symlink() and not path.exists():
            path.unlink()
        path.symlink_to(offer.path.name if offer.path.parent == path.parent else offer.path)
    except OSError as error:
        raise InputError(
            f"Cannot link {path} to that audit: {error.strerror or error}. Open it with --db {offer.path}."
        ) from error
