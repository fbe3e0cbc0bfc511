"""Two models on the same items: the gap between them, and how sure it is. See docs/reference/compare.md."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from benchtui.analysis.ranks import TOLERANCE
from benchtui.benchmark.dataset import Floats, Mask, Rows

ALPHA, POWER = 0.05, 0.8
CRITICAL = NormalDist().inv_cdf(1 - ALPHA / 2)
#: A t test needs about this many more observations than a test with a known variance (Guenther 1981).
T_SURCHARGE = CRITICAL**2 / 2
#: The exact test needs six disagreements, all one way. Expecting this many gives six in 80% of samples.
FEWEST_EXPECTED = 7.91


class PairedGap(NamedTuple):
    """The first model's mean less the second's. What cannot be estimated is NaN, or None for a count."""

    gap: float
    gap_lo: float = math.nan
    gap_hi: float = math.nan
    p: float = math.nan
    #: The smallest true gap that this many items would find, at ALPHA and with POWER.
    detectable_gap: float = math.nan
    #: The items that would find a true gap of this size, likewise.
    items_needed: int | None = None
    test: str | None = None


def paired_gap(differences: Floats, binary: bool, clusters: Rows | None = None) -> PairedGap:
    """`differences` has an entry per item. `clusters` numbers, from 0, the sets that are drawn together."""
    from statsmodels.stats.power import normal_sample_size_one_tail

    gap, units = float(differences.mean()), differences
    gap = gap if abs(gap) > TOLERANCE else 0.0
    if clusters is not None:
        # A t test of these values, one a cluster, is the cluster-robust test of the mean over items.
        residuals = np.bincount(clusters, differences - gap)
        units = gap + residuals * len(residuals) / len(differences)
    if len(units) < 2:
        return PairedGap(gap)
    exact = binary and clusters is None
    low, high, p = _mcnemar(differences) if exact else _t_test(units, gap)

    spread = float(units.std(ddof=1))
    for_a_gap_of_one = float(normal_sample_size_one_tail(1, POWER, ALPHA / 2, std_null=spread))
    detectable = math.sqrt(for_a_gap_of_one / (len(units) - T_SURCHARGE))
    needed = for_a_gap_of_one / gap**2 + T_SURCHARGE if gap else math.inf
    if exact:
        detectable = max(detectable, FEWEST_EXPECTED / len(units))
        needed = max(needed, FEWEST_EXPECTED / abs(gap)) if gap else needed
    elif spread <= TOLERANCE:  # nothing says how much the gap would vary
        detectable, needed = math.nan, math.inf
    items = math.ceil(needed * len(differences) / len(units)) if math.isfinite(needed) else None
    test = "exact McNemar" if exact else "paired t" if clusters is None else "clustered t"
    return PairedGap(gap, low, high, p, detectable, items, test)


def _mcnemar(differences: Floats) -> tuple[float, float, float]:
    """Agresti and Min's interval, which keeps a width when the models never disagree, and the exact p."""
    from statsmodels.stats.contingency_tables import mcnemar

    won, lost, items = int((differences > 0).sum()), int((differences < 0).sum()), len(differences) + 2
    centre = (won - lost) / items
    margin = CRITICAL * math.sqrt(won + lost + 1 - items * centre**2) / items
    p = float(mcnemar([[0, won], [lost, 0]], exact=True).pvalue)
    return max(centre - margin, -1.0), min(centre + margin, 1.0), p


def _t_test(values: Floats, mean: float) -> tuple[float, float, float]:
    from statsmodels.stats.weightstats import DescrStatsW

    if np.ptp(values) <= TOLERANCE:  # t is undefined, so p is the chance that all fall on one side
        return mean, mean, 2.0 ** (1 - len(values)) if mean else 1.0
    sample = DescrStatsW(values)
    low, high = sample.tconfint_mean(ALPHA)
    return float(low), float(high), float(sample.ttest_mean()[1])


def gaps_needed(differences: Floats) -> Floats:
    """For each column of units by pairs, the summed difference at which the pair is told apart at ALPHA.

    This is the normal approximation to giving each unit's difference a random sign, which for 0/1 scores
    is McNemar's test with its continuity correction. It serves thousands of pairs at once.
    """
    needed: Floats = CRITICAL * np.sqrt(np.einsum("ij,ij->j", differences, differences))
    counts: Mask = ((differences == 0) | (np.abs(differences) == 1)).all(axis=0)
    return np.where(counts, needed + 1, needed)
