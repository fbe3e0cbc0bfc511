"""From the sources that a user names to the files to read."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from benchtui.dataset import SourceNote
from benchtui.errors import InputError, suggest
from benchtui.sources.formats.detect import SUFFIXES, suffix_of
from benchtui.sources.formats.encoding import unreadable
from benchtui.sources.formats.raw_table import Unrecognised
from benchtui.sources.manifest import MANIFEST_NAME, Manifest, read_manifest
from benchtui.sources.tables import release
from benchtui.sources.tables.recognise import IMPORT_REMEDY

_PACKAGE = Path(__file__).resolve().parents[1]
EXAMPLE_FOLDERS = (_PACKAGE / "_example", _PACKAGE.parent / "data" / "example")


@dataclass(frozen=True)
class Found:
    path: Path
    source: Path
    #: That of the file's folder, whether or not the folder itself was named.
    manifest: Manifest | None

    @property
    def named(self) -> bool:
        return self.path == self.source


def resolve(sources: Sequence[str | Path]) -> list[Path]:
    """The paths that the sources stand for. None at all stands for the built-in example."""
    paths = [_resolved(source) for source in sources] or [_example()]
    return list({path.resolve(): path for path in paths}.values())


def _resolved(source: str | Path) -> Path:
    if source == "olmes":
        from benchtui.sources.fetch import cached_olmes

        return cached_olmes()
    if source == "":
        raise InputError("One of the sources is an empty string. Give a file or a folder.")
    path = Path(os.path.expanduser(source))
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{source} does not exist. {_nearest(path)}") from None
    except OSError as error:
        raise unreadable(path, error) from error
    return path


def _nearest(path: Path) -> str:
    try:
        hint = suggest(path.name, islice(os.listdir(path.parent), 2000))
    except OSError:
        hint = ""
    return hint if hint.startswith("Did you mean") else "Check the path: a source is a file or a folder."


def _example() -> Path:
    for folder in EXAMPLE_FOLDERS:
        if (folder / MANIFEST_NAME).is_file():
            return folder
    raise InputError("The built-in example is missing. Reinstall benchtui, or name a source.")


def find_files(sources: Sequence[Path]) -> tuple[list[Found], list[SourceNote]]:
    """Each file once, and notes on what the folders hold besides."""
    found: dict[Path, Found] = {}
    notes: list[SourceNote] = []
    for source in sources:
        if source.name == MANIFEST_NAME:
            raise InputError(f"{source} describes a folder. Open the folder itself: {source.parent}")
        is_folder = source.is_dir()
        manifest = read_manifest(source if is_folder else source.parent)
        for path in _in_folder(source, manifest.ignore if manifest else (), notes) if is_folder else [source]:
            found.setdefault(path.resolve(), Found(path, source, manifest))
    read = {str(file.path) for file in found.values()}
    return list(found.values()), [note for note in notes if note.path not in read]


def _in_folder(
    folder: Path, ignore: Sequence[str], notes: list[SourceNote], top: bool = True
) -> Iterator[Path]:
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise unreadable(folder, error) from error
    for name in names:
        path = folder / name
        if name in (MANIFEST_NAME, *ignore) or name.startswith((".", "~$")):
            continue
        if path.is_dir() and top and name in release.SUBFOLDERS:
            yield from _in_folder(path, ignore, notes, top=False)
        elif path.is_dir():
            notes.append(SourceNote(str(path), "skipped", "a subfolder; name it as a source to read it"))
        elif name == release.GROUPS_FILE and folder.name in release.SUBFOLDERS:
            notes.append(SourceNote(str(path), "read", "the held-out items' groups"))
        elif suffix_of(path) not in SUFFIXES:
            notes.append(SourceNote(str(path), "skipped", "not a CSV, TSV, xlsx, JSON or Parquet file"))
        elif path.is_file() or not path.exists():  # a broken link is reported when it is read
            yield path


def _is_log(path: Path) -> bool:
    from benchtui.sources.logs import find as logs

    try:
        return path.is_file() and logs.find_reader(logs.Found(path, path.parent)) is not None
    except InputError:
        return False


def not_a_table(path: Path, error: Unrecognised) -> InputError:
    """The error for a file that the user named, with a better remedy if it is a log."""
    return Unrecognised(path, "a harness's log", IMPORT_REMEDY) if _is_log(path) else error


def nothing_in(source: Path, notes: Sequence[SourceNote]) -> InputError:
    """Why a folder gave no table."""
    inside = (Path(folder, name) for folder, _, names in os.walk(source) for name in names)
    if any(map(_is_log, islice(inside, 200))):
        return InputError(f"{source} holds a harness's logs, not tables. {IMPORT_REMEDY}")
    own = [f"{Path(note.path).name} is {note.detail}" for note in notes if source in Path(note.path).parents]
    why = f" {'; '.join(own[:4])}." if own else ""
    return InputError(
        f"{source} holds no table that benchtui can read.{why} A table needs an item column; "
        "name yours with --map item=COLUMN."
    )
