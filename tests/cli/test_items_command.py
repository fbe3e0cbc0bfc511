"""Set UPDATE_GOLDEN=1 to rewrite the files in golden/, then read the difference."""

import io
import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

GOLDEN = Path(__file__).parent / "golden"
BENCH = GOLDEN / "bench.csv"
CONTRACT = (
    "task item family welfare_auto welfare_aug welfare quadrant cost cheapest_axis sigma z dominated_by "
    "weight imputed flag note"
)


@pytest.mark.parametrize("format", ["table", "csv", "tsv", "json", "jsonl", "markdown", "lm-eval"])
def test_golden_output(run, monkeypatch, format):
    monkeypatch.setenv("BENCHTUI_AUTHOR", "ana")
    run("flag", BENCH, "--where", "dominated_by > 0", "--reason", "dominated", "--note", "=see [1]")
    outcome = run("items", BENCH, "--rule", "precision", "--format", format)
    text = re.sub(r"\d{4}-\d\d-\d\dT[\d:]{8}Z", "TIME", outcome.out)
    text = re.sub(
        r"\d\.\d{13,}", lambda number: f"{float(number[0]):.12g}", text
    )  # last bits vary by machine
    if os.environ.get("UPDATE_GOLDEN"):
        (GOLDEN / f"items.{format}").write_text(text, "utf-8")
    assert (outcome.status, text) == (0, (GOLDEN / f"items.{format}").read_text("utf-8"))


def test_where_and_sort_pick_rows_and_change_no_number(run):
    def rows(*args):
        return json.loads(run("items", BENCH, "--format", "json", *args).out)

    everything = rows()
    assert list(everything[0])[:16] == CONTRACT.split()
    assert rows("--where", "task = 'algebra' AND item > 1", "--sort", "-item") == [
        everything[2],
        everything[1],
    ]
    assert rows("--flagged") == []


def test_each_switch_picks_its_marks(run):
    run("flag", BENCH, "--where", "task = 'algebra' AND item = 1")
    run("flag", BENCH, "--where", "task = 'algebra' AND item = 2", "--keep")
    for switch, count in {"--flagged": 1, "--kept": 1, "--marked": 2, "--unflagged": 4}.items():
        assert len(json.loads(run("items", BENCH, switch, "--format", "json").out)) == count


def test_chosen_columns_keep_the_label_of_an_imputed_weight(run):
    lines = run("items", BENCH, "--columns", "item, weight", "--format", "csv").out.splitlines()
    assert lines[0] == "item,weight,imputed" and lines[-1].endswith(",welfare")


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet", "md", "txt"])
def test_simulated_data_is_labelled_in_every_file(run, tmp_path, suffix):
    run("simulate", "-o", tmp_path / "s", "--items", 8)
    assert run("items", tmp_path / "s", "--columns", "item,z", "-o", tmp_path / f"o.{suffix}").out == ""
    assert b"simulated" in (tmp_path / f"o.{suffix}").read_bytes()


def test_a_file_is_overwritten_only_when_forced(run, tmp_path):
    (target := tmp_path / "o.csv").write_text("mine")
    outcome = run("items", BENCH, "-o", target)
    assert outcome.status == 2 and "--force" in outcome.err and target.read_text() == "mine"
    assert run("items", BENCH, "-o", target, "--force").status == 0
    assert pl.read_csv(target).height == 5


def on_a_terminal(*args, typed=""):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "benchtui", *map(str, args)]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        os.write(ours, typed.encode())
        shown = b""
        try:
            while block := os.read(ours, 4096):
                shown += block
        except OSError:  # how Linux says that the other end has closed
            pass
    os.close(ours)
    return process.returncode, shown.decode()


@pytest.mark.parametrize(("answer", "status"), [("n", 2), ("y", 0)])
def test_a_terminal_is_asked_before_overwriting(tmp_path, answer, status):
    (target := tmp_path / "o.csv").write_text("mine")
    code, shown = on_a_terminal("items", BENCH, "-o", target, typed=f"{answer}\n")
    assert code == status and "Overwrite it?" in shown
    assert (target.read_text() == "mine") == (answer == "n")


def test_a_note_cannot_drive_the_terminal(run):
    run("flag", BENCH, "--where", "item = 2", "--note", "\x1b]0;title\x07")
    assert "]0;title" in (table := run("items", BENCH).out) and "\x1b" not in table
    _, shown = on_a_terminal("items", BENCH, "--format", "csv")
    assert "]0;title" in shown and "\x1b]" not in shown


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--where", "cots > 1"], "Did you mean 'cost'"),
        (["--where", "cost >"], "not valid SQL"),
        (["--sort", "wieght"], "Did you mean 'weight'"),
        (["--columns", "sigm"], "Did you mean 'sigma'"),
        (["-o", "out.xyz"], "End it in one of .csv"),
        (["-o", "no/such/folder.csv"], "there is no folder"),
        (["--flagged", "--unflagged"], "not both"),
        (["--flagged", "--format", "lm-eval"], "No item is chosen"),
    ],
)
def test_bad_input_gets_one_message(run, args, message):
    outcome = run("items", BENCH, *args)
    assert (outcome.status, outcome.out) == (2, "") and message in outcome.err


def test_the_real_audit_exports_its_verdicts_and_warnings(run, olmes_sources):
    outcome = run(
        "items",
        *olmes_sources,
        "--where",
        "dominated_by IS NOT NULL",
        "--no-adjust-position",
        "--format",
        "csv",
    )
    table = pl.read_csv(io.StringIO(outcome.out))
    assert dict(table["verdict"].value_counts().rows()) == {None: 43, "robust": 7, "fragile": 99}
    pairs = table.join(table, left_on=["dominator_task", "dominator_item"], right_on=["task", "item"])
    assert pairs.height == 106
    assert ((pairs["cost_right"] <= pairs["cost"]) & (pairs["sigma_right"] <= pairs["sigma"])).all()
    assert table["warnings"].str.contains("imputed.*answer position").all() and "82.1%" in outcome.err


def test_a_cost_with_no_price_is_not_shown_in_dollars(run, tmp_path):
    rows = [(item, step, 0.3 + step / 1000 + step % 3 / 1000) for item in "ab" for step in range(0, 200, 20)]
    pl.DataFrame(rows, ["item", "step", "score"], orient="row").write_csv(tmp_path / "run.csv")
    shown = run("items", tmp_path / "run.csv", "--columns", "item,cost").out
    assert " steps" in shown and "$" not in shown and "cost_p" in shown
