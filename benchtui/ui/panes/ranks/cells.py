"""What the panes that show a ranking share."""

from rich.style import Style

from benchtui.ui import look

#: The warnings that most change how a ranking is read, in order.
LEADING_NOTICES = ("incomplete", "protocols", "scales", "imputed-ranks", "few-units", "not-rescored")
NO_SCORES = (
    "Add a table with task, item, model and score columns, or make one from evaluation logs with "
    "benchtui import."
)


def movement(before: int, after: int) -> tuple[str, Style]:
    """An arrow for the move from one rank to another. Rank 0 is unranked."""
    if not before or not after or before == after:
        return "", look.PLAIN
    return (f"▲{before - after}", look.GOOD) if after < before else (f"▼{after - before}", look.BAD)
