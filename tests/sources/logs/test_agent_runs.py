"""Agents' runs, opened as they lie."""

import json
from pathlib import Path

import polars as pl
import pytest

import benchtui
from benchtui.errors import InputError
from tests.sources.logs import agent_writers as a
from tests.sources.logs import log_writers as w
from tests.sources.results import means, said

EXAMPLE = Path(__file__).parents[3] / "data/agent-runs"


def opened(*sources):
    return benchtui.load(*sources).dataset


def runs(data, *fields):
    """By item, each trial's fields."""
    found = data.scores.runs.fetch(pl.lit(True), *(name for name in fields if name != "score"))
    return [(data.items["item"][row], *own) for row, *own in found.select("row", *fields).rows()]


def three_trials(job, **fields):
    a.harbor_trial(job, "dock", 1.0, error="AgentTimeoutError", **fields)
    a.harbor_trial(job, "load", 0.0, **fields)
    return a.harbor_trial(job, "sail", None, error="VerifierTimeoutError", **fields)


def test_a_harbor_trial_keeps_what_was_measured(logs):
    three_trials(logs)
    a.harbor_job(logs, 1 / 3, 3)
    data = opened(logs)
    assert means(data) == {"m": 0.3333}
    assert "the run's own mean reward, 0.3333, is reproduced" in said(data, "read")
    assert runs(data, "outcome", "graded", "exception") == [
        ("dock", "passed", True, "AgentTimeoutError"),
        ("load", "failed", True, None),
        ("sail", "ungraded", False, "VerifierTimeoutError"),
    ]
    measured = runs(data, "usd", "input_tokens", "output_tokens", "seconds", "transcript")[0]
    assert measured == ("dock", 0.25, 900, 40, 90, str(logs / "dock__aaaaaaa/agent/trajectory.json"))
    assert data.items.select("task", "text").row(0) == ("ports", "Do dock.")
    assert said(data) == ""


def test_later_harbors_leave_ungraded_trials_out(logs):
    three_trials(logs)
    a.harbor_trial(logs, "dock", 0.0, tag="bbbbbbb", error="ApiRateLimitError", reward_valid=False)
    a.harbor_job(logs, 0.5, 4)
    data = opened(logs)
    assert means(data) == {"m": 0.5}
    assert runs(data, "score", "graded") == [
        ("dock", 1, True),
        ("dock", None, False),
        ("load", 0, True),
        ("sail", None, False),
    ]


def test_a_sample_that_inspect_did_not_score_is_an_ungraded_run(logs):
    error = {"message": "RuntimeError('no sandbox')"}
    data = opened(
        w.inspect_json(logs / "a.json", [w.sample(0, error=error), w.sample(1, limit={"type": "token"})])
    )
    assert runs(data, "score", "graded", "exception") == [
        ("0", None, False, "RuntimeError"),
        ("1", 1, True, "token limit"),
    ]


def test_a_total_that_is_not_reproduced_is_refused(logs, bring):
    three_trials(logs)
    a.harbor_job(logs, 0.9, 3)
    with pytest.raises(InputError, match=r"states 0\.9 as its mean reward, but its items give 0\.33333"):
        opened(logs)
    assert "add --ignore-totals" in bring(status=2).err
    bring("--ignore-totals")


def test_damaged_and_unfinished_trials_are_counted_and_named(logs, bring):
    three_trials(logs).write_text('{"task_name": "sa')
    a.harbor_trial(logs, "moor", 1.0).unlink()
    data = opened(logs)
    assert means(data) == {"m": 0.5}
    assert "missing and not zero: 2 trials (moor__aaaaaaa and sail__aaaaaaa)" in said(data)
    assert "because of --strict" in bring("--strict", status=2).err


def test_the_jobs_own_list_stands_in_for_a_lost_trial(logs):
    long = "a-task-whose-name-is-cut-short-in-its-trials"
    a.harbor_trial(logs, long, 0.0)
    a.harbor_job(logs, 0.5, 2, reward_stats={"reward": {"1.0": [f"{long[:32]}__bbbbbbb"]}})
    assert runs(opened(logs), "score") == [(long, 0), (long, 1)]


