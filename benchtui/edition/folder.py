"""An edition's folder: its own files, which are refused if they have changed."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from benchtui.audit.fingerprint import DIGITS
from benchtui.benchmark.dataset import Floats
from benchtui.edition.contents import CORRECTED, FORMAT, REGRADE, EditionContents, EditionManifest, Scoring
from benchtui.edition.keys import CONTENT, CORRECTIONS, EARLIER
from benchtui.errors import InputError
from benchtui.sources.formats.encoding import read_text, unreadable

MANIFEST, ITEMS, CHANGES = "edition.json", "items.parquet", "changes.parquet"
REFERENCES = "references.parquet"
_REMEDY = "Copy the edition again from its source, or freeze it again."


def edition_files(edition: EditionContents, extras: Mapping[str, bytes]) -> dict[str, bytes]:
    """Give the folder's files by path. `extras` are for people and harnesses, and are never read back."""
    tables = {ITEMS: parquet(edition.items), CHANGES: parquet(edition.changes)}
    if edition.reference_scores is not None and edition.reference_scores.size:
        tables[REFERENCES] = parquet(pl.from_numpy(edition.reference_scores, orient="row"))
    fields = json.loads(msgspec.json.encode(edition.manifest)) | {"format": FORMAT}
    fields |= {
        part: {name: sha256(data).hexdigest() for name, data in files.items()}
        for part, files in (("tables", tables), ("extras", extras))
    }
    manifest = json.dumps({**fields, "checksum": _checksum(fields)}, indent=1, ensure_ascii=False) + "\n"
    return {**tables, **extras, MANIFEST: manifest.encode(errors="replace")}


def written_files(folder: Path) -> dict[str, str | None]:
    """Give what freezing wrote there: each path, with its checksum unless format 1 kept none."""
    if not os.path.isfile(folder / MANIFEST):
        return {}
    fields = _fields(folder)
    written: dict[str, str | None] = dict.fromkeys((ITEMS, CHANGES))
    for part in (fields.get("tables"), fields.get("extras")):
        if isinstance(part, dict):
            written |= part
        elif isinstance(part, list):
            written |= dict.fromkeys(map(str, part))
    is_whole = fields.pop("checksum", None) == _checksum(fields)
    return written | {MANIFEST: sha256((folder / MANIFEST).read_bytes()).hexdigest() if is_whole else None}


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
    items, changes = (_table(folder, name, hashes.get(name)) for name in (ITEMS, CHANGES))
    scores = _table(folder, REFERENCES, hashes[REFERENCES]).to_numpy() if REFERENCES in hashes else None
    data = {
        f"data/{path.name}": _bytes(folder, f"data/{path.name}") for path in folder.glob("data/*.parquet")
    }
    edition = EditionContents(manifest, items, changes, scores, data)
    return _from_format_1(edition) if manifest.format == 1 else edition


def _from_format_1(edition: EditionContents) -> EditionContents:
    """It held only ranked items, with one key each and no rewording, and every key's hash."""
    corrected, key = pl.col("corrected_key"), pl.col("key_hash")
    items = edition.items.with_columns(
        ranked=pl.col("unit") >= 0,
        sealed=False,
        corrected_options=pl.when(corrected.is_not_null()).then(pl.concat_list(corrected)),
        key_hashes=pl.concat_list(key).list.drop_nulls(),
        **{name: pl.lit(None, CORRECTIONS[name]) for name in ("corrected_answer", "cosmetic")},
    )
    items = items.with_columns(pl.when(False).then(pl.col(CONTENT)).name.prefix(EARLIER)).drop("key_hash")
    said = pl.col("why").str.extract_groups(r"^the key is (?<new_key>[^,]+)(?:, not (?<old_key>.+))?$")
    changes = edition.changes.with_columns(
        said.struct.unnest(), results=pl.when(pl.col("change") == CORRECTED).then(pl.lit(REGRADE))
    )
    return replace(edition, items=items, changes=changes)


def edition_fingerprint(scoring: Scoring, items: pl.DataFrame, reference_scores: Floats) -> str:
    described = msgspec.json.encode([scoring, items.to_dict(as_series=False)])
    return sha256(described + np.nan_to_num(reference_scores, nan=-np.inf).tobytes()).hexdigest()[:DIGITS]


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


def _bytes(folder: Path, name: str) -> bytes:
    try:
        return (folder / name).read_bytes()
    except FileNotFoundError:
        raise _damaged(folder, f"{name} is missing") from None
    except OSError as error:
        raise unreadable(folder / name, error) from error


def _table(folder: Path, name: str, expected: str | None) -> pl.DataFrame:
    if sha256(data := _bytes(folder, name)).hexdigest() != expected:
        raise _damaged(folder, f"{name} was changed after it was written")
    return pl.read_parquet(data)


def parquet(frame: pl.DataFrame) -> bytes:
    frame.write_parquet(held := BytesIO())
    return held.getvalue()


def _checksum(fields: Mapping[str, Any]) -> str:
    """Hash the values and not the bytes, so that other line ends or indentation are not damage."""
    return sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def _damaged(folder: Path, cause: str) -> InputError:
    return InputError(f"The edition {folder} is damaged ({cause}). {_REMEDY}")
