"""What an edition holds. docs/reference/editions.md describes the format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl
from msgspec import Struct

from benchtui.benchmark.dataset import Floats
from benchtui.notice import Notice
from benchtui.policy.composite import Gate

FORMAT = 2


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
    #: For one of the best, the estimate of what it gains from having prompted the audit's edits.
    advantage: float = 0.0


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
    score_range: tuple[float, float] | None  # of the reference models' item scores
    resample: str
    replicates: int
    seed: int
    subset: SubsetFacts | None
    keys_digest: str | None = None  # of the `sealed` items' keys
    ungraded: str = "source"  # how a run with no verdict counts


class FrozenSpotCheck(Struct, frozen=True):
    sampled: int
    found: int
    unread: int  # in the full edition
    #: The estimated number of faults among the unread items, and the ends of its 95% interval.
    faults: tuple[float, int, int]


class EditionManifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    fingerprint: str  # of `scoring`, the items and the references' scores
    name: str
    version: str  # of the benchtui that froze it
    simulated: bool
    audit: str  # the fingerprint of the audit that it came from
    rule: str
    claim: str
    not_covered: str
    #: How the reference models were scored: each value of "metric", "shots" and so on.
    protocols: dict[str, list[str]]
    #: The same by task, where the tasks were not all run alike.
    task_protocols: dict[str, dict[str, list[str]]] = {}
    positional_ids: bool = False  # whether the sources number each task from 0
    source_items: int | None = None
    #: By model, the dollars of one pass over the items, and whether any is partly estimated.
    usd: dict[str, float] = {}
    usd_estimated: bool = False
    spot_check: FrozenSpotCheck | None = None
    warnings: list[Notice]
    credits: list[str]
    scoring: Scoring
    policy: dict[str, Any]  # for the record only


#: The kinds of row in `EditionContents.changes`.
REMOVED, CORRECTED, REWORDED = "removed", "key corrected", "reworded"
STILL_FLAGGED = "flagged but not removed"
#: What can be done with results from before a change.
REUSE, REGRADE, RERUN = "reuse", "regrade", "rerun"


@dataclass(frozen=True, eq=False, repr=False)
class EditionContents:
    manifest: EditionManifest
    #: A row per item, with each component's together: task, item, component, weight (mean 1), unit (what
    #: the bootstrap draws; -1 where only a gate uses the item), gates, ranked (the references were ranked on
    #: it), and the columns of `keys`. A small edition adds share, slope and intercept. Item text comes last.
    items: pl.DataFrame
    #: task, item, change, why, fault, reason, results, old_key and new_key; with text, the old and new text
    #: and choices; and if they were asked for, marked_by and note.
    changes: pl.DataFrame
    #: The items by the reference models. Format 1 kept none.
    reference_scores: Floats | None
    #: With text, the dataset's files by path.
    data: Mapping[str, bytes] = field(default_factory=dict)
    #: The paths that it was just frozen from. They are not stored.
    sources: tuple[str, ...] = ()
