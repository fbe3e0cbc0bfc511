"""Check benchtui against the current lm-evaluation-harness and Inspect, with scripted models on local items.

`ids` runs a small edition by its card's commands. `keys` corrects keys, and compares the regraded scores with
those of the harness run again under the new keys. `dataset` runs a corrected dataset by its own tasks.
Only the installation uses the network. Nothing needs PyTorch.
"""

import argparse
import json
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from real_harnesses import ROOT, Workplace, install

import benchtui

SIZE = 24  # of 90 items
KEY = ["task", "item"]


@dataclass(frozen=True)
class Harness:
    program: str
    #: The commands that score the reference models on every item.
    references: list[str]
    #: The script in regrade_tasks/ that scores models whose answers must be picked out of their replies.
    scripted: str
    #: What the card's MODEL stands for, with the options that the card says to add.
    model: str
    #: The same for an edition's own tasks.
    model_on_dataset: str


_AS_JSON = "--log-format json"  # so that this script can read the logs without benchtui
_INSPECT_TASKS = (
    "quizzes.py@geography",
    "quizzes.py@school",
    "quizzes.py@school -T subject=science -T 'release=\"1.10\"'",
)
HARNESSES = {
    "lm-eval": Harness(
        "lm_eval",
        [
            f"lm_eval --model dummy --model_args pretrained=reference-{seed} --seed {seed} --include_path . "
            "--tasks geography,school --num_fewshot 1 --log_samples --output_path references"
            for seed in (1, 2)
        ],
        "scripted_lm_eval.py",
        "dummy --model_args pretrained=new --include_path .",
        "dummy --model_args pretrained=new",
    ),
    "inspect": Harness(
        "inspect",
        [f"inspect eval {task} --model mockllm/a,mockllm/b --log-dir references" for task in _INSPECT_TASKS],
        "scripted_inspect.py",
        f"mockllm/new {_AS_JSON}",
        f"mockllm/new --solver quizzes.py@choose {_AS_JSON}",
    ),
}


def require(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}")


def run_card(work: Workplace, edition: str, program: str, model: str) -> dict:
    """Run a new model and score it, by the card's commands alone."""
    for command in work.card(edition, f"{program} "):
        work.run(command.replace("MODEL", model))
    (scoring,) = work.card(edition, "benchtui score ")
    (result,) = json.loads(work.run(f"{scoring} --format json"))["models"]
    return result


def prove_ids(harness: Harness, work: Workplace) -> None:
    for command in [*harness.references, f"benchtui freeze references -o v1 --size {SIZE}"]:
        work.run(command)
    result, logged = run_card(work, "v1", harness.program, harness.model), work.logged("v1-runs")
    edition = benchtui.Edition.load(work.folder / "v1").items()
    questions = benchtui.load(work.folder / "references").dataset.items.select(*KEY, "text")
    both = edition.join(logged, KEY).join(questions, KEY)
    require(edition["task"].n_unique() == 3, f"the edition has the tasks {sorted(set(edition['task']))}")
    require(len(both) == len(logged) == len(edition) == SIZE, f"the harness ran just its {SIZE} items")
    require((both["text"] == both["asked"]).all(), "each id stood for the same question as before")
    expected = (both["weight"] * both["score"]).sum() / both["weight"].sum()
    require(result["coverage"] == 1 and result["place"], "the new model covers the edition, and has a place")
    require(0 < expected < 1 and abs(result["score"] - expected) < 1e-9, f"its score is {expected:.4f}")


def prove_keys(harness: Harness, work: Workplace) -> None:
    items = list(map(json.loads, (work.folder / "items/geography.jsonl").read_text().splitlines()))
    keys = {at: (items[at]["answer"] + 1 + at % 2) % 4 for at in range(0, len(items), 3)}

    def own_scores(changed: dict[int, int], logs: str) -> dict[tuple[str, str], float]:
        """By model and task, the mean that the harness itself reports."""
        keyed = [item | {"answer": changed.get(at, item["answer"])} for at, item in enumerate(items)]
        (work.folder / "items.jsonl").write_text("\n".join(map(json.dumps, keyed)))
        lines = [line.split() for line in work.run(f"python {harness.scripted}").splitlines()]
        (work.folder / "logs").rename(work.folder / logs)
        return {(words[1], words[2]): float(words[3]) for words in lines if words[:1] == ["RESULT"]}

    shutil.copytree(ROOT / "scripts/regrade_tasks", work.folder, dirs_exist_ok=True)
    before, after = own_scores({}, "before"), own_scores(keys, "after")
    require(before != after, "the keys change the harness's scores")
    tasks = sorted({task for _, task in after})
    audit = benchtui.load(work.folder / "before")
    audit = audit.with_policy(keys={task: {str(at): key for at, key in keys.items()} for task in tasks})
    for task in tasks:
        result = audit.with_policy(exclude_where=f"task <> '{task}'").ranks()
        require(all(row["coverage"] == 1 for row in result["models"]), f"every item of {task} is regraded")
        for row in result["models"]:
            right = after[row["model"], task]
            require(
                abs(row["uniform"] - right) < 1e-9, f"{row['model']} gets the harness's {right:.4f} on {task}"
            )


def prove_dataset(harness: Harness, work: Workplace) -> None:
    reworded = "Which city is the capital of {France}?"
    for command in harness.references:
        work.run(command)
    first, second, *_ = benchtui.load(work.folder / "references").items("task = 'geography'")["item"]
    for item, fix in ((first, ["--text", reworded]), (second, ["--key", "A,B,C,D"])):
        work.run(
            shlex.join(
                ["benchtui", "fix", "references", "--where", f"task = 'geography' AND item = '{item}'", *fix]
            )
        )
    work.run("benchtui freeze references -o v2 --with-text --rule uniform")
    result, logged = run_card(work, "v2", harness.program, harness.model_on_dataset), work.logged("v2-runs")
    require(len(logged) == 90 and reworded in logged["asked"], "the harness ran all 90 items, one reworded")
    own = work.own_score("v2-runs")
    require(0 < own < 1 and abs(result["score"] - own) < 1e-9, f"`score` gives the harness's own {own:.4f}")
    require(result["coverage"] == 1 and result["shared_items"] == 89, "it is placed on the 89 that all ran")
    (loading,) = work.card("v2", "datasets.")
    loaded = work.run(shlex.join(["python", "-c", f"import datasets; print(list({loading}['text']))"]))
    require(reworded in loaded and loaded.count("?") >= 60, "Hugging Face datasets loads the corrected items")


PROOFS = {"ids": prove_ids, "keys": prove_keys, "dataset": prove_dataset}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--venv", type=Path, default=ROOT / ".venv-harnesses", help="where they are installed"
    )
    parser.add_argument("--only", choices=HARNESSES, help="try one harness")
    parser.add_argument("--proof", choices=PROOFS, help="try one of the three")
    arguments = parser.parse_args()
    install(harnesses := arguments.venv.resolve())
    with TemporaryDirectory() as scratch:
        for name in [arguments.only] if arguments.only else HARNESSES:
            for proof in [arguments.proof] if arguments.proof else PROOFS:
                PROOFS[proof](HARNESSES[name], Workplace(Path(scratch, f"{name}-{proof}"), harnesses))


if __name__ == "__main__":
    main()
