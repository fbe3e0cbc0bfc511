"""A fingerprint of the data's content, the decisions and the policy, but not of paths or their order."""

import json
from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import Any

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.welfare import judges_in_use
from benchtui.audit.revised import corrections, scores
from benchtui.audit.scope import computed_in_condition, excluded
from benchtui.benchmark.dataset import KEY, Floats, Panel, Scores
from benchtui.policy.file import to_dict
from benchtui.progress import report
from benchtui.version import __version__

FORMAT = 1  # of the JSON results
DIGITS = 16
_SLICE = 100_000
_BLOCK_CELLS = 2_000_000
Words = NDArray[np.uint64]


def fingerprint(audit: AuditContext) -> str:
    """Equal fingerprints give equal weights and ranks, in one version of benchtui."""
    return _digest([data_digests(audit), policy_data(audit)])


def stamp(audit: AuditContext) -> dict[str, Any]:
    """Gives the keys that every JSON result starts with, and that `benchtui diff` compares first."""
    dataset, board = audit.dataset, audit.dataset.scores
    return {
        "format": FORMAT,
        "name": dataset.about.name,
        "simulated": dataset.about.simulated,
        "fingerprint": fingerprint(audit),
        "provenance": {
            "version": __version__,
            "items": dataset.items.height,
            "models": len(board.models) if board else 0,
            "selected": dict(dataset.selected),
            "data": data_digests(audit),
            "decisions": {
                "corrected": len(audit.decisions.corrections),
                "excluded": len(audit.decisions.excluded),
            },
            "policy": policy_data(audit),
        },
    }


@derived
def policy_data(audit: AuditContext) -> dict[str, Any]:
    """Gives the whole policy, seed included, as plain data."""
    return to_dict(audit.policy.replace())


def data_digests(audit: AuditContext) -> dict[str, str]:
    """Digests each part of the dataset, so that a comparison can name the one that changed."""
    parts = dict(_content_digests(audit))
    if raters := _rater_digests(audit):
        parts["activity rankings"] = _digest(sorted(raters.values()))
        parts["judges in use"] = _digest([raters.get(name) for name in judges_in_use(audit)])
    # Responses can be too large to read through, so they count by what they do to scores and exclusions.
    if (corrections(audit) or audit.policy.ungraded != "source") and (rescored := scores(audit)):
        parts["rescored scores"] = _digest(_scores(rescored))
    if audit.decisions.corrections:
        parts["corrections"] = _hash(
            [
                msgspec.json.encode(
                    msgspec.to_builtins(dict(audit.decisions.corrections), str_keys=True), order="sorted"
                )
            ]
        )
    if computed_in_condition(audit) or audit.decisions.excluded:
        parts["excluded items"] = _hash([np.packbits(excluded(audit)).tobytes()])
    return parts


@derived
def _rater_digests(audit: AuditContext) -> dict[str, str]:
    """Digests each rater's rankings, without the name: a file with no rater column lends its own."""
    if (rankings := audit.dataset.rankings) is None:
        return {}
    ordered = rankings.with_columns(pl.col("perspective").cast(pl.String)).sort("row", *KEY, "perspective")
    by_rater = ordered.partition_by("rater", as_dict=True, include_key=False)
    return {str(rater): _frame(frame) for (rater,), frame in by_rater.items()}


@derived
def _content_digests(audit: AuditContext) -> dict[str, str]:
    dataset, about = audit.dataset, audit.dataset.about
    parts = {"item ids": _frame(dataset.items.select(KEY))}
    for name in sorted(set(dataset.items.columns) - set(KEY)):
        parts[f"column {name}"] = _frame(dataset.items.select(name))
    if dataset.scores:
        parts.update(_scores(dataset.scores))
    for variant in sorted(dataset.activities):
        parts[f"activity scores by {variant}"] = _frame(dataset.activities[variant].sort("id"))
    if dataset.stated_welfare is not None:
        parts["stated welfare"] = _frame(dataset.stated_welfare.sort("level", "name"))
    for name, panel in (("seed panel", dataset.seed_panel), ("effort panel", dataset.effort_panel)):
        if panel:
            parts[name] = _panel(panel)
    parts["source settings"] = _digest([about.simulated, dict(about.prices), about.checkpoints])
    return parts


