"""Point scores and ranks, uniform and weighted. Quick enough to follow every edit of the weights."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from benchtui.analysis.composite import Recipe, Totals, ratio
from benchtui.analysis.ranks import TOLERANCE, Reordering, rank
from benchtui.analysis.shared_items import shared_items
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.ranks.notices import incomplete_models, leaderboard_notices
from benchtui.audit.ranks.score_matrix import ArrangedScores, anchors, layout
from benchtui.audit.weights.weights import weights
from benchtui.benchmark.dataset import Floats, Mask, Rows
from benchtui.errors import InputError, suggest
from benchtui.notice import Notice


class Pipeline(Struct, frozen=True, eq=False):
    """What the scores were computed from. `used` and `weights` have an entry per row of `layout.matrix`."""

    layout: ArrangedScores
    recipe: Recipe
    used: Mask
    #: Each item's share of the weighted score, with component weights applied. Sums to 1.
    weights: Floats
    uniform: Totals
    weighted: Totals

    @property
    def shares(self) -> Floats:
        """Each component's share of the weight."""
        return self.layout.by_component(self.weights)

    @property
    def active(self) -> Rows:
        """The components that have weight."""
        return np.flatnonzero(self.weighted.mass[:, 0] > 0)


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """Arrays have one entry per model. An unranked model has NaN scores and rank 0."""

    models: tuple[str, ...]
    items: int  # those that the models are ranked on
    in_scope: int  # those, and the ones that `missing = "common"` leaves out
    scored_items: int
    uniform: Floats
    weighted: Floats
    #: The plain mean over every scored item, when `items` are only some of them.
    uniform_all: Floats | None
    rank_uniform: Rows
    rank_weighted: Rows
    order: Rows  # the models by weighted rank, the unranked last
    items_scored: Rows  # how many of `items` a model has
    coverage: Floats  # their share of the weight
    lacking: Rows  # how many of `in_scope` the sources give it no score on
    unanswered: Rows  # on how many of `items` a corrected key left it without one
    #: Per primitive, the share of these items' weight where it was measured.
    measured_share: Mapping[str, float]
    #: The primitives that the rule uses and that are mostly imputed.
    imputed: tuple[str, ...]
    notices: tuple[Notice, ...]
    pipeline: Pipeline

    @cached_property
    def reversals(self) -> Rows:
        """Has a row per reversal: the model ahead under uniform, and the one ahead under the weights."""
        return Reordering(self.rank_uniform, self.rank_weighted).pairs

    @property
    def pairs(self) -> int:
        """How many pairs of ranked models there are."""
        return math.comb(int(np.count_nonzero(self.rank_weighted)), 2)

    @property
    def unranked(self) -> list[str]:
        return self.names(self.rank_weighted == 0)

    @cached_property
    def is_plain_mean(self) -> bool:
        """Whether the policy's score is the uniform one by construction."""
        recipe, used = self.pipeline.recipe, self.pipeline.weights[self.pipeline.used]
        return recipe.stated is None and recipe.aggregate == "mean" and bool(np.ptp(used) == 0)

    @property
    def unit(self) -> str:
        """What one row of the scores is."""
        return "item" if self.pipeline.layout.scores.per_item else "benchmark"

    def index(self, model: str | int) -> int:
        if not isinstance(model, str):
            return int(model)
        if model not in self.models:
            raise InputError(f"No model is named {model!r}. {suggest(model, self.models)}")
        return self.models.index(model)

    def names(self, models: Mask) -> list[str]:
        """Names the models of a mask, best first."""
        return [self.models[model] for model in self.order[models[self.order]].tolist()]


