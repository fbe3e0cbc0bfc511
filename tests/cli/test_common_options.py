import subprocess
import sys
from pathlib import Path

import pytest

import benchtui
from benchtui import InputError, Policy
from benchtui.cli.options import Options, open_audit
from benchtui.present.render.text import text_table

BENCH = str(Path(__file__).parent / "golden" / "bench.csv")


def opened(**options):
    return open_audit(Options((BENCH,), **options), quiet=True)


@pytest.fixture
def yesterday(monkeypatch):
    """A workbench that changed its policy, named another, flagged an item and ranked one."""
    monkeypatch.setenv("BENCHTUI_AUTHOR", "ana")
    store = opened().store
    store.set_policy(Policy(rule="macro", mix=0.1))
    store.save_policy("paper", Policy(missing="drop", prices={"pt": 5}))
    store.mark(1, "flagged")
    store.rank(4, "automation", ["analyzing_data"])
    return store


def test_a_command_uses_the_workbenchs_policy_and_rankings(run, yesterday):
    resumed = opened(changes={"mix": 0.9})
    assert resumed.audit.policy == Policy(rule="macro", mix=0.9)
    assert resumed.audit.dataset.judges == ("ana",)
    said = run("items", BENCH, "--risk", 2, "--no-within-family").err
    assert "Policy: the workbench's, with --risk 2 --no-within-family." in said


def test_a_script_that_names_its_policy_is_not_changed_by_the_workbench(yesterday):
    audit = opened(policy="default").audit
    assert audit.policy == Policy() and audit.dataset.judges == ()
    assert opened(policy="default", changes={"judges": ("ana",)}).audit.dataset.judges == ("ana",)


def test_options_change_a_named_policy_or_a_file(yesterday, tmp_path):
    named = opened(policy="paper", changes={"prices": {"rl": 1}})
    assert named.audit.policy == Policy(missing="drop", prices={"pt": 5, "rl": 1})
    assert named.policy_origin.startswith("'paper', as saved")
    (tmp_path / "p.toml").write_text("risk = 3\nmix = 0.2")
    assert opened(policy=str(tmp_path / "p.toml"), changes={"mix": 0.0}).audit.policy == Policy(risk=3, mix=0)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--risk", "0"], "--risk cannot be 0.0"),
        (["--price", "sft=-1"], "--price sft cannot be -1.0"),
        (["--price", "sft"], "AXIS=USD"),
        (["--price", "sft=cheap"], "not a number of dollars"),
        (["--select", "a=1", "--select", "a=2"], "two values"),
        (["--policy", "papr"], "Did you mean 'paper'"),
        (["--policy", "absent.toml"], "Cannot read absent.toml"),
        (["--db", BENCH], "not a benchtui audit file"),
    ],
)
def test_a_wrong_option_is_named(run, yesterday, args, message):
    outcome = run("items", BENCH, *args)
    assert outcome.status == 2 and message in outcome.err


def test_load_reads_saved_state_as_the_commands_do(yesterday, tmp_path):
    audit = benchtui.load(BENCH)
    assert audit.policy == Policy(rule="macro", mix=0.1)
    assert audit.with_policy(risk=2).items("flag = 'flagged'")["item"].to_list() == ["2"]
    assert benchtui.load(BENCH, db=yesterday.path, policy="paper").policy.missing == "drop"
    with pytest.raises(InputError, match="does not exist"):
        benchtui.load(BENCH, db=tmp_path / "mistyped.db")


def test_load_takes_a_policy_file_a_selection_and_a_mapping(tmp_path):
    (tmp_path / "p.toml").write_text('rule = "uniform"')
    (tmp_path / "s.csv").write_text("item,model,shots,got\n1,m,0,0\n1,m,5,1\n")
    audit = benchtui.load(
        tmp_path / "s.csv", policy=tmp_path / "p.toml", select={"shots": 5}, map={"score": "got"}
    )
    assert audit.policy.rule == "uniform" and audit.dataset.scores.values.tolist() == [[1.0]]
    with pytest.raises(InputError, match="cannot be a list"):
        benchtui.load([BENCH])


def test_columns_align_by_width_on_screen():
    assert (
        text_table(["name", "n"], [["数学", "1"], ["a\nb", "10"]], right={1})
        == "name   n\n数学   1\na b   10"
    )


def test_the_commands_import_without_polars_or_numpy():
    modules = ", ".join(f"benchtui.cli.commands.{name}" for name in ("items", "flag", "simulate"))
    code = f"import sys, {modules}; print(sorted({{'polars', 'numpy'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
