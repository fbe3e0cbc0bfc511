"""The other ways in which the data at hand lets welfare be scored, each one change from the policy."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec import Struct

from benchtui.analysis.welfare import FRAMINGS
from benchtui.audit.arrays import column
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.measures.welfare import framing_scores, judges_in_use, ranking_places
from benchtui.benchmark.dataset import Floats, Mask
from benchtui.progress import report

TOPS = (3, 4, 5)


class Variant(Struct, frozen=True, eq=False):
    label: str
    changes: Mapping[str, Any]  # to the policy
    scores: tuple[Floats, Floats]  # automation and augmentation
    #: For each framing, the items that it scores from a ranking. Another judge may have ranked only some.
    covers: tuple[Mask, Mask]


@derived
def scored_by_ranking(audit: AuditContext) -> tuple[Mask, Mask]:
    """Marks, for each framing, the items whose score rests on a ranking and not on a source's column."""
    places = ranking_places(audit)
    auto, aug = (
        np.isnan(column(audit.dataset, f"welfare_{name}")) & (places.get(framing, -1) >= 0)
        for framing, name in FRAMINGS.items()
    )
    return auto, aug


def scoring_changes(audit: AuditContext) -> dict[str, dict[str, Any]]:
    """Gives each variant's change to the policy, by label. There are none without rankings."""
    dataset, policy = audit.dataset, audit.policy
    if not ranking_places(audit):
        return {}
    changes: dict[str, dict[str, Any]] = {
        f"judge {judge}": {"judges": (judge,)} for judge in dataset.judges if (judge,) != judges_in_use(audit)
    }
    changes |= {f"top {top}": {"top": top} for top in TOPS if top != policy.top}
    weights = "equal" if policy.rank_weights == "harmonic" else "harmonic"
    changes[f"{weights} weights"] = {"rank_weights": weights}
    scores = "mean" if policy.activity_scores == "share" else "share"
    if scores == "share" or scores in dataset.activities:
        changes[f"{scores} variant"] = {"activity_scores": scores}
    return changes


@derived
def variants(audit: AuditContext) -> tuple[Variant, ...]:
    """Lists the variants that score at least one item."""
    found, changes = [], scoring_changes(audit)
    for done, (label, change) in enumerate(changes.items()):
        report("Scoring the variants", done, len(changes))
        other = audit.varied(**change)
        covers = scored_by_ranking(other)
        if any(mask.any() for mask in covers):
            found.append(Variant(label, change, framing_scores(other), covers))
    return tuple(found)
