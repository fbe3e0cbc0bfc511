"""How well subsets estimate the scores of models that had no part in choosing them, beside random items."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from benchtui.analysis.agreement import kendall
from benchtui.analysis.subset import MOST_MODELS, Sampler, estimate, evenly, weighted_mean
from benchtui.benchmark.dataset import Floats, Mask, Rows
from benchtui.progress import report

OTHER_ORGANISATIONS, OTHER_MODELS, BEST_FIFTH = "other organisations", "other models", "best fifth"
LATEST_FIFTH = "latest fifth"
FOLDS = 3
FEWEST_MODELS = 3
#: One draw's errors are shared by the models held out, so a test averages several draws.
DRAWS, RANDOM_DRAWS = 12, 60


class Trial(NamedTuple):
    """One test at one size. Errors are mean absolute errors of the full score; a tau is NaN for one model."""

    test: str  # OTHER_MODELS where the names show too few organisations
    size: int
    models: int  # how many were held out
    error: float
    random_error: float
    tau: float
    random_tau: float
    coverage: float  # of the 95% intervals


def organisation(model: str) -> str:
    """What comes before a slash, or else the name's first word."""
    return (model.partition("/")[0] if "/" in model else re.split(r"[\W_\d]", model)[0]).lower()


def _tests(
    models: Sequence[str], full: Floats, days: Floats, random: np.random.Generator
) -> Iterator[tuple[str, list[Mask]]]:
    _, group, counts = np.unique(list(map(organisation, models)), return_inverse=True, return_counts=True)
    test = OTHER_ORGANISATIONS
    if len(counts) < FOLDS:
        test, group, counts = OTHER_MODELS, np.arange(len(models)), np.ones(len(models), np.intp)
    # Dealing from the largest down keeps the folds near one size.
    fold = np.argsort(np.lexsort([random.random(len(counts)), -counts]))[group] % FOLDS
    yield test, [fold == each for each in range(FOLDS)]
    yield BEST_FIFTH, [np.argsort(np.argsort(-full, kind="stable")) < max(round(len(models) / 5), 1)]
    if len(dated := np.sort(days[~np.isnan(days)])) >= FEWEST_MODELS:
        latest = days >= dated[-max(round(len(dated) / 5), 1)]  # Models of one day stay together.
        if latest.sum() * 2 <= len(dated):
            yield LATEST_FIFTH, [latest]


def trials(
    scores: Floats,
    weights: Floats,
    tasks: Rows,
    models: Sequence[str],
    sizes: Sequence[int],
    seed: int,
    days: Floats | None = None,
) -> list[Trial]:
    """Each test at each size, by drawing again without some models. Too few models give none.

    `days` are the models' dates, with NaN for one that is unknown.
    """
    full = weighted_mean(scores, weights)
    used = evenly(np.argsort(full, kind="stable")[: np.count_nonzero(~np.isnan(full))], MOST_MODELS)
    if len(used) < FEWEST_MODELS:
        return []
    scores, full, random = scores[:, used], full[used], np.random.default_rng(seed)
    days = np.full(len(used), np.nan) if days is None else days[used]
    weighed, found = np.flatnonzero(weights > 0), []
    for test, folds in _tests([models[each] for each in used], full, days, random):
        report(f"Testing subsets on the {test}")
        samplers = [(Sampler(scores[:, ~held], weights, tasks), held) for held in folds]
        for size in sizes:
            ours, chance, covered = [], [], []
            for sampler, held in samplers:
                truth = full[held]
                for _ in range(DRAWS // len(folds)):
                    subset = sampler.draw(size, random)
                    result = estimate(subset, scores[np.ix_(subset.rows, held)])
                    ours.append(_judged(result.score, truth))
                    covered += list((result.low <= truth + 1e-9) & (truth - 1e-9 <= result.high))
                for _ in range(RANDOM_DRAWS // len(folds)):
                    rows = random.choice(weighed, min(size, len(weighed)), replace=False)
                    chance.append(_judged(weighted_mean(scores[np.ix_(rows, held)], weights[rows]), truth))
            (error, tau), (random_error, random_tau) = _pooled(ours), _pooled(chance)
            held_out, coverage = int(np.sum(folds)), float(np.mean(covered))
            found.append(Trial(test, size, held_out, error, random_error, tau, random_tau, coverage))
    return found


def _judged(estimated: Floats, truth: Floats) -> tuple[Floats, float]:
    return np.abs(estimated - truth), kendall(estimated, truth)


def _pooled(draws: Sequence[tuple[Floats, float]]) -> tuple[float, float]:
    errors, taus = np.concatenate([each for each, _ in draws]), np.array([tau for _, tau in draws])
    error, tau = (
        float(np.nanmean(values)) if not np.isnan(values).all() else np.nan for values in (errors, taus)
    )
    return error, tau
