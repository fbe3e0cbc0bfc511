"""What every kind of question has: how an item is sent, and how an answer is found in a reply."""

import json
import re
from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import Any

from msgspec import Struct

# The opening of <|im_end|>, </s>, [INST] and the like, which a server may read as the end of a turn.
_TURN_MARK = re.compile(r"<(?=[|｜]|/?\w+>)|\[(?=/?[A-Z_]{4,}\])")

Message = dict[str, str]


class BadReply(ValueError):
    """A reply that is no answer. The message is fit to show to the model and to the user."""


class Item(Struct, frozen=True):
    task: str
    item: str
    #: The parts of it that the judge sees.
    shown: dict[str, Any]

    def as_data(self) -> str:
        """JSON, so that nothing in the text can end the item or begin another message."""
        encoded = json.dumps(self.shown, ensure_ascii=False)
        return _TURN_MARK.sub(lambda mark: f"\\u{ord(mark[0]):04x}", encoded)

    def text_hash(self) -> str:
        return sha256(json.dumps(self.shown).encode()).hexdigest()[:16]


class Question(Struct, frozen=True, kw_only=True):
    """A kind of question. Each module in `questions/` has one."""

    #: What one answer is called, such as "ranking".
    noun: str
    #: Answers to two versions of a prompt are two measurements, and are never mixed.
    version: int
    #: By perspective. An item gets a call under each; a question that is asked once has only "".
    instructions: Mapping[str, str]
    #: Picks what the judge sees from a row of the item table.
    shown: Callable[[Mapping[str, Any]], dict[str, Any]]
    schema: dict[str, Any]
    #: Checks a reply's JSON object, and gives the values of `answer_keys`. Nothing is repaired or filled in.
    parse: Callable[[dict[str, Any]], dict[str, Any]]
    #: Ends "Reply again, with ...".
    reminder: str
    #: What a line of results holds. The first key marks the answer in a reply, and the line as this kind's.
    answer_keys: tuple[str, ...]
    #: The key of a line that names the judge.
    rater_key: str = "rater"
    reply_tokens: int = 100  # for a dry run's estimate
    #: The item column whose highest undecided items are asked about. With none, a sample is random.
    first_by: str | None = None
    default_sample: int | None = None

    def messages(self, item: Item, perspective: str) -> list[Message]:
        return [
            {"role": "system", "content": self.instructions[perspective]},
            {"role": "user", "content": item.as_data()},
        ]

    def correction(self, reply: str, fault: BadReply) -> list[Message]:
        """The messages that ask once more after a bad reply."""
        ask = f"That is not valid: {fault}. Reply again, with {self.reminder}."
        return [{"role": "assistant", "content": reply or "(nothing)"}, {"role": "user", "content": ask}]

    def answer_in(self, reply: str) -> dict[str, Any]:
        """The one answer in a reply, which an unconstrained model may wrap in a code fence or in prose."""
        found = _objects_with(self.answer_keys[0], reply.rpartition("</think>")[2])
        if not found:
            raise BadReply(f"the reply has no JSON object with {self.answer_keys[0]}")
        if len(found) > 1:
            raise BadReply(f"the reply has more than one {self.noun}")
        return self.parse(found[0])


def sentence(answer: dict[str, Any], key: str) -> str:
    """A part of an answer that must be text, and not blank."""
    if not isinstance(text := answer.get(key), str) or not text.strip():
        raise BadReply(f"the {key} is missing")
    return text.strip()


def _objects_with(key: str, reply: str) -> list[dict[str, Any]]:
    found, position = [], 0
    decoder = json.JSONDecoder(strict=False)
    while (start := reply.find("{", position)) >= 0:
        try:
            value, position = decoder.raw_decode(reply, start)
        except RecursionError:
            raise BadReply("the reply is nested too deeply") from None
        except ValueError:
            position = start + 1
            continue
        if key in value and value not in found:
            found.append(value)
    return found
