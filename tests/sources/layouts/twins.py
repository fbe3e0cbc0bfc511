"""One small quiz and two models' results on it, to be written in any layout."""

IDS = [f"t{n}" for n in range(8)]
KEYS = [2, 0, 3, 1, 1, 3, 0, 2]
PASSES = {"wren": [1, 0, 0, 1, 0, 0, 0, 0], "kite": [1, 1, 0, 1, 1, 0, 1, 0]}
RIGHT = {"wren": 0.25, "kite": 0.625}


def question(n):
    return f"Who keeps lock {n}?"


def options(n):
    return [f"{name} of {n}" for name in ("Ada", "Bo", "Cy", "Di")]


def letter(n):
    return "ABCD"[KEYS[n]]


def said(n, passed):
    return "ABCD"[(KEYS[n] + 1 - passed) % 4]


def quiz(row):
    return [row(n) for n in range(8)]


def runs(name, row, wrap=lambda rows, model: rows):
    """A file for each model, with `row(n, passed)` for each item."""
    return {
        name.format(model): wrap([row(n, passed) for n, passed in enumerate(own)], model)
        for model, own in PASSES.items()
    }


def csv(rows, model=None):
    cells = [rows[0], *(row.values() for row in rows)]
    return "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in cells)


ITEMS = {
    "quiz.jsonl": quiz(
        lambda n: {"id": IDS[n], "question": question(n), "choices": options(n), "answer": KEYS[n]}
    )
}
ANSWERS = runs("{}.jsonl", lambda n, passed: {"id": IDS[n], "pred": said(n, passed)})
