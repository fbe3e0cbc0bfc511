"""Whether weaker models solve an item more often than chance explains."""

import numpy as np

from benchtui.benchmark.dataset import Floats, Mask

LEVEL = 0.05


def weaker_lead(counts: Floats) -> tuple[Floats, Mask]:
    """Gives each item's one-sided p by Fisher's exact test, and which stand out among so many items.

    Counts are 4 by items: how many weaker models tried it and solved it, and then the stronger ones.
    The second result holds the false discovery rate to LEVEL.
    """
    from scipy.stats import hypergeom
    from statsmodels.stats.multitest import fdrcorrection

    # Items share few distinct tables, and the test is slow.
    codes = np.ravel_multi_index(tuple(counts.astype(np.intp)), (int(counts.max()) + 1,) * 4)
    _, first, table = np.unique(codes, return_index=True, return_inverse=True)
    weak_tried, weak_solved, strong_tried, strong_solved = counts[:, first]
    leads = weak_solved * strong_tried > strong_solved * weak_tried
    tails = np.ones(len(first))
    tables = (weak_solved - 1, weak_tried + strong_tried, weak_solved + strong_solved, weak_tried)
    tails[leads] = hypergeom.sf(*(each[leads] for each in tables))
    return tails[table], fdrcorrection(tails[table], LEVEL)[0]
