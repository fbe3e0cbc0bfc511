import json
import os
import shutil
from pathlib import Path

import pytest

GOLDEN = Path(__file__).parent / "golden"
BENCH = GOLDEN / "bench.csv"


@pytest.fixture
def marks(run):
    def read(*args, source=BENCH):
        rows = json.loads(run("items", source, "--format", "json", *args).out)
        return {
            f"{row['task']} {row['item']}": (row["flag"], row["note"]) for row in rows if row["marked_by"]
        }

    return read


def test_golden_exchange_between_two_colleagues(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    said = []
    for author, command, *args in [
        ("ana", "flag", "--where", "dominated_by > 0", "--dry-run"),
        ("ana", "flag", "--where", "dominated_by > 0", "--reason", "dominated"),
        (
            "ana",
            "flag",
            "--where",
            "task = 'algebra' AND item > 0",
            "--reason",
            "dominated",
            "--note",
            "check",
        ),
        ("ana", "items", "--flagged", "-o", "ana.md"),
        ("bob", "flag", "--where", "item = 10", "--keep", "--note", "the only hard one"),
        ("bob", "flag", "--from", "ana.md", "--dry-run"),
        ("bob", "flag", "--from", "ana.md"),
        ("bob", "items", "--where", "flag IS NOT NULL", "--columns", "task,item,flag,marked_by,reason,note"),
        ("bob", "flag", "--where", "true", "--clear"),
    ]:
        monkeypatch.setenv("BENCHTUI_AUTHOR", author)
        outcome = run(command, BENCH, "--db", f"{author}.db", *args)
        assert outcome.status == 0, outcome.err
        said.append(f"{author}$ {command} {' '.join(args)}\n{outcome.out}")
    if os.environ.get("UPDATE_GOLDEN"):
        (GOLDEN / "flag.txt").write_text("\n".join(said), "utf-8")
    assert "\n".join(said) == (GOLDEN / "flag.txt").read_text("utf-8")


def test_only_a_real_edit_makes_a_file(run, marks, private_home):
    assert run("flag", BENCH, "--where", "true", "--dry-run").status == 0
    assert run("flag", BENCH, "--where", "false").out == "Flagged 0 items.\n"
    assert marks() == {} and not list(private_home.rglob("*.db"))


def test_flags_follow_the_source_and_not_the_working_folder(run, marks, tmp_path, monkeypatch):
    monkeypatch.chdir(GOLDEN)
    run("flag", "bench.csv", "--where", "item = 2", "--note", "n")
    monkeypatch.chdir(tmp_path)
    assert marks() == {"algebra 2": ("flagged", "n")}
    shutil.copy(BENCH, "moved.csv")
    assert marks(source="moved.csv") == marks()


def test_a_list_can_be_added_with_a_note_and_cleared(run, marks, tmp_path):
    (tmp_path / "ids.csv").write_text("task,item\nalgebra,2\nreading,1\nreading,99\n")
    assert "reading  99" in run("flag", BENCH, "--from", tmp_path / "ids.csv", "--note", "from review").out
    assert marks() == dict.fromkeys(["algebra 2", "reading 1"], ("flagged", "from review"))
    assert run("flag", BENCH, "--from", tmp_path / "ids.csv", "--clear").out == "Cleared 2 items.\n"
    assert marks() == dict.fromkeys(["algebra 2", "reading 1"], (None, "from review"))
    run("flag", BENCH, "--where", "true", "--clear", "--note", "")
    assert marks() == {}


def test_a_note_typed_in_another_encoding_is_saved(run, marks):
    assert run("flag", BENCH, "--where", "item = 2", "--note", os.fsdecode(b"caf\xe9")).status == 0
    assert marks() == {"algebra 2": ("flagged", "caf?")}


def test_a_list_from_another_benchmark_is_refused(run, marks, tmp_path):
    (tmp_path / "ids.csv").write_text("task,item\nother,2\n")
    outcome = run("flag", BENCH, "--from", tmp_path / "ids.csv")
    assert outcome.status == 2 and "No item in" in outcome.err and marks() == {}


@pytest.mark.parametrize(
    "args",
    [
        [],
        ["--where", ""],
        ["--where", "true", "--from", "x"],
        ["--where", "true", "--keep", "--clear"],
        ["--from", "no.csv"],
        ["--where", "nonsense = 1"],
    ],
)
def test_an_unclear_request_flags_nothing(run, marks, args):
    assert run("flag", BENCH, *args).status == 2 and marks() == {}
