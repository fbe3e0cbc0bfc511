"""The findings that need nothing but models' answers and the items' text."""

import numpy as np
import pytest
from scipy import stats

import benchtui
from benchtui.audit.findings import ranked_scores
from benchtui.present.findings import shortcuts
from tests.audit.ranks.boards import TWO_TASKS, WITH_A_GAP, audit_of

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def mmlu(shared):
    return benchtui.load(
        shared / "leaderboards/mmlu-10-responses.parquet", shared / "olmes-text/items.parquet"
    )


def found_in(audit):
    return audit.findings()["findings"]


def audit_of_matrix(values, **policy):
    return audit_of({"t": {f"m{at:04}": column for at, column in enumerate(values.T.tolist())}}, **policy)


def test_the_ten_models_of_mmlu(mmlu):
    found, values = found_in(mmlu), mmlu.dataset.scores.values.astype(float)
    values = values[:, np.argsort(-values.mean(axis=0))]
    assert found["saturation"]["figures"]["solved_by_all"] == values[:, :5].all(axis=1).sum()
    items = len(values)
    alpha = items / (items - 1) * (1 - values.var(axis=1).sum() / values.sum(axis=0).var())
    assert found["reliability"]["figures"]["alpha"] == pytest.approx(alpha)
    gaps = -np.diff(values, axis=1).T
    exact = [stats.binomtest((gap > 0).sum(), np.count_nonzero(gap)).pvalue < 0.05 for gap in gaps]
    assert [pair["apart"] for pair in found["neighbouring-ranks"]["tables"]["pairs"]] == exact

    table = mmlu.items("suspicion IS NOT NULL", "-suspicion")
    assert found["suspects"]["tables"]["worst"][0]["suspicion"] == table["suspicion"][0]
    assert found["duplicates"]["figures"]["duplicates"] == table["duplicate_of"].count()
    assert found["defects"]["figures"]["defective"] == table["defects"].count()
    beaten = {(each["task"], each["shortcut"]) for each in found["shortcuts"]["tables"]["shortcuts"]}
    assert ("mmlu_international_law", "longest option") in beaten


def test_equal_models_are_not_passed_off_as_different():
    found = found_in(audit_of_matrix(np.random.default_rng(1).integers(2, size=(300, 40))))
    assert found["neighbouring-ranks"]["figures"]["told_apart"] == 0
    assert found["reliability"]["figures"]["alpha_lo"] < 0


def test_working_in_blocks_changes_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    values = rng.random((50, 23)) + rng.random(23)

    def figures():
        found = found_in(audit_of_matrix(values))
        needed = [pair["gap_needed"] for pair in found["neighbouring-ranks"]["tables"]["pairs"]]
        return [found["reliability"]["figures"]["alpha"], *needed]

    whole = figures()
    monkeypatch.setattr(ranked_scores, "CELLS", 200)
    assert figures() == pytest.approx(whole)


def test_scores_in_percent_give_the_same_findings():
    percent = {task: {m: [100 * x for x in each] for m, each in by.items()} for task, by in TWO_TASKS.items()}
    plain, scaled = found_in(audit_of(TWO_TASKS)), found_in(audit_of(percent))
    assert scaled["saturation"]["figures"] == plain["saturation"]["figures"]
    assert scaled["reliability"]["figures"] == pytest.approx(plain["reliability"]["figures"])


def test_excluded_items_and_unranked_models_are_left_out():
    audit = audit_of(WITH_A_GAP, composite={"missing": "no-rank"}, exclude_where="task = 'small'")
    saturation = found_in(audit)["saturation"]
    assert (saturation["figures"]["best"], saturation["figures"]["items"]) == (["A", "B", "C"], 4)
    assert "3 ranked models (of 4)" in saturation["caveat"]


def test_one_model_cannot_be_compared():
    found = found_in(audit_of({"t": {"A": [1, 0, 1]}}))
    assert all(found[key]["missing"] for key in ("saturation", "reliability", "neighbouring-ranks"))
    assert "too few to tell a faulty item" in found["suspects"]["caveat"]


def test_a_policy_that_gives_no_leaderboard_leaves_the_other_findings():
    found = found_in(audit_of(WITH_A_GAP, composite={"missing": "block"}))
    assert "block" in found["reliability"]["sentence"]
    assert not found["suspects"]["missing"]


def test_a_shortcut_on_part_of_a_task_is_qualified(olmes):
    """The paper's filter keeps the items of this task whose key is A far more often than the others."""
    sentence = shortcuts.finding(olmes).sentence
    assert "agieval_aqua_rat: always A" in sentence
    assert "Only some items of agieval_aqua_rat" in sentence
