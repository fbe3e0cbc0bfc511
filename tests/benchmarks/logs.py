"""Simulated logs of lm-evaluation-harness and runs of Harbor, 2 GB of each, beside `json.loads` loops."""

import json
import os
import sys
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from tests.benchmarks.inputs import FOLDER, simulated
from tests.benchmarks.measure import PROGRAM, Result, faster, medians, megabytes, run_program, within
from tests.sources.logs.agent_writers import harbor_job, harbor_trial

RUNS, ITEMS, SHOTS = 20, 14_000, 5
TASKS = 50
TIME = "2026-01-01T00-00-00.000000"
LOOP = """
import json, pathlib, sys
scores = {}
for path in pathlib.Path(sys.argv[1]).glob("*/samples_*.jsonl"):
    for line in path.open():
        row = json.loads(line)
        scores[path, row["doc_id"]] = row["acc"]
print(len(scores), sum(scores.values()))
"""


def _samples():
    """What does not change between runs. As in five-shot MMLU, most of a row is its prompt, once a choice."""
    items = pl.read_parquet(simulated(20_000) / "items.parquet").head(ITEMS)
    docs = [
        {"question": " ".join([text] * 3), "choices": choices, "answer": answer}
        for text, choices, answer in items.select("text", "choices", "answer").iter_rows()
    ]

    def asked(doc):
        options = (f"{letter}. {choice}" for letter, choice in zip("ABCD", doc["choices"], strict=False))
        return "\n".join([doc["question"], *options, "Answer:"])

    shots = "".join(f"{asked(doc)} {'ABCD'[doc['answer']]}\n\n" for doc in docs[-SHOTS:])
    for at, doc in enumerate(docs):
        prompt = shots + asked(doc)
        yield {
            "doc_id": at // TASKS,
            "doc": doc,
            "target": str(doc["answer"]),
            "arguments": {f"gen_args_{k}": {"arg_0": prompt, "arg_1": f" {c}"} for k, c in enumerate("ABCD")},
            "filter": "none",
            "metrics": ["acc"],
            **{f"{name}_hash": sha256(prompt.encode()).hexdigest() for name in ("doc", "prompt", "target")},
        }


def _write_run(folder, samples, random):
    folder.mkdir(parents=True, exist_ok=True)
    results = {}
    for task in range(TASKS):
        name, own = f"sim_task_{task}", samples[task::TASKS]
        logprobs = -random.exponential(size=(len(own), 4))
        scores = logprobs.argmax(axis=1) == [sample["doc"]["answer"] for sample in own]
        with (folder / f"samples_{name}_{TIME}.jsonl").open("w") as file:
            for sample, values, score in zip(own, logprobs.tolist(), scores, strict=True):
                answers = [[str(value), "False"] for value in values]
                outcome = {
                    "resps": [[each] for each in answers],
                    "filtered_resps": answers,
                    "acc": float(score),
                }
                print(json.dumps(sample | outcome), file=file)
        results[name] = {"acc,none": scores.mean()}
    (folder / f"results_{TIME}.json").write_text(json.dumps({"results": results, "model_name": folder.name}))


def harness_logs():
    folder = FOLDER / "lm-eval-logs"
    if not (folder / f"sim-model-{RUNS - 1}/results_{TIME}.json").exists():
        samples, random = list(_samples()), np.random.default_rng(0)
        for run in range(RUNS):
            _write_run(folder / f"sim-model-{run}", samples, random)
    return folder


def import_logs():
    folder, peaks, answers = harness_logs(), [], set()

    def ours():
        with TemporaryDirectory() as output:
            run = run_program(PROGRAM, "import", folder, "-o", output)
            scores = pl.read_parquet(f"{output}/scores.parquet")["score"]
            assert pl.read_parquet(f"{output}/items.parquet")["text"].count() == ITEMS
        answers.add((len(scores), scores.sum()))
        peaks.append(run.peak_memory)
        return run.seconds

    def loop():
        run = run_program(sys.executable, "-c", LOOP, folder)
        answers.add(tuple(map(float, run.output.split())))
        return run.seconds

    one, other = medians(ours, loop, repeats=9)
    assert len(answers) == 1, answers
    size = sum(path.stat().st_size for path in folder.glob("*/*"))
    work, peak = f"Import {size / 1e9:.1f} GB of lm-evaluation-harness logs, {RUNS} runs", max(peaks)
    yield faster(work, one, "`json.loads` loop", other, 2)
    yield Result("Peak memory of that import", megabytes(peak), "", "under 1 GB", megabytes(peak), peak < 1e9)


