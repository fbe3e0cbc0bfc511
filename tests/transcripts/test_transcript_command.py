import json

import polars as pl
import pytest

from tests.transcripts.agent_runs import SECRET, write_runs


@pytest.fixture
def sources(tmp_path):
    return write_runs(tmp_path)


def test_a_run_is_printed_as_turns_that_cannot_drive_a_terminal(run, sources):
    outcome = run("transcript", *sources, "--item", "fix-dates", "--model", "heron")
    assert outcome.out.startswith("fix-dates, heron, trial 2: failed, $0.25\n")
    assert "This is trial 2" in outcome.err
    assert f"[call bash]\n  env\n\n[result]\n  TOKEN={SECRET}\n  [bold]\ufffd2J\n" in outcome.out
    assert outcome.out.endswith("[agent]\n  heron gave up in trial 2.\n")


def test_json_has_the_exact_text_and_how_the_run_ended(run, sources):
    named = ["--item", "fix-dates", "--model", "wren", "--trial", "2"]
    found = json.loads(run("transcript", *sources, *named, "--format", "json").out)
    assert (found["graded"], found["passed"], found["usd"]) == (False, False, 0.25)
    assert found["turns"][7]["text"].startswith("\x1b[31mTOKEN")
    assert found["turns"][-1] == {"role": "end", "text": "SandboxError", "name": "exception", "failed": True}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("--item fix-date --model wren", "Did you mean 'fix-dates'"),
        ("--item fix-dates", "heron and wren have a transcript of this item. Add --model"),
        ("--item fix-dates --model wrens", "Did you mean 'wren'"),
        ("--item fix-dates --model wren --trial 3", "There is one for 1 and 2"),
        ("--item fix-dates --task other", "No task is named 'other'"),
        ("--search git(", "not a regular expression"),
        ("--search a*", "is in every transcript"),
    ],
)
def test_a_run_that_is_not_there_is_refused_with_the_choices(run, sources, given, message):
    outcome = run("transcript", *sources, *given.split())
    assert outcome.status == 2 and message in outcome.err


def test_a_search_lists_the_runs_and_counts_those_that_it_could_not_read(run, sources, tmp_path):
    def found(pattern):
        outcome = run("transcript", *sources, "--search", pattern, "--format", "json")
        return [(each["item"], each["model"], each["trial"]) for each in json.loads(outcome.out)], outcome.err

    assert len(found("GIT +log")[0]) == len(found("token=sk")[0]) == 12  # the second spans a colour code
    assert found("sandboxerror")[0] == [("fix-dates", "wren", 2)]
    (tmp_path / "wren-port-parser-1.json").write_text('{"steps": [')
    runs, said = found("call: git log")
    assert runs == [
        ("fix-dates", "heron", 1),
        *(("port-parser", *each) for each in [("heron", 1), ("heron", 2), ("wren", 2)]),
    ]
    assert "4 of 11 transcripts" in said and "1 transcript could not be read" in said


def test_nothing_that_is_handed_on_holds_a_transcript(run, sources, tmp_path):
    """The table has the transcripts themselves, and one run of each item, so they could pass for its own."""
    lines = [
        {
            "model": "m",
            "item": at,
            "score": at % 2,
            "transcript": [{"role": "user", "content": f"{at} {SECRET}"}],
        }
        for at in range(6)
    ]
    (table := tmp_path / "inline.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert f"3 {SECRET}" in run("transcript", table, "--item", "3").out
    for at, given in enumerate([[table], sources]):
        (out := tmp_path / f"out{at}").mkdir()
        assert run("report", *given, "-o", out / "report.html").status == 0
        assert run("items", *given, "-o", out / "items.json").status == 0
        assert run("freeze", *given, "-o", out / "edition", *["--with-text"] * at).status == 0
        for path in filter(lambda path: path.is_file(), out.rglob("*")):
            held = pl.read_parquet(path).write_json() if path.suffix == ".parquet" else path.read_text()
            assert SECRET not in held and "heron-fix-dates" not in held, path
