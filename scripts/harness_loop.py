"""Prove freeze, run and score with the current lm-evaluation-harness and Inspect.

Each harness scores stand-in models on the example's items. A small edition is frozen from those logs, the
commands on its card are run for a new model, and `benchtui score` is checked against the harness's own log.
Only the installation uses the network. Nothing needs PyTorch.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import venv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("lm-eval", "inspect-ai")
SIZE = 24  # of 90 items
#: A task, an item's id, its question and its score, as the harness itself logged them.
Logged = tuple[str, str, str, float]


@dataclass(frozen=True)
class Loop:
    program: str
    #: The commands that score the reference models on every item.
    references: list[str]
    #: What the card's MODEL stands for, with the options that the card says to add.
    model: str
    read: Callable[[Path], Iterator[Logged]]


def read_lm_eval(logs: Path) -> Iterator[Logged]:
    for path in logs.rglob("samples_*.jsonl"):
        task = path.name.removeprefix("samples_").rpartition("_")[0]
        for row in map(json.loads, path.read_bytes().splitlines()):
            yield task, str(row["doc_id"]), row["doc"]["question"], row["acc"]


def read_inspect(logs: Path) -> Iterator[Logged]:
    for path in logs.glob("*.json"):
        log = json.loads(path.read_bytes())
        task, subject = log["eval"]["task"], log["eval"]["task_args"].get("subject")
        for sample in log["samples"]:
            right = sample["scores"]["match"]["value"] == "C"
            yield f"{task}(subject={subject})" if subject else task, str(sample["id"]), sample["input"], right


INSPECT_TASKS = ("quizzes.py", "quizzes.py@school -T subject=science")
LOOPS = {
    "lm-eval": Loop(
        "lm_eval",
        [
            f"lm_eval --model dummy --model_args pretrained=reference-{seed} --seed {seed} --include_path . "
            "--tasks geography,school --log_samples --output_path references"
            for seed in (1, 2)
        ],
        "dummy --model_args pretrained=new --include_path .",
        read_lm_eval,
    ),
    "inspect": Loop(
        "inspect",
        [f"inspect eval {task} --model mockllm/a,mockllm/b --log-dir references" for task in INSPECT_TASKS],
        "mockllm/new --log-format json",  # so that this script can read the log without benchtui
        read_inspect,
    ),
}


def install(folder: Path) -> None:
    if not (folder / "bin" / "pip").exists():
        venv.create(folder, with_pip=True)
    pip = [folder / "bin" / "python", "-m", "pip"]
    subprocess.run([*pip, "install", "--quiet", "--upgrade", *PACKAGES], check=True)
    shown = subprocess.run([*pip, "show", *PACKAGES], check=True, capture_output=True, text=True).stdout
    print(" ".join(line.split()[1] for line in shown.splitlines() if line.startswith(("Name:", "Version:"))))


def run(command: str, work: Path, harnesses: Path) -> str:
    print(f"$ {command}", flush=True)
    program, *arguments = shlex.split(command)
    start = [sys.executable, "-m", "benchtui"] if program == "benchtui" else [harnesses / "bin" / program]
    offline = dict.fromkeys(("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE"), "1")
    homes = ("HF_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
    environment = os.environ | offline | {name: str(work / ".home" / name) for name in homes}
    done = subprocess.run([*start, *arguments], cwd=work, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}\nThat command failed, with status {done.returncode}.")
    return done.stdout


def require(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}")


def prove(loop: Loop, work: Path, harnesses: Path) -> None:
    shutil.copytree(ROOT / "scripts" / "harness_tasks", work)
    shutil.copytree(ROOT / "data" / "recipe" / "items", work / "items")
    for command in [*loop.references, f"benchtui freeze references -o edition --size {SIZE} --with-text"]:
        run(command, work, harnesses)
    card = [line.strip() for line in (work / "edition" / "README.md").read_text().splitlines()]
    for command in (line for line in card if line.startswith(f"{loop.program} ")):
        run(command.replace("MODEL", loop.model), work, harnesses)
    (scoring,) = (line for line in card if line.startswith("benchtui score "))
    (result,) = json.loads(run(f"{scoring} --format json", work, harnesses))["models"]

    edition = pl.read_parquet(work / "edition" / "items.parquet")
    logged = pl.DataFrame(list(loop.read(work / "logs")), ["task", "item", "asked", "score"], orient="row")
    both = edition.join(logged, ["task", "item"])
    require(edition["task"].n_unique() == 3, f"the edition has the tasks {sorted(set(edition['task']))}")
    require(len(both) == len(logged) == len(edition) == SIZE, f"the harness ran just its {SIZE} items")
    require((both["text"] == both["asked"]).all(), "each id stood for the same question as before")
    expected = (both["weight"] * both["score"]).sum() / both["weight"].sum()
    require(result["coverage"] == 1, "the new model covers the edition")
    require(0 < expected < 1 and abs(result["score"] - expected) < 1e-9, f"its score is {expected:.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--venv", type=Path, default=ROOT / ".venv-harnesses", help="where they are installed"
    )
    parser.add_argument("--only", choices=LOOPS, help="try one harness")
    arguments = parser.parse_args()
    harnesses = arguments.venv.resolve()
    install(harnesses)
    with TemporaryDirectory() as scratch:
        for name in [arguments.only] if arguments.only else LOOPS:
            prove(LOOPS[name], Path(scratch, name), harnesses)


if __name__ == "__main__":
    main()
