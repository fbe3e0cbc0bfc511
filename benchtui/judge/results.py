"""The judge's output: JSON Lines, one result a line, appended as each arrives."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from benchtui.errors import InputError
from benchtui.judge.prompt import Question
from benchtui.sources.limits import MAX_LINE_BYTES

FORMAT = 1
_LINE_START = b'{"format":'


class Result(msgspec.Struct, frozen=True, kw_only=True):
    task: str
    item: str
    perspective: str = ""
    rater: str
    #: The values of the question's `answer_keys`. It is empty if the call failed.
    answer: dict[str, Any] = {}
    ok: bool
    error: str | None = None
    model: str
    prompt_version: int
    text_hash: str

    def line(self, question: Question) -> bytes:
        fields: dict[str, Any] = {"format": FORMAT, "task": self.task, "item": self.item}
        fields |= {"perspective": self.perspective} if self.perspective else {}
        fields |= {question.rater_key: self.rater}
        fields |= {key: self.answer.get(key) for key in question.answer_keys}
        fields |= {"labelled_by": "model"}
        fields |= {key: getattr(self, key) for key in ("ok", "error", "model", "prompt_version", "text_hash")}
        return msgspec.json.encode(fields) + b"\n"


class _Version(msgspec.Struct):
    format: int = FORMAT


class Saved(msgspec.Struct, frozen=True):
    results: list[Result]
    #: Bytes up to the end of the last whole result. What follows was cut off by a crash.
    intact: int


def read_results(path: Path, question: Question) -> Saved:
    """What an earlier run left. A file that is not the judge's is refused, so that it is never written."""
    results, intact = [], 0
    if not path.exists():
        return Saved([], 0)
    if not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Give -o a file such as {question.noun}s.jsonl.")
    try:
        with path.open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
                if content := line.removeprefix(b"\xef\xbb\xbf").strip():
                    try:
                        results.append(_decode(content, path, question))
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


def _decode(line: bytes, path: Path, question: Question) -> Result:
    if (version := msgspec.json.decode(line, type=_Version).format) > FORMAT:
        raise InputError(f"{path} has format {version}, and this benchtui reads up to {FORMAT}. Upgrade it.")
    fields = msgspec.json.decode(line)
    if "prompt_version" in fields and question.answer_keys[0] not in fields:
        raise InputError(
            f"{path} holds answers to another question, not {question.noun}s. Give -o another file."
        )
    answer = {key: fields.get(key) for key in question.answer_keys}
    return msgspec.convert(fields | {"rater": fields.get(question.rater_key), "answer": answer}, Result)


def _is_cut_off(line: bytes) -> bool:
    start = line.rstrip(b"\0")[: len(_LINE_START)]  # a file system may pad a lost write with zeros
    return not line.endswith(b"\n") and len(line) < MAX_LINE_BYTES and _LINE_START.startswith(start)


class ResultLog:
    """An open results file, which threads can share."""

    def __init__(self, path: Path, file: BinaryIO, question: Question) -> None:
        self._path, self._file, self._question = path, file, question
        self._lock = threading.Lock()
        self.saved = read_results(path, question)
        self._end = self.saved.intact

    def append(self, result: Result) -> None:
        line = result.line(self._question)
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
def open_log(path: Path, question: Question) -> Iterator[ResultLog]:
    created = not path.exists()
    if not created and not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Give -o a file such as {question.noun}s.jsonl.")
    try:
        file = path.open("a+b", buffering=0)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Choose a folder that exists and is writable."
        ) from error
    with file:
        _claim(file, path)
        try:
            yield ResultLog(path, file, question)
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
