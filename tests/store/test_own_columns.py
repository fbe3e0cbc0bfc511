"""Version 0.1.0 wrote these files for a table with its own `suspicion` and `z`."""

import shutil
from pathlib import Path

import pytest

import benchtui

FOLDER = Path(__file__).parent / "fixtures" / "own-columns"


@pytest.mark.parametrize("policy", [None, "named", FOLDER / "policy.toml"])
def test_an_old_filter_still_means_the_same_columns(tmp_path, policy):
    db = shutil.copy(FOLDER / "audit.db", tmp_path)
    audit = benchtui.load(FOLDER / "runs.csv", map={"models": "a,b"}, db=db, policy=policy)
    assert (
        audit.policy.exclude_where == "source_suspicion = 'high' OR \"suspicion\" > 0.6 OR item = 'suspicion'"
    )
    assert audit.policy.composite.gates["low"].where == "source_suspicion = 'low' AND z IS NULL"
    assert audit.policy.resample == "source_suspicion"
    assert audit.items()["excluded"].to_list() == [True, True, False, False]


def test_a_present_filter_is_left_alone(tmp_path):
    (path := tmp_path / "policy.toml").write_text('format = 3\nexclude_where = "suspicion > 0.6"')
    audit = benchtui.load(FOLDER / "runs.csv", map={"models": "a,b"}, policy=path)
    assert audit.items()["excluded"].to_list() == [True, False, False, False]
