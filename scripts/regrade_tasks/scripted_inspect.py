"""Inspect on items.jsonl, with two scripted models. It runs in Inspect's environment."""

import json
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import answer, choice, match, pattern
from inspect_ai.solver import multiple_choice, solver
from replies import reply


async def scripted(state, **settings):
    """Stands in for mockllm, whose own reply never varies, and needs a tokenizer from the internet."""
    state.output = ModelOutput.from_content("scripted", reply(str(state.model), state.sample_id, state.epoch))
    state.messages.append(state.output.message)
    return state


@solver
def replying(inner=None):
    async def solve(state, generate):
        return await (inner(state, scripted) if inner else scripted(state))

    return solve


def task(name, scorer, inner=None, epochs=1):
    items = map(json.loads, Path("items.jsonl").read_text().splitlines())
    samples = [Sample(x["question"], x["choices"], "ABCD"[x["answer"]], str(n)) for n, x in enumerate(items)]
    return inspect_ai.Task(samples, solver=replying(inner), scorer=scorer, epochs=epochs, name=name)


tasks = [
    task("choice", choice(), multiple_choice()),
    task("epochs", choice(), multiple_choice(), epochs=3),
    task("best_epoch", answer("letter"), epochs=inspect_ai.Epochs(3, "max")),
    task("closing", match()),
    task("boxed", pattern(r"\\boxed\{([A-D])\}")),
]
for log in inspect_ai.eval(tasks, model=["mockllm/a", "mockllm/b"], log_dir="logs", display="none"):
    print("RESULT", log.eval.model, log.eval.task, log.results.scores[0].metrics["accuracy"].value)
