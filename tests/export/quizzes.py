"""A small quiz with every kind of decision. All of its text says Zebra."""

import polars as pl


def reviewed_quiz(run, size=12):
    """Items 0 to 2 get the key C, 4 is reworded, 5 is kept, and 6 and 7 are flagged."""
    numbers = range(size)
    pl.DataFrame(
        {
            "task": ["quiz" if n < 7 else "extra" for n in numbers],
            "item": numbers,
            "passage": [f"Zebra passage {n}" for n in numbers],
            "question": [f"Zebra question {n}?" for n in numbers],
            "choices": [[f"Zebra {n}{letter}" for letter in "abc"] for n in numbers],
            "answer": "A",
        }
    ).write_parquet("items.parquet")
    rows = [
        ("quiz" if n < 7 else "extra", n, model, response, int(response == "A"))
        for n in numbers
        for model in ("ada", "bob", "cyd")
        for response in ["A" if model == "ada" or n > 3 else "C" if n < 3 else "B"]
    ]
    pl.DataFrame(rows, ["task", "item", "model", "response", "score"], orient="row").write_csv("answers.csv")
    sources = ("answers.csv", "items.parquet")
    for command, where, *options in (
        ("fix", "item < 3", "--key", "C", "--reason", "Zebra reason"),
        ("fix", "item = 4", "--text", "Zebra riddle 4?", "--option", "B=Zebra other"),
        ("flag", "item = 5", "--keep"),
        ("flag", "item IN (6, 7)", "--fault", "unclear", "--note", "Zebra note"),
    ):
        outcome = run(command, *sources, "--where", where, *options)
        assert outcome.status == 0, outcome.err
    return sources
