"""What the sources hold on one item, beside its row in the item table."""

from typing import NamedTuple

import numpy as np
import polars as pl

from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.groups import groups
from benchtui.audit.measures.noise import noise
from benchtui.audit.measures.welfare import activity_scores, rankings
from benchtui.audit.revised import place_of, scores
from benchtui.benchmark.dataset import Floats, Rows


class ModelScores(NamedTuple):
    #: The models that have a score on the item, by their mean over all items, the best first.
    scores: list[tuple[str, float]]
    #: Every score in the data is 0 or 1, so an item is either solved or not.
    binary: bool


@derived
def _models(audit: AuditContext) -> tuple[Rows, bool]:
    """The models in order of mean score, the best first, and whether every score is 0 or 1."""
    board = scores(audit)
    assert board is not None
    known = ~np.isnan(board.values)
    means = board.values.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
    return np.argsort(-means, kind="stable"), bool(((board.values == 0) | (board.values == 1) | ~known).all())


def model_scores(audit: AuditContext, row: int) -> ModelScores | None:
    """Each model's score on the item. It is None if the data has no scores at all."""
    if (board := scores(audit)) is None:
        return None
    order, binary = _models(audit)
    if (place := place_of(board, row)) is None:
        return ModelScores([], binary)
    values = board.values[place]
    return ModelScores(
        [(board.models[at], float(values[at])) for at in order if not np.isnan(values[at])], binary
    )


def family_sigmas(audit: AuditContext, row: int) -> Floats:
    """The measured sigmas of the item's family, its own among them."""
    family, sigma = groups(audit).family, noise(audit).sigma
    peers: Floats = sigma[(family == family[row]) & ~np.isnan(sigma)]
    return peers


def reference_sigma(audit: AuditContext, row: int) -> float | None:
    """The sigma at which the item's z would be on the reference line, if there is such a line."""
    result = noise(audit)
    mean = float(result.mean[row])
    return result.floor * (mean * (1 - mean)) ** 0.5 if result.floor is not None and 0 < mean < 1 else None


def top_activities(audit: AuditContext, row: int) -> list[tuple[str, str]]:
    """For each framing that the item is ranked under, the name of its most relevant activity."""
    if (used := rankings(audit)) is None:
        return []
    names = dict(activity_scores(audit).select("id", "name").iter_rows())
    firsts = used.filter(row=row).select("perspective", pl.col("ranked_gwa_ids").list.first()).drop_nulls()
    return [(framing, names.get(first) or first) for framing, first in firsts.iter_rows()]


def item_rankings(audit: AuditContext, row: int) -> pl.DataFrame | None:
    """Every rater's rankings of the item, with `in_use`, those first. None if the data has no rankings."""
    everyone, used = audit.dataset.rankings, rankings(audit)
    if everyone is None or used is None:
        return None
    counts = used.filter(row=row).select("perspective", "rater", in_use=True)
    own = everyone.filter(row=row).join(
        counts, on=["perspective", "rater"], how="left", maintain_order="left"
    )
    return own.with_columns(pl.col("in_use").fill_null(False)).sort(
        "in_use", descending=True, maintain_order=True
    )
