"""Putting an edition in its folder: whole or not at all, one freeze at a time, and losing nothing.

The work is done in a hidden folder beside it. The next command mends what a killed freeze left there.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256
from itertools import count
from pathlib import Path

from benchtui import files
from benchtui.edition.folder import MANIFEST, written_files
from benchtui.errors import InputError
from benchtui.store.project import read_project


class Destination:
    """A folder that no other freeze can write to. `reserved` gives one."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._final = folder, folder.resolve()
        self._work = self._final.with_name(f".{self._final.name}.freezing")
        self._new, self._old = self._work / "new", self._work / "old"
        #: Says where the replaced edition's files went, if any may have been edited.
        self.remark = ""

    def write(self, contents: Mapping[str, bytes]) -> None:
        try:
            for name, data in contents.items():
                (path := self._new / name).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
                files.sync(path)
            if self._final.exists():
                for path in (*self._new.rglob("*"), self._new):  # so that what was private stays so
                    with suppress(FileNotFoundError):
                        shutil.copymode(self._final / path.relative_to(self._new), path)
                self._final.rename(self._old)
            self._new.rename(self._final)
        except OSError as error:
            raise files.unwritable(self.folder, error) from error

    def _mend(self) -> None:
        """Put the old edition back if the new one never took its place, and otherwise clear it away."""
        if self._old.exists():
            if self._new.exists():
                with suppress(OSError):  # something else is there by now
                    self._old.rename(self._final)
            else:
                _remove_unchanged(self._old)
        if self._old.exists():
            names = (f"{self._final.name}.edited{f'-{n}' if n > 1 else ''}" for n in count(1))
            kept = next(path for path in map(self._final.with_name, names) if not os.path.lexists(path))
            self._old.rename(kept)
            self.remark = f"The replaced edition had files that may have been edited. They are now in {kept}."
        shutil.rmtree(self._new, ignore_errors=True)

    @contextmanager
    def _held(self) -> Iterator[None]:
        self._work.mkdir(mode=0o700, exist_ok=True)
        with (path := self._work / "lock").open("ab") as held:
            files.lock(held)
            if not (path.exists() and os.path.samestat(os.fstat(held.fileno()), path.stat())):
                raise BlockingIOError  # the other freeze has only just ended
            try:
                self._mend()
                yield
            finally:
                self._mend()
                with suppress(OSError):
                    path.unlink()
                    self._work.rmdir()


@contextmanager
def reserved(folder: Path, overwrite: bool) -> Iterator[Destination]:
    """Take the folder before the work, so that a refusal wastes none, and a second freeze fails."""
    holds_edition(folder)
    destination = Destination(folder)
    try:
        with destination._held():
            if holds_edition(folder) and not overwrite:
                raise InputError(
                    f"{folder} already holds an edition, and was left as it is. Choose another folder, or "
                    "replace it with --force (in Python, overwrite=True)."
                )
            yield destination
    except BlockingIOError:
        raise InputError(f"Another freeze is writing to {folder}. Choose another folder, or wait.") from None
    except OSError as error:
        raise files.unwritable(folder, error) from error


def restore(folder: Path) -> None:
    """Mend what a killed freeze left, if it left anything and is not still running."""
    with suppress(OSError, ValueError):
        if (destination := Destination(folder))._work.exists():
            with destination._held():
                pass


def holds_edition(folder: Path) -> bool:
    """Say whether writing there would replace an edition. Raise if it would disturb anything else."""
    if (project := read_project(folder.parent.parent)) and project.editions == folder.parent:
        with suppress(OSError):  # git keeps no empty folder
            project.editions.mkdir()
    if not os.path.isdir(folder.parent):
        raise InputError(
            f"Cannot write {folder}: there is no folder {folder.parent}. Make it, or choose another."
        )
    restore(folder)
    if not os.path.exists(folder):
        return False
    if not folder.is_dir():
        raise InputError(f"{folder} is a file, and an edition is a folder. Choose another name.")
    if Path.cwd().is_relative_to(folder.resolve()):
        raise InputError("An edition needs a folder of its own, and not the working folder. Give it a name.")
    own = {Path(name) for name in written_files(folder)}
    folders = {parent for name in own for parent in name.parents}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        is_cache = bool(own) and "__pycache__" in name.parts  # left by running the edition's tasks
        if not is_cache and (path.is_symlink() or name not in (folders if path.is_dir() else own)):
            raise InputError(
                f"{folder} holds {name}, which is no part of an edition, so it was left as it is. "
                "Choose a new or empty folder."
            )
    return bool(own)


def _remove_unchanged(folder: Path) -> None:
    """Remove the files that are as freezing wrote them, and the folders that this empties."""
    try:
        written = written_files(folder)
    except InputError:
        return
    # Only names that are found in the folder are used, since the manifest's could lead out of it.
    present = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    for path in sorted(present, key=lambda path: path == folder / MANIFEST):  # which lists the rest
        name = path.relative_to(folder)
        if written.get(name.as_posix()) == sha256(path.read_bytes()).hexdigest():
            path.unlink()
            with suppress(OSError):
                for parent in name.parents:
                    (folder / parent).rmdir()
    with suppress(OSError):
        folder.rmdir()
