"""Running the real lm-evaluation-harness and Inspect offline, and reading their logs without benchtui."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import venv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("lm-eval", "inspect-ai")


def install(folder: Path) -> None:
    if not (folder / "bin" / "pip").exists():
        venv.create(folder, with_pip=True)
    pip = [folder / "bin" / "python", "-m", "pip"]
    subprocess.run([*pip, "install", "--quiet", "--upgrade", *PACKAGES], check=True)
    shown = subprocess.run([*pip, "show", *PACKAGES], check=True, capture_output=True, text=True).stdout
    print(" ".join(line.split()[1] for line in shown.splitlines() if line.startswith(("Name:", "Version:"))))


class Workplace:
    """A folder with the example's items and the tasks on them."""

    def __init__(self, folder: Path, harnesses: Path) -> None:
        self.folder, python = folder, harnesses / "bin" / "python"
        self._programs: dict[str, list[str | Path]] = {
            "benchtui": [sys.executable, "-m", "benchtui"],
            "lm_eval": [harnesses / "bin" / "lm_eval"],
            "inspect": [harnesses / "bin" / "inspect"],
            "python": [python],
        }
        shutil.copytree(ROOT / "scripts" / "harness_tasks", folder)
        shutil.copytree(ROOT / "data" / "recipe" / "items", folder / "items")

    def run(self, command: str) -> str:
        print(f"$ {command}", flush=True)
        program, *arguments = shlex.split(command)
        offline = dict.fromkeys(("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE"), "1")
        homes = ("HF_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
        environment = os.environ | offline | {name: str(self.folder / ".home" / name) for name in homes}
        words = [*self._programs[program], *arguments]
        done = subprocess.run(words, cwd=self.folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{done.stdout}{done.stderr}\nThat command failed, with status {done.returncode}.")
        return done.stdout

    def card(self, edition: str, start: str) -> list[str]:
        lines = (self.folder / edition / "README.md").read_text().splitlines()
        return [line for line in lines if line.startswith(start)]

    def logged(self, logs: str) -> pl.DataFrame:
        """Give model, task, item, the question `asked`, and the score."""
        rows = [*_lm_eval_rows(self.folder / logs), *_inspect_rows(self.folder / logs)]
        return pl.DataFrame(rows, ["model", "task", "item", "asked", "score"], orient="row")

    def own_score(self, logs: str) -> float:
        """Give the figure that the harness itself reports for the one run in a folder."""
        (path,) = (self.folder / logs).rglob("*.json")
        run = json.loads(path.read_bytes())
        if "eval" in run:
            return float(run["results"]["scores"][0]["metrics"]["accuracy"]["value"])
        (group,) = run["groups"].values()
        return float(group["acc,none"])


def _lm_eval_rows(logs: Path) -> Iterator[tuple[Any, ...]]:
    for path in logs.rglob("samples_*.jsonl"):
        task = path.name.removeprefix("samples_").rpartition("_")[0]
        for row in map(json.loads, path.read_bytes().splitlines()):
            yield path.parent.name, task, str(row["doc_id"]), row["doc"]["question"], row[row["metrics"][0]]


def _inspect_rows(logs: Path) -> Iterator[tuple[Any, ...]]:
    for path in logs.glob("*.json"):
        log = json.loads(path.read_bytes())
        task, subject = log["eval"]["task"], log["eval"]["task_args"].get("subject")
        for sample in log["samples"]:
            (score,) = sample["scores"].values()
            name = f"{task}(subject={subject})" if subject else task
            yield log["eval"]["model"], name, str(sample["id"]), sample["input"], float(score["value"] == "C")
