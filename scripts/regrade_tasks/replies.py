"""What the scripted models say. It depends on the question, and never on its key."""

import random

#: A harness takes some of these for the letter, and others for no answer.
FORMS = (
    "{}",
    "{}",
    "ANSWER: {}",
    "I weigh each in turn.\nANSWER: {}",
    "{}. That one",
    "\\boxed{{{}}}",
    "No idea.",
    "",
)


def reply(*who_and_what):
    chance = random.Random(repr(who_and_what))
    return chance.choice(FORMS).format(chance.choice("ABCD"))


def log_probability(*who_and_what):
    return -10 * random.Random(repr(who_and_what)).random()
