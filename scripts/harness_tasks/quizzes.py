"""Inspect tasks on the example's items, for harness_loop.py. They run in Inspect's environment."""

import json
import random
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import match
from inspect_ai.solver import multiple_choice, solver


@solver
def guess(replies=("{}",)):
    """Answer for mockllm, whose own reply never varies, and needs a tokenizer from the internet."""

    async def solve(state, generate):
        draw = random.Random(f"{state.model} {state.input_text} {state.epoch}")
        reply = draw.choice(replies).format(draw.choice("ABCD"))
        state.output = ModelOutput.from_content(str(state.model), reply)
        return state

    return solve


@solver
def choose():
    """Inspect's own multiple_choice, with a guess in place of the model."""

    async def solve(state, generate):
        reply = guess(("Not A, surely.\nANSWER: {}", "ANSWER: {}", "ANSWER: {}", "I cannot say."))
        step = multiple_choice() if state.choices else guess()
        return await step(state, lambda state, **_: reply(state, generate))

    return solve


def quiz(subject, name=lambda number: number + 1):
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
def school(subject="arithmetic", release="1.10"):
    assert release == "1.10", "the card turned a string into a number"
    return quiz(subject)
