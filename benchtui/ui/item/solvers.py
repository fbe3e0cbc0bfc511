"""Which models solve an item."""

from rich.text import Text

from benchtui.audit.items.one_item import ModelScores
from benchtui.text import counted
from benchtui.ui import look
from benchtui.ui.widgets.layout import abridged, fit, wrap


def model_lines(models: ModelScores, width: int, most: int = 300) -> list[Text]:
    """A summary, then the models in columns, the best overall first. If they do not fit, a symbol each."""
    scores = models.scores
    if models.binary:
        summary = f"Solved by {sum(score == 1 for _, score in scores):,} of {counted(len(scores), 'model')}"
        leads = [Text("✓ ", look.GOOD) if score else Text("✗ ", look.BAD) for _, score in scores]
    else:
        summary = f"Scores of {counted(len(scores), 'model')}"
        leads = [Text(f"{score:5.2f} ", look.ACCENT) for _, score in scores]
    lines = wrap(Text.assemble(summary, (", best first", look.DIM)), width)
    room, lead = max(most - len(lines), 0), max(each.cell_len for each in leads)
    longest = max(len(name) for name, _ in scores) + lead + 1
    columns = max(min((width + 1) // min(longest, 34), len(scores)), 1)
    if -(-len(scores) // columns) > room:
        columns = max(columns, (width + 1) // 19)
    if (rows := -(-len(scores) // columns)) > room and models.binary:
        return lines + wrap(Text().join(each[:1] for each in leads[: room * width + 1]), width, most=room)
    size, rows = min((width + 1) // columns, longest + 1) - 1, min(rows, room)
    for row in range(rows):
        places = range(row, min(len(scores), rows * columns), rows)
        lines.append(
            Text(" ").join(
                Text.assemble(leads[at], fit(abridged(scores[at][0], size - lead), size - lead))
                for at in places
            )
        )
    return lines
