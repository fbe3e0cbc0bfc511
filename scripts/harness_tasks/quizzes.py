"""Inspect tasks on the example's items, for harness_loop.py. They run in Inspect's environment."""

import json
import random
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match
from inspect_ai.solver import solver


@solver
def guess():
    """Answer for mockllm, whose own reply never varies, and needs a tokenizer from the internet."""

    async def solve(state, generate):
        letter = random.Random(f"{state.model} {state.input_text}").choice("ABCD")
        state.output.completion = letter
        return state

    return solve


def quiz(subject, name):
    items = map(
        json.loads, Path(__file__).with_name("items").joinpath(f"{subject}.jsonl").read_text().splitlines()
    )
    samples = [
        Sample(item["question"], item["choices"], "ABCD"[item["answer"]], name(number))
        for number, item in enumerate(items)
    ]
    return Task(samples, solver=guess(), scorer=match(location="exact"))


@task
def geography():
    return quiz("geography", lambda number: f"place {number}, of 30")  # --sample-id would split these


@task
def school(subject="arithmetic"):
    return quiz(subject, lambda number: number + 1)
