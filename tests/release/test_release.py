"""What a release wrote still opens whole, and what it offered is still there. record.py made the files."""

import io
import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import benchtui
from benchtui.store.store import Store
from benchtui.ui.actions import Keymap
from benchtui.ui.shell.config import read_config
from tests.release.surface import json_keys, surface

PANELS = ("simulated", "simulated/raw", "--policy", "policy.toml")
#: Intervals and verdicts may be corrected, and warnings reworded.
CORRECTABLE = "^(.*_rank_(lo|hi)|verdict|dominator_.*|warnings)$"


@pytest.fixture(params=["2e08ace"], autouse=True)
def release(request, tmp_path, monkeypatch):
    """A copy, since opening a file may migrate it."""
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name(request.param), tmp_path / "release"))


def recorded(name):
    return json.loads(Path(name).read_text("utf-8"))


def printed(run, *words):
    outcome = run(*words)
    assert outcome.status == 0, outcome.err
    return outcome.out


def test_commands_options_actions_and_the_python_api_remain():
    now = surface()
    assert [
        name for part, names in recorded("surface.json").items() for name in names if name not in now[part]
    ] == []


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("items.csv", ("items", *PANELS)),
        ("marked.csv", ("items", "simulated", "--db", "audit.db", "--policy", "strict")),
        ("imported.csv", ("items", "imported", "judged.jsonl", "--policy", "defaults.toml")),
        ("ranks.csv", ("ranks", *PANELS)),
    ],
)
def test_stored_files_give_the_same_columns_and_numbers(run, name, words):
    then, now = pl.read_csv(name), pl.read_csv(io.StringIO(printed(run, *words, "--format", "csv")))
    assert now.columns[: then.width] == then.columns
    assert_frame_equal(now.select(then.columns).drop(CORRECTABLE), then.drop(CORRECTABLE), rel_tol=1e-9)


def test_the_findings_keep_their_columns_and_keys(run):
    then, now = (
        pl.read_csv("audit.csv"),
        pl.read_csv(io.StringIO(printed(run, "audit", *PANELS, "--format", "csv"))),
    )
    assert now.columns[: then.width] == then.columns
    assert set(then["key"]) <= set(now["key"])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ranks.json", ("ranks", *PANELS, "--show", "all")),
        ("audit.json", ("audit", *PANELS)),
        ("diff.json", ("diff", "ranks.json", "macro.json")),
    ],
)
def test_json_keeps_its_keys(run, name, words):
    now = json.loads(printed(run, *words, "--format", "json"))
    assert sorted(set(json_keys(recorded(name))) - set(json_keys(now))) == []


@pytest.mark.parametrize("command", ["ranks", "audit"])
def test_a_saved_result_has_the_fingerprint_of_a_new_one_and_can_be_compared_with_it(run, command):
    printed(run, command, *PANELS, "-o", "new.json")
    assert recorded("new.json")["fingerprint"] == recorded(f"{command}.json")["fingerprint"]
    assert printed(run, "diff", f"{command}.json", "new.json")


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
    weights = benchtui.load("simulated", policy=store.policy()).items()["weight"]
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


def test_the_judge_resumes_from_its_results(run):
    estimate = printed(run, "judge", "imported", "--model", "scripted", "-o", "judged.jsonl", "--dry-run")
    assert "1 call for 6 items" in estimate and "11 rankings already saved" in estimate
