"""What an edition holds. docs/reference/editions.md describes the format."""

from dataclasses import dataclass
from typing import Any

import polars as pl
from msgspec import Struct

from benchtui.notice import Notice
from benchtui.policy.composite import Gate

FORMAT = 1


class FrozenComponent(Struct, frozen=True):
    name: str
    baseline: float
    reference: float
    weight: float | None  # None where components count by the weight of their items
    #: For a win rate only, each reference model's normalised score here.
    rivals: list[float | None] = []


class FrozenGate(Struct, frozen=True):
    name: str
    gate: Gate
    items: int  # in its slice of the full edition


class ReferenceModel(Struct, frozen=True):
    """A model that was ranked when the edition was frozen. Its score is always on the full edition."""

    model: str
    score: float
    rank: int


class HeldOutTest(Struct, frozen=True):
    """How well subsets of this size estimated models that had no part in choosing them."""

    test: str
    models: int
    error: float | None
    random_error: float | None
    tau: float | None
    random_tau: float | None
    coverage: float | None


class SubsetFacts(Struct, frozen=True):
    of_items: int
    scale: tuple[float, float]
    modelled: bool  # False for a stratified sample
    tests: list[HeldOutTest]


class Scoring(Struct, frozen=True):
    """All that a score depends on, beside the items."""

    aggregate: str
    clamp: str
    missing: str
    components: list[FrozenComponent]
    gates: list[FrozenGate]
    reference_models: list[ReferenceModel]
    score_range: tuple[float, float]  # of the reference models' item scores
    resample: str
    replicates: int
    seed: int
    subset: SubsetFacts | None


class EditionManifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    fingerprint: str  # of `scoring` and the items
    name: str
    version: str  # of the benchtui that froze it
    simulated: bool
    audit: str  # the fingerprint of the audit that it came from
    rule: str
    claim: str
    not_covered: str
    #: How the reference models were scored: each value of "metric", "shots" and so on.
    protocols: dict[str, list[str]]
    warnings: list[Notice]
    credits: list[str]
    scoring: Scoring
    policy: dict[str, Any]  # for the record only


#: The kinds of row in `EditionContents.changes`.
REMOVED, CORRECTED, STILL_FLAGGED = "removed", "key corrected", "flagged but not removed"


@dataclass(frozen=True, eq=False, repr=False)
class EditionContents:
    manifest: EditionManifest
    #: A row per item, with each component's together: task, item, component, weight (mean 1), unit (what
    #: the bootstrap draws; -1 where only a gate uses the item), gates, corrected_key and `identity.HASHES`.
    #: A small edition adds share, slope and intercept. Item text comes last, if it was asked for.
    items: pl.DataFrame
    #: task, item, change, why, fault, reason and marked_by.
    changes: pl.DataFrame