AGENTS, AGENT_TASKS, ATTEMPTS, TRANSCRIPT_BYTES = 20, 100, 5, 200_000
#: Each program prints its seconds after its imports, and then the trials and their total reward.
OPEN_TRIALS = """
import sys, time, benchtui.api, benchtui.sources.logs.direct
start = time.perf_counter()
runs = benchtui.load(sys.argv[1]).dataset.scores.runs.frame().collect()
print(time.perf_counter() - start, len(runs), runs["score"].sum())
"""
PARSE_TRIALS = """
import json, pathlib, sys, time
start = time.perf_counter()
paths = pathlib.Path(sys.argv[1]).glob("*/*/result.json")
rewards = [json.loads(path.read_bytes())["verifier_result"]["rewards"]["reward"] for path in paths]
print(time.perf_counter() - start, len(rewards), sum(rewards))
"""


def _write_jobs(root, transcript):
    """A result is about 4 kB, mostly configuration, as in real jobs. The transcripts are links to one."""
    random = np.random.default_rng(0)
    config = {part: {f"option_{n}_of_this_part": None for n in range(16)} for part in "abcde"}
    for agent in range(AGENTS):
        job, rewards = root / f"job-{agent}", random.integers(2, size=(AGENT_TASKS, ATTEMPTS))
        for (task, attempt), reward in np.ndenumerate(rewards):
            path = harbor_trial(job, f"task-{task}", float(reward), tag=f"{attempt:07}", model=f"m{agent}")
            path.write_text(json.dumps(json.loads(path.read_text()) | {"config": config}, indent=4))
            (own := path.parent / "agent/trajectory.json").unlink()
            if transcript:
                os.link(transcript, own)
        harbor_job(job, rewards.mean(), rewards.size, model=f"m{agent}")


def agent_trials():
    with TemporaryDirectory() as scratch:
        whole, bare, transcript = (Path(scratch, name) for name in ("whole", "bare", "trajectory.json"))
        steps = [{"step_id": 1, "source": "user", "message": "Do the task."}]
        steps += [{"step_id": 2, "source": "agent", "message": "x" * 1000}] * (TRANSCRIPT_BYTES // 1000)
        transcript.write_text(json.dumps({"schema_version": "ATIF-v1.5", "agent": {}, "steps": steps}))
        _write_jobs(whole, transcript)
        _write_jobs(bare, None)
        peaks, answers = {}, set()

        def measure(program, folder):
            run = run_program(sys.executable, "-c", program, folder)
            taken, *answer = map(float, run.output.split())
            peaks[program, folder] = max(run.peak_memory, peaks.get((program, folder), 0))
            answers.add(tuple(answer))
            return taken

        ours, floor = medians(lambda: measure(OPEN_TRIALS, whole), lambda: measure(PARSE_TRIALS, whole))
        measure(OPEN_TRIALS, bare)
    assert len(answers) == 1, answers
    work = f"Open {AGENTS * AGENT_TASKS * ATTEMPTS:,} Harbor trials with 2 GB of transcripts"
    yield within(work, ours, "`json.loads` of the results", floor, 2)
    peak, without = peaks[OPEN_TRIALS, whole], peaks[OPEN_TRIALS, bare]
    baseline, ratio = f"without transcripts {megabytes(without)}", peak / without
    yield Result(
        "Peak memory of that", megabytes(peak), baseline, "at most 1.2x", f"{ratio:.2f}x", ratio <= 1.2
    )


ROWS = [import_logs, agent_trials]
