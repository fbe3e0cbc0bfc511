"""Signs that a server cut a prompt to fit its context window, as Ollama does with no error.

The only trace is its count of prompt tokens, which is taken after the cut: the window's size in older
versions, and half of it plus 2 in newer ones.
"""

import re

from benchtui.judge.prompt import Message

SMALLEST_WINDOW = 256  # a lower count is no window's: some servers leave out the tokens that they had cached
_WINDOW_STEP, _WINDOW_SLACK = 512, 4
#: Tokenizers split text between words, and seldom put over a dozen letters in one token.
_WORD = re.compile(r"[^\W_]{1,12}")


def fewest_tokens(messages: list[Message]) -> int:
    return sum(len(_WORD.findall(message["content"])) for message in messages)


def fills_a_window(tokens: int) -> bool:
    """Whether a count is at a usual size of window. A whole prompt can be too, by chance."""
    return (tokens + _WINDOW_SLACK) % _WINDOW_STEP <= 2 * _WINDOW_SLACK


def lengthened(messages: list[Message]) -> list[Message]:
    """The same prompt with a few more tokens. Its count is the same only if both were cut."""
    return [*messages[:-1], messages[-1] | {"content": messages[-1]["content"] + " ." * 8}]
