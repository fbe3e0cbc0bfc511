"""What can be wrong with an item."""

WRONG_KEY, DUPLICATE, LEAK = "wrong key", "duplicate", "leak"
SEVERAL_RIGHT, UNCLEAR = "several right", "unclear"

#: Each kind of fault, and what it means. The names are stored, and users pick one by its place in a menu.
FAULT_MEANINGS = {
    WRONG_KEY: "the key is wrong, and another answer is right",
    SEVERAL_RIGHT: "more than one answer is right",
    "none right": "no option is right",
    UNCLEAR: "it is ambiguous, or lacks what is needed to solve it",
    DUPLICATE: "another item asks the same",
    "other": "a fault of no kind named here",
    "unfair tests": "the tests fail a valid solution",
    "weak tests": "the tests pass a wrong solution",
    LEAK: "the text gives the solution away",
    "environment": "its tools, files or grader do not work",
}
FAULTS = tuple(FAULT_MEANINGS)
