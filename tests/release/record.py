"""Write the files that pin a release. They stand for its users' files, so the release must run this:

    PYTHONPATH=RELEASED_CHECKOUT python tests/release/record.py tests/release/COMMIT

Never record a folder again. This is the script of the latest release; the commit that added an earlier folder
has that folder's script. The data is made up, and the models' answers are drawn at random.
"""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from surface import documented, surface

import benchtui
from benchtui.policy.file import to_toml
from benchtui.store.store import Store

SOURCES = ("answers.csv", "items.jsonl")
ITEMS = pl.DataFrame(
    {
        "task": ["sums"] * 24 + ["words"] * 16,
        "item": [str(n) for n in (*range(24), *range(16))],
        "text": [f"Café question {n}?" for n in range(40)],
        "choices": [[f"{letter}{n}" for letter in "zxyw"] for n in range(40)],
        "answer": [n % 4 for n in range(40)],
    }
)


def run(*words):
    subprocess.run([sys.executable, "-m", "benchtui", *words], stdin=subprocess.DEVNULL, check=True)


def answers(skills, seed):
    """Each model picks the key with the chance that is its skill, and otherwise another option."""
    random, tables = np.random.default_rng(seed), []
    for model, skill in skills.items():
        right = random.random(ITEMS.height) < skill
        chosen = np.where(right, ITEMS["answer"], (ITEMS["answer"] + random.integers(1, 4, ITEMS.height)) % 4)
        table = ITEMS.select("task", "item", model=pl.lit(model))
        tables.append(table.with_columns(score=right * 1, response=pl.Series(list("ABCD"))[chosen]))
    return pl.concat(tables)


def audit_file():
    """Two reviewers who agree, differ and settle; corrected keys, exclusions and a named policy."""
    dataset = replace(benchtui.load(*SOURCES).dataset, sources=SOURCES)
    first = Store(dataset, "audit.db", "first")
    for row, task, item, key in ((1, "sums", "1", 2), (26, "words", "2", 0)):

        def correct(row=row, task=task, item=item, key=key):
            first.mark(row, "flagged", "the key is wrong", fault="wrong key")
            first.set_policy(first.policy().replace(keys={**first.policy().keys, task: {item: key}}))

        first.together(f"correct {task} {item}", correct)
    first.mark([3, 4, 5], "flagged", "no option fits", "a private note", "none right")
    first.mark(6, "kept", "only hard")
    first.set_policy(first.policy().excluding([("sums", "3")]).replace(rule="macro", pins={"sums": {"7": 2}}))
    first.save_policy("other keys", benchtui.Policy(keys={"sums": {"8": 3}}, excluded={"words": ["9"]}))
    first.close()
    second = Store(dataset, "audit.db", "second")
    second.mark([1, 6], "flagged", "I read it otherwise", fault="wrong key")
    second.mark(4, "kept", "B fits")
    second.mark(4, "kept", "we talked it over")
    second.set_policy(second.policy().replace(keys={**second.policy().keys, "sums": {"1": 2, "10": 1}}))
    second.undo()
    second.close()
    Path("policy.toml").write_text(to_toml(second.policy()))


def main(folder):
    folder.mkdir(parents=True)
    os.chdir(folder)
    Path("surface.json").write_text(json.dumps(surface(), indent=1) + "\n")
    Path("documented.txt").write_text(documented(Path(benchtui.__file__).parents[1]))
    ITEMS.write_ndjson("items.jsonl")
    answers({f"model-{n}": 0.3 + n / 20 for n in range(12)}, seed=0).write_csv("answers.csv")
    answers({"new": 0.6, "newer": 0.8}, seed=1).write_csv("new.csv")
    audit_file()
    saved = (*SOURCES, "--db", "audit.db")
    run("items", *saved, "--marked", "-o", "marked.csv")
    run("ranks", *SOURCES, "--policy", "policy.toml", "-o", "ranks.csv")
    run("ranks", *SOURCES, "--policy", "policy.toml", "--show", "all", "-o", "ranks.json")
    run("audit", *SOURCES, "--policy", "policy.toml", "-o", "audit.json")
    run("compare", *SOURCES, "--model", "model-0", "--model", "model-11", "-o", "compare.json")
    for name, options in {"full": (), "text": ("--with-text",), "small": ("--size", "12")}.items():
        run("freeze", *saved, "--from-workbench", "--exclude-flagged", *options, "-o", name)
        run("score", name, "new.csv", "items.jsonl", "-o", f"score-{name}.json")
    run("diff", "full", "small", "-o", "diff.json")


main(Path(sys.argv[1]))
