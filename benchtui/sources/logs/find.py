"""Finds the files under the paths given, and tells each one's harness from its content."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from benchtui import progress
from benchtui.errors import InputError
from benchtui.sources.logs import jsonio
from benchtui.sources.logs.harnesses import every_eval_ever, helm, inspect_ai, lighteval, lm_eval, olmes
from benchtui.sources.logs.model import Context, Log, plain_name
from benchtui.sources.manifest import MANIFEST_NAME

Reader = Callable[[Path, Context], Iterator[Log]]

HARNESSES = ", ".join(m.HARNESS for m in (lm_eval, olmes, inspect_ai, helm, lighteval, every_eval_ever))
SMALL_FILE = 1 << 20  # an unknown JSON file below this size is parsed, in case it is a damaged log
#: Keys of the results files that a harness writes even when it was not asked for item-level logs.
SUMMARIES = ({"results", "configs"}, {"results", "config_general"})
#: Keys of the other files that go with a log. The log's reader opens those that it needs.
COMPANIONS = (
    {"task_name", "model_config"},
    {"all_primary_scores"},
    {"request_type"},
    {"doc", "requests"},
    {"adapter_spec"},
    {"name", "count"},
    {"name", "instances"},
    {"name", "definition_path"},
    {"input", "references"},
    {"instance_id", "predicted_text"},
    {"instance_id", "request"},
    {"evaluation_results"},
)
#: Names that harnesses give their logs. Such a file is broken, not foreign, if it cannot be told.
_LOG_NAME = re.compile(
    r"samples_.*\.jsonl?|.*(-predictions|_samples)\.jsonl|per_instance_stats\.json|.*\.eval|details_.*\.parquet"
)


def _companion(path: Path, context: Context) -> Iterator[Log]:
    return iter(())


def _summary(path: Path, context: Context) -> Iterator[Log]:
    context.summaries.append(path)
    return iter(())


_JSON_READERS: list[tuple[set[str], Reader]] = [
    *((keys, _summary) for keys in SUMMARIES),
    *((keys, _companion) for keys in COMPANIONS),
    *((keys, m.read) for m in (lm_eval, olmes, inspect_ai, helm, every_eval_ever) for keys in m.SIGNATURES),
]


@dataclass(frozen=True)
class Found:
    path: Path
    #: The folder that run ids are relative to.
    base: Path


def find_files(given: Sequence[Path], output: Path) -> list[Found]:
    for path in given:
        if not path.exists():
            raise InputError(f"{path} does not exist. Give the files or folders that the harness wrote.")
    paths = [Path(os.path.abspath(path)) for path in given]
    bases = _bases({path if path.is_dir() else path.parent for path in paths})
    found: dict[Path, Found] = {}
    for root in paths:
        for path in _walk(root, output.resolve()) if root.is_dir() else [root]:
            base = bases[root if root.is_dir() else root.parent]
            found.setdefault(path.resolve(), Found(path, base))
    return sorted(found.values(), key=lambda each: each.path)


def _bases(folders: set[Path]) -> dict[Path, Path]:
    """One folder is its own base. Several keep as much of their paths as tells them apart."""
    depth = dict.fromkeys(folders, 0)
    while True:
        tails = {folder: folder.parts[len(folder.parts) - kept :] for folder, kept in depth.items()}
        counts = Counter(tails.values())
        alike = [
            folder
            for folder, tail in tails.items()
            if counts[tail] > 1 and depth[folder] < len(folder.parents)
        ]
        if not alike:
            return {folder: [folder, *folder.parents][kept] for folder, kept in depth.items()}
        for folder in alike:
            depth[folder] += 1


def _walk(root: Path, output: Path) -> Iterator[Path]:
    unlisted: list[OSError] = []
    visited = {output} - {root.resolve()}
    for folder, folders, names in os.walk(root, onerror=unlisted.append, followlinks=True):
        progress.report("Looking for logs", len(visited))
        real = Path(folder).resolve()
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(folder, name) for name in sorted(names) if name[0] != "." and name != MANIFEST_NAME)
        yield from (path for path in paths if path.is_file() or not path.exists())
    yield from (Path(error.filename) for error in unlisted)  # to be named as unreadable


def find_reader(found: Found) -> Reader | None:
    """The reader of a log or of a log's companion, and None for any other file."""
    path = found.path
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the file.") from error
    expected = bool(_LOG_NAME.fullmatch(plain_name(path)))
    reader: Reader | None
    if magic == b"PK\x03\x04":
        reader = inspect_ai.read_archive if expected or _opens_like_inspect(path) else None
    elif magic == b"PAR1":
        reader = _match(lighteval.columns(path), [(keys, lighteval.read) for keys in lighteval.SIGNATURES])
    else:
        reader = _match(jsonio.first_keys(path), _JSON_READERS)
    if reader is None and not expected and plain_name(path).endswith(".jsonl"):
        next(jsonio.records(path, object), None)  # raises if it is not even JSON
    if (
        reader is None
        and not expected
        and plain_name(path).endswith(".json")
        and path.stat().st_size < SMALL_FILE
    ):
        jsonio.document(path, msgspec.Raw)
    if reader is None and expected:
        cause = "is named like a log, but is not laid out like one" if magic else "is empty"
        raise InputError(f"{path} {cause}. {jsonio.REMEDY}")
    return reader


def _opens_like_inspect(path: Path) -> bool:
    with path.open("rb") as file:
        first_member = file.read(64)[30:]
    return first_member.startswith((b"_journal/", b"header.json", b"samples/", b"summaries.json"))


def _match(keys: Iterable[str], readers: list[tuple[set[str], Reader]]) -> Reader | None:
    seen = set()
    for key in keys:
        seen.add(key)
        for wanted, reader in readers:
            if key in wanted and wanted <= seen:
                return reader
    return None
