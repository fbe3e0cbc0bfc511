"""Getting pinned files from the web or a folder. A file appears under its name only once it is verified."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from time import sleep

import httpx

from benchtui.errors import InputError
from benchtui.files import atomic_write
from benchtui.network import RETRY_STATUSES, open_client, retry_after, web_address
from benchtui.sources.fetch.catalog import Pinned

ATTEMPTS = 4
FIRST_WAIT = 1.0  # seconds; doubles with each attempt
LONGEST_WAIT = 120.0
TIMEOUT = 30.0
CHUNK = 1 << 20

#: Told how many bytes of the current file have arrived.
OnBytes = Callable[[int], None]


class Absent(InputError):
    """The origin works, and does not have the file."""


class Mismatch(InputError):
    """What arrived is not the pinned file."""


def is_intact(path: Path, pinned: Pinned) -> bool:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == pinned.sha256
    except OSError:
        return False


def _store(chunks: Iterable[bytes], pinned: Pinned, target: Path, origin: str, on_bytes: OnBytes) -> None:
    digest, size = hashlib.sha256(), 0
    with atomic_write(target) as scratch, scratch.open("wb") as file:
        for chunk in chunks:
            size += len(chunk)
            digest.update(chunk)
            if size > pinned.size:
                break
            file.write(chunk)
            on_bytes(size)
        if digest.hexdigest() != pinned.sha256:
            raise Mismatch(
                f"{origin} fails its checksum, and was not used: it should have {pinned.size:,} bytes and "
                f"SHA-256 {pinned.sha256}. It is damaged or changed, or a proxy answered in its place. "
                "Give --from an unchanged copy."
            )


def copy_file(source: Path, pinned: Pinned, target: Path, on_bytes: OnBytes, origin: str = "") -> None:
    try:
        file = source.open("rb")
    except FileNotFoundError:
        raise Absent(
            f"{source} does not exist. Give --from the folder that holds olmes-audit and mmlu-answers."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}. Give --from a readable copy.") from error
    with file:
        _store(iter(lambda: file.read(CHUNK), b""), pinned, target, origin or str(source), on_bytes)


class FolderOrigin:
    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise InputError(f"--from {path} is not a folder. Give a folder, or an http(s) address.")
        self._path = path

    def get(self, pinned: Pinned, target: Path, on_bytes: OnBytes) -> None:
        copy_file(self._path / pinned.path, pinned, target, on_bytes)

    def close(self) -> None:
        pass


class WebOrigin:
    """A mirror, or with none, each file's own repository."""

    def __init__(self, mirror: str | None) -> None:
        self._mirror = web_address(mirror, "--from") if mirror else None
        self._client: httpx.Client | None = None

    def close(self) -> None:
        if self._client:
            self._client.close()

    def get(self, pinned: Pinned, target: Path, on_bytes: OnBytes) -> None:
        url = httpx.URL(pinned.url) if self._mirror is None else self._in_mirror(self._mirror, pinned)
        shown = str(url.copy_with(userinfo=b"", query=None))
        self._client = self._client or open_client(url, TIMEOUT)
        for attempt in range(1, ATTEMPTS + 1):
            wait = FIRST_WAIT * 2 ** (attempt - 1)
            try:
                with self._client.stream("GET", url, follow_redirects=True) as response:
                    if response.is_success:
                        _store(response.iter_bytes(), pinned, target, shown, on_bytes)
                        return
                problem = f"HTTP {response.status_code}"
                self._refuse_unless_passing(response.status_code, shown)
                wait = retry_after(response) or wait
                if wait > LONGEST_WAIT:
                    raise InputError(
                        f"{shown} answered {problem}, and asks for a wait of {wait:,.0f} s. Try then."
                    )
            except httpx.HTTPError as error:
                problem = str(error) or type(error).__name__
            except Mismatch:
                if attempt == ATTEMPTS:
                    raise
            if attempt < ATTEMPTS:
                sleep(wait)
        raise InputError(
            f"Cannot download {shown} after {ATTEMPTS} tries: {problem.rstrip('.')}. If this machine is "
            "offline, run `benchtui fetch olmes` on another, copy over the downloads folder that it names, "
            "and give that to --from. Behind a proxy, set HTTPS_PROXY. Finished files are kept."
        )

    @staticmethod
    def _in_mirror(mirror: httpx.URL, pinned: Pinned) -> httpx.URL:
        return mirror.copy_with(path=f"{mirror.path.rstrip('/')}/{pinned.path}")

    def _refuse_unless_passing(self, status: int, shown: str) -> None:
        if status in RETRY_STATUSES:
            return
        remedy = "Check the address given to --from." if self._mirror else "Give --from a mirror or a folder."
        # Object stores answer 403 for a file that is not there.
        raise (Absent if status in (403, 404, 410) else InputError)(
            f"{shown} answered HTTP {status}. {remedy}"
        )
