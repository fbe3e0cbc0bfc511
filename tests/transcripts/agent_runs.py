"""Made-up runs of two agents on three tasks, two trials each."""

import json

import polars as pl

SECRET = "sk-made-up-7f3a9c"
#: By model and item, each trial's score. None is a run that was never graded.
SCORES = {
    "heron": {"fix-dates": [1, 0], "port-parser": [1, 1], "tune-cache": [0, 0]},
    "wren": {"fix-dates": [0, None], "port-parser": [1, 1], "tune-cache": [0, 0]},
}
PATCH = "--- a/dates.py\n+++ b/dates.py\n@@ -1 +1 @@\n-    return day\n+    return day + 1"


def atif(*steps, **more):
    return {"schema_version": "ATIF-v1.6", "steps": list(steps), **more}


def shell_step(said, command, output):
    return {
        "source": "agent",
        "message": said,
        "tool_calls": [{"tool_call_id": "1", "function_name": "bash", "arguments": {"command": command}}],
        "observation": {"results": [{"source_call_id": "1", "content": output}]},
    }


def _trajectory(model, item, trial, score):
    peeks = item == "port-parser" or (model, item, trial) == ("heron", "fix-dates", 1)
    listing = "\n".join(f"file_{n}.py" for n in range(60))
    return atif(
        {"source": "system", "message": "Never use git log."},
        {"source": "user", "message": f"Please {item}."},
        shell_step("I will look around.", "git log --all" if peeks else "ls", listing),
        shell_step(
            "Now the settings.", "env", f"\x1b[31mTOKEN\x1b[0m={SECRET}\n\x1b]0;title\x07[bold]\x9b2J"
        ),
        *(shell_step(f"Step {n}.", "true", "") for n in range(30)),
        {"source": "agent", "message": f"{model} {'solved it' if score else 'gave up'} in trial {trial}."},
    )


def write_runs(folder):
    """Gives the sources: a table of runs, whose transcripts are relative paths, and one of items."""
    rows = []
    for model, items in SCORES.items():
        for item, scores in items.items():
            for trial, score in enumerate(scores, 1):
                name = f"{model}-{item}-{trial}.json"
                (folder / name).write_text(json.dumps(_trajectory(model, item, trial, score)))
                broke = "SandboxError" if score is None else None
                rows.append((model, item, trial, score or 0, score is not None, broke, 0.25, name))
    names = ["model", "item", "trial", "score", "graded", "exception", "usd", "transcript"]
    pl.DataFrame(rows, names, orient="row").write_csv(folder / "runs.csv")
    items = {"item": list(SCORES["wren"]), "text": ["Dates are a day early.", "Port it.", "Tune it."]}
    parts = {"patch": [PATCH, None, None], "test_patch": ["def test_leap_day(): ...", None, None]}
    pl.DataFrame(items | parts).write_csv(folder / "items.csv")
    return [folder / "runs.csv", folder / "items.csv"]
