"""Prove regrading against the real harnesses.

Each harness scores scripted models twice: on the example's keys, and with a third of them changed. Correcting
those keys in benchtui, on the first logs, must give the harness's own scores of the second run.
"""

import argparse
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from harness_loop import ROOT, require, run

import benchtui

SCRIPTS = {"lm-eval": "scripted_lm_eval.py", "inspect": "scripted_inspect.py"}


def harness_scores(
    script: str, items: list[dict[str, object]], work: Path, venv: Path
) -> dict[tuple[str, str], float]:
    """By model and task, the mean that the harness itself reports."""
    shutil.copytree(ROOT / "scripts" / "regrade_tasks", work)
    (work / "items.jsonl").write_text("\n".join(map(json.dumps, items)))
    lines = (line.split() for line in run(f"python {script}", work, venv).splitlines())
    return {(words[1], words[2]): float(words[3]) for words in lines if words[:1] == ["RESULT"]}


def prove(script: str, work: Path, venv: Path) -> None:
    items = list(map(json.loads, (ROOT / "data/recipe/items/geography.jsonl").read_text().splitlines()))
    keys = {at: (items[at]["answer"] + 1 + at % 2) % 4 for at in range(0, len(items), 3)}
    corrected = [item | {"answer": keys.get(at, item["answer"])} for at, item in enumerate(items)]
    before = harness_scores(script, items, work / "before", venv)
    after = harness_scores(script, corrected, work / "after", venv)
    require(before != after, "the keys change the harness's scores")
    tasks = sorted({task for _, task in after})
    audit = benchtui.load(work / "before" / "logs")
    audit = audit.with_policy(keys={task: {str(at): key for at, key in keys.items()} for task in tasks})
    for task in tasks:
        result = audit.with_policy(exclude_where=f"task <> '{task}'").ranks()
        require(all(row["coverage"] == 1 for row in result["models"]), f"every item of {task} is regraded")
        for row in result["models"]:
            right = after[row["model"], task]
            require(
                abs(row["uniform"] - right) < 1e-9, f"{row['model']} gets the harness's {right:.4f} on {task}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--venv", type=Path, default=ROOT / ".venv-harnesses", help="where they are installed"
    )
    parser.add_argument("--only", choices=SCRIPTS, help="try one harness")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for name in [arguments.only] if arguments.only else SCRIPTS:
            prove(SCRIPTS[name], Path(scratch, name), arguments.venv.resolve())


if __name__ == "__main__":
    main()
