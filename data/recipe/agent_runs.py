"""Writes data/agent-runs: made-up tasks, and made-up jobs of four agents in Harbor's layout. No model ran."""

import json
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[1] / "agent-runs"
DATASET = "made-up-chores"
#: By name: the statement, the solution, a wrong attempt, and the test.
TASKS = {
    "count-errors": (
        "Write the number of lines of app.log that hold ERROR to count.txt.",
        "grep -c ERROR app.log > count.txt",
        "grep -ci error app.log > count.txt",
        '[ "$(cat count.txt)" = 14 ]',
    ),
    "sort-prices": (
        "Sort prices.csv by its second column, cheapest first, into sorted.csv.",
        "sort -t, -k2,2n prices.csv > sorted.csv",
        "sort -t, -k2 prices.csv > sorted.csv",
        "cmp sorted.csv /tests/expected.csv",
    ),
    "find-large": (
        "List the files over 1 MB below /data in large.txt, in order of name.",
        "find /data -type f -size +1M | sort > large.txt",
        "find /data -size +1M > large.txt",
        "cmp large.txt /tests/expected.txt",
    ),
    "undo-commit": (
        "Undo the last commit in /repo, and keep its changes staged.",
        "git -C /repo reset --soft HEAD~1",
        "git -C /repo reset --hard HEAD~1",
        "! git -C /repo diff --cached --quiet",
    ),
    "rotate-key": (
        "Replace the key in /etc/app with a new one that only its owner can read.",
        "umask 077 && rm /etc/app/key && openssl rand -hex 32 > /etc/app/key",
        "openssl rand -hex 32 > /etc/app/key",
        '[ "$(stat -c %a /etc/app/key)" = 600 ]',
    ),
    # The test wants a file name that the statement never gives.
    "pack-reports": (
        "Pack the folder reports into a compressed archive.",
        "tar czf reports-final.tgz reports",
        "tar czf reports.tar.gz reports",
        "tar tzf reports-final.tgz",
    ),
    # The statement holds the solution.
    "fix-line-ends": (
        "Give notes.txt Unix line ends. Last time, sed -i 's/\\r$//' notes.txt did it.",
        "sed -i 's/\\r$//' notes.txt",
        "cat notes.txt",
        "! grep -q $'\\r' notes.txt",
    ),
    # The test needs a server that is slow to start.
    "load-table": (
        "Load users.csv into the table users of the database shop.",
        "psql shop -c '\\copy users from users.csv csv header'",
        "psql shop -c '\\copy users from users.csv csv'",
        "[ \"$(psql shop -Atc 'select count(*) from users')\" = 50 ]",
    ),
}
#: By model: dollars a trial, and two trials of each task in order: passed, failed, or ? for ungraded.
AGENTS = {
    "sim-large": (0.40, "PP PP P? ?? PP FF PP ??"),
    "sim-medium": (0.12, "PP PP PP PF PF FF PP P?"),
    "sim-small": (0.03, "PP PF PF FF FF FF PP ?F"),
    "sim-tiny": (0.05, "PF FF FP FF FF FF PP ??"),
}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text((content if isinstance(content, str) else json.dumps(content)) + "\n")


def transcript(model, statement, command):
    def step(thought, run, output):
        call = {"tool_call_id": "1", "function_name": "bash", "arguments": {"command": run}}
        seen = {"results": [{"source_call_id": "1", "content": output}]}
        return {"source": "agent", "message": thought, "tool_calls": [call], "observation": seen}

    steps = [
        {"source": "user", "message": statement},
        step("I will see where I am.", "pwd", "/app"),
        step("One command should do it.", command, ""),
        {"source": "agent", "message": "Done."},
    ]
    agent = {"name": "made-up", "version": "1", "model_name": model}
    numbered = [{"step_id": number} | each for number, each in enumerate(steps, 1)]
    return {"schema_version": "ATIF-v1.5", "agent": agent, "steps": numbered}


def write_trial(job, task, attempt, mark):
    statement, solution, mistake, _ = TASKS[task]
    folder, usd = job / f"{task}__trial{attempt:02}", AGENTS[job.name][0] * (1 if mark == "P" else 1.5)
    failure = {"exception_type": "VerifierTimeoutError", "exception_message": "The tests timed out."}
    result = {
        "task_name": task,
        "trial_name": folder.name,
        "source": DATASET,
        "agent_info": {"name": "made-up", "version": "1", "model_info": {"name": job.name}},
        "agent_result": {"n_input_tokens": 2400, "n_output_tokens": 180, "cost_usd": round(usd, 3)},
        "verifier_result": None if mark == "?" else {"rewards": {"reward": float(mark == "P")}},
        "exception_info": failure if mark == "?" else None,
    }
    write(folder / "result.json", result)
    write(
        folder / "agent/trajectory.json",
        transcript(job.name, statement, mistake if mark == "F" else solution),
    )


def main():
    shutil.rmtree(ROOT, ignore_errors=True)
    for task, (statement, solution, _, test) in TASKS.items():
        files = {"instruction.md": statement, "solution/solve.sh": solution, "tests/test.sh": test}
        for name, text in (files | {"task.toml": 'version = "1.0"'}).items():
            write(ROOT / "tasks" / task / name, text)
    for model, (_, marks) in AGENTS.items():
        for task, own in zip(TASKS, marks.split(), strict=True):
            for attempt, mark in enumerate(own, 1):
                write_trial(ROOT / "jobs" / model, task, attempt, mark)
        count = len(marks.replace(" ", ""))
        evals = {f"made-up__{model}__{DATASET}": {"metrics": [{"mean": marks.count("P") / count}]}}
        write(ROOT / "jobs" / model / "result.json", {"n_total_trials": count, "stats": {"evals": evals}})


if __name__ == "__main__":
    main()
