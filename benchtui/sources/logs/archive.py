"""Members of a zip file, Zstandard ones too, without unpacking more than the limits allow."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

from benchtui.errors import InputError
from benchtui.sources import limits
from benchtui.sources.logs import jsonio

T = TypeVar("T")

ZSTANDARD = 93  # zipfile reads this method only from Python 3.14
LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and of the extra field
TOO_LARGE = "If it is a real log, convert it to JSON with `inspect log convert`."


class Archive:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path = path
        self._file = file
        self._zip = zipfile.ZipFile(file)
        #: A name that occurs twice stands for its last member.
        self.members = {member.filename: member for member in self._zip.infolist()}
        self._most = limits.expansion_limit(path.stat().st_size)
        self._unpacked = 0

    def load(self, name: str, kind: type[T]) -> T:
        member = self.members[name]
        where = f"{self.path} ({name})"
        # A member is never read past its declared size, so the declaration can be trusted here.
        self._unpacked += member.file_size
        limits.check(self.path, "bytes once unpacked", self._unpacked, self._most, TOO_LARGE)
        limits.check(where, "bytes", member.file_size, limits.MAX_DOCUMENT_BYTES, TOO_LARGE)
        if member.compress_type == ZSTANDARD:
            return jsonio.decode(self._zstandard(member), kind, where)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile(f"{name} uses compression method {member.compress_type}")
        with self._zip.open(member) as stream:
            return jsonio.decode(stream.read(member.file_size), kind, where)

    def _zstandard(self, member: zipfile.ZipInfo) -> bytearray:
        import zstandard

        self._file.seek(member.header_offset)
        self._file.seek(sum(LOCAL_HEADER.unpack(self._file.read(LOCAL_HEADER.size))), 1)
        packed = self._file.read(min(member.compress_size, self.path.stat().st_size))
        data = bytearray()
        try:
            with zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True) as stream:
                while len(data) <= member.file_size and (piece := stream.read(1 << 16)):
                    data += piece
        except zstandard.ZstdError as error:
            raise zipfile.BadZipFile(f"{member.filename}: {error}") from error
        if len(data) != member.file_size or zlib.crc32(data) != member.CRC:
            raise zipfile.BadZipFile(f"{member.filename} fails its checksum")
        return data


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    # zipfile raises RuntimeError for encryption and for versions that it does not know.
    faults = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, RuntimeError, UnicodeError)
    try:
        with path.open("rb") as file:
            yield Archive(path, file)
    except faults as error:
        raise InputError(f"{path} is a damaged archive ({error}). {jsonio.REMEDY}") from error
