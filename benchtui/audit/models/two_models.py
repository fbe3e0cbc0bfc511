"""Two models on the items that both have, with every item counting the same."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from msgspec import Struct

from benchtui.analysis.paired import PairedGap, paired_gap
from benchtui.analysis.ranks import TOLERANCE
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.models.answers import answers, item_frame, score_notices
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.ranks.uncertainty import FEW_UNITS, units_of
from benchtui.benchmark.dataset import Mask, Rows
from benchtui.errors import InputError
from benchtui.notice import Notice
from benchtui.text import counted, listed


class ModelPair(Struct, frozen=True, eq=False):
    """A gap above 0 favours the first model, also where a lower score is better."""

    models: tuple[str, str]
    items: int
    scores: tuple[float, float]
    binary: bool  # every score is 0 or 1
    only_first: int  # items on which the first model is the better
    only_second: int
    paired: PairedGap
    excluded: int  # by the policy
    unshared: int  # items that only one of the two has
    #: task, items, first, second, gap, only_first and only_second, by how far each moves the whole gap.
    tasks: pl.DataFrame
    #: task, item, row, first, second and gap of the items on which they differ, the leader's wins first.
    differing: pl.DataFrame
    notices: tuple[Notice, ...]


@derived
def model_pair(audit: AuditContext, first: str, second: str) -> ModelPair:
    given = answers(audit)
    ours, theirs = given.of(first), given.of(second)
    if first == second:
        raise InputError(f"{first!r} is named twice. Give two different models.")
    has_one, has_both = ~np.isnan(np.fmin(ours, theirs)), ~np.isnan(ours + theirs)
    places = np.flatnonzero(has_both & given.kept)
    if not len(places):
        remedy = "Exclude fewer items" if has_both.any() else "Score both on the same items"
        raise InputError(f"{first} and {second} have no item in common to compare. {remedy}.")
    gaps = (ours - theirs) * given.sign
    gaps[np.abs(gaps) <= TOLERANCE] = 0
    items = item_frame(audit, places, first=ours, second=theirs, gap=gaps)
    binary = bool(np.isin([ours[places], theirs[places]], (0, 1)).all())
    clusters = None if audit.policy.resample == "item" else units_of(audit, given.scores.rows[places])
    paired, gap = paired_gap(gaps[places], binary, clusters), pl.col("gap")
    tasks = items.group_by("task", maintain_order=True).agg(
        pl.len().alias("items"),
        pl.col("first", "second", "gap").mean(),
        only_first=(gap > 0).sum(),
        only_second=(gap < 0).sum(),
    )
    unshared = int((has_one & ~has_both & given.kept).sum())
    return ModelPair(
        models=(first, second),
        items=len(places),
        scores=(float(ours[places].mean()), float(theirs[places].mean())),
        binary=binary,
        only_first=int((gaps[places] > 0).sum()),
        only_second=int((gaps[places] < 0).sum()),
        paired=paired,
        excluded=int((has_one & ~given.kept).sum()),
        unshared=unshared,
        tasks=tasks.sort((gap * pl.col("items")).abs().round(9), descending=True, maintain_order=True),
        differing=items.filter(gap != 0).sort(gap, descending=paired.gap >= 0, maintain_order=True),
        notices=tuple(_notices(audit, (first, second), unshared, clusters, given.sign[places] < 0)),
    )


def _notices(
    audit: AuditContext, models: tuple[str, str], unshared: int, clusters: Rows | None, lower: Mask
) -> Iterator[Notice]:
    scores = answers(audit).scores
    yield from score_notices(audit)
    if unshared:
        text = f"The comparison leaves out {counted(unshared, 'item')} that only one of the two models has."
        yield Notice("unshared", f"{counted(unshared, 'item')} not shared", text)
    ours, theirs = (scores.protocols.get(model, {}) for model in models)
    if unlike := [f"{k} ({ours[k]}, {theirs[k]})" for k in ours if theirs.get(k, ours[k]) != ours[k]]:
        text = f"The two were scored differently, which can change the gap: {listed(unlike)}."
        yield Notice("protocols", "protocols differ", text)
    if clusters is not None and (count := int(clusters.max()) + 1) < FEW_UNITS:
        text = f"The test rests on {counted(count, 'cluster')} by {audit.policy.resample}, so it is rough."
        yield Notice("few-units", "few clusters", text)
    if lower.any():
        text = f"A lower score is better on {counted(int(lower.sum()), 'item')}, and the gap allows for that."
        yield Notice("direction", "lower is better on some items", text)


def leaderboard_gap(audit: AuditContext, first: str, second: str) -> float | None:
    """The gap between the two weighted scores, or None where the leaderboard does not rank both."""
    try:
        board = leaderboard(audit)
    except InputError:  # what stops the weights need not stop a comparison that does not use them
        return None
    gap = float(board.weighted[board.index(first)] - board.weighted[board.index(second)])
    return None if np.isnan(gap) else gap
