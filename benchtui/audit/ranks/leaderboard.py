"""Point scores and ranks, uniform and weighted. Quick enough to follow every edit of the weights."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchtui.analysis.composite import Recipe, Totals, ratio
from benchtui.analysis.ranks import TOLERANCE, rank, reversed_pairs
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.ranks.score_matrix import ArrangedScores, anchors, layout
from benchtui.audit.weights.weights import weights
from benchtui.dataset import Floats, Mask, Rows
from benchtui.errors import InputError, suggest
from benchtui.notice import Notice
from benchtui.text import counted, listed


@dataclass(frozen=True, eq=False)
class Pipeline:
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


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """Arrays have one entry per model. An unranked model has NaN scores and rank 0."""

    models: tuple[str, ...]
    items: int  # scored and in scope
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
    #: One row per reversal: the model ahead under uniform, and the one ahead under the weights.
    reversals: Rows
    #: Per primitive, the share of these items' weight where it was measured.
    measured_share: Mapping[str, float]
    #: The primitives that the rule uses and that are mostly imputed.
    imputed: tuple[str, ...]
    notices: tuple[Notice, ...]
    pipeline: Pipeline

    def index(self, model: str | int) -> int:
        if not isinstance(model, str):
            return int(model)
        if model not in self.models:
            raise InputError(f"No model is named {model!r}. {suggest(model, self.models)}")
        return self.models.index(model)

    def names(self, models: Mask) -> list[str]:
        """Names the models of a mask, best first."""
        return [self.models[model] for model in self.order if models[model]]


@derived
def leaderboard(audit: AuditContext, variant: str = "") -> Leaderboard:
    """Raises InputError where there are no scores, or the composite policy does not fit them."""
    arrangement, scale, composite = layout(audit, variant), anchors(audit, variant), audit.policy.composite
    models, item_weights = arrangement.scores.models, weights(audit)
    included = (scale.weight > 0)[arrangement.component_of]
    values = item_weights.values[arrangement.rows]
    used = included & ~np.isnan(values)
    shares = _shares(np.where(used, values, 0.0), used, arrangement, scale.weight, composite.states_weights)
    weighted = arrangement.matrix.totals(shares[None]).at(0)
    plain, whole = _unweighted(audit, arrangement, np.packbits([used, included], axis=1).tobytes())
    items, items_scored = int(used.sum()), plain.seen.sum(axis=0).astype(np.intp)
    complete = items_scored == items
    if composite.missing == "block" and not complete.all():
        raise InputError(
            f'composite.missing is "block", and results are incomplete for '
            f"{_lacking(models, items_scored, items)}. Score or exclude "
            'those items, or set composite.missing to "no-rank", "baseline" or "renormalize".'
        )
    coverage = np.where(complete, 1.0, weighted.seen.sum(axis=0))
    recipe = Recipe(
        baseline=scale.baseline,
        reference=scale.reference,
        stated=scale.weight if composite.states_weights else None,
        ranked=complete if composite.missing == "no-rank" else coverage > 0,
        aggregate=composite.aggregate,
        clamp=composite.clamp,
        missing_at_baseline=composite.missing == "baseline",
    )
    pipeline = Pipeline(arrangement, recipe, used, shares, plain, weighted)
    _check_aggregate(pipeline)
    score = recipe.score(weighted)
    uniform = np.where(np.isnan(score), np.nan, recipe.plain(plain))
    everywhere = None
    if used.sum() < included.sum():
        able = whole.seen.sum(axis=0) == included.sum()
        strict = composite.missing in ("no-rank", "block")
        everywhere = replace(recipe, ranked=able if strict else recipe.ranked).plain(whole)
    ranks = rank(score)
    measured = {name: float(shares @ mask[arrangement.rows]) for name, mask in item_weights.measured.items()}
    board = Leaderboard(
        models=models,
        items=items,
        scored_items=len(used),
        uniform=uniform,
        weighted=score,
        uniform_all=everywhere,
        rank_uniform=rank(uniform),
        rank_weighted=ranks,
        order=np.lexsort((np.array(models), np.where(ranks > 0, ranks, len(models) + 1))),
        items_scored=items_scored,
        coverage=coverage,
        reversals=reversed_pairs(uniform, score),
        measured_share={name: round(share, 12) for name, share in measured.items()},
        imputed=tuple(name for name in item_weights.uses if measured.get(name, 1) < 0.5 - TOLERANCE),
        notices=(),
        pipeline=pipeline,
    )
    return replace(board, notices=tuple(_notices(audit, board)))


@derived
def _unweighted(audit: AuditContext, arrangement: ArrangedScores, masks: bytes) -> tuple[Totals, Totals]:
    """Gives plain totals over two packed masks of items. Most edits of the weights leave the masks alone."""
    packed = np.frombuffer(masks, np.uint8).reshape(2, -1)
    totals = arrangement.matrix.totals(
        np.unpackbits(packed, axis=1, count=len(arrangement.rows)).astype(float)
    )
    return totals.at(0), totals.at(1)


def _shares(values: Floats, used: Mask, arrangement: ArrangedScores, stated: Floats, states: bool) -> Floats:
    if not stated.any():
        raise InputError("Every component has weight 0. Raise composite.weight, or one component's weight.")
    if not used.any():
        raise InputError(
            "No scored item is in scope: each is excluded, or dropped for a missing primitive. "
            "Exclude fewer items, or use --missing impute."
        )
    if states:
        values = (
            values * np.nan_to_num(ratio(stated, arrangement.by_component(values)))[arrangement.component_of]
        )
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


def _lacking(models: Sequence[str], scored: Rows, items: int) -> str:
    short = sorted((models[model], scored[model]) for model in np.flatnonzero(scored < items).tolist())
    detail = listed([f"{name} has {count:,}" for name, count in short])
    return f"{counted(len(short), 'model')} (of {items:,} scores, {detail})"


_INCOMPLETE = {
    "no-rank": (
        "unranked",
        "Such a model is not ranked. Exclude the items it lacks, or set composite.missing.",
    ),
    "baseline": ("partly at baseline", "What is missing is scored at the baseline, and was not measured."),
    "renormalize": (
        "on a subset",
        "Each is scored on its own items, which may be easier: read its coverage.",
    ),
}


def _notices(audit: AuditContext, board: Leaderboard) -> Iterator[Notice]:
    composite, arrangement = audit.policy.composite, board.pipeline.layout
    if audit.dataset.about.simulated:
        yield Notice(
            "simulated", "simulated data", "These scores are simulated. They describe no real model."
        )
    if incomplete := int((board.items_scored < board.items).sum()):
        title, effect = _INCOMPLETE[composite.missing]
        lacking = _lacking(board.models, board.items_scored, board.items)
        text = f"Results are incomplete for {lacking}. {effect}"
        yield Notice("incomplete", f"{counted(incomplete, 'model')} {title}", text)
    if differences := _protocol_differences(arrangement):
        text = (
            f"The models were scored under differing protocols ({differences}), which can change their order."
        )
        yield Notice("protocols", "protocols differ", text)
    if board.imputed:
        shares = listed([f"{board.measured_share[name]:.1%} for {name}" for name in board.imputed])
        text = f"The weighted ranks rest on imputed values: the measured share of their weight is {shares}."
        yield Notice("imputed-ranks", "ranks rest on imputed values", text)
    if not arrangement.scores.per_item:
        text = "The scores are one per benchmark, with no item rows, so there are no item-level intervals."
        yield Notice("no-items", "no item-level intervals", text)
    if composite.aggregate == "win-rate":
        text = "Mean win rate depends on which models are present: adding or removing one can reorder others."
        yield Notice("win-rate", "depends on the models present", text)
    yield from _component_notices(audit, board)


def _component_notices(audit: AuditContext, board: Leaderboard) -> Iterator[Notice]:
    composite, recipe, arrangement = audit.policy.composite, board.pipeline.recipe, board.pipeline.layout
    names, weighed = np.array(arrangement.components), board.pipeline.weighted.mass[:, 0] > 0
    if recipe.stated is not None and (empty := names[(recipe.stated > 0) & ~weighed].tolist()):
        text = f"No item of {listed(empty)} has any weight, so the other components share what it was given."
        yield Notice("empty-component", f"{counted(len(empty), 'component')} left out", text)
    unscaled = weighed & ~arrangement.fractions & (np.abs(recipe.reference - recipe.baseline) == 1)
    largest = np.fmax.reduce(np.abs(recipe.observed(board.pipeline.weighted)), axis=1)
    units = np.where(unscaled, np.where(largest > 100, 2, 1), 0)  # fractions, percentages, anything else
    if len(np.unique(units[weighed])) > 1 and composite.aggregate != "win-rate":
        text = (
            f"Scores on {listed(names[units == units.max()].tolist())} are on a larger scale than the rest, "
            "and may swamp them. Give each component a baseline and a reference under composite.components."
        )
        yield Notice("scales", "components differ in scale", text)


def _protocol_differences(arrangement: ArrangedScores) -> str:
    seen: dict[str, set[str]] = {}
    for protocol in arrangement.scores.protocols.values():
        for name, value in protocol.items():
            seen.setdefault(name, set()).add(value)
    return "; ".join(f"{name}: {listed(sorted(seen[name]))}" for name in sorted(seen) if len(seen[name]) > 1)
