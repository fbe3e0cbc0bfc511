"""A table of models' dates, and the progress that it shows."""

from datetime import date

import pytest

import benchtui
from benchtui import InputError
from benchtui.audit.ranks.tables import table

SCORES = "item,old,twin,new,undated\n1,1,0,1,1\n2,0,1,1,1\n3,0,0,1,1\n4,0,0,0,1\n"


@pytest.fixture
def opened(tmp_path):
    def opened(models):
        (tmp_path / "scores.csv").write_text(SCORES)
        (tmp_path / "models.csv").write_text(models)
        return benchtui.load(tmp_path / "scores.csv", tmp_path / "models.csv")

    return opened


def dates(audit):
    return dict(audit.dataset.models.select("model", "date").rows())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2024-03-04", "2025-01-31"),
        ("2024-03-04T23:59:00Z", "2025-01-31 08:00:00"),
        ("3/4/2024", "1/31/2025"),
        ("04/03/2024", "31/01/2025"),
        ("4.3.2024", "2025/01/31"),
        ("4 March 2024", '"Jan 31, 2025"'),
        ("20240304", "20250131"),
    ],
)
def test_dates_as_people_write_them(opened, old, new):
    found = dates(opened(f"Model,Release Date\nold,{old}\nnew,{new}\ntwin,\n"))
    assert found == {"old": date(2024, 3, 4), "new": date(2025, 1, 31), "twin": None}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("old,3/4/2024\nnew,1/2/2025", "row 2.*day or its month first"),
        ("old,2024-03-04\nnew,soon", "row 3.*'soon' is not a date"),
        ("old,45355", "'45355' is not a date"),
        ("old,2024-02-30", "is not a date"),
        ("old,2024-03-04\nold,2024-03-05", "old has two dates.*row 2.*row 3"),
    ],
)
def test_a_doubtful_date_is_refused(opened, rows, message):
    with pytest.raises(InputError, match=message):
        opened(f"model,date\n{rows}\n")


def test_a_bad_date_is_named_in_a_table_that_has_numbers_too(opened):
    with pytest.raises(InputError, match="'soon' is not a date"):
        opened("model,date,price\nold,soon,2\nnew,2025-01-31,9\n")


def test_progress_follows_the_dates_and_names_who_has_none(opened):
    audit = opened(
        "model,date,price\nnew,2025-01-31,9\nold,2024-03-04,2\ntwin,2024-06-01,3\nUndated,2025-02-01,1\n"
    )
    assert table(audit, "progress").drop("date").rows() == [
        ("old", 0.25, True, 0.25),
        ("twin", 0.25, False, 0.5),
        ("new", 0.75, True, 0.75),
    ]
    assert any(
        "no date for 1 model: undated" in note.detail and "Undated" in note.detail
        for note in audit.dataset.notes
    )
    assert (
        "from 0.2500 on 2024-03-04 to 0.7500 on 2025-01-31"
        in audit.findings()["findings"]["progress"]["sentence"]
    )


def test_a_leaderboard_of_whole_benchmarks_keeps_its_scores_and_its_dates(tmp_path):
    (tmp_path / "board.csv").write_text("model,date,mmlu,gsm8k\na,2024-01-01,0.5,0.3\nb,2025-01-01,0.7,0.9\n")
    assert table(benchtui.load(tmp_path / "board.csv"), "progress")["score"].to_list() == pytest.approx(
        [0.4, 0.8]
    )


@pytest.mark.parametrize(("folder", "models"), [("terminal-bench-2", 75), ("openhands-index", 43)])
def test_real_folders_open_with_their_dates(shared, folder, models):
    dataset = benchtui.load(shared / "agents" / folder).dataset
    assert (dataset.models["date"].count(), len(dataset.scores.models)) == (models, models)
