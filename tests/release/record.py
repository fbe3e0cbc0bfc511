"""Write the files that pin a release. They stand for its users' files, so the release must run this:

    PYTHONPATH=RELEASED_CHECKOUT python tests/release/record.py tests/release/COMMIT

Never record a folder again. The data is simulated or made up, and the judge's replies are scripted.
"""

import json
import os
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import ThreadingHTTPServer
from pathlib import Path
from shutil import rmtree

from surface import surface
from tests.logs.log_writers import choice_row, lm_eval

import benchtui
from benchtui.export.flag_lists import read_flag_list
from benchtui.store.store import Store
from tests.judge.conftest import Handler, StandIn

KEYS = """format = 1
theme = "light"
ascii = true
mouse = false

[keys]
app.flag = "8"
move.page_down = ["pagedown", "ctrl+d"]
triage.flag_all = []
"""
POLICY = """format = 1
risk = 2.5
mix = 0.25
top = 4
replicates = 40
seed = 7
exclude_where = "item = 5"

[prices]
sft = 2.0

[family_multipliers]
money = 0.5

[composite]
by = "family"

[composite.components.algebra]
weight = 2.0

[composite.gates.floor]
component = "algebra"
at_least = 0.2

[composite.capabilities]
sums = ["algebra"]
"""


def run(*words):
    subprocess.run(
        [sys.executable, "-m", "benchtui", *words], stdin=subprocess.DEVNULL, check=words[0] != "judge"
    )


def imported_folder():
    for run_number, name in enumerate(("base", "more", "most")):
        rows = [choice_row(n, (-1.0 - (n * run_number) % 4, -2.5, -3.0 + n / 4)) for n in range(6)]
        lm_eval(Path("logs", name), rows, model=f"org/{name}")
    roles = "run,model,seed,axis,effort,role\nbase,,,,,\nmore,,,,,\nbase,,,,,anchor\nbase,,,*,0,\n"
    Path("runs.csv").write_text(f"{roles}base,m,1,,,\nmore,m,2,,,\nmore,,,sft,100,\nmost,,,sft,300,\n")
    run("import", "logs", "-o", "imported", "--runs", "runs.csv", "--panel-metric", "gold_prob")
    rmtree("logs")
    Path("runs.csv").unlink()


def judge_results():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        listener.stand_in = server = StandIn(listener.server_port)
        server.script = [server.error(400, "too long")]
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        options = ("--model", "scripted", "--concurrency", "1", "-o", "judged.jsonl")
        run("judge", "imported", "--endpoint", server.url, *options)
        listener.shutdown()


def audit_file():
    """Every kind of edit: marks, a merged list, policy, named policy, ranking, undo and redo."""
    dataset = replace(benchtui.load("simulated").dataset, sources=("simulated",))
    keys = dataset.items.select("task", "item").rows()
    store = Store(dataset, "audit.db", "analyst")
    store.mark([0, 1, 2], "flagged", "too noisy", 'café, "quoted"\nand a second line')
    store.mark(2, "")
    store.mark(3, "kept")
    store.set_note(4, "=1+1")
    Path("theirs.csv").write_text(
        "task,item,flag,reason,marked_by\n{},{},flagged,unclear,colleague\n".format(*keys[9])
    )
    store.merge(read_flag_list(Path("theirs.csv"), dataset), "theirs.csv")
    Path("theirs.csv").unlink()
    store.set_policy(benchtui.Policy(risk=3, prices={"rl": 2}).excluding(keys[:2]))
    store.set_policy(
        store.policy().replace(pins={keys[6][0]: {keys[6][1]: 2}}, task_multipliers={keys[-1][0]: 2})
    )
    store.save_policy("strict", benchtui.Policy(missing="drop", risk=10))
    store.save_policy("gone", benchtui.Policy(rule="macro"))
    store.delete_policy("gone")
    store.rank(7, "automation", ["analyzing_data", "getting_information"], "It is a sum.")
    store.undo()
    store.redo()
    store.mark(8, "flagged", "undone")
    store.undo()
    store.set_position("dominated", 3)
    store.close()
    weights = benchtui.load("simulated", policy=store.policy()).items()["weight"]
    Path("workbench-weights.json").write_text(json.dumps(weights.to_list()))


def main(folder):
    folder.mkdir(parents=True)
    os.chdir(folder)
    Path("config.toml").write_text(KEYS)
    Path("policy.toml").write_text(POLICY)
    Path("defaults.toml").write_text("format = 1\n")
    Path("surface.json").write_text(json.dumps(surface(), indent=1) + "\n")
    run("simulate", "-o", "simulated", "--items", "40", "--models", "5", "--seeds", "3", "--checkpoints", "2")
    imported_folder()
    judge_results()
    audit_file()
    panels = ("simulated", "simulated/raw", "--policy", "policy.toml")
    run("items", *panels, "-o", "items.csv")
    run("items", "simulated", "--db", "audit.db", "--policy", "strict", "-o", "marked.csv")
    run("items", "imported", "judged.jsonl", "--policy", "defaults.toml", "-o", "imported.csv")
    run("ranks", *panels, "--show", "all", "-o", "ranks.json")
    run("ranks", *panels, "-o", "ranks.csv")
    run("audit", *panels, "-o", "audit.json")
    run("audit", *panels, "-o", "audit.csv")
    run("ranks", "simulated", "--rule", "macro", "-o", "macro.json")
    run("diff", "ranks.json", "macro.json", "-o", "diff.json")


main(Path(sys.argv[1]))
