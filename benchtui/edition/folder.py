"""An edition's folder: written whole or not at all, and refused if any of it has changed."""

import json
import os
from collections.abc import Mapping
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from benchtui.edition.contents import FORMAT, EditionContents, EditionManifest
from benchtui.errors import InputError
from benchtui.files import atomic_folder
from benchtui.sources.formats.encoding import read_text, unreadable

MANIFEST, ITEMS, CHANGES = "edition.json", "items.parquet", "changes.parquet"
_REMEDY = "Copy the edition again from its source, or freeze it again."


def write_edition(folder: Path, edition: EditionContents, extras: Mapping[str, str], overwrite: bool) -> None:
    """Write the folder. `extras` are text files by path, for people and harnesses, and never read back."""
    if holds_edition(folder) and not overwrite:
        raise InputError(f"{folder} already holds an edition, and was left as it is. Choose another folder.")
    tables = {ITEMS: _parquet(edition.items), CHANGES: _parquet(edition.changes)}
    fields = json.loads(msgspec.json.encode(edition.manifest))
    fields |= {
        "tables": {name: sha256(data).hexdigest() for name, data in tables.items()},
        "extras": list(extras),
    }
    manifest = json.dumps({**fields, "checksum": _checksum(fields)}, indent=1, ensure_ascii=False) + "\n"
    texts = {name: text.encode(errors="replace") for name, text in {MANIFEST: manifest, **extras}.items()}
    with atomic_folder(folder) as scratch:
        for name, data in (tables | texts).items():
            (scratch / name).parent.mkdir(exist_ok=True)
            (scratch / name).write_bytes(data)


def holds_edition(folder: Path) -> bool:
    """Say whether writing there would replace an edition. Raise if it would harm anything else."""
    if not os.path.isdir(folder.parent):
        raise InputError(
            f"Cannot write {folder}: there is no folder {folder.parent}. Make it, or choose another."
        )
    if not os.path.exists(folder):
        return False
    if not folder.is_dir():
        raise InputError(f"{folder} is a file, and an edition is a folder. Choose another name.")
    if folder.resolve() == Path.cwd():
        raise InputError("An edition needs a folder of its own, and not the working folder. Give it a name.")
    own = [MANIFEST, ITEMS, CHANGES, *_extras(folder)] if os.path.isfile(folder / MANIFEST) else []
    for path in folder.rglob("*"):
        if not path.is_dir() and path.relative_to(folder).as_posix() not in own:
            raise InputError(
                f"{folder} holds {path.relative_to(folder)}, which is no part of an edition, so it was "
                "left as it is. Choose a new or empty folder."
            )
    return bool(own)


def _extras(folder: Path) -> list[str]:
    extras = _fields(folder).get("extras")
    return extras if isinstance(extras, list) else []


def read_edition(folder: Path) -> EditionContents:
    """Read an edition, given its folder or its manifest."""
    folder = folder.parent if folder.name == MANIFEST else folder
    if not os.path.isfile(folder / MANIFEST):
        state = (
            f"has no {MANIFEST}"
            if os.path.isdir(folder)
            else "is a file"
            if os.path.exists(folder)
            else "does not exist"
        )
        raise InputError(
            f"{folder} is not an edition: it {state}. Give a folder that `benchtui freeze` wrote."
        )
    fields = _fields(folder)
    if fields.pop("checksum", None) != _checksum(fields):
        raise _damaged(folder, f"{MANIFEST} was changed after it was written")
    try:
        manifest, hashes = (
            msgspec.convert(fields, EditionManifest),
            msgspec.convert(fields.get("tables"), dict[str, str]),
        )
    except msgspec.ValidationError as error:
        raise _damaged(folder, f"{MANIFEST}: {error}") from error
    return EditionContents(manifest, *(_table(folder, name, hashes.get(name)) for name in (ITEMS, CHANGES)))


def _fields(folder: Path) -> dict[str, Any]:
    try:
        fields = msgspec.json.decode(read_text(folder / MANIFEST), type=dict[str, Any])
    except (msgspec.MsgspecError, RecursionError) as error:
        raise _damaged(folder, f"{MANIFEST}: {error}") from error
    if isinstance(version := fields.get("format"), int) and version > FORMAT:
        raise InputError(
            f"{folder} is an edition of format {version}, from a newer benchtui; this one reads up to "
            f"{FORMAT}. Upgrade benchtui."
        )
    return fields


def _table(folder: Path, name: str, expected: str | None) -> pl.DataFrame:
    try:
        data = (folder / name).read_bytes()
    except FileNotFoundError:
        raise _damaged(folder, f"{name} is missing") from None
    except OSError as error:
        raise unreadable(folder / name, error) from error
    if sha256(data).hexdigest() != expected:
        raise _damaged(folder, f"{name} was changed after it was written")
    return pl.read_parquet(data)


def _parquet(frame: pl.DataFrame) -> bytes:
    frame.write_parquet(held := BytesIO())
    return held.getvalue()


def _checksum(fields: Mapping[str, Any]) -> str:
    """Hash the values and not the bytes, so that other line ends or indentation are not damage."""
    return sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def _damaged(folder: Path, cause: str) -> InputError:
    return InputError(f"The edition {folder} is damaged ({cause}). {_REMEDY}")