@derived
def leaderboard(audit: AuditContext, variant: str = "") -> Leaderboard:
    """Raises InputError where there are no scores, or the composite policy does not fit them."""
    arrangement, scale, composite = layout(audit, variant), anchors(audit, variant), audit.policy.composite
    models, item_weights = arrangement.scores.models, weights(audit)
    included = (scale.weight > 0)[arrangement.component_of] & arrangement.scorable
    values = item_weights.values[arrangement.rows]
    in_scope = included & ~np.isnan(values)
    _check_scope(in_scope, scale.weight)
    field = _field(audit, arrangement, np.packbits(in_scope).tobytes(), composite.missing)
    stated = scale.weight if composite.states_weights else None
    shares = _shares(np.where(field.used, values, 0.0), arrangement, stated)
    weighted = arrangement.matrix.totals(shares[None]).at(0)
    items, items_scored = int(field.used.sum()), field.totals.seen.sum(axis=0).astype(np.intp)
    coverage = np.where(items_scored == items, 1.0, weighted.seen.sum(axis=0))
    recipe = Recipe(
        baseline=scale.baseline,
        reference=scale.reference,
        stated=stated,
        ranked=field.admitted & (coverage > 0),
        aggregate=composite.aggregate,
        clamp=composite.clamp,
        missing_at_baseline=composite.missing == "baseline",
    )
    pipeline = Pipeline(arrangement, recipe, field.used, shares, field.totals, weighted)
    score = recipe.score(weighted)
    uniform = np.where(np.isnan(score), np.nan, recipe.plain.score(field.totals))
    everywhere = None
    if in_scope.sum() < included.sum():
        whole = _field(audit, arrangement, np.packbits(included).tobytes(), composite.missing)
        able = whole.admitted & whole.totals.seen.any(axis=0)
        everywhere = replace(recipe.plain, ranked=able).score(whole.totals)
    ranks = rank(score)
    measured = {name: float(shares @ mask[arrangement.rows]) for name, mask in item_weights.measured.items()}
    board = Leaderboard(
        models=models,
        items=items,
        in_scope=int(in_scope.sum()),
        scored_items=len(in_scope),
        uniform=uniform,
        weighted=score,
        uniform_all=everywhere,
        rank_uniform=rank(uniform),
        rank_weighted=ranks,
        order=np.lexsort((np.array(models), np.where(ranks > 0, ranks, len(models) + 1))),
        items_scored=items_scored,
        coverage=coverage,
        lacking=field.lacking,
        unanswered=field.unanswered,
        measured_share={name: round(share, 12) for name, share in measured.items()},
        imputed=tuple(name for name in item_weights.uses if measured.get(name, 1) < 0.5 - TOLERANCE),
        notices=(),
        pipeline=pipeline,
    )
    if composite.missing == "block" and board.lacking.any():
        raise InputError(
            f'composite.missing is "block", and results are incomplete for '
            f"{incomplete_models(board, board.lacking > 0)}. Score or exclude those items, or set "
            'composite.missing to "common", "no-rank", "baseline" or "renormalize".'
        )
    _check_aggregate(pipeline)
    return replace(board, notices=tuple(leaderboard_notices(audit, board)))


class _Field(NamedTuple):
    """Who is ranked, and on what. All but `used` and `totals` have one entry per model."""

    used: Mask
    admitted: Mask
    lacking: Rows
    unanswered: Rows
    totals: Totals  # with no weights


@derived
def _field(audit: AuditContext, arrangement: ArrangedScores, packed: bytes, missing: str) -> _Field:
    """`packed` is a mask of the items, as bits. Most edits of the weights leave it alone."""
    used = np.unpackbits(np.frombuffer(packed, np.uint8), count=len(arrangement.rows)).astype(bool)
    lacking = arrangement.lacking(used)
    admitted = (lacking == 0) | (missing in ("baseline", "renormalize"))
    if missing == "common" and lacking.any():
        known = np.ones((used.sum(), len(lacking)), dtype=bool)
        known[:, arrangement.matrix.partial] = arrangement.reported[used]
        by_name = np.argsort(arrangement.scores.models)  # so that the order of the sources breaks no tie
        admitted[by_name], used[used.copy()] = shared_items(known[:, by_name])
    totals = arrangement.matrix.totals(used[None].astype(np.float64)).at(0)
    return _Field(used, admitted, lacking, arrangement.unanswered(used), totals)


def _check_scope(in_scope: Mask, stated: Floats) -> None:
    if not stated.any():
        raise InputError("Every component has weight 0. Raise composite.weight, or one component's weight.")
    if not in_scope.any():
        raise InputError(
            "No scored item is in scope: each is excluded, or dropped for a missing primitive. "
            "Exclude fewer items, or use --missing impute."
        )


def _shares(values: Floats, arrangement: ArrangedScores, stated: Floats | None) -> Floats:
    if stated is not None:
        factors = np.nan_to_num(ratio(stated, arrangement.by_component(values)))
        values = values * factors[arrangement.component_of]
    if not values.any():
        raise InputError("Every scored item has weight 0. Choose another rule, or remove the manual edits.")
    return values / float(values.sum())


def _check_aggregate(pipeline: Pipeline) -> None:
    recipe, names = pipeline.recipe, pipeline.layout.components
    if recipe.aggregate == "win-rate" and recipe.ranked.sum() == 1:
        raise InputError('composite.aggregate is "win-rate", which needs two ranked models. Choose another.')
    if recipe.aggregate == "geometric":
        values = recipe.normalised(recipe.observed(pipeline.weighted))
        negative = np.argwhere((values < -TOLERANCE) & (recipe.component_weights(pipeline.weighted) > 0))
        for component, model in negative[:1]:
            raise InputError(
                f'composite.aggregate is "geometric", which takes no negative value, but '
                f"{pipeline.layout.scores.models[model]} is worse than the baseline on {names[component]} "
                f'({values[component, model]:.3g} normalised). Set composite.clamp = "below", move that '
                "baseline, or choose another aggregate."
            )
