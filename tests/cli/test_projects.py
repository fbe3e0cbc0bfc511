import json
import shutil
from pathlib import Path

import pytest

import benchtui
from tests.cli.test_saved_work import DECIDED, decide, write_results

LOGS = Path(__file__).parents[1] / "fixtures" / "lm-eval"


@pytest.fixture
def done(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def done(*words):
        outcome = run(*words)
        assert outcome.status == 0, outcome.err
        return outcome.out

    return done


@pytest.fixture
def project(done):
    write_results("results.jsonl")
    decide("results.jsonl")
    done("init", "project", "results.jsonl", "--name", "quiz")
    return Path("project")


def scores(done, *sources):
    models = json.loads(done("ranks", *sources, "--format", "json"))["models"]
    return pytest.approx({each["model"]: each["weighted"] for each in models})


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def test_a_project_holds_all_that_it_needs(done, project, private_home, tmp_path):
    done("flag", project, "--where", "item = 1")
    shutil.rmtree(private_home)
    Path("results.jsonl").unlink()
    moved = shutil.move(project, tmp_path / "a b" / "moved")
    assert scores(done, moved) == DECIDED == scores(done, moved / "benchtui.toml")
    audit = benchtui.load(moved)
    assert audit.dataset.about.name == "quiz" and audit.items()["flag"].count() == 2
    assert bytes(tmp_path) not in (moved / "audit.db").read_bytes()


def test_a_source_of_a_project_opens_with_its_decisions(done, project):
    done("flag", project, "--where", "item = 3", "--keep")
    assert scores(done, *project.glob("sources/*/results.jsonl")) == {"m": 3 / 4, "n": 2 / 4}


def test_an_output_cannot_replace_a_source_of_the_project(run, project):
    outcome = run("items", project, "-o", *project.glob("sources/*/results.jsonl"), "--force")
    assert outcome.status == 2 and "would destroy it" in outcome.err


def test_next_months_file_may_have_last_months_name(done, project):
    with (project / "benchtui.toml").open("a") as file:
        file.write("# a remark")
    write_results("results.jsonl", {"a": "BAAB"})
    assert "1 new model (a) and 0 new items" in done("add", project, "results.jsonl")
    before = contents(project)
    assert "0 new models" in done("add", project, "results.jsonl") and contents(project) == before
    assert scores(done, project) == {**DECIDED, "a": 1}
    assert "# a remark" in (project / "benchtui.toml").read_text()


def test_a_folder_of_logs_can_be_added_again_when_it_has_grown(done):
    shutil.copytree(LOGS / "base", "logs/base")
    done("init", "project", "logs")
    shutil.copytree(LOGS / "gpt2", "logs/gpt2")
    assert "1 new model" in done("add", "project", "logs")
    assert benchtui.load("project").scores().equals(benchtui.load("logs").scores())


def test_sources_inside_the_folder_or_linked_are_not_copied(done, tmp_path):
    Path("project").mkdir()
    write_results("project/in.jsonl")
    write_results("out.jsonl", {"a": "BAAB"})
    done("init", "project", "project/in.jsonl", "out.jsonl", "--link")
    assert {path.name for path in contents("project")} == {
        "in.jsonl",
        "benchtui.toml",
        "editions",
        ".gitkeep",
    }
    shutil.move("project", "moved")
    assert scores(done, "moved") == {"m": 1, "n": 1 / 4, "a": 2 / 4}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("add", "project", "bad.csv"), "bad.csv"),
        (("add", "project", "absent.csv"), "does not exist"),
        (("add", "project", "-"), "Save it as a file"),
        (("add", "project", "."), "inside its source"),
        (("add", "results.jsonl", "bad.csv"), "not a project"),
        (("init", "project", "results.jsonl"), "already a project"),
        (("init", "results.jsonl", "results.jsonl"), "is a file"),
        (("init", "new", "project"), "is a project"),
        (("init", "new/deeper", "bad.csv"), "bad.csv"),
    ],
)
def test_a_refusal_leaves_nothing_behind(run, project, words, message):
    Path("bad.csv").write_text("item,model,score\n0,z,1\n1,z,seven\n")
    before = contents(".")
    outcome = run(*words)
    assert outcome.status == 2 and message in outcome.err
    assert contents(".") == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "Upgrade benchtui"),
        ("path =", "pth =", "pth"),
        ("results.jsonl", "gone.jsonl", "gone.jsonl, which does not exist"),
        ("[[sources]]", "<<<<<<< HEAD\n[[sources]]", "line 4"),
        ("[[sources]]", '[[sources]]\nmap = ["score"]', "NAME=VALUE"),
    ],
)
def test_a_damaged_project_file_is_named(run, project, old, new, message):
    file = project / "benchtui.toml"
    file.write_text(file.read_text().replace(old, new))
    outcome = run("ranks", project)
    assert outcome.status == 2 and "benchtui.toml" in outcome.err and message in outcome.err


def test_each_source_keeps_its_own_reading_options(done, project):
    table = "item,model,first,second\n0,{0},good,bad\n1,{0},good,good\n2,{0},good,bad\n3,{0},bad,bad\n"
    options = ("--recode", "good=1", "--recode", "bad=0", "--encoding", "cp850")
    for model, column in (("é", "first"), ("b", "second")):
        Path(f"{column}.csv").write_text(table.format(model), "cp850")
        done("add", project, f"{column}.csv", "--map", f"score={column}", *options)
    assert scores(done, project, "--original") == {"m": 1, "n": 1 / 4, "é": 3 / 4, "b": 1 / 4}
    assert 'map = [\n    "score=second",' in (project / "benchtui.toml").read_text()
