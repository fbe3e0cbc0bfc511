"""Writes that either finish or leave the old file alone."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO

from benchtui.errors import InputError


def user_path(path: str | os.PathLike[str]) -> Path:
    """Expand a leading ~. Unlike `Path.expanduser`, this leaves ~nobody as a name, as a shell does."""
    return Path(os.path.expanduser(path))


@contextmanager
def atomic_write(target: Path) -> Iterator[Path]:
    """Yield a scratch path beside `target`, and move it into place if the block succeeds."""
    if target.exists() and not target.is_file() and not target.is_dir():
        yield target  # a pipe or a device, such as /dev/stdout, must not be replaced
        return
    final = target.resolve()
    scratch = final.with_name(f".{final.name}.{token_hex(4)}.part")
    try:
        scratch.touch()
        yield scratch
        sync(scratch)
        if final.is_file():
            shutil.copymode(final, scratch)
        scratch.replace(final)
    except OSError as error:
        raise unwritable(target, error) from error
    finally:
        if scratch.exists():
            scratch.unlink()


def write_text(target: Path, text: str) -> None:
    with atomic_write(target) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def lock(file: BinaryIO) -> None:
    """Hold an open file until it is closed or the process ends. Raise OSError if another holds it."""
    if sys.platform != "win32":  # where an open file cannot be removed, which serves as well
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def sync(path: Path) -> None:
    with path.open("rb") as written:
        os.fsync(written.fileno())


def unwritable(
    target: object, error: Exception, remedy: str = "Choose a folder that exists, is writable and has room."
) -> InputError:
    cause = getattr(error, "strerror", None) or error
    return InputError(f"Cannot write {target}: {cause}. Nothing was changed. {remedy}")
