"""A project's folder, and the file that lists its sources. See docs/reference/projects.md."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from benchtui.errors import InputError
from benchtui.files import user_path
from benchtui.sources.formats.encoding import read_text

FORMAT = 1
PROJECT_FILE = "benchtui.toml"
#: The source that is named by a word, since it lies in each user's own cache.
FETCHED = "olmes"
#: The options of the form NAME=VALUE, with the names that `open_sources` has for them.
_PAIRED = {"select": "select", "map": "mapping", "recode": "recode"}


class Entry(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A source, with its reading options as they were typed."""

    path: str
    select: tuple[str, ...] = ()
    map: tuple[str, ...] = ()
    recode: tuple[str, ...] = ()
    samples: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for pair in (*self.select, *self.map, *self.recode):
            if "=" not in pair:
                raise ValueError(f"{pair!r} is not in the form NAME=VALUE")

    @classmethod
    def of(cls, path: str, reading: Mapping[str, Any]) -> "Entry":
        paired = {
            option: tuple(f"{key}={value}" for key, value in reading.get(name, {}).items())
            for option, name in _PAIRED.items()
        }
        return cls(path, **paired, samples=reading.get("samples"), encoding=reading.get("encoding"))

    def reading(self) -> dict[str, Any]:
        paired = {
            name: dict(pair.split("=", 1) for pair in getattr(self, option))
            for option, name in _PAIRED.items()
        }
        return {**paired, "samples": self.samples, "encoding": self.encoding}


class _Contents(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    name: str
    sources: tuple[Entry, ...]


class Project(msgspec.Struct, frozen=True):
    folder: Path
    name: str
    entries: tuple[Entry, ...]

    @property
    def file(self) -> Path:
        return self.folder / PROJECT_FILE

    @property
    def db(self) -> Path:
        return self.folder / "audit.db"

    @property
    def editions(self) -> Path:
        return self.folder / "editions"

    def numbered_editions(self) -> dict[int, Path]:
        return {int(path.name[1:]): path for path in self.editions.glob("v*") if path.name[1:].isdecimal()}

    def next_edition(self) -> Path:
        return self.editions / f"v{max(self.numbered_editions(), default=0) + 1}"

    def source(self, entry: Entry) -> Path | str:
        return FETCHED if entry.path == FETCHED else self.folder / os.path.expanduser(entry.path)


def entries_text(entries: Sequence[Entry]) -> str:
    """Write entries so that they can be appended, which keeps the user's comments."""
    return "".join(f"\n[[sources]]\n{tomli_w.dumps(msgspec.to_builtins(entry))}" for entry in entries)


def project_text(project: Project) -> str:
    return tomli_w.dumps({"format": FORMAT, "name": project.name}) + entries_text(project.entries)


def read_project(source: object) -> Project | None:
    """Read the project that a source names, by its folder or its file. None means that it is no project."""
    if not isinstance(source, str | os.PathLike) or source in ("", "-", FETCHED):
        return None
    path = user_path(source)
    file = path if path.name == PROJECT_FILE else path / PROJECT_FILE
    if not os.path.isfile(file):
        return None
    try:
        data = tomllib.loads(read_text(file))
        if isinstance(version := data.get("format"), int) and version > FORMAT:
            raise InputError(
                f"{file} has format {version}, and this benchtui reads up to {FORMAT}. Upgrade benchtui."
            )
        contents = msgspec.convert(data, _Contents)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise InputError(
            f"{file} cannot be read: {error}. It needs format, name, and a [[sources]] table with a path "
            "for each source."
        ) from None
    if not contents.sources:
        raise InputError(f"{file} lists no source. Add a [[sources]] table with a path.")
    return Project(file.parent, contents.name, contents.sources)


def project_holding(source: str) -> Project | None:
    """Find the project in whose folder a source lies, if that project lists it."""
    path = Path(source)
    for project in filter(None, map(read_project, path.parents if path.is_absolute() else ())):
        if any(path.is_relative_to(Path(project.source(entry)).resolve()) for entry in project.entries):
            return project
    return None
