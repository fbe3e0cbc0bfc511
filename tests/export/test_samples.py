import json

import numpy as np
import polars as pl
import pytest

import benchtui
from benchtui import InputError
from benchtui.export.samples import audited_ids, id_list, samples_json

SCORES = pl.DataFrame({"task": "b", "item": [10, 2, 1], "model": "m", "score": [1, 0, 1]})
TEXT = pl.DataFrame({"task": ["a", "b", "b", "b", "b"], "item": [0, 1, 2, 3, 10], "text": list("PQRST")})
EVERY_ROW = np.arange(5)


@pytest.fixture
def audit():
    return benchtui.load(SCORES, TEXT).with_policy(excluded={"b": ["1"]})


def test_the_list_holds_the_ranked_items_and_says_so(audit):
    text, holds, (emptied, gaps) = audited_ids(audit, EVERY_ROW)
    assert json.loads(text) == {"b": [2, 10]}
    assert holds == (
        "the ids of all 2 ranked items, in 1 task, leaving out 1 excluded and 2 that are not ranked"
    )
    assert "1 task (a)" in emptied.text and "at least 7 items of b" in gaps.text
    assert json.loads(audited_ids(audit, EVERY_ROW, unranked=True).text) == {"a": [0], "b": [2, 3, 10]}


def test_what_the_harness_would_misread_is_refused(audit):
    with pytest.raises(InputError, match="empty list to mean all"):
        id_list(audit, EVERY_ROW[:0], "no items")
    with pytest.raises(InputError, match="1 that are not ranked"):
        audited_ids(audit, EVERY_ROW[:1])
    with pytest.raises(InputError, match="b has the id '007'"):
        samples_json(pl.DataFrame({"task": "b", "item": "007"}))
