"""The chance that each item is faulty, learnt from the analyst's decisions. docs/method/faults.md has it.

It is a logistic regression with normal priors, and an effect for each task. The fit depends only on which
decisions stand, and not on their order, so taking one back takes back what it taught.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchtui.benchmark.dataset import Floats, Mask, Rows


class Prior(NamedTuple):
    """What a unit of some evidence is thought to add to the log odds of a fault, before any decision."""

    mean: float
    sd: float
    #: There is an even chance that it adds nothing at all.
    may_be_worthless: bool = False


BASE = Prior(-2.5, 1.5)  # the log odds at a logit(suspicion) of TYPICAL_SUSPICION
SUSPICION = Prior(0.8, 0.4)
TYPICAL_SUSPICION = -2.0
TASK_SD = 1.0
MOST_EXPECTED = 0.1  # the largest share of faults that suspicion alone can suggest
#: Signs that all but show a fault, such as a key outside the options, and those that only hint at one.
GRAVE_SIGN, MILD_SIGN = Prior(3.0, 1.0), Prior(1.0, 1.0)
JUDGE = Prior(2.0, 1.0, may_be_worthless=True)

_TOLERANCE, _MOST_STEPS, _LONGEST_STEP = 1e-6, 100, 1.0


class Evidence(NamedTuple):
    """What is known of the items before anyone reads them."""

    values: Floats  # kinds of evidence by items
    priors: tuple[Prior, ...]  # one for each kind
    task: Rows  # each item's task, numbered from 0


class Fit(NamedTuple):
    coefficients: Floats  # by kind of evidence
    task_effects: Floats


def gather(
    suspicion: Floats,
    task: Rows,
    signs: Sequence[tuple[Floats | Mask, Prior]] = (),
    verdicts: Sequence[Floats] = (),
) -> Evidence:
    """A sign is from 0 to 1. A judge's verdicts are 1 for faulty, 0 for sound, and NaN where it gave none."""
    kinds = [(np.ones(len(task)), BASE), (_relative_log_odds(suspicion), SUSPICION), *signs]
    # Judges err alike, so together they start with the weight of one. Centring keeps a judge that calls
    # most items faulty from lifting all that it saw.
    shared = JUDGE._replace(mean=JUDGE.mean / max(len(verdicts), 1))
    kinds += [(said - np.nanmean(said), shared) for said in verdicts]
    values = np.nan_to_num(np.array([values for values, _ in kinds], np.float64), copy=False)
    return Evidence(values, tuple(prior for _, prior in kinds), task)


def _relative_log_odds(suspicion: Floats) -> Floats:
    """Each item's suspicion as log odds, less those of a typical item."""
    known = np.clip(suspicion, 1e-6, 1 - 1e-6)
    log_odds = np.log(known / (1 - known)) - TYPICAL_SUSPICION
    # An item that no model tried is taken to be like the others.
    log_odds[np.isnan(log_odds)] = 0 if np.isnan(log_odds).all() else np.nanmedian(log_odds)
    # Where the models miss most items, the benchmark is hard, and not mostly faulty.
    while (expected := _logistic(BASE.mean + SUSPICION.mean * log_odds).mean()) > MOST_EXPECTED * 1.001:
        log_odds -= np.log(expected / MOST_EXPECTED) / SUSPICION.mean
    return np.asarray(log_odds)


def fit(evidence: Evidence, read: Rows, faulty: Mask) -> Fit:
    """Finds the posterior mode by Newton's method, given whether each item that was `read` is faulty.

    The tasks' block of the Hessian is diagonal, so a step takes time in proportion to their number.
    """
    mean, sd, doubted = np.array(evidence.priors).T
    values, (seen, task) = evidence.values[:, read], np.unique(evidence.task[read], return_inverse=True)
    coefficients, effects = mean.copy(), np.zeros(len(seen))
    curve = np.diag(1 / sd**2)
    for _ in range(_MOST_STEPS if len(read) else 0):
        chance = _logistic(coefficients @ values + effects[task])
        surprise, spread = faulty - chance, chance * (1 - chance)
        slope = values @ surprise - (coefficients - mean) / sd**2
        task_slope = np.bincount(task, surprise) - effects / TASK_SD**2
        task_curve = np.bincount(task, spread) + 1 / TASK_SD**2
        cross = np.array([np.bincount(task, weighted) for weighted in values * spread])
        curve = (values * spread) @ values.T + np.diag(1 / sd**2) - (cross / task_curve) @ cross.T
        step = np.linalg.solve(curve, slope - cross @ (task_slope / task_curve))
        task_step = (task_slope - step @ cross) / task_curve
        # A full step overshoots where the decisions are far from what the priors expect.
        longest = max(np.abs(step).max(), np.abs(task_step).max())
        scale = _LONGEST_STEP / max(longest, _LONGEST_STEP)
        coefficients += scale * step
        effects += scale * task_step
        if longest < _TOLERANCE:
            break
    coefficients *= np.where(doubted, _chance_of_any_worth(coefficients, curve, mean, sd), 1)
    task_effects = np.zeros(evidence.task.max(initial=-1) + 1)
    task_effects[seen] = effects
    return Fit(coefficients, task_effects)


def _chance_of_any_worth(mode: Floats, curve: Floats, mean: Floats, sd: Floats) -> Floats:
    """The Savage-Dickey ratio: how far the decisions have thinned each coefficient's density at zero."""
    error = np.sqrt(np.diag(np.linalg.inv(curve)))
    return _logistic(((mode / error) ** 2 - (mean / sd) ** 2) / 2 + np.log(error / sd))


def chances(evidence: Evidence, fitted: Fit) -> Floats:
    return _logistic(fitted.coefficients @ evidence.values + fitted.task_effects[evidence.task])


def _logistic(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))
