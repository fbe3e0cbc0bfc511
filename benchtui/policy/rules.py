"""One record for each weight rule. Its formula is its entry in `WEIGHERS`, in audit/weights/rules.py."""

from collections.abc import Mapping
from typing import NamedTuple

PRIMITIVES = ("welfare", "cost", "sigma")


class WeightRule(NamedTuple):
    #: A clause that follows "Under this rule,".
    meaning: str
    #: The primitives that shape the weights.
    needs: tuple[str, ...] = ()
    #: What else the data must have for the rule to be offered, as named in audit/weights/relevance.py.
    also: tuple[str, ...] = ()


RULES: Mapping[str, WeightRule] = {
    "uniform": WeightRule("every item counts the same"),
    "macro": WeightRule("every task counts the same", also=("tasks",)),
    "welfare": WeightRule("items count in proportion to their welfare", ("welfare",)),
    "precision": WeightRule("the less noisy an item, the more it counts", ("sigma",)),
    "optimal": WeightRule("valuable, cheap-to-improve, quiet items count most", PRIMITIVES),
    "optimal-partial": WeightRule(
        "items count as in optimal, by whichever of welfare, cost and noise the data has",
        also=("only some primitives",),
    ),
    "optimal-shared": WeightRule("items count as in optimal, but improve together", PRIMITIVES, ("slopes",)),
    "given": WeightRule("items count as the table's own weight column says", also=("weight column",)),
}
