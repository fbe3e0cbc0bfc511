"""What drives the weights, in words."""

from benchtui.audit.derived import AuditContext
from benchtui.audit.weights.drivers import SolvedShare, solved_share, variance_shares
from benchtui.audit.weights.rules import PLAIN
from benchtui.audit.weights.weights import weights
from benchtui.text import listed


def share_words(shares: dict[str, float]) -> list[str]:
    return [f"{PLAIN.get(name, name)} {round(share * 100):d}%" for name, share in shares.items()]


def solved_words(solved: SolvedShare) -> str:
    who = "the model solves" if solved.models == 1 else f"the best {solved.models} models all solve"
    return f"{solved.weighted:.0%} of the weight is on items that {who} ({solved.uniform:.0%} if equal)"


def drivers_sentence(audit: AuditContext) -> str:
    """It is empty where the weights follow no primitive."""
    if not weights(audit).uses:
        return ""
    shares, solved = variance_shares(audit), solved_share(audit)
    sentences = [f"The weights' variance comes from {listed(share_words(shares), 4)}."] if shares else []
    return " ".join([*sentences, *([f"{solved_words(solved)}."] if solved else [])])
