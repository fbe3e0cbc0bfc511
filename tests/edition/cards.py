import shlex
from pathlib import Path


def commands(folder, program):
    """The words of each of the card's commands that starts so."""
    lines = Path(folder, "README.md").read_text().splitlines()
    return [shlex.split(line) for line in lines if line.startswith(f"{program} ")]


def option(words, name):
    return words[words.index(name) + 1]
