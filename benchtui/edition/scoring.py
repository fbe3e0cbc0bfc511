"""New models' scores on an edition. Nothing in their results changes a weight."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from benchtui.analysis.composite import Recipe, ScoreMatrix, Totals, combine, ratio
from benchtui.analysis.gates import FAIL, INCONCLUSIVE, PASS, judge_gate
from benchtui.analysis.ranks import TOLERANCE
from benchtui.analysis.score_spread import score_spreads
from benchtui.analysis.subset import Subset, estimate
from benchtui.analysis.weights import effective_items
from benchtui.audit.ranks.uncertainty import FEW_UNITS
from benchtui.benchmark.dataset import KEY, Dataset, Floats, Mask, Rows
from benchtui.edition.alignment import Alignment, align
from benchtui.edition.contents import EditionContents, Scoring, SubsetFacts
from benchtui.errors import InputError
from benchtui.notice import Notice
from benchtui.text import counted, listed

_GATE_COLUMNS = {
    **dict.fromkeys(("gate", "model", "status"), pl.String()),
    "value": pl.Float64(),
    **dict.fromkeys(("rule", "reason"), pl.String()),
}


class EditionScores(NamedTuple):
    #: Best first: model, score, score_lo, score_hi, coverage, place, place_best, place_worst, items, gates
    #: (the worst status, or null with no gate) and estimated.
    models: pl.DataFrame
    gates: pl.DataFrame
    notices: list[Notice]
    notes: list[str]


def score_models(edition: EditionContents, dataset: Dataset, by_id: bool = False) -> EditionScores:
    scoring, results = edition.manifest.scoring, align(edition, dataset, by_id)
    weights, known = edition.items["weight"].to_numpy(), ~np.isnan(results.scores)
    lacking = (~known & ~results.unanswered)[weights > 0].sum(axis=0)
    coverage = np.where(known[weights > 0].all(axis=0), 1.0, weights @ known / weights.sum())
    notices = _gap_notices(edition, results, lacking)
    scored = (coverage > 0) & ((lacking == 0) | (scoring.missing != "no-rank"))
    # Which of the reference models each new one is set against: all but itself.
    rivals = np.not_equal.outer(results.models, [each.model for each in scoring.reference_models])
    if scoring.subset:
        figures = _estimated(edition, scoring.subset, results.scores)
    else:
        figures = _measured(edition, results, _recipe(scoring, scored, rivals))
        notices += _interval_notices(edition)
    score, low, high = np.where(scored, figures, np.nan)
    placed = scored & ((lacking == 0) | (scoring.missing != "common"))
    references = np.array([each.score for each in scoring.reference_models])

    def place(values: Floats) -> pl.Series:
        places = 1 + (rivals & (references > values[:, None] + TOLERANCE)).sum(axis=1)
        return pl.Series(np.where(placed & ~np.isnan(values), places, np.nan), nan_to_null=True).cast(
            pl.Int64
        )

    gates = _gates(edition, results)
    worst = pl.col("status").sort_by(pl.col("status").cast(pl.Enum([FAIL, INCONCLUSIVE, PASS]))).first()
    models = (
        pl.DataFrame(
            {"model": results.models, "score": score, "score_lo": low, "score_hi": high}, nan_to_null=True
        )
        .with_columns(
            coverage=coverage,
            place=place(score),
            place_best=place(high),
            place_worst=place(low),
            items=known.sum(axis=0),
        )
        .join(gates.group_by("model").agg(gates=worst), on="model", how="left")
        .with_columns(estimated=scoring.subset is not None)
        .sort(pl.col("place").is_null(), -pl.col("score"), "model", nulls_last=True)
    )
    return EditionScores(models, gates, [*notices, *results.notices], results.notes)


@dataclass(frozen=True, eq=False)
class _AgainstReferences(Recipe):
    """A win rate over the reference models alone, so that new models do not change each other's scores."""

    values: Floats = field(kw_only=True)  # components by reference models
    rivals: Mask = field(kw_only=True)  # new models by reference models

    def score(self, totals: Totals, repeats: Floats | float = 1.0) -> Floats:
        own = self.normalised(self.observed(totals))
        wins, games = np.zeros((2, *own.shape))
        for theirs, plays in zip(self.values.T, self.rivals.T, strict=True):
            lead = np.where(plays, own - theirs[:, None], np.nan)
            wins += (lead > TOLERANCE) + (np.abs(lead) <= TOLERANCE) / 2
            games += ~np.isnan(lead)
        weights = self.component_weights(totals) * (1.0 if self.stated is None else repeats)
        return combine(ratio(wins, games), np.where(games > 0, weights, 0), "mean")


def _recipe(scoring: Scoring, scored: Mask, rivals: Mask) -> Recipe:
    parts = scoring.components
    stated = None if parts[0].weight is None else np.array([each.weight for each in parts])
    recipe = Recipe(
        *_anchors(scoring), stated, scored, scoring.aggregate, scoring.clamp, scoring.missing == "baseline"
    )
    if scoring.aggregate != "win-rate":
        return recipe
    return _AgainstReferences(
        **vars(recipe), values=np.array([each.rivals for each in parts], float), rivals=rivals
    )


def _anchors(scoring: Scoring) -> tuple[Floats, Floats]:
    baseline, reference = np.array([(each.baseline, each.reference) for each in scoring.components]).T
    return baseline, reference


