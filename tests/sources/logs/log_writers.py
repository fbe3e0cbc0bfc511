"""Small made-up logs in each harness's layout."""

import json
import struct
import zipfile
import zlib

import polars as pl
import zstandard

TIME = "2025-01-02T03-04-05.678901"
CHOICES = ["red", "green", "blue"]


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = value if path.suffix == ".jsonl" else [value]
    path.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines), encoding="utf-8")
    return path


def choice_row(number, logprobs=(-1.0, -2.0, -3.0), *, gold=None, question=None, choices=CHOICES, **fields):
    gold = number % 3 if gold is None else gold
    question = question or f"Colour {number}?"
    return {
        "doc_id": number,
        "doc": {"question": question, "choices": choices},
        "target": str(gold),
        "arguments": {
            f"gen_args_{index}": {"arg_0": f"Question: {question}\nAnswer:", "arg_1": f" {choice}"}
            for index, choice in enumerate(choices)
        },
        "filtered_resps": [[str(logprob), "False"] for logprob in logprobs],
        "filter": "none",
        "acc": float(list(logprobs).index(max(logprobs)) == gold),
    } | fields


def lm_eval(folder, rows=None, *, model="org/m", task="colours", time=TIME, **results):
    write(
        folder / f"results_{time}.json", {"results": {}, "configs": {task: {}}, "model_name": model} | results
    )
    return write(folder / f"samples_{task}_{time}.jsonl", rows or [choice_row(n) for n in range(3)])


def sample(number, value="C", epoch=1, **fields):
    return {
        "id": number,
        "epoch": epoch,
        "input": f"Colour {number}?",
        "choices": CHOICES,
        "target": "ABC"[number % 3],
        "scores": {"choice": {"value": value}},
    } | fields


def header(model="org/i", task="quiz", **fields):
    return {"version": 2, "status": "success", "eval": {"task": task, "model": model}} | fields


def inspect_json(path, samples, **fields):
    return write(path, header(**fields) | {"samples": samples})


def zstandard_zip(path, members):
    """Each member in two Zstandard frames, which `zipfile` cannot write."""
    body = directory = b""
    for name, value in members:
        data = value if isinstance(value, bytes) else json.dumps(value).encode()
        packed = zstandard.compress(data[:5]) + zstandard.compress(data[5:])
        common = struct.pack(
            "<5H3I2H", 20, 0, 93, 0, 33, zlib.crc32(data), len(packed), len(data), len(name), 0
        )
        directory += b"PK\1\2\x14\0" + common + struct.pack("<3H2I", 0, 0, 0, 0, len(body)) + name.encode()
        body += b"PK\3\4" + common + name.encode() + packed
    end = struct.pack("<4H2IH", 0, 0, len(members), len(members), len(directory), len(body), 0)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(body + directory + b"PK\5\6" + end)
    assert zipfile.is_zipfile(path)
    return path


def helm_entry(name, mean, trial=0, metric="exact_match", **fields):
    stat = {"name": {"name": metric, "split": "test"} | fields, "count": 1, "mean": mean}
    return {"instance_id": name, "train_trial_index": trial, "stats": [stat]} | fields


def helm(folder, entries):
    write(folder / "run_spec.json", {"name": "quiz:part=a,model=org_h", "adapter_spec": {"model": "org/h"}})
    return write(folder / "per_instance_stats.json", entries)


def olmes(folder, native_ids=("a", "b"), task_hash="t"):
    rows = [
        {
            "doc_id": number,
            "native_id": name,
            "metrics": {"correct_choice": 0, "acc_raw": 1, "bits_per_byte_corr": 0.5},
            "model_output": [{"sum_logits": -1.0}, {"sum_logits": -999 if number else -2.0}],
            "label": 0,
            "task_hash": task_hash,
        }
        for number, name in enumerate(native_ids)
    ]
    config = {
        "task_name": "quiz",
        "model_config": {"model": "org/o"},
        "task_config": {"primary_metric": "acc_raw"},
    }
    write(folder / "task-000-quiz-metrics.json", config)
    return write(folder / "task-000-quiz-predictions.jsonl", rows)


def eee_row(number, score, **fields):
    given = {"raw": f"Sum {number}?", "reference": ["4"]}
    row = {"model_id": "org/e", "evaluation_name": "sums", "sample_id": number, "input": given}
    return row | {"evaluation": {"score": score}} | fields


def lighteval(root, rows, seeds=1):
    general = {"model_name": "org/l", "num_fewshot_seeds": seeds}
    write(
        root / f"results/org/l/results_{TIME}.json", {"config_general": general, "results": {"s|quiz|0": {}}}
    )
    path = root / f"details/org/l/{TIME}/details_s_quiz_0_{TIME}.parquet"
    path.parent.mkdir(parents=True)
    pl.DataFrame(rows).write_parquet(path)
    return path
