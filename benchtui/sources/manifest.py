"""`benchtui.json`, in which a source folder says what its tables cannot."""

import math
import os
from pathlib import Path

import msgspec

from benchtui import files
from benchtui.errors import InputError
from benchtui.sources.formats.encoding import read_text

MANIFEST_NAME = "benchtui.json"
FORMAT = 2
#: The format of a folder that uses nothing newer, so that earlier versions still read it.
FIRST_FORMAT = 1


class Manifest(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    format: int = FIRST_FORMAT
    name: str | None = None
    simulated: bool = False
    credits: tuple[str, ...] = ()
    #: By topic: "welfare", "cost", "noise" or "general".
    caveats: dict[str, str] = {}
    prices: dict[str, float] = {}
    effort_units: dict[str, str] = {}
    #: What varies between the repeats of the seed panel.
    repeat: str | None = None
    #: By model: source, metric, shots, revision and the like.
    protocols: dict[str, dict[str, str | int | float | None]] = {}
    #: By model and task, the metric and shots of a model whose tasks were not all run alike.
    task_protocols: dict[str, dict[str, dict[str, str]]] = {}
    #: Names of files and folders that are not to be read.
    ignore: tuple[str, ...] = ()


def read_manifest(folder: Path) -> Manifest | None:
    path = folder / MANIFEST_NAME
    return parse_manifest(read_text(path), path) if os.path.isfile(path) else None


def parse_manifest(text: str, path: object) -> Manifest:
    try:
        fields = msgspec.json.decode(text)
        version = fields.get("format") if isinstance(fields, dict) else None
        if isinstance(version, int) and version > FORMAT:
            raise InputError(
                f"{path} has format {version}, and this benchtui reads up to {FORMAT}. Upgrade benchtui."
            )
        manifest = msgspec.convert(fields, Manifest)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise InputError(f"{path} is not a valid manifest: {error}. Correct it, or remove it.") from error
    for axis, price in manifest.prices.items():
        if not 0 < price < math.inf:
            raise InputError(f"{path} prices {axis!r} at {price:g}. Give a positive number of dollars.")
    return manifest


def write_manifest(folder: Path, manifest: Manifest) -> None:
    stated = {name: value for name, value in msgspec.structs.asdict(manifest).items() if value}
    files.write_text(folder / MANIFEST_NAME, msgspec.json.format(msgspec.json.encode(stated)).decode() + "\n")
