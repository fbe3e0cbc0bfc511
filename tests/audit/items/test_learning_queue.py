"""The learning queue on real data, with people's labels as the analyst."""

import numpy as np
import pytest

from benchtui.audit.items.fault_chances import evidence
from scripts.fault_figures import opened, recorded_verdicts, review, with_judges


@pytest.fixture(scope="module")
def mmlu(shared):
    return opened(shared, "MMLU, 10 models")


def check_review(audit, faulty, least):
    read, foreseen = review(evidence(audit), faulty, 300)
    assert faulty[read].sum() >= least
    assert foreseen.sum() == pytest.approx(faulty[read].sum(), rel=0.25)


def test_mmlu(mmlu):
    check_review(*mmlu, 100)


def test_mmlu_pro(shared):
    check_review(*opened(shared, "MMLU-Pro, 29 models"), 50)


def test_a_good_judge_helps_and_a_random_one_costs_little(shared, mmlu):
    audit, faulty = mmlu
    said = recorded_verdicts(audit, shared)["claude-3-opus, zero-shot"]
    faulty, rng = np.where(np.isnan(said), np.nan, faulty), np.random.default_rng(0)

    def found(*verdicts):
        return faulty[review(with_judges(audit, verdicts), faulty, 150)[0]].sum()

    assert found(said) > found()
    assert np.mean([found(rng.integers(2, size=len(said)).astype(float)) for _ in range(3)]) > 0.95 * found()
