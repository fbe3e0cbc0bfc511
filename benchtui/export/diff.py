"""Two saved results compared: first their data and policy, then what came of them."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from benchtui.audit.fingerprint import FORMAT
from benchtui.errors import InputError
from benchtui.policy.file import from_dict, to_dict
from benchtui.sources.formats.encoding import read_text

Record = Mapping[str, Any]
#: By model, its rank and score.
Standings = Mapping[str, tuple[int | None, float | None]]
_REMEDY = "Save one with `benchtui ranks -o FILE.json` or `benchtui audit -o FILE.json`."
#: Keys that are compared on their own, or that only repeat another.
_APART = {"format", "name", "fingerprint", "provenance", "warnings", "claim", "not_covered"}
_LEADERBOARD = {"models", "reversals", "gates"}


class _Provenance(msgspec.Struct):
    version: str
    items: int
    models: int
    data: dict[str, str]
    policy: dict[str, Any]
    selected: dict[str, str] = {}

    def parts(self) -> Record:
        selected = {f"--select {name}": value for name, value in self.selected.items()}
        return {"items": self.items, "models": self.models, **selected, **self.data}


class _Model(msgspec.Struct):
    model: str
    weighted: float | None
    rank_weighted: int | None


class _Reversal(msgspec.Struct):
    ahead_uniform: str
    ahead_weighted: str
    verdict: str


class _Gate(msgspec.Struct):
    gate: str
    model: str
    status: str


class _Result(msgspec.Struct):
    fingerprint: str
    simulated: bool
    provenance: _Provenance
    warnings: list[str] = []


class _Ranks(msgspec.Struct):
    models: list[_Model]
    reversals: list[_Reversal]
    gates: list[_Gate]

    def standings(self) -> Standings:
        return {each.model: (each.rank_weighted, each.weighted) for each in self.models}

    def statuses(self) -> Record:
        return {f"{each.gate}: {each.model}": each.status for each in self.gates}

    def verdicts(self) -> Record:
        return {f"{each.ahead_weighted} passes {each.ahead_uniform}": each.verdict for each in self.reversals}


class Change(NamedTuple):
    key: str
    old: Any  # None where there is no value
    new: Any


class ModelChange(NamedTuple):
    model: str
    old_rank: int | None
    new_rank: int | None
    old_score: float | None
    new_score: float | None

    @property
    def change(self) -> float | None:
        return None if self.old_score is None or self.new_score is None else self.new_score - self.old_score


@dataclass(frozen=True)
class ResultDiff:
    fingerprints: tuple[str, str]
    simulated: tuple[bool, bool]
    versions: tuple[str, str]
    data: list[Change]
    policy: list[Change]
    models: list[ModelChange]
    gates: list[Change]
    reversals: list[Change]
    warnings: list[Change]
    values: list[Change]  # every other one that differs
    not_compared: list[str]  # the tables that only one of the two holds

    def as_data(self) -> dict[str, Any]:
        def plain(value: Any) -> Any:
            if isinstance(value, list):
                return [each if isinstance(each, str) else each._asdict() for each in value]
            return dict(zip(("old", "new"), value, strict=True))

        return {"format": FORMAT, **{name: plain(value) for name, value in vars(self).items()}}


def diff_results(old_path: Path, new_path: Path, encoding: str | None = None) -> ResultDiff:
    old, old_head, old_ranks = _read(old_path, encoding)
    new, new_head, new_ranks = _read(new_path, encoding)
    if (old_ranks is None) != (new_ranks is None):
        ranks, audit = (old_path, new_path) if old_ranks else (new_path, old_path)
        raise InputError(f"{ranks} is a result of ranks, and {audit} of audit. Give two of one command.")
    before, after = old_ranks or _Ranks([], [], []), new_ranks or _Ranks([], [], [])
    shared = [key for key in old if key in new and key not in _APART]
    return ResultDiff(
        fingerprints=(old_head.fingerprint, new_head.fingerprint),
        simulated=(old_head.simulated, new_head.simulated),
        versions=(old_head.provenance.version, new_head.provenance.version),
        data=_keyed(old_head.provenance.parts(), new_head.provenance.parts()),
        policy=list(value_changes("", _settings(old_head), _settings(new_head), exact=True)),
        models=list(model_changes(before.standings(), after.standings())),
        gates=_keyed(before.statuses(), after.statuses()),
        reversals=_keyed(before.verdicts(), after.verdicts()),
        warnings=_keyed(*(dict.fromkeys(head.warnings, True) for head in (old_head, new_head))),
        # A leaderboard's other columns come last: they mostly follow from what is listed above.
        values=[
            change
            for key in sorted(shared, key=_LEADERBOARD.__contains__)
            for change in value_changes(key, old[key], new[key])
        ],
        not_compared=sorted(old.keys() ^ new.keys()),
    )


def _read(path: Path, encoding: str | None) -> tuple[Record, _Result, _Ranks | None]:
    if not path.exists() or path.is_dir():
        raise InputError(f"{path} {'is a folder' if path.is_dir() else 'does not exist'}. {_REMEDY}")
    try:
        data = json.loads(read_text(path, encoding))
        json.dumps(data, indent=1)  # as deep as the comparison will have to go
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}. {_REMEDY}") from error
    if not isinstance(data, dict) or not {"format", "fingerprint"} <= data.keys():
        raise InputError(f"{path} is not a saved result: it has no format and fingerprint. {_REMEDY}")
    if not isinstance(data["format"], int | float):
        raise InputError(f"{path} is damaged: its format is not a number. {_REMEDY}")
    if data["format"] > FORMAT:
        raise InputError(f"{path} has format {data['format']}, and this benchtui reads {FORMAT}. Upgrade it.")
    try:
        result = msgspec.convert(data, _Result)
        return data, result, msgspec.convert(data, _Ranks) if "reversals" in data else None
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is damaged: {error}. {_REMEDY}") from error


def _settings(result: _Result) -> Record:
    """Give a result's policy in today's format, so that a change of format is not taken for an edit."""
    policy = from_dict(result.provenance.policy, f"The policy of the result {result.fingerprint}")
    settings: Record = json.loads(json.dumps(to_dict(policy)))  # with lists for its tuples
    return settings


def _keyed(old: Record, new: Record) -> list[Change]:
    return [Change(key, old.get(key), new.get(key)) for key in {**new, **old} if old.get(key) != new.get(key)]


def model_changes(old: Standings, new: Standings) -> Iterator[ModelChange]:
    for name in {**new, **old}:
        (old_rank, old_score), (new_rank, new_score) = (side.get(name, (None, None)) for side in (old, new))
        if (name in old) != (name in new) or old_rank != new_rank or not _close(old_score, new_score):
            yield ModelChange(name, old_rank, new_rank, old_score, new_score)


def _close(old: object, new: object) -> bool:
    """Sums differ in their last bits from one processor to another."""
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-12)
    return old == new


def value_changes(key: str, old: Any, new: Any, exact: bool = False) -> Iterator[Change]:
    if old == new:
        return
    if all(isinstance(each, list) and all(isinstance(x, dict) for x in each) for each in (old, new)):
        before, after = _by_identity(old, new)
        for name in {**after, **before}:
            if name in before and name in after:
                yield from value_changes(f"{key}[{name}]", before[name], after[name])
            else:
                yield Change(f"{key}[{name}]", *(("listed", None) if name in before else (None, "listed")))
    elif all(isinstance(each, dict | None) for each in (old, new)):
        old, new = old or {}, new or {}
        for name in {**old, **new}:
            yield from value_changes(f"{key}.{name}" if key else name, old.get(name), new.get(name), exact)
    elif exact or not _close(old, new):
        yield Change(key, old, new)


def _by_identity(*tables: Sequence[Record]) -> list[dict[str, Record]]:
    """Name each record by as few of its leading fields as tell it from the others, or else by position."""
    fields = list(next(record for records in tables for record in records))
    for count in range(1, min(len(fields), 4) + 1):
        named = [{", ".join(str(r.get(f)) for f in fields[:count]): r for r in records} for records in tables]
        if all(len(names) == len(records) for names, records in zip(named, tables, strict=True)):
            return named
    return [{str(position): record for position, record in enumerate(records, 1)} for records in tables]
