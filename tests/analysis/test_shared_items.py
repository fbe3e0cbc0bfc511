import numpy as np
import pytest

from benchtui.analysis.shared_items import shared_items


@pytest.mark.parametrize(
    ("gaps", "ranked", "items"),
    [
        ([(), (), ()], [1, 1, 1], 100),
        ([(), range(5), range(10, 16)], [1, 1, 0], 95),
        # Two may lack 10 items between them. A third would leave too few, so the least complete goes.
        ([(), range(5), range(5, 10), ()], [1, 1, 1, 1], 90),
        ([(), range(5), range(5, 9), range(9, 12), ()], [1, 0, 1, 1, 1], 93),
        # Items that only one model of three has are no part of the reference.
        ([(), range(50), range(51)], [1, 1, 1], 49),
        ([range(10), range(10, 20), range(20, 30)], [0, 0, 0], 100),
        ([range(1, 100), range(99), range(100)], [0, 0, 0], 100),
    ],
)
def test_who_is_ranked_and_on_what(gaps, ranked, items):
    known = np.array([~np.isin(np.arange(100), list(own)) for own in gaps]).T
    models, shared = shared_items(known)
    assert (models.tolist(), shared.sum()) == (ranked, items)
    assert known[shared][:, models].all()
