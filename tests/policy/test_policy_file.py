import json
import runpy
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchtui import InputError, Policy
from benchtui.policy.changes import describe_change, differences
from benchtui.policy.composite import Composite
from benchtui.policy.file import from_dict, from_toml, to_dict, to_toml
from benchtui.store.policy_edits import PolicyLog, patch_between, patched
from benchtui.store.policy_files import read_policy_file, write_policy
from tests.policy.first_format import FORMAT_1

FILE = Path(__file__).parent / "format-1.toml"
POLICY = Policy(
    rule="optimal-shared",
    risk=2.5,
    missing="drop",
    mix=0.25,
    judges=("ana", "judge"),
    top=3,
    adjust_position=True,
    estimates="plug-in",
    filtered="impute",
    pareto="cost-noise",
    exclude_where="family = 'old'",
    resample="task",
    seed=7,
    prices={"sft": 2},
    family_multipliers={"café": 0.5},
    item_multipliers={"algebra": {"007": 3}},
    pins={"algebra": {"12": 1.5}},
    excluded={"algebra": ("3", "007")},
    composite=Composite(
        aggregate="geometric",
        missing="no-rank",
        baseline="chance",
        components={"algebra": {"weight": 2}},
        gates={"floor": {"component": "algebra", "at_least": 0.4}},
    ),
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_format_1_reads_however_it_was_saved(tmp_path, encoding, end):
    (tmp_path / "p.toml").write_bytes(FILE.read_text("utf-8").replace("\n", end).encode(encoding))
    assert read_policy_file(tmp_path / "p.toml").policy == POLICY


def test_a_written_policy_reads_back(tmp_path):
    write_policy(tmp_path / "p.toml", POLICY, pl.DataFrame())
    assert (tmp_path / "p.toml").read_text("utf-8").startswith("format = 3\n")
    assert (
        read_policy_file(tmp_path / "p.toml").policy
        == POLICY
        == from_dict(json.loads(json.dumps(to_dict(POLICY))))
    )


def test_it_reads_as_people_type_it():
    text = """
    Format = "3"
    Rule = "Optimal_Shared"
    RISK = "2"
    Adjust-Position = "yes"
    judges = "Ana"
    [Excluded]
    Algebra = [3, "007"]
    other = 5
    [Composite]
    Aggregate = "Win rate"
    """
    assert from_toml(text, "p.toml") == Policy(
        rule="optimal-shared",
        risk=2,
        adjust_position=True,
        judges=("Ana",),
        excluded={"Algebra": ("3", "007"), "other": ("5",)},
        composite=Composite(aggregate="win-rate"),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 4\nnew_setting = 1", "format 4.*Upgrade"),
        ("", "is empty"),
        ("risk =\xa02", "no-break space"),
        ("rsik = 2", "'rsik'. Did you mean 'risk'"),
        ("[composite.gates.g]\nat_lest = 1", "'composite.gates.g.at_lest'. Did you mean 'at_least'"),
        ("[composite]\nrisk = 1", "Move risk above"),
        ('[prices]\nsft = 1\nrule = "macro"', "Move rule above"),
        ("risk = 1\nRisk = 2", "risk is set twice"),
        ("[prices]\nsft = 1\nSFT = 2", "one axis twice"),
        ("risk = -1", "risk cannot be -1.0. Give a number above 0"),
        ("risk = true", "risk cannot be"),
        ("mix = nan", "mix cannot be nan"),
        ("top = 2.5", "top cannot be.*whole number"),
        ("seed = inf", "seed cannot be"),
        ('rule = "best"', "rule cannot be 'best'. Choose from uniform"),
        ("rule = macro", "not valid TOML.*line 1.*`rule = macro`"),
        ("mix = 0,5", "not valid TOML"),
        ("[keys.a]\n1 = -1", "keys.a.1 cannot be -1. Give a whole number from 0"),
        ("prices = 3", "prices must be a table"),
        ("[excluded]\na = [1.10]", "excluded.a cannot be.*in quotes"),
        ("[pins.a]\n1.5 = 2", "pins.a.1 cannot be.*has a dot"),
        ("[composite]\nweight = -1", "composite.weight cannot be"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_policy_names_the_file_the_key_and_the_remedy(text, message):
    with pytest.raises(InputError, match=f"^p.toml.*{message}"):
        from_toml(text, "p.toml")


def test_format_1_keeps_its_own_defaults():
    policy = from_toml("format = 1\nrisk = 2", "p.toml")
    assert policy.rule == "optimal-partial"
    assert (policy.adjust_position, policy.estimates, policy.filtered) == (False, "plug-in", "impute")
    assert policy.composite.missing == "no-rank"
    assert from_toml(to_toml(policy), "p.toml") == policy


def test_format_2_keeps_its_own_rule():
    assert from_toml("format = 2\nrisk = 2", "p.toml") == Policy(rule="optimal-partial", risk=2)
    assert from_toml("format = 2\nrule = 'macro'", "p.toml") == Policy(rule="macro")


@pytest.mark.parametrize("text", ["format = 3\nrisk = 2", "risk = 2"])
def test_no_format_means_the_present_defaults(text):
    assert from_toml(text, "p.toml") == Policy(risk=2)


def test_a_log_of_format_2_keeps_its_own_rule_until_it_is_reset():
    log = PolicyLog()
    edits = [{"risk": 2.0}, {"rule": "macro"}, {"rule": None}]
    for number, (edit, rule) in enumerate(
        zip(edits, ["optimal-partial", "macro", "optimal-partial"], strict=True)
    ):
        log.patches[number] = {"format": 2, **edit}
        log.replay(number, ())
        assert log.current == Policy(rule=rule, risk=2)
    log.patches[3] = patch_between(log.current, Policy())
    log.replay(3, ())
    assert log.current == Policy()


def test_a_log_starts_from_the_defaults_of_its_first_edit():
    old, new = PolicyLog(), PolicyLog()
    new.patches = {1: patch_between(Policy(), Policy(risk=2))}
    old.patches = {1: {"risk": 2.0}, 2: patch_between(FORMAT_1, FORMAT_1.replace(estimates="averaged"))}
    for log in (old, new):
        log.replay(1, ())
    assert (old.current, new.current) == (FORMAT_1.replace(risk=2, estimates="averaged"), Policy(risk=2))
    old.replay(1, {1, 2})
    assert old.current == FORMAT_1


def test_differences_go_entry_by_entry():
    a = Policy(prices={"pt": 1, "rl": 2})
    b = Policy(risk=2, prices={"pt": 1}, excluded={"t": ["1", "2"]})
    assert differences(a, b) == [("risk", 1, 2), ("prices.rl", 2, None), ("excluded.t", None, ("1", "2"))]
    assert describe_change(a, b) == "risk from 1 to 2; prices.rl from 2 to unset; exclude 2 items"
    assert differences(POLICY, POLICY.replace()) == []


NAMES = st.sampled_from(["a", "b"]) | st.text(max_size=4)
FACTORS = st.dictionaries(NAMES, st.floats(0, 1e6), max_size=2)
POLICIES = st.builds(
    Policy,
    rule=st.sampled_from([None, "macro"]),
    mix=st.floats(0, 1),
    judges=st.lists(NAMES, max_size=2),
    task_multipliers=FACTORS,
    keys=st.dictionaries(NAMES, st.dictionaries(NAMES, st.integers(0, 3), max_size=2), max_size=2),
    pins=st.dictionaries(NAMES, FACTORS, max_size=2),
    excluded=st.dictionaries(NAMES, st.lists(NAMES, max_size=3), max_size=2),
    composite=st.sampled_from([Composite(), POLICY.composite]),
)


@given(POLICIES, POLICIES)
def test_any_policy_survives_toml_and_the_log(a, b):
    assert from_toml(to_toml(a), "p.toml") == a
    assert patched(a, json.loads(json.dumps(patch_between(a, b)))) == b


def test_the_policy_page_is_current():
    """Run `python scripts/policy_page.py` to bring it up to date."""
    script = runpy.run_path(Path(__file__).parents[2] / "scripts/policy_page.py")
    assert script["PAGE"].read_text("utf-8") == script["page"]()


def test_a_saved_covariance_acts_only_under_the_rule_that_used_it_then():
    log, shared = PolicyLog(), {"format": 2, "rule": "optimal-shared"}
    for later, covariance in (({}, 0), ({2: shared}, 0.3), ({2: {"format": 3, "rule": "optimal"}}, 0)):
        log.patches = {1: {"format": 2, "covariance": 0.3}, **later}
        log.replay(0, ())
        assert log.current.covariance == covariance
