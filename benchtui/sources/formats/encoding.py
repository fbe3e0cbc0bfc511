"""Bytes to text, whatever the compression, encoding and line ends."""

import codecs
import gzip
import zlib
from collections.abc import Callable
from pathlib import Path

from benchtui import progress
from benchtui.errors import InputError
from benchtui.sources import limits

_GZIP = b"\x1f\x8b"
_BLOCK = 8 << 20
_MARKS = (  # UTF-32 first: its little-endian mark starts with UTF-16's
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_bytes(
    path: Path, most: int | None = None, check: Callable[[bytes, int], None] = lambda block, total: None
) -> bytes:
    """The content of a file or a pipe, unpacked if it is gzip.

    A long file is not held until it has passed: `check` gets each block, and the bytes so far.
    """
    most = most or limits.MAX_TEXT_BYTES
    remedy = "Save it as Parquet, or split it."
    try:
        size = path.stat().st_size
        limits.check(path, "bytes", size, most, remedy)
        with path.open("rb") as file:
            packed = file.peek(2).startswith(_GZIP)
            if 0 < size <= limits.HELD_UNCHECKED and not packed:
                return file.read()
            stream = gzip.GzipFile(fileobj=file) if packed else file
            allowed = limits.expansion_limit(size, most) if size else most
            blocks, total = [], 0
            while block := stream.read(_BLOCK):
                total += len(block)
                limits.check(path, "bytes once unpacked", total, allowed, remedy)
                check(block, total)
                progress.report(f"Reading {path.name}")
                blocks.append(block)
                if size and total > limits.HELD_UNCHECKED:  # a pipe has no size, and cannot be read twice
                    blocks.clear()
            if sum(map(len, blocks)) == total:
                return b"".join(blocks)
            stream.seek(0)
            return stream.read(total)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Copy or compress it again.") from error
    except OSError as error:
        raise unreadable(path, error) from error


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot read {path}: {error.strerror or error}. Check the path and its permissions.")


def to_utf8(data: bytes, path: Path) -> tuple[bytes, str]:
    """The same text as UTF-8 with no byte-order mark, and the name of the encoding it was in."""
    encoding = _wide_encoding(data)
    if encoding is None:
        data = data.removeprefix(codecs.BOM_UTF8)
        if b"\0" in data[:4096]:
            line = data.count(b"\n", 0, data.find(b"\0")) + 1
            raise InputError(
                f"{path} is not text: line {line} has a NUL. Save it as CSV, JSON Lines, Parquet or xlsx."
            )
        if data.isascii() or (fault := _first_fault(data)) is None:
            return data, "utf-8"
        if not data[:fault].isascii():
            line = data.count(b"\n", 0, fault) + 1
            raise InputError(f"{path}, line {line}: the file mixes encodings. Save all of it as UTF-8.")
        encoding = "windows-1252"
    try:
        return data.decode(encoding).encode(), encoding
    except UnicodeError as error:
        raise InputError(f"{path} is not valid UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.") from error


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[0:200:2], data[1:200:2]
    for zeros, letters, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > len(zeros) * 0.7 and 0 not in letters:
            return encoding
    return None


def _first_fault(data: bytes) -> int | None:
    """Where the bytes stop being UTF-8. Block by block, so that no second copy is held."""
    start = 0
    while start < len(data):
        try:
            start += codecs.utf_8_decode(data[start : start + _BLOCK], None, start + _BLOCK >= len(data))[1]
        except UnicodeDecodeError as error:
            return start + error.start
    return None


def read_text(path: Path | str) -> str:
    """A text file as people save them: any BOM, UTF-16, Windows-1252 or gzip. Lines end in a newline."""
    path = Path(path)
    data, _ = to_utf8(read_bytes(path, limits.MAX_DOCUMENT_BYTES), path)
    return data.decode().replace("\r\n", "\n").replace("\r", "\n")
