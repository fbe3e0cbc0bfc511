"""What is made to be published gives away no key, name, note or path."""

import io
import json
from pathlib import Path

import polars as pl
import pytest

import benchtui
from benchtui.benchmark.identity import content_hashes
from tests.edition.conftest import answers
from tests.sources.logs.log_writers import header, sample, write

MANY = pl.DataFrame(
    {
        "task": "quiz",
        "item": [str(n) for n in range(120)],
        "text": [f"Question {n}?" for n in range(120)],
        "choices": [[f"{letter}{n}" for letter in "wxyz"] for n in range(120)],
        "answer": [n * n % 7 % 4 for n in range(120)],
    }
)


def everything_in(folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return "\n".join(
        pl.read_parquet(io.BytesIO(path.read_bytes())).write_json()
        if path.suffix == ".parquet"
        else path.read_text()
        for path in files
    )


def test_trying_every_option_finds_only_the_corrected_key(tmp_path):
    audit = benchtui.load(answers({"a": 0.5, "b": 0.8}, items=MANY), MANY)
    audit.with_policy(keys={"quiz": {"5": 3}}).freeze().save(tmp_path / "e")
    held, guesses = everything_in(tmp_path / "e"), MANY.with_columns(answer=[0, 1, 2, 3]).explode("answer")
    found = guesses.filter(pl.Series([each in held for each in content_hashes(guesses)["key_hash"]]))
    assert found.select("item", "answer").rows() == [("5", 3)]


def test_results_under_another_key_are_noticed_without_text_and_regraded_with_it():
    audit, new = (
        benchtui.load(answers({"a": 0.5, "b": 0.8}, items=MANY), MANY),
        answers({"new": 1}, items=MANY),
    )
    assert audit.freeze().score(new, MANY)["place"].item() == 1
    rekeyed = MANY.with_columns(answer=pl.when(pl.col("item") == "0").then(1).otherwise("answer"))
    new = answers({"new": 1}, items=rekeyed)
    with pytest.warns(UserWarning, match="under another key"):
        assert audit.freeze().score(new, rekeyed)["place"].item() is None
    with pytest.warns(UserWarning, match="scored again"):
        scored = audit.freeze(with_text=True).score(new, rekeyed)
    assert scored.select("score", "place").row(0) == (pytest.approx(119 / 120), 1)


def test_names_notes_and_paths_are_left_out_unless_asked(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BENCHTUI_AUTHOR", "jdoe")
    for name, value in (("one", "C"), ("two", "I")):
        log = header(model=f"/srv/secret/{name}/final", samples=[sample(n, value) for n in range(3)])
        log["eval"] |= {
            "task_file": "/srv/secret/tasks.py",
            "task_args_passed": {"data": "/srv/secret/x.csv"},
        }
        write(Path("logs", f"{name}.json"), log)
    run(
        "flag",
        "logs",
        "--where",
        "item = 1",
        "--reason",
        f"a typo in {tmp_path}/logs",
        "--note",
        "ask the intern",
    )
    for folder, options in (("public", ()), ("private", ("--with-private",))):
        assert run("freeze", "logs", "-o", folder, *options).status == 0
        for name in ("report.html", "report.md"):
            assert run("report", "logs", "-o", f"{folder}/{name}", *options).status == 0
    public, private = everything_in("public"), everything_in("private")
    assert "a typo" in public and "one/final" in public and str(tmp_path) not in public
    for secret in ("jdoe", "the intern", "secret"):
        assert secret not in public and secret in private
    scored = json.loads(run("score", "public", "logs", "--format", "json").out)
    assert [(each["model"], each["reference"]) for each in scored["neighbours"]] == [
        ("/srv/secret/one/final", "two/final"),
        ("/srv/secret/two/final", "one/final"),
    ]
