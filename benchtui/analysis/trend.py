"""What a task's score does over training. See docs/method/training.md."""

from collections.abc import Sequence

import numpy as np

from benchtui.benchmark.dataset import Floats

#: In the order that tasks are listed: those that still tell checkpoints apart come first.
TRENDS = ("rising", "falling", "flat", "saturated", "unlearned")
FALSE_DISCOVERIES = 0.05
#: A score this near to its ceiling, or to guessing, is as good as there.
MARGIN = 0.05
LAST_CHECKPOINTS = 5
LEAST_SCORES = 3
MOST_COMPARED = 500  # Checkpoints beyond this many are thinned, since every pair of them is compared.


def kendall_z(curves: Sequence[Floats]) -> float:
    """Says how far the curves rise or fall, in standard deviations of what shuffling each one would give.

    This is the Mann-Kendall test, summed over the curves as by Hirsch and Slack, and corrected for ties.
    """
    total = variance = 0.0
    for curve in curves:
        scores = np.round(curve[:: -(-len(curve) // MOST_COMPARED)], 12)
        total += np.triu(np.sign(scores - scores[:, None])).sum()
        sizes = np.append(len(scores), np.unique(scores, return_counts=True)[1])
        terms = sizes * (sizes - 1) * (2 * sizes + 5)
        variance += (terms[0] - terms[1:].sum()) / 18
    return float(np.sign(total) * (abs(total) - 1) / np.sqrt(variance)) if total else 0.0


def trend_p(z: Floats) -> Floats:
    """Gives two-sided p-values, adjusted so that few of the tasks that pass do so by chance."""
    from scipy.special import ndtr
    from statsmodels.stats.multitest import multipletests

    return np.asarray(multipletests(2 * ndtr(-np.abs(z)), method="fdr_bh")[1]) if len(z) else z


def last_scores(curves: Sequence[Floats]) -> Floats:
    """Gathers each curve's last few scores, from its later half alone."""
    return np.concatenate([curve[-max(min(LAST_CHECKPOINTS, len(curve) // 2), 1) :] for curve in curves])


def relative_noise(last: Floats) -> float:
    return _relative(float(last.std(ddof=1)), last) if len(last) >= LEAST_SCORES else np.nan


def relative_range(finals: Floats) -> float:
    return _relative(float(np.ptp(finals)), finals) if len(finals) > 1 else np.nan


def _relative(spread: float, scores: Floats) -> float:
    mean = abs(float(scores.mean()))
    return (spread / mean if spread > 1e-12 * mean else 0.0) if mean else np.nan


def trend(z: float, p: float, last: float, guessing: float | None) -> str:
    """`guessing` is the score of a blind guess, or None if the scores are not shares and have no ends."""
    if guessing is not None and last >= 1 - MARGIN - 1e-12:
        return "saturated"
    if guessing is not None and last <= guessing + MARGIN + 1e-12:
        return "unlearned"
    return "flat" if p > FALSE_DISCOVERIES else "rising" if z > 0 else "falling"
