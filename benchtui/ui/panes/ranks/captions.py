"""The sentences around the Ranks pane's lists."""

from collections.abc import Callable

from rich.text import Text

from benchtui.audit.weights.total_noise import TotalNoise
from benchtui.benchmark.dataset import SAMPLE
from benchtui.present.ranks.sentences import AGGREGATES, has_manual_edits
from benchtui.text import counted
from benchtui.ui import look
from benchtui.ui.panes.ranks.view import WEIGHTS, RanksView
from benchtui.ui.widgets.layout import clip, fit, heading, wrap


def headline(view: RanksView, noise: TotalNoise | None, width: int) -> list[Text]:
    """Says what is ranked, what is left out, and what the exclusions and corrected keys did."""
    board, policy = view.board, view.audit.policy
    items = counted(board.scored_items, f"scored {board.unit}")
    facts = [f"{board.items:,} of {items}" if board.items < board.scored_items else items]
    if policy.composite.aggregate != "mean":
        facts.append(AGGREGATES[policy.composite.aggregate])
    if policy.resample != "item":
        facts.append(f"resampled by {policy.resample}")
    if policy.composite.states_weights or has_manual_edits(policy):
        facts.append("some weights set by hand")
    title = counted(len(board.models), "model")
    if not board.is_plain_mean:
        fits = len("; ".join([title, *facts, view.weighting])) <= width
        facts.append(view.weighting if fits else "weighted")
    lines = [heading(title, width, fit("; ".join(facts), width - len(title) - 2).rstrip())]
    lines += wrap(view.omissions, width, look.WARN, most=2) if view.omissions else []
    lines += [line for change in view.changes for line in wrap(change, width, most=2)]
    if noise and noise.repeat != SAMPLE:
        moves = f"±{noise.uniform:.4f} uniform"
        moves += "" if noise.weighted is None else f", ±{noise.weighted:.4f} weighted"
        lines.append(clip(Text(f"Scores vary by {noise.repeat}: {moves} (SD)", look.DIM), width))
    return lines


def why_no_swaps(view: RanksView, against: str, key: Callable[[str], str]) -> str:
    """`key` gives the key that runs an action."""
    weights, evidence = key("pane.weights"), key("pane.evidence")
    if len(view.board.models) == 1:
        return "Add a second model's scores to see a ranking, and what would change it."
    if not view.board.pairs:
        return f"It takes two ranked models. See missing results in Evidence ({evidence})."
    if against == WEIGHTS and view.board.is_plain_mean:
        return (
            f"Every item counts the same here. Exclude items or change their weights ({weights}) to see "
            f"who moves, or see which gaps are beyond chance in Evidence ({evidence})."
        )
    return f"Try another rule in Weights ({weights}). Evidence ({evidence}) shows what would swap a pair."
