"""What the panes that show a ranking share."""

from rich.style import Style

from benchtui.ui import look

NO_SCORES = (
    "Add a table with task, item, model and score columns, or make one from evaluation logs with "
    "benchtui import."
)


def movement(before: int, after: int) -> tuple[str, Style]:
    """An arrow for the move from one rank to another. Rank 0 is unranked."""
    if not before or not after or before == after:
        return "", look.PLAIN
    return (f"▲{before - after}", look.GOOD) if after < before else (f"▼{after - before}", look.BAD)
