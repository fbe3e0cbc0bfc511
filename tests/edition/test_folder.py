import json
from pathlib import Path

import polars as pl
import pytest

import benchtui
from benchtui import Edition, InputError, Policy
from benchtui.store.store import Store


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_freeze_points_out_flags_and_the_card_says_what_changed(run, files):
    run(
        "flag",
        *files,
        "--where",
        "task = 'sums' AND item = 5",
        "--fault",
        "none-right",
        "--reason",
        "<b>typo",
    )
    outcome = run("freeze", *files, "-o", "all")
    assert "1 item flagged but not excluded: sums 5. To leave them out" in outcome.err
    assert "Flagged but not removed (1)" in Path("all/README.md").read_text()
    Store(benchtui.load(*files).dataset).set_policy(Policy(keys={"words": {"0": 2}}))
    outcome = run("freeze", *files, "-o", "v 2", "--exclude-flagged")
    assert "39 items of 2 tasks" in outcome.out and "flagged but" not in outcome.err
    card = Path("v 2/README.md").read_text()
    assert "| sums | 5 | excluded by id | none right | " in card and "<b>" not in card
    assert "| words | 0 | the key is C, not A |" in card and "benchtui score 'v 2' 'v 2-runs'" in card
    ids = json.loads(Path("v 2/lm-eval-samples.json").read_text())
    assert ids == {"sums": [n for n in range(24) if n != 5], "words": list(range(16))}


def test_text_is_held_only_if_asked(run, files):
    run("freeze", *files, "-o", "bare")
    run("freeze", *files, "-o", "whole", "--with-text")
    bare, whole = Edition.load("bare"), Edition.load("whole")
    assert "Secret" not in str(bare.items().rows()) and not any(
        b"Secret" in data for data in contents("bare").values()
    )
    assert whole.items()["text"][0] == "Secret question 0?" and whole.fingerprint == bare.fingerprint


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("edition.json", lambda data: data.replace(b'"format": 2', b'"format": 3', 1), "newer benchtui"),
        ("edition.json", lambda data: data.replace(b'"baseline": 0.0', b'"baseline": 0.1'), "was changed"),
        ("edition.json", lambda data: data[:100], "damaged"),
        ("edition.json", lambda data: b"[]", "damaged"),
        ("edition.json", None, "not an edition"),
        ("items.parquet", lambda data: data[:-9], "items.parquet was changed"),
        ("items.parquet", None, "items.parquet is missing"),
    ],
)
def test_a_damaged_or_newer_edition_is_refused(freeze, tmp_path, name, damage, message):
    freeze().save(tmp_path / "e")
    path = tmp_path / "e" / name
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(InputError, match=message):
        Edition.load(tmp_path / "e")


def test_an_edition_needs_no_source_and_survives_windows_line_ends(run, files):
    run("freeze", *files, "-o", "e")
    for name in files:
        Path(name).unlink()
    manifest = Path("e/edition.json")
    manifest.write_bytes(b"\xef\xbb\xbf" + manifest.read_bytes().replace(b"\n", b"\r\n"))
    scored = json.loads(run("score", "e", "new.csv", "--format", "json").out)
    assert scored["edition"] == Edition.load("e").fingerprint
    assert list(scored["models"][0])[:5] == ["model", "score", "score_lo", "score_hi", "coverage"]


def test_diff_lists_each_kind_of_change(run, files, items, reference):
    benchtui.load(*files).with_policy(rule="uniform", excluded={"sums": ["9"]}).freeze().save("old")
    kept = (pl.col("task") != "words") | (pl.col("item") != "13")
    renumber = (
        pl.when(pl.col("task") == "words")
        .then(pl.col("item").replace({"14": "13", "15": "14"}))
        .otherwise("item")
    )
    items = items.with_columns(pl.col("text").replace("Secret question 2?", "Another?"))
    audit = benchtui.load(*(table.filter(kept).with_columns(item=renumber) for table in (reference, items)))
    audit.with_policy(
        rule="uniform", keys={"sums": {"4": 1}}, item_multipliers={"sums": {"7": 3}}
    ).freeze().save("new")
    found = json.loads(run("diff", "old", "new", "--format", "json").out)
    named = {kind: [f"{each['task']} {each['item']}" for each in found[kind]] for kind in list(found)[3:8]}
    assert named == {
        "added": ["sums 9"],
        "removed": ["words 13"],
        "edited": ["sums 2", "sums 4"],
        "renumbered": ["words 13", "words 14"],
        "reweighted": ["sums 7"],
    }
    assert {each["model"] for each in found["models"]} == {"low", "fair", "good", "best"}
    assert "sums 4: its key changed" in run("diff", "old", "new").out
    assert "scores and ranks are the same" in run("diff", "old", "old").out
