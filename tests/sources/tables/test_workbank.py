from pathlib import Path

import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import benchtui
from benchtui.analysis.activities import ACTIVITIES, builtin_activities, summarise_ratings
from benchtui.errors import InputError
from benchtui.sources.combine import workbank
from benchtui.sources.formats.raw_table import RawTable
from benchtui.sources.layouts.known import recognise
from benchtui.sources.layouts.known.release import ACTIVITY, AUG, AUTO, OCCUPATION, TASK
from benchtui.sources.layouts.rows import read_tables

NAMES = ["domain_worker_desires.csv", "task_statement_with_metadata.csv"]


@pytest.fixture(scope="module")
def raw(shared):
    return [shared / "workbank" / name for name in NAMES]


def survey(folder, edit_ratings=lambda table: table, edit_statements=lambda table: table):
    """Three activities of five tasks. Editors rated the first two; clerks rated all three, lower."""
    ratings = [
        {TASK: f"{a}{t}", OCCUPATION: job, AUTO: str(high if t <= a else 1), AUG: str(high if t > a else 2)}
        for job, high, activities in (("Editors", 5, 2), ("Clerks, General", 2, 3))
        for a in range(activities)
        for t in range(5)
    ]
    statements = [
        {TASK: f"{a}{t}", ACTIVITY: str([ACTIVITIES[a].name, "Thinking Creatively"])}
        for a in range(3)
        for t in range(5)
    ]
    paths = [folder / name for name in NAMES]
    edit_ratings(pl.DataFrame(ratings)).write_csv(paths[0])
    edit_statements(pl.DataFrame(statements)).write_csv(paths[1])
    return paths


def read_workbank(paths, occupations=()):
    return workbank.read_workbank([read_tables(path)[0] for path in paths], occupations)


def warnings(notes):
    return "\n".join(note.detail for note in notes if note.status == "warning")


@pytest.mark.parametrize(("variant", "suffix"), [("share", ""), ("mean", "_mean")])
def test_the_raw_survey_gives_the_published_table(shared, raw, variant, suffix):
    published = pl.read_csv(shared / "olmes-audit" / f"gwa_welfare_scores{suffix}.csv").select(
        id="concept_id",
        name="gwa",
        tasks="n_tasks_wb",
        auto=pl.when(~pl.col("dropped")).then("p_auto_15"),
        aug=pl.when(~pl.col("dropped")).then("p_aug_15"),
    )
    assert len(published) == 27
    assert_frame_equal(read_workbank(raw)[0][variant], published.sort("id"), abs_tol=1e-4, rel_tol=0)


def test_the_dropped_activities_match_too(shared, raw, monkeypatch):
    summaries = []
    monkeypatch.setattr(
        workbank, "summarise_ratings", lambda r: summaries.append(summarise_ratings(r)) or summaries[0]
    )
    read_workbank(raw)
    shares, means = (
        pl.read_csv(shared / "olmes-audit" / f"gwa_welfare_scores{suffix}.csv").sort("concept_id")
        for suffix in ("", "_mean")
    )
    ours = summaries[0]
    for axis in ("auto", "aug"):
        share = ours[f"{axis}_tasks"] / ours["tasks"]
        assert share.to_list() == pytest.approx(shares[f"p_{axis}"].to_list(), abs=1e-4)
        assert ours[f"{axis}_mean"].to_list() == pytest.approx(means[f"p_{axis}_mean"].to_list(), abs=1e-4)


def test_the_built_in_figures_are_those_of_the_survey(raw):
    tables, notes = read_workbank(raw)
    assert_frame_equal(tables["share"], builtin_activities())
    assert "5,731 ratings of 844 tasks" in notes[0].detail
    assert "3 of 27 activities" in warnings(notes)
    assert "training_teaching (4)" in warnings(notes)


def test_it_is_recognised_by_its_columns():
    def name(*columns):
        record = recognise(RawTable.of(Path("t.csv"), pl.DataFrame(dict.fromkeys(columns, "1"))), {})
        return record and record.name

    assert name("task id", "AUTOMATION_DESIRE_RATING", AUG) == "WORKBank's ratings"
    assert name(TASK, ACTIVITY) == "WORKBank's task statements"
    assert name(TASK, "score") is None


