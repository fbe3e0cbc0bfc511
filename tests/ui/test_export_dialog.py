import json

import polars as pl
import pytest

from benchtui.store.store import Store


@pytest.fixture
def ui(workbench, small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return workbench(small).press("4", "f", "n").type("=see me").press("enter")


def export(ui, number, name):
    return ui.press("e", str(number)).type(name).press("enter")


@pytest.mark.parametrize(("action", "keys"), [("app.import_flags", ()), ("weights.open", ("G", "enter"))])
def test_a_path_in_nobodys_home_is_only_a_missing_file(ui, action, keys):
    ui.call(ui.session.run, action).press(*keys).type("~nobody-here/x.toml").press("enter")
    assert "✗" in ui.text and "~nobody-here" in ui.prose


def test_flagged_list_has_the_reason_and_a_dominator(ui):
    assert "Wrote 1 item to" in ui.press("e", "enter", "enter").prose
    row = pl.read_csv("flagged.csv", infer_schema=False).row(0, named=True)
    assert (row["item"], row["dominator_task"], row["dominator_item"]) == ("10", "a", "1")
    assert row["reason"].startswith("dominated by 3 items")


@pytest.mark.parametrize("ending", ["csv", "tsv", "json", "jsonl", "parquet", "md"])
def test_every_format(ui, tmp_path, ending):
    assert "Wrote 4 items" in export(ui, 2, f"queue.{ending}").prose
    assert (tmp_path / f"queue.{ending}").stat().st_size > 100


def test_selected_weights_harness_ids_and_report(ui, tmp_path):
    export(ui, 3, "one.csv")
    assert pl.read_csv("one.csv")["note"].to_list() == ["'=see me"]
    export(ui, 4, "weights.parquet")
    assert pl.read_parquet("weights.parquet")["weight"].mean() == pytest.approx(1)
    export(ui, 5, "kept.json")
    assert json.loads((tmp_path / "kept.json").read_text()) == {"a": [1, 2, 3], "b": [1, 2]}
    assert "5 of the 6 audited items" in ui.prose and "The sources lack at least" in ui.prose
    assert "Wrote the report" in export(ui.press("escape"), 7, "report.html").prose


def test_kept_items_are_exported_with_the_flagged(ui):
    ui.store.mark(0, "kept", "sound")
    assert "Wrote 2 decisions" in export(ui, 9, "mine.csv").prose
    assert pl.read_csv("mine.csv")["flag"].to_list() == ["kept", "flagged"]


def test_quitting_waits_for_the_file(ui, tmp_path):
    ui.press("e", "enter", "enter", "q", wait=False).until(lambda: False)
    assert (tmp_path / "flagged.csv").exists()


def test_asks_before_overwriting(ui, tmp_path):
    (tmp_path / "mine.csv").write_text("precious")
    assert "Overwrite it?" in export(ui, 1, "mine.csv").prose
    ui.press("n")
    assert (tmp_path / "mine.csv").read_text() == "precious"
    ui.press("enter", "y")
    assert "dominated by" in (tmp_path / "mine.csv").read_text()


@pytest.mark.parametrize(
    ("name", "words"),
    [("x.xls", "Cannot tell a format"), ("no/x.csv", "no folder"), ("items.parquet", "part of this audit")],
)
def test_wrong_names_are_explained_in_the_prompt(ui, name, words):
    assert words in export(ui, 1, name).prose
    assert f"Write to › {name}" in ui.text


def test_a_colleague_imports_the_list_and_can_undo_it(ui, workbench, small, tmp_path):
    export(ui, 1, "theirs.csv")
    other = workbench(small, store=Store(small.dataset, tmp_path / "other.db", "colleague"))
    other.press(":").type("import").press("enter").type("the").press("tab", "enter")
    assert "Imported: 1 new mark" in other.text
    assert other.store.marks().select("item", "marked_by").row(0) == ("10", "analyst")
    assert other.press("u").store.marks().is_empty()


def test_copy(ui):
    assert ui.press("y", "1").app.clipboard == "a 3"
    header, row = ui.press("y", "8").app.clipboard.splitlines()
    assert dict(zip(header.split("\t"), row.split("\t"), strict=True))["flag"] == "flagged"


def test_copy_refuses_what_a_terminal_would_drop(workbench, olmes):
    ui = workbench(olmes).press("y", "4")
    assert "more than a terminal can copy" in ui.text
    assert not ui.app.clipboard
