import pytest

ITEMS = "item,sigma\n1,0.1\n2,0.2\n"


@pytest.fixture
def source(tmp_path):
    (folder := tmp_path / "bench").mkdir()
    (folder / "noise.csv").write_text(ITEMS)
    return folder / "noise.csv"


def test_the_account_names_a_folder_once_and_warns_last(run, source):
    source.with_name("LICENSE").write_text("MIT")
    source.with_name("cost.csv").write_text("item,cost\n1,5\n1,5\n")
    lines = run("items", source.parent).err.splitlines()
    assert lines[:4] == [
        f"In {source.parent}",
        "  cost.csv   primitives: 2 items with cost; all keys matched",
        "  noise.csv  primitives: 2 items with sigma; 1 of 2 keys matched",
        "  LICENSE    skipped: not a CSV, TSV, xlsx, JSON, Parquet or Arrow file",
    ]
    assert lines[4].startswith(f"Warning: {source.with_name('cost.csv')}: 1 row gave the same key")


def test_many_like_files_get_one_line(run, tmp_path):
    for at in range(1, 7):
        rows = "".join(f"{item},A,A\n" for item in range(2))
        (tmp_path / f"model{at}.csv").write_text("id,gold,pred\n" + rows)
    read, warning = run("items", tmp_path).err.splitlines()[:2]
    assert read.startswith(f"Read 6 files in {tmp_path}, such as model1.csv: scores: 1 model by 2 items")
    assert warning.startswith(f"Warning: 6 files in {tmp_path}: It has no scores")


def test_the_output_never_replaces_a_source(run, source):
    outcome = run("items", source, "-o", source, "--force")
    assert outcome.status == 2 and source.read_text() == ITEMS


def test_a_flag_lists_unused_columns_are_named(run, source, tmp_path):
    (listing := tmp_path / "list.csv").write_text("item,keep\n1,yes\n")
    assert "not used: keep. With no flag column" in run("flag", source, "--from", listing).err
    run("items", source, "--flagged", "-o", export := tmp_path / "export.csv")
    assert "not used" not in run("flag", source, "--from", export).err
