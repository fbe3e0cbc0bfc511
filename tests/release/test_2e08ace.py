"""What the first release wrote still opens whole."""

import io
from pathlib import Path

import polars as pl
import pytest

import benchtui
from benchtui.store.store import Store
from benchtui.ui.actions import Keymap
from benchtui.ui.shell.config import read_config
from tests.release.recorded import assert_same_table, lost_keys, promised, recorded

PANELS = ("simulated", "simulated/raw", "--policy", "policy.toml")


@pytest.fixture(autouse=True)
def release(enter):
    enter("2e08ace")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("items.csv", ("items", *PANELS)),
        ("marked.csv", ("items", "simulated", "--db", "audit.db", "--policy", "strict", "--original")),
        ("imported.csv", ("items", "imported", "judged.jsonl", "--policy", "defaults.toml")),
        ("ranks.csv", ("ranks", *PANELS)),
    ],
)
def test_stored_files_give_the_same_columns_and_numbers(printed, name, words):
    pl.read_csv(name, infer_schema=False).drop("text_hash", strict=False).write_csv(name)  # it has a new form
    assert_same_table(name, printed(*words, "--format", "csv"))


def test_the_findings_keep_their_columns_and_keys(printed):
    then, now = (
        pl.read_csv("audit.csv"),
        pl.read_csv(io.StringIO(printed("audit", *PANELS, "--format", "csv"))),
    )
    assert set(then.columns) & promised() <= set(now.columns)
    assert set(then["key"]) & promised() <= set(now["key"])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ranks.json", ("ranks", *PANELS, "--show", "all")),
        ("audit.json", ("audit", *PANELS)),
        ("diff.json", ("diff", "ranks.json", "macro.json")),
    ],
)
def test_json_keeps_its_keys(printed, name, words):
    assert lost_keys(name, printed(*words, "--format", "json")) == []


@pytest.mark.parametrize("command", ["ranks", "audit"])
def test_a_saved_result_can_be_compared_with_a_new_one(printed, command):
    printed(command, *PANELS, "-o", "new.json")
    assert recorded(f"{command}.json")["fingerprint"] in printed("diff", f"{command}.json", "new.json")


def test_the_audit_file_opens_whole():
    dataset = benchtui.load("simulated").dataset
    store = Store(dataset, "audit.db", "analyst")
    note = 'café, "quoted"\nand a second line'
    assert store.marks().select("row", "flag", "reason", "note", "marked_by").rows() == [
        (0, "flagged", "too noisy", note, "analyst"),
        (1, "flagged", "too noisy", note, "analyst"),
        (2, None, None, note, "analyst"),
        (3, "kept", None, None, "analyst"),
        (4, None, None, "=1+1", "analyst"),
        (9, "flagged", "unclear", None, "colleague"),
    ]
    weights = benchtui.load("simulated", db="audit.db").items()["weight"]
    assert weights.to_list() == pytest.approx(recorded("workbench-weights.json"))
    assert list(store.named_policies()) == ["strict"]
    assert store.rankings().select("rater", "ranked_gwa_ids", "rationale").rows() == [
        ("analyst", ["analyzing_data", "getting_information"], "It is a sum.")
    ]
    assert store.position("dominated") == 3
    store.redo()
    assert store.marks().filter(row=8)["reason"].to_list() == ["undone"]


def test_key_settings_keep_their_keys():
    config = read_config(Path("config.toml"))
    assert (config.theme, config.ascii, config.mouse) == ("light", True, False)
    keymap = Keymap(config.keys)
    assert [keymap.find("items", key).id for key in ("8", "ctrl+d")] == ["app.flag", "move.page_down"]
    assert keymap.action("triage.flag_all").keys == ()


def test_the_judge_resumes_from_its_results(printed):
    estimate = printed("judge", "imported", "--model", "scripted", "-o", "judged.jsonl", "--dry-run")
    assert "1 call for 6 items" in estimate and "11 rankings already saved" in estimate
