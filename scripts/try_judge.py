"""Run the judge for real on a very small model, and compare it with the judge of the paper's release.

    python scripts/try_judge.py [SOURCE...] [--sample N] [--work DIR]

The sources need item text and the release's rankings; the default is `olmes`. The first run downloads
SmolLM2 (270 MB), and llama.cpp with micromamba unless llama-server is on the PATH. Later runs resume.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import time
import venv
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import polars as pl
from platformdirs import user_cache_path

from benchtui.analysis.activities import ACTIVITIES, builtin_activities
from benchtui.analysis.agreement import spearman
from benchtui.analysis.welfare import FRAMINGS, ranking_scores
from benchtui.benchmark.dataset import KEY
from benchtui.errors import InputError
from benchtui.judge.questions.activities import QUESTION, RANKS
from benchtui.judge.results import read_results
from benchtui.sources.open import open_sources

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SERVER_OPTIONS = [
    *("--threads", "1", "--parallel", "1", "--ctx-size", "4096"),
    # conda-forge's build has no instructions for 16-bit floats, and is much slower with them.
    *("--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off"),
    # Without this, a model so small mostly names one activity five times.
    *("--repeat-penalty", "1.2"),
]


def llama_server(work):
    if found := shutil.which("llama-server") or shutil.which("llama-server", path=work / "llama" / "bin"):
        return found
    if not shutil.which("micromamba"):
        sys.exit("Put llama.cpp's llama-server on the PATH, or install micromamba so that it can be fetched.")
    create = ["micromamba", "create", "--quiet", "--yes", "--prefix", work / "llama"]
    subprocess.run([*create, "--channel", "conda-forge", "llama.cpp"], check=True)
    return work / "llama" / "bin" / "llama-server"


def model_file(work):
    weights = work / "model.gguf"
    if not weights.exists():
        venv.create(work / "venv", with_pip=True)
        python = work / "venv" / "bin" / "python"
        packages = ["gguf", "huggingface_hub", "safetensors"]
        subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        subprocess.run([python, Path(__file__).with_name("smollm_to_gguf.py"), MODEL, weights], check=True)
    return weights


@contextmanager
def serving(work):
    command = [llama_server(work), "--model", model_file(work), *SERVER_OPTIONS]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    one_thread = os.environ | {"MKL_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    with (
        (work / "server.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, env=one_thread) as server,
    ):
        try:
            deadline = time.monotonic() + 120
            while not is_ready(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"llama-server did not start. See {log.name}.")
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def is_ready(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    except httpx.HTTPError:
        return False


def released_rankings(sources, items_file):
    """The headline judge's rankings. The items that they rank are written to `items_file`."""
    dataset = open_sources(sources)
    if not dataset.judges or "text" not in dataset.items:
        sys.exit("The sources need item text, and a judge's rankings to compare with.")
    rankings = dataset.rankings.filter(rater=dataset.judges[0])
    items = dataset.items.join(rankings, on=KEY, how="semi", maintain_order="left")
    items.select(*KEY, "text", "choices").write_parquet(items_file)
    return {
        (row["task"], row["item"], row["perspective"]): row["ranked_gwa_ids"] for row in rankings.to_dicts()
    }


def report(output, released):
    latest = {(r.task, r.item, r.perspective): r for r in read_results(output, QUESTION).results}
    valid = {key: result.answer["ranked_gwa_ids"] for key, result in latest.items() if result.ok}
    print(f"{MODEL}: {len(valid)} valid rankings of {len(latest)} asked for (model-labelled)")
    print(f"Random rankings would share {RANKS**2 / len(ACTIVITIES):.2f} of {RANKS} activities.")
    for perspective, axis in FRAMINGS.items():
        keys = [key for key in valid if key[2] == perspective and key in released]
        if not keys:
            print(f"{perspective}: nothing to compare")
            continue
        ours, theirs = [list(valid[key]) for key in keys], [released[key] for key in keys]
        values = dict(builtin_activities().select("id", axis).drop_nulls().iter_rows())
        scores = [ranking_scores(pl.Series(side), values, RANKS, True) for side in (ours, theirs)]
        shared = np.mean([len(set(a) & set(b)) for a, b in zip(ours, theirs, strict=True)])
        same_first = sum(a[0] == b[0] for a, b in zip(ours, theirs, strict=True))
        first, times = Counter(ranking[0] for ranking in ours).most_common(1)[0]
        print(
            f"{perspective}: {len(keys)} items, Spearman {spearman(*scores):.2f}, {shared:.2f} activities "
            f"shared, same first activity for {same_first}; {first} came first {times} times"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", nargs="*", default=["olmes"], metavar="SOURCE")
    parser.add_argument("--sample", type=int, default=24, metavar="N")
    parser.add_argument(
        "--work", type=Path, default=user_cache_path("benchtui") / "judge-trial", metavar="DIR"
    )
    options = parser.parse_args()
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    items, output = work / "items.parquet", work / f"rankings-{options.sample}.jsonl"
    released = released_rankings(options.sources, items)
    judge = [sys.executable, "-m", "benchtui", "judge", items, "--model", MODEL, "-o", output]
    judge += [
        "--sample",
        str(options.sample),
        "--concurrency",
        "1",
        "--max-tokens",
        "256",
        "--timeout",
        "600",
    ]
    subprocess.run([*judge, "--dry-run"], check=True)
    with serving(work) as url:
        status = subprocess.run(
            [*judge, "--endpoint", url], env=os.environ | {"OPENAI_API_KEY": ""}
        ).returncode
    if status not in (0, 1):  # 1 means that some calls failed, which is part of the result
        sys.exit(status)
    report(output, released)


if __name__ == "__main__":
    try:
        main()
    except (InputError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