def test_jobs_set_up_alike_are_repeats_and_scaffolds_tell_agents_apart(logs):
    for job, reward, agent in (("1", 1.0, "pilot"), ("2", 0.0, "pilot"), ("3", 1.0, "helm")):
        a.harbor_trial(logs / job, "dock", reward, agent=agent)
    a.harbor_trial(logs / "4", "dock", 0.0, agent="helm", config={"timeout_multiplier": 2})
    assert means(opened(logs)) == {"pilot__m": 0.5, "helm__m (3)": 1, "helm__m (4)": 0}


def test_trials_named_one_by_one_are_one_run(logs):
    paths = [a.harbor_trial(logs, "dock", reward, tag=tag * 7) for tag, reward in (("a", 1), ("b", 0))]
    assert means(opened(*paths)) == {"m": 0.5}


def test_a_tasks_folder_gives_its_statement_and_tests(logs, tmp_path):
    three_trials(logs)
    task = tmp_path / "tasks/dock"
    files = {
        "task.toml": "",
        "instruction.md": "<!-- canary 1234 -->\n\nTie up.",
        "tests/test.sh": "check",
        "solution/solve.sh": "tie",
    }
    for name, text in files.items():
        (task / name).parent.mkdir(parents=True, exist_ok=True)
        (task / name).write_text(text)
    assert opened(logs, task.parent).items.select("text", "tests", "solution").row(0) == (
        "Tie up.",
        "check",
        "tie",
    )


@pytest.mark.parametrize("finished", [True, False])
def test_terminal_bench_counts_no_verdict_as_a_failure(logs, finished):
    trials = [
        a.terminal_bench_trial("dock", True, instruction="Tie up."),
        a.terminal_bench_trial("dock", None, 2, failure_mode="test_timeout"),
        a.terminal_bench_trial("load", False, parser_results={"test_a": "passed", "test_b": "failed"}),
        a.terminal_bench_trial("load", False, 2),
    ]
    for trial in trials:
        folder = w.write(logs / trial["task_id"] / trial["trial_name"] / "results.json", trial).parent
        (folder / "panes").mkdir()
        (folder / "commands.txt").touch()
        (folder / "panes/post-agent.txt").touch()
    w.write(logs / "run_metadata.json", {"run_id": "run", "agent_name": "pilot", "model_name": "m"})
    if finished:
        w.write(logs / "results.json", {"results": trials, "accuracy": 0.25})
    data = opened(logs)
    assert means(data) == {"m": 0.25}
    assert runs(data, "graded", "exception", "feedback")[1:3] == [
        ("dock", False, "test_timeout", None),
        ("load", True, None, "Failed:\ntest_b"),
    ]
    assert runs(data, "transcript")[0][1].endswith("post-agent.txt")
    assert data.items.select("text", "tests").rows() == [("Tie up.", None), (None, "test_a\ntest_b")]


def test_runs_that_are_only_numbered_are_repeats_of_their_folder(logs):
    for name, resolved in (("a/run1", True), ("a/run2", False), ("b/fast", True), ("b/slow", False)):
        w.write(logs / f"{name}.json", {"results": [a.terminal_bench_trial("dock", resolved)]})
    assert means(opened(logs)) == {"a": 0.5, "b/fast": 1, "b/slow": 0}


def test_a_summary_from_the_cloud_service_goes_with_the_trajectories_around_it(logs):
    a.trajectory(logs, "x__y-1")
    a.summary(logs / "sb-cli-reports/swe-bench_lite__test__v1.5.json", ["x__y-1"], pending_ids=["x__y-2"])
    assert means(opened(logs)) == {"org/m-1.5": 0.5}