def _digest(value: object) -> str:
    return _hash([json.dumps(value, sort_keys=True).encode()])


def _hash(chunks: Iterable[bytes]) -> str:
    running = sha256()
    for chunk in chunks:
        running.update(len(chunk).to_bytes(8, "little"))
        running.update(chunk)
    return running.hexdigest()[:DIGITS]


def _numbers(values: NDArray[Any]) -> bytes:
    """Equal numbers give equal bytes, whatever their type, the sign of a zero or the bits of a NaN."""
    floats: NDArray[Any] = values.astype("<f8") + 0.0
    floats[np.isnan(floats)] = np.nan
    return floats.tobytes()


def _column(series: pl.Series) -> Iterator[bytes]:
    # Polars' own hashes change between its versions.
    if series.dtype.is_numeric() or series.dtype == pl.Boolean:
        yield _numbers(series.cast(pl.Float64).to_numpy())
    elif isinstance(series.dtype, pl.List):
        yield from _column(series.list.len())
        yield from _column(series.filter(series.list.len() > 0).explode())
    elif series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Object, pl.Duration):
        yield json.dumps(series.to_list(), default=str).encode()
    else:
        text = series.cast(pl.String)
        yield from _column(text.str.len_bytes())
        yield text.str.join("").item().encode()


def _frame(frame: pl.DataFrame) -> str:
    def chunks() -> Iterator[bytes]:
        for name in sorted(frame.columns):
            yield name.encode()
            for start in range(0, frame.height, _SLICE):
                report("Fingerprinting the data")
                yield from _column(frame[name].slice(start, _SLICE))

    return _hash(chunks())


def _by_model(board: Scores) -> Iterator[tuple[str, Floats]]:
    """Copies columns out in blocks, since one at a time would miss the processor's cache on every row."""
    step = max(1, min(64, _BLOCK_CELLS // max(len(board.rows), 1)))
    for start in range(0, len(board.models), step):
        report("Fingerprinting the data")
        columns = np.ascontiguousarray(board.values[:, start : start + step]).T.copy()
        yield from zip(board.models[start : start + step], columns, strict=True)


def _scores(board: Scores) -> dict[str, str]:
    rows, parts = _numbers(board.rows), {}
    for model, values in _by_model(board):
        known = ~np.isnan(values)  # a model's digest does not change with the items that others have
        own_rows = rows if known.all() else _numbers(board.rows[known])
        # A protocol's source is often just the file's name.
        facts = {name: fact for name, fact in board.protocols.get(model, {}).items() if name != "source"}
        protocol = json.dumps([facts, board.per_item], sort_keys=True)
        parts[f"scores of {model}"] = _hash([own_rows, _numbers(values[known]), protocol.encode()])
    parts = dict(sorted(parts.items()))
    for name in sorted(board.variants):
        parts[f"score variant {name}"] = _digest(_scores(board.variants[name]))
    return parts


def _panel(panel: Panel) -> str:
    """Sums the rows' hashes, which needs neither their order nor the whole panel in memory."""
    total, count = 0, 0
    for batch in panel.frame.collect_batches():
        report("Fingerprinting the data")
        rows = np.zeros(batch.height, np.uint64)
        for name in sorted(batch.columns):
            rows = _mix(rows ^ _words(batch[name]))
        total, count = (total + int(rows.sum())) % 2**64, count + batch.height
    return _digest([total, count, panel.repeat])


def _words(series: pl.Series) -> Words:
    if series.dtype.is_numeric():
        return np.frombuffer(_numbers(series.to_numpy()), "<u8")
    if not isinstance(series.dtype, pl.Enum):
        series = series.cast(pl.String)
        series = series.cast(pl.Enum(series.unique()))
    assert isinstance(series.dtype, pl.Enum)
    hashes = np.array([int(_hash([name.encode()]), 16) for name in series.dtype.categories], np.uint64)
    words: Words = hashes[series.to_physical().to_numpy()]
    return words


def _mix(words: Words) -> Words:
    """The SplitMix64 step (Steele, Lea and Flood, 2014)."""
    words = words + np.uint64(0x9E3779B97F4A7C15)
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))
