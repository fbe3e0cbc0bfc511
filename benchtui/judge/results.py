"""The judge's output: JSON Lines, one result a line, appended as each arrives."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from benchtui.errors import InputError
from benchtui.sources.limits import MAX_LINE_BYTES

FORMAT = 1
_LINE_START = b'{"format":'


class Result(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    task: str
    item: str
    perspective: str
    rater: str
    ranked_gwa_ids: tuple[str, ...] | None = None
    rationale: str | None = None
    labelled_by: str = "model"
    ok: bool
    error: str | None = None
    model: str
    prompt_version: int
    text_hash: str


class _Version(msgspec.Struct):
    format: int = FORMAT


class Saved(msgspec.Struct, frozen=True):
    results: list[Result]
    #: Bytes up to the end of the last whole result. What follows was cut off by a crash.
    intact: int


def read_results(path: Path) -> Saved:
    """What an earlier run left. A file that is not the judge's is refused, so that it is never written."""
    results, intact = [], 0
    if not path.exists():
        return Saved([], 0)
    if not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Give -o a file such as rankings.jsonl.")
    try:
        with path.open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
                if content := line.removeprefix(b"\xef\xbb\xbf").strip():
                    try:
                        results.append(_decode(content, path))
                    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                        if _is_cut_off(line):
                            break
                        raise InputError(
                            f"{path}, line {number}, is not a result of `benchtui judge` ({error}). The file "
                            "was left alone. Give -o another file, or delete that line if it is damaged."
                        ) from error
                intact += len(line)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give -o a file you can use.") from error
    return Saved(results, intact)


def _decode(line: bytes, path: Path) -> Result:
    if (version := msgspec.json.decode(line, type=_Version).format) > FORMAT:
        raise InputError(f"{path} has format {version}, and this benchtui reads up to {FORMAT}. Upgrade it.")
    return msgspec.json.decode(line, type=Result)


def _is_cut_off(line: bytes) -> bool:
    start = line.rstrip(b"\0")[: len(_LINE_START)]  # a file system may pad a lost write with zeros
    return not line.endswith(b"\n") and len(line) < MAX_LINE_BYTES and _LINE_START.startswith(start)


class ResultLog:
    """An open results file, which threads can share."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file = path, file
        self._lock = threading.Lock()
        self.saved = read_results(path)
        self._end = self.saved.intact

    def append(self, result: Result) -> None:
        line = msgspec.json.encode(result) + b"\n"
        with self._lock:
            try:
                if os.fstat(self._file.fileno()).st_size > self._end:
                    self._file.truncate(self._end)
                if self._end:
                    self._file.seek(self._end - 1)
                    line = line if self._file.read(1) == b"\n" else b"\n" + line
                written = 0
                while written < len(line):
                    written += self._file.write(line[written:])
                os.fsync(self._file.fileno())
            except OSError as error:
                raise InputError(
                    f"Cannot write {self._path}: {error.strerror}. Earlier results are kept. Make room, "
                    "and run the same command to go on."
                ) from error
            self._end += len(line)


@contextmanager
def open_log(path: Path) -> Iterator[ResultLog]:
    created = not path.exists()
    if not created and not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Give -o a file such as rankings.jsonl.")
    try:
        file = path.open("a+b", buffering=0)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Choose a folder that exists and is writable."
        ) from error
    with file:
        _claim(file, path)
        try:
            yield ResultLog(path, file)
        finally:
            if created and os.fstat(file.fileno()).st_size == 0:
                with suppress(OSError):
                    path.unlink()


def _claim(file: BinaryIO, path: Path) -> None:
    """Keep a second run off the file, since both would pay for the same items."""
    if sys.platform == "win32":
        return
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(
            f"Another `benchtui judge` is writing {path}. Wait for it, or give -o another file."
        ) from None
    except OSError:
        pass  # some network file systems have no locks