def test_occupations_narrow_the_ratings(tmp_path):
    paths = survey(tmp_path)
    everyone, _ = read_workbank(paths)
    editors, notes = read_workbank(paths, [" editors"])
    assert everyone["mean"]["auto"].head(3).to_list() == pytest.approx([1.5, 2.0, 1.6])
    assert everyone["share"]["auto"].head(3).to_list() == pytest.approx([3, 5, 1])  # a mean of 3.5 counts
    assert editors["mean"]["auto"].head(3).to_list() == pytest.approx([1.8, 2.6, None])
    assert editors["share"]["aug"].head(3).to_list() == [5, 1, None]
    assert "from Editors" in notes[0].detail
    assert "25 of 27 activities" in warnings(notes)
    assert "not comparable" in warnings(notes)


@pytest.mark.parametrize(
    ("occupation", "message"),
    [
        ("Editers", "Did you mean 'Editors'"),
        ("clerks", "Clerks, General"),
        ("Clerks, General", "equal shares"),
    ],
)
def test_an_unusable_occupation_is_explained(tmp_path, occupation, message):
    with pytest.raises(InputError, match=message):
        read_workbank(survey(tmp_path), [occupation])


def test_too_few_tasks_are_refused(tmp_path):
    with pytest.raises(InputError, match="only one activity has 5 or more rated tasks"):
        read_workbank(survey(tmp_path, lambda table: table.head(9)))


@pytest.mark.parametrize("rating", ["6", "high", "inf"])
def test_a_bad_rating_names_its_row(tmp_path, rating):
    paths = survey(tmp_path, lambda table: table.with_columns(table[AUTO].scatter(2, rating)))
    with pytest.raises(InputError, match=f"data row 3: '{AUTO}' is '{rating}'"):
        read_workbank(paths)


def test_what_is_left_out_is_reported(tmp_path):
    paths = survey(
        tmp_path, lambda table: table.with_columns(table[AUG].scatter(0, "N/A")), lambda table: table.head(14)
    )
    said = warnings(read_workbank(paths)[1])
    assert "1 row left out" in said
    assert "1 rated task left out" in said


def test_a_task_cannot_belong_to_two_activities(tmp_path):
    paths = survey(tmp_path, edit_statements=lambda table: table.with_columns(table[TASK].scatter(14, "11")))
    with pytest.raises(InputError, match="task 11 two different"):
        read_workbank(paths)


def test_one_file_alone_asks_for_the_other(tmp_path):
    with pytest.raises(InputError, match=NAMES[1]):
        read_workbank(survey(tmp_path)[:1])


def test_occupations_reach_an_items_welfare(tmp_path):
    survey(tmp_path)
    (tmp_path / "rankings.csv").write_text(
        f"item,perspective,ranked_gwa_ids\n1,automation,{ACTIVITIES[0].id};{ACTIVITIES[2].id}\n"
    )
    for select, expected in [
        ({}, 3 + 1 / 2),
        ({"occupation": "Editors;Clerks, General"}, 3 + 1 / 2),
        ({"occupation": "Editors"}, 1),
    ]:
        welfare = benchtui.load(tmp_path, select=select).items()["welfare_auto"].item()
        assert welfare == pytest.approx(expected / (137 / 60))


def test_the_survey_can_be_two_sheets_of_one_workbook(tmp_path):
    paths, book = survey(tmp_path), openpyxl.Workbook(write_only=True)
    for path in paths:
        table, sheet = pl.read_csv(path, infer_schema=False), book.create_sheet(path.stem[:20])
        for row in (table.columns, *table.rows()):
            sheet.append(row)
    book.save(tmp_path / "survey.xlsx")
    (tmp_path / "items.csv").write_text("item,sigma\n1,0.1\n")
    opened = benchtui.load(tmp_path / "items.csv", tmp_path / "survey.xlsx").dataset
    assert_frame_equal(opened.activities["share"], read_workbank(paths)[0]["share"])
