"""An item's question, choices and gold answer, out of the records and prompts that harnesses log."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from string import ascii_uppercase

from benchtui.sources.logs.model import Item

PASSAGE_FIELDS = ("passage", "context", "article", "premise")
QUESTION_FIELDS = (
    "question",
    "query",
    "problem",
    "goal",
    "sentence",
    "hypothesis",
    "input",
    "prompt",
    "text",
)
CHOICE_FIELDS = ("choices", "options", "endings")

_WORKED_EXAMPLE = re.compile(r"\nAnswer: ?[^\n]+\n\n+(?=\S)")
_CUE = re.compile(r"\A\s*Question:\s*|\s*\bAnswer:\s*\Z")
_OPTION = re.compile(r"\n ?\(?([A-Z])[.)] ")


def make_item(
    text: str | None,
    choices: Sequence[str] | None = None,
    answer: int | None = None,
    answer_text: str | None = None,
    *,
    split: str | None = None,
    record: int | None = None,
) -> Item:
    """An item without the prompt's trappings: worked examples, cues and lettered options."""
    options = tuple(map(str.strip, choices)) if choices and len(choices) > 1 else None
    if text:
        text = _bare(text)
    if text and options and "\n" in text:
        question, listed = _split_options(text)
        if len(listed) == len(options) and (are_letters(options) or listed == options):
            text, options = question, listed
    if options and answer is not None and 0 <= answer < len(options):
        answer_text = options[answer]
    else:
        answer = None
    return Item(text or None, options, answer, (answer_text or "").strip() or None, split, record)


def _bare(prompt: str) -> str:
    if prompt.rstrip().endswith("Answer:"):
        prompt = _WORKED_EXAMPLE.split(prompt)[-1]
        return _CUE.sub("", prompt).strip()
    return prompt.strip()


def _split_options(text: str) -> tuple[str, tuple[str, ...]]:
    """The question and the options of a text that ends with a lettered list."""
    parts = _OPTION.split(text)
    if not are_letters(parts[1::2]):
        return text, ()
    return parts[0].strip(), tuple(option.strip() for option in parts[2::2])


def are_letters(choices: Iterable[str]) -> bool:
    return all(choice.strip(" ().") == chr(code) for code, choice in enumerate(choices, ord("A")))


def gold_index(target: object, choices: Sequence[str] | None, *, letters_first: bool = False) -> int | None:
    """The one choice that a target names by its text or its letter."""
    if isinstance(target, list) and len(target) == 1:
        target = target[0]
    if not choices or not isinstance(target, str):
        return None
    name = target.strip()
    by_text = [index for index, choice in enumerate(choices) if choice.strip() == name]
    by_letter = [ord(name) - ord("A")] if len(name) == 1 and name in ascii_uppercase[: len(choices)] else []
    found = (by_letter or by_text) if letters_first else (by_text or by_letter)
    return found[0] if len(found) == 1 else None


def answer_text(target: object) -> str | None:
    if isinstance(target, list):
        return " | ".join(str(each).strip() for each in target)
    return None if target is None else str(target)


def strings(values: object) -> list[str] | None:
    if isinstance(values, list) and values and set(map(type, values)) <= {str, int, float, bool}:
        return list(map(str, values))
    return None


@lru_cache(maxsize=256)
def _text_fields(names: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """Those of a task's fields that may hold the question, and the passage, in any case."""
    spelt = {name.lower(): name for name in names}
    return [spelt[n] for n in QUESTION_FIELDS if n in spelt], [spelt[n] for n in PASSAGE_FIELDS if n in spelt]


def _first_text(record: Mapping[str, object], names: Iterable[str]) -> str | None:
    for name in names:
        if (value := record[name]) and isinstance(value, str):
            return value
    return None


def record_question(record: Mapping[str, object]) -> str | None:
    """The question of a dataset record, after its passage if it has one."""
    questions, passages = _text_fields(tuple(record))
    question, passage = _first_text(record, questions), _first_text(record, passages)
    return f"{passage}\n\n{question}" if question and passage and passage not in question else question


def record_choices(record: Mapping[str, object]) -> list[str] | None:
    for name in CHOICE_FIELDS:
        value = record.get(name)
        if found := strings(value.get("text") if isinstance(value, dict) else value):
            return found
    if "option1" in record:
        return strings([record[f"option{n}"] for n in range(1, 27) if f"option{n}" in record])
    return None


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def question_key(item: Item) -> tuple[str, ...] | None:
    """Equal for one question with one set of choices, whatever their spacing and order."""
    if not item.text:
        return None
    return _folded(item.text), *sorted(map(_folded, item.choices or ()))


def option_places(choices: Sequence[str], others: Sequence[str]) -> list[int]:
    """Where each choice stands among the others, or nothing if those are not the same in another order."""
    free: list[str | None] = list(map(_folded, others))
    places = []
    for choice in map(_folded, choices):
        if len(choices) != len(others) or choice not in free:
            return []
        places.append(free.index(choice))
        free[places[-1]] = None
    return places


def same_answer(one: Item, other: Item) -> bool:
    """Whether the gold choices agree, as far as both are known. Free answers vary too much to compare."""
    if one.answer is None or other.answer is None or not (one.answer_text and other.answer_text):
        return True
    return _folded(one.answer_text) == _folded(other.answer_text)


def reworded(one: Item, other: Item) -> bool:
    """Whether two items with different questions have the same choices and the same known answer."""
    return one.choices == other.choices and bool(one.answer_text) and one.answer_text == other.answer_text