def swe_run(root, model, resolved):
    """As the two tools write them, each in a folder of its own."""
    name = model.replace("/", "__")
    for task, solved in zip(("x__y-1", "x__y-2"), resolved, strict=True):
        a.trajectory(root / f"out-{name}", task, model=model)
        a.report(root / "logs/run_evaluation/first" / name, task, solved)
    a.trajectory(root / f"out-{name}", "x__y-3", model=model, status="LimitsExceeded", patch="")
    a.trajectory(root / f"out-{name}", "x__y-4", model=model)
    w.write(root / f"out-{name}/preds.json", {"x__y-1": {"model_patch": "diff"}})
    passed = [f"x__y-{n}" for n, solved in enumerate(resolved, 1) if solved]
    a.summary(root / f"{name}.first.json", passed, empty_patch_ids=["x__y-3"], error_ids=["x__y-4"])


def test_trajectories_meet_their_own_reports(logs):
    swe_run(logs, "org/m-1", [True, False])
    swe_run(logs, "org/m-1.5", [True, True])
    data = opened(logs)
    assert means(data) == {"org/m-1": 0.25, "org/m-1.5": 0.5}
    assert "the 2 totals that the logs state are reproduced" in said(data, "read")
    assert runs(data, "graded", "exception", "feedback")[2::2] == [
        ("x__y-2", True, None, "Failed:\ntest_it"),
        ("x__y-3", True, "LimitsExceeded", "The agent gave no patch."),
        ("x__y-4", False, None, "SWE-bench wrote no verdict."),
    ]
    assert runs(data, "usd", "input_tokens", "steps")[0] == ("x__y-1", 0.5, 70, 1)
    assert data.items.select("text", "tests").row(0) == ("Mend x__y-1.", "test_it")


def test_a_damaged_trajectory_keeps_its_verdict(logs):
    a.trajectory(logs / "trajs", "x__y-1").write_text('{"info": {')
    a.report(logs / "logs", "x__y-1", True)
    a.report(logs / "logs", "x__y-2", True).write_text("")
    data = opened(logs)
    assert runs(data, "score", "graded") == [("x__y-1", 1, True), ("x__y-2", 0, False)]
    assert "x__y-1.traj.json is cut short" in said(data) and "no verdict for 1 task (x__y-2)" in said(data)


def test_trajectories_without_reports_are_not_scored_zero(logs):
    a.trajectory(logs, "x__y-1")
    with pytest.raises(InputError, match="1 trajectory with no scores"):
        opened(logs)


@pytest.mark.parametrize("in_files", [False, True])
def test_tau2_leaves_out_faults_of_its_own(logs, in_files):
    simulations = [
        a.simulation("a", 1.0),
        a.simulation("a", 0.0, 1, "infrastructure_error"),
        a.simulation("b", 0.0, 0, "max_steps"),
    ]
    path = a.tau2(logs / "results.json", [] if in_files else simulations, trials=2)
    for at, simulation in enumerate(simulations if in_files else ()):
        w.write(logs / f"simulations/{at}.json", simulation)
    data = opened(logs)
    assert means(data) == {"m": 0.5}
    place = str(logs / "simulations/2.json") if in_files else f"{path}#/simulations/2"
    assert runs(data, "exception", "input_tokens", "steps", "transcript")[-1] == (
        "b",
        "max_steps",
        10,
        2,
        place,
    )
    assert data.items.select("task", "text", "tests").row(0) == (
        "ferries",
        "Ask for a.",
        'actions: refund {"fare": 3}',
    )
    assert "it holds 3 of 4 conversations" in said(data)


def test_tau_bench_is_named_by_its_file(logs):
    talk = [{"role": "system", "content": "# Retail agent policy"}, {"role": "assistant"}]
    episodes = [
        {
            "task_id": 0,
            "reward": 1.0,
            "info": {"task": {"instruction": "Return it."}},
            "traj": talk,
            "trial": 0,
        },
        {"task_id": 0, "reward": 0.0, "info": {"error": "down"}, "traj": [], "trial": 1},
    ]
    data = opened(w.write(logs / "tool-calling-m-4.1-0.0_range_0--1_user-u-llm_0101.json", episodes))
    assert (means(data), data.items.select("task", "text").rows()) == (
        {"m-4.1": 0.5},
        [("retail", "Return it.")],
    )
    assert runs(data, "graded") == [("0", True), ("0", False)]