def _component_of(edition: EditionContents) -> Rows:
    names = [each.name for each in edition.manifest.scoring.components]
    return edition.items["component"].cast(pl.Enum(names)).to_physical().to_numpy().astype(np.intp)


def _measured(edition: EditionContents, results: Alignment, recipe: Recipe) -> Floats:
    """Give the scores and the ends of their intervals (3 by models), as the leaderboard computes them."""
    scoring, weights, units = (
        edition.manifest.scoring,
        edition.items["weight"].to_numpy(),
        edition.items["unit"].to_numpy(),
    )
    bounds = np.searchsorted(_component_of(edition), np.arange(len(scoring.components) + 1))
    matrix, shares = ScoreMatrix.of(results.scores, bounds), weights / weights.sum()
    _, spread = score_spreads(matrix, shares, units, recipe, scoring.replicates, scoring.seed)
    return np.vstack([spread.scores, *spread.intervals.T])


def _estimated(edition: EditionContents, facts: SubsetFacts, scores: Floats) -> Floats:
    """Give the estimates of the full edition's scores, and the ends of their intervals (3 by models)."""
    scoring, items = edition.manifest.scoring, edition.items
    baseline, reference = (anchor[_component_of(edition), None] for anchor in _anchors(scoring))
    normalised = (scores - baseline) / (reference - baseline)
    weights, shares, slope, intercept = items.select("weight", "share", "slope", "intercept").to_numpy().T
    subset = Subset(
        np.arange(items.height),
        weights / weights.sum(),
        shares,
        slope,
        intercept,
        facts.scale,
        facts.modelled,
    )
    return np.vstack(
        estimate(subset, np.nan_to_num(normalised) if scoring.missing == "baseline" else normalised)
    )


def _gates(edition: EditionContents, results: Alignment) -> pl.DataFrame:
    rows = []
    for frozen in edition.manifest.scoring.gates:
        held = edition.items["gates"].list.contains(frozen.name).to_numpy()
        excused = results.unanswered[held].sum(axis=0)
        result = judge_gate(frozen.name, frozen.gate, results.scores[held], excused=excused)
        if held.sum() < frozen.items:
            why = f"this small edition has {held.sum():,} of its {counted(frozen.items, 'item')}"
            result = replace(
                result, statuses=(INCONCLUSIVE,) * len(results.models), reasons=(why,) * len(results.models)
            )
        outcomes = zip(results.models, result.statuses, result.values.tolist(), result.reasons, strict=True)
        rows += [
            (frozen.name, model, status, value, result.rule, why or None)
            for model, status, value, why in outcomes
        ]
    return pl.DataFrame(rows, _GATE_COLUMNS, orient="row").with_columns(pl.col("value").fill_nan(None))


_ON_ITS_OWN_ITEMS = "Such a model is scored on the items that it has, which may be easier"
_EFFECT_OF_GAPS = {
    "common": f"{_ON_ITS_OWN_ITEMS}, and gets no place. Run the rest to compare it.",
    "renormalize": f"{_ON_ITS_OWN_ITEMS}: read its coverage.",
    "no-rank": "The edition's policy gives such a model no score. Run the rest.",
    "baseline": "The edition's policy scores what is missing at the baseline. That part was not measured.",
    "block": "The edition's policy refuses incomplete results. Run the rest.",
}


def _gap_notices(edition: EditionContents, results: Alignment, lacking: Rows) -> list[Notice]:
    """Say which scores are missing, or raise if the edition's policy allows no gaps."""

    def by_model(counts: Rows) -> str:
        return listed([f"{counts[at]:,} for {results.models[at]}" for at in np.flatnonzero(counts)])

    missing, weighted, notices = edition.manifest.scoring.missing, edition.items["weight"].to_numpy() > 0, []
    if lacking.any():
        first = np.flatnonzero((np.isnan(results.scores) & ~results.unanswered).any(axis=1) & weighted)[0]
        text = (
            f"Of the edition's {counted(int(weighted.sum()), 'item')}, some are missing: {by_model(lacking)} "
            f"(first: {' '.join(edition.items.select(KEY).row(first))}). {_EFFECT_OF_GAPS[missing]}"
        )
        if missing == "block":
            raise InputError(text)
        notices.append(
            Notice("incomplete", f"{counted(int((lacking > 0).sum()), 'model')} with items missing", text)
        )
    if (unanswered := results.unanswered.sum(axis=0)).any():
        effect = (
            "count at the baseline, by the edition's policy"
            if missing == "baseline"
            else "count as missing, not wrong"
        )
        text = (
            f"Some items must be scored again with the edition's key, and have no response to score: "
            f"{by_model(unanswered)}. They {effect}. Give logs, or a table with a response column."
        )
        notices.append(Notice("not-rescored", "some items could not be rescored", text))
    return notices


def _interval_notices(edition: EditionContents) -> list[Notice]:
    masses = edition.items.group_by("unit").agg(pl.col("weight").sum())["weight"].to_numpy()
    if (effective := effective_items(masses)) >= FEW_UNITS - TOLERANCE:
        return []
    text = (
        f"The weight rests on the equivalent of only {effective:.1f} independent units (resampled by "
        f"{edition.manifest.scoring.resample}), so intervals tend to be too narrow. One unit gives none."
    )
    return [Notice("few-units", "few units to resample", text)]
