import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchtui import Audit, InputError
from benchtui.benchmark.dataset import Dataset
from benchtui.export.flag_lists import read_flag_list
from benchtui.export.formats import EXTENSIONS, TABLE_FORMATS
from benchtui.export.items import export_items, export_weights
from benchtui.export.tables import save_table
from benchtui.store.store import Store
from tests.saved import flagged_ids

SUFFIXES = [suffix for suffix, format in EXTENSIONS.items() if format in TABLE_FORMATS]
TASKS = ["a", "a", "a", "b", "b", "b"]
DATA = Dataset(
    pl.DataFrame(
        {
            "task": TASKS,
            "item": ["007", "7", "=x", "-1", "7", "NA"],
            "family": TASKS,
            "text": ["Q, one", 'Q "two"', "Q\nthree", "Q|4", "Q;5", "Q\t6"],
            "sigma": [0.1, 0.2, 0.1, 0.2, 0.1, 0.3],
        }
    )
)
AUDIT = Audit(DATA)
SAVED = ["task", "item", "flag", "reason", "note", "marked_by", "marked_at", "text_hash"]


@pytest.fixture
def ana(tmp_path):
    return Store(DATA, tmp_path / "ana.db", "ana")


@pytest.fixture
def bob(tmp_path):
    return Store(DATA, tmp_path / "bob.db", "bob")


def hand_over(giver, taker, suffix=".csv"):
    path = giver.path.with_suffix(suffix)
    export_items(AUDIT, giver.marks(), giver.marks(), path)
    return taker.merge(read_flag_list(path, taker.dataset), path.name)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_imports_again_unchanged(ana, bob, suffix):
    assert hand_over(ana, bob, suffix).added == 0
    ana.mark([0, 2], "flagged", "-noisy", '=HYPERLINK("x")\n  *two* | lines, "quoted" \\ ')
    ana.mark([3, 5], "kept", "None", "'=already quoted")
    ana.set_note(4, "007")
    assert hand_over(ana, bob, suffix).added == 4
    assert bob.marks()[SAVED].equals(ana.marks()[SAVED])
    assert hand_over(bob, ana, suffix).unchanged == 5


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".md"])
@settings(max_examples=20)
@given(
    note=st.lists(st.sampled_from([*"='+-@ \t\n\",;|\\_*&#<a1é\xa0", "<br>", "&#32;"]), min_size=1).map(
        "".join
    )
)
def test_any_note_survives_the_escaping(tmp_path, suffix, note):
    save_table(pl.DataFrame({"task": ["a"], "item": ["7"], "note": [note]}), path := tmp_path / f"l{suffix}")
    assert read_flag_list(path, DATA)["note"].to_list() == [note if note.strip() else None]


def test_a_merge_keeps_both_sides_and_reports_conflicts(ana, bob):
    ana.mark([0, 1], "flagged", "noisy", "from ana")
    bob.mark(0, "flagged", "dominated")
    bob.mark(1, "kept", "fine", "from bob")
    before = bob.marks()
    merge = hand_over(ana, bob)
    assert merge.conflicts.rows() == [("a", "7", "kept", "flagged", "ana")]
    assert bob.marks().select("flag", "reason", "note", "marked_by").rows() == [
        ("flagged", "dominated", "from ana", "bob"),
        ("kept", "fine", "from bob | from ana", "bob"),
    ]
    assert hand_over(ana, bob).changes.is_empty()
    bob.undo()
    assert bob.marks().equals(before)


def test_an_import_keeps_absent_items_and_notices_changed_ones(ana, tmp_path):
    ana.mark([0, 5], "flagged")
    other = Dataset(DATA.items.head(3).with_columns(text=pl.lit("rewritten")))
    bob = Store(other, tmp_path / "bob.db")
    assert hand_over(ana, bob).absent.rows() == [("b", "NA")]
    assert [notice.code for notice in bob.notices()] == ["text-changed", "marks-absent"]
    assert flagged_ids(Store(DATA, bob.path)) == flagged_ids(ana)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "l.csv",
            "Task;Doc ID;Flag;Notes\r\na;7;X;one\r\nb;7;no;\r\na;7;;two\r\n",
            [("a", "7", "one | two")],
        ),
        ("l.csv", "task,item\nb,7.0\n", [("b", "7", None)]),
        ("l.csv", "id\n007\n", [("a", "007", None)]),
        ("l.json", '{"a": [7], "b": [7]}', [("a", "7", None), ("b", "7", None)]),
    ],
)
def test_plain_lists_flag_their_items(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    found = read_flag_list(tmp_path / name, DATA)
    assert found.select("task", "item", "note").rows() == expected and set(found["flag"]) == {"flagged"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("l.csv", "item\n7\n", "row 2: 2 tasks have an item '7'. Add a task column"),
        ("l.csv", "task,item,flag\na,7,maybe\n", "row 2, column 'flag': 'maybe' is not a status"),
        ("l.csv", "task,item,flag\na,7,\n", "marks none"),
        ("l.csv", "task,item,flag\na,,kept\n", "where the item should be"),
        ("l.csv", "task,item,flag\na,7,kept\na,7,flagged\n", "both flagged and kept"),
        ("l.csv", "task,note\na,n\n", "no column of item ids"),
        ("l.md", "| item |\n| --- |\n| a | b |\n", "line 3: 2 cells"),
        ("l.md", "words", "no Markdown table"),
    ],
)
def test_an_unclear_list_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_flag_list(tmp_path / name, DATA)


def test_the_weights_export_has_the_items_in_scope(tmp_path):
    export_weights(
        AUDIT.with_policy(rule="precision", excluded={"b": ["-1", "7", "NA"]}), tmp_path / "w.parquet"
    )
    assert pl.read_parquet(tmp_path / "w.parquet")["weight"].to_list() == pytest.approx([4 / 3, 1 / 3, 4 / 3])
