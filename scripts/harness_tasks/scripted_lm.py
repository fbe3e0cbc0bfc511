"""lm-evaluation-harness's own command, with one more model, whose answers are a function of the prompt."""

import random

from lm_eval.__main__ import cli_evaluate
from lm_eval.api.model import LM
from lm_eval.api.registry import register_model

REPLIES = ("Not A, surely. ANSWER: {}", "ANSWER: {}", "It is \\boxed{{{}}}", "{}", "")


@register_model("scripted")
class Scripted(LM):
    def __init__(self, pretrained, **_):
        super().__init__()
        self.name = pretrained

    def loglikelihood(self, requests):
        return [(-5 * random.Random(f"{self.name} {each.args}").random(), False) for each in requests]

    def generate_until(self, requests):
        draws = (random.Random(f"{self.name} {each.args[0]}") for each in requests)
        return [draw.choice(REPLIES).format(draw.choice("ABCD")) for draw in draws]

    def loglikelihood_rolling(self, requests):
        raise NotImplementedError


if __name__ == "__main__":
    cli_evaluate()
