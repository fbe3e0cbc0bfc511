"""The option that a harness took from a model's text, believed only where it gives the logged scores."""

from collections.abc import Callable, Iterable, Sequence
from string import ascii_uppercase

from benchtui.sources.logs.model import Extracted, Item, Response, TaskLog

#: One harness's rule: the option, or set of options, that this text would be right for.
Rule = Callable[[str, Item], int | tuple[int, ...] | None]


def letters(item: Item) -> str:
    return ascii_uppercase[: len(item.choices or ())]


def sole(matches: Iterable[bool]) -> int | None:
    found = [place for place, matched in enumerate(matches) if matched]
    return found[0] if len(found) == 1 else None


def bare_letters(text: str, item: Item) -> int | tuple[int, ...] | None:
    """The rule for a harness that logs the letters which it extracted, as "B" or "A, C"."""
    known = list(letters(item))
    named = sorted({each.strip(" ()\n") for each in text.upper().split(",")})
    if not all(each in known for each in named):
        return None
    return known.index(named[0]) if len(named) == 1 else tuple(map(known.index, named))


def as_offered(text: str, item: Item) -> int | None:
    """The rule for a harness that compares the text with each choice as the task wrote it."""
    return sole(text.strip() == each for each in item.scored or item.choices or ())


def keep_extracted(log: TaskLog, metric: str, said: Sequence[Response], rules: Iterable[Rule]) -> bool:
    """Keep the options that the first rule to reproduce the metric's scores takes, if one does."""
    if metric not in log.metrics or not any(item.choices for item in log.items):
        return False
    scores = log.metrics[metric].tolist()
    for rule in rules:
        taken = [
            option if isinstance(text, str) and (option := rule(text, item)) is not None else text
            for text, item in zip(said, log.items, strict=True)
        ]
        if all(map(_reproduces, taken, log.items, scores)):
            log.extracted[metric] = taken
            return True
    return False


def _reproduces(taken: Extracted, item: Item, score: float) -> bool:
    if taken is None or not item.choices or score != score:
        return True
    if item.answer is None:  # there is no one key, but a right answer must at least name options
        return score == 0 or not isinstance(taken, str)
    if not isinstance(taken, int):
        return score == 0
    twin = taken != item.answer and (item.choices or ())[taken : taken + 1] == (item.answer_text,)
    return twin or score == (taken == item.answer)  # some harnesses count an option with the key's text
