import json
import subprocess
import sys

import polars as pl
import pytest

from tests.audit.ranks.boards import TWO_TASKS, write_scores


@pytest.fixture
def bench(tmp_path):
    path = tmp_path / "bench.csv"
    rows = [f"t{n % 6},{n},{100 + n},{0.1 + n / 1000},{'long' if n % 6 < 3 else 'short'}" for n in range(60)]
    path.write_text("\n".join(["task,item,cost,sigma,kind", *rows]))
    return path


def test_the_release_prints_the_papers_findings_with_no_slow_import(olmes_sources):
    script = (
        "import sys; from benchtui.cli.main import cli; cli(sys.argv[1:], standalone_mode=False); "
        "sys.exit(' '.join({'scipy.stats', 'statsmodels', 'textual'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "audit", *olmes_sources], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    prose = " ".join(done.stdout.split())
    for claim in (
        "5.98% green",
        "52 math items, none on the frontier",
        "SFT is the cheapest axis for 50.3% of items, RL for 35.4%, PT for 14.3%",
        "hellaswag is the noisiest family, with a median z of 0.615",
        "becomes 0.13% at a threshold of 3.5",
        "Warning: Answer position",
        "noise 82.1%",
        "4B parameters",
        "as measured, the count is 106",
    ):
        assert claim in prose


def test_json_is_the_python_apis(run, olmes_sources, olmes):
    summary = json.loads(run("audit", *olmes_sources, "--format", "json").out)
    assert summary == olmes.findings()
    assert (summary["simulated"], summary["items"]) == (False, 20_627)
    assert any("answer position" in warning for warning in summary["warnings"])


def test_answers_alone_open_at_a_glance_with_one_line_for_what_is_missing(run, tmp_path):
    text = run("audit", write_scores(tmp_path / "scores.csv", TWO_TASKS)).out
    glance, missing = (" ".join(block.split()) for block in text.split("\n\n")[1:3])
    assert "Tiers 1 tier among 3 models, with 3 in the first Next: Compare" in glance
    assert missing.startswith("For more findings, add the items' text, answer keys, activity rankings")
    assert "Wanted work" not in text


def test_simulated_data_is_labelled(run, tmp_path):
    run("simulate", "-o", tmp_path / "made", "--items", 40)
    assert "(simulated data)" in run("audit", tmp_path / "made").out
    summary = json.loads(run("audit", tmp_path / "made", "--format", "json").out)
    assert summary["simulated"] is True
    assert "simulated" in summary["warnings"][0]
    assert summary["findings"]["loading-mass"]["caveat"].startswith("Simulated data.")


def groups_of(outcome):
    return json.loads(outcome.out)["findings"]["groups"]["figures"]


def test_any_two_groups(run, bench):
    figures = groups_of(
        run("audit", bench, "--group", "kind = 'long'", "--against", "task = 't5'", "--format", "json")
    )
    assert (figures["axes"], figures["items"], figures["frontier"]) == ("cost-noise", 30, 1)
    assert figures["gaps"]["sigma"] == pytest.approx(0.004)


def test_the_flagged_items_as_a_group(run, bench):
    run("flag", bench, "--where", "item >= 50")
    figures = groups_of(run("audit", bench, "--group", "flag = 'flagged'", "--format", "json"))
    assert (figures["items"], figures["dominated_by_other"]) == (10, 10)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--against", "cost > 1"], "--against needs --group"),
        (["--group", " "], "--group is empty"),
        (["--group", "knd = 'long'"], "Did you mean 'kind'?"),
        (["--group", "cost >"], "not valid SQL"),
        (["--group", "kind = 'Long'"], "No item matches"),
    ],
)
def test_a_wrong_group_gets_one_message(run, bench, options, message):
    outcome = run("audit", bench, *options)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_csv_has_a_row_for_each_finding(run, bench, tmp_path):
    assert run("audit", bench, "-o", tmp_path / "found.csv").status == 0
    table = pl.read_csv(tmp_path / "found.csv")
    assert table.filter(~pl.col("missing"), ~pl.col("warning"))["key"].to_list() == [
        "cheapest-axis",
        "noise-by-family",
    ]