def test_real_runs_give_their_recorded_scores(shared):
    folder = shared / "agents/transcripts"
    index = pl.read_parquet(folder / "index.parquet")
    for name in ("harbor-results", "mini-swe-agent"):
        recorded = index.filter(pl.col("file").str.starts_with(name), pl.col("item").is_not_null())
        expected = {(item, score or 0, score is not None) for item, score in recorded["item", "score"].rows()}
        assert set(runs(opened(folder / name), "score", "graded")) == expected
    conversations = json.loads((folder / "tau2/airline-16.json").read_text())["simulations"]
    rewards = {(each["task_id"], each["reward_info"]["reward"]) for each in conversations}
    assert set(runs(opened(folder / "tau2"), "score")) == rewards


def test_real_trajectories_give_the_published_issues_and_prices(shared):
    data = opened(shared / "agents/transcripts/mini-swe-agent")
    published = shared / "agents/swe-bench-verified"
    texts = dict(pl.read_parquet(published / "items.parquet")["item", "text"].rows())
    assert all(text.split() == texts[item].split() for item, text in data.items["item", "text"].rows())
    prices = set(pl.read_parquet(published / "gemini-3-pro-run.parquet")["item", "usd", "steps"].rows())
    assert set(runs(data, "usd", "steps")) <= prices


def test_real_transcripts_give_one_statement_whatever_the_agents_prompt(shared, logs):
    paths = sorted((shared / "agents/transcripts/atif").iterdir())
    for at, path in enumerate(paths):
        own = a.harbor_trial(logs, f"task{at}", 1.0).parent / "agent/trajectory.json"
        own.unlink()
        own.symlink_to(path)
    statement = 'Create a file called hello.txt with "Hello, world!" as the content.'
    assert opened(logs).items["text"].to_list() == [statement] * 4


def test_a_real_inspect_agent_log(shared):
    path = shared / "agents/transcripts/inspect/browser.json"
    found = runs(opened(path), "input_tokens", "output_tokens", "seconds", "transcript")
    assert found == [("1", 15235, 281, 18.517, f"{path}#/samples/0")]


def test_the_guides_runs_give_what_it_shows(run):
    board = json.loads(run("ranks", EXAMPLE, "--format", "json").out)
    shown = [
        [row[name] for name in ("uniform", "ungraded", "graded_only", "usd")] for row in board["models"][:2]
    ]
    assert shown == [
        pytest.approx([11 / 16, 1 / 16, 6 / 8, 1.11]),
        pytest.approx([9 / 16, 5 / 16, 5 / 6, 3.9]),
    ]


def test_the_chance_that_every_trial_passes(run, out):
    run("import", EXAMPLE, "-o", out)
    for source in (EXAMPLE, out):
        data = benchtui.load(source, samples="pass^2").dataset
        assert means(data) == {"sim-large": 4 / 8, "sim-medium": 4 / 8, "sim-small": 2 / 8, "sim-tiny": 1 / 8}
        assert runs(data, "transcript")[0][1].endswith("trajectory.json")
    assert means(benchtui.load(EXAMPLE / "jobs/sim-tiny", samples="pass@2").dataset) == {"sim-tiny": 3 / 8}


def test_tasks_alone_describe_a_table_of_scores(tmp_path):
    (path := tmp_path / "runs.csv").write_text("model,item,score\na,pack-reports,0\na,sort-prices,1\n")
    data = opened(path, EXAMPLE / "tasks")
    assert data.items["tests"].gather(data.scores.rows)[0] == "tar tzf reports-final.tgz"
    assert (means(data), said(data)) == ({"a": 0.5}, "")


def test_a_transcript_alone_is_no_table():
    with pytest.raises(InputError, match=r"transcript, which holds no score\. Open the folder of its job"):
        opened(EXAMPLE / "jobs/sim-tiny/find-large__trial01/agent/trajectory.json")
