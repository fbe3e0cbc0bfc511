"""An item's runs, as a grid of models by trials."""

from collections import Counter
from collections.abc import Sequence

from rich.text import Text

from benchtui.audit.items.item_runs import Run
from benchtui.present.transcript import run_facts
from benchtui.text import counted, model_names, one_line
from benchtui.ui import look
from benchtui.ui.widgets.layout import abridged, beside, fit, flow, wrap

_PASSED, _FAILED = look.Badge("✓", look.GOOD, "passed"), look.Badge("✗", look.BAD, "failed")
_BROKE = look.Badge("!", look.BAD, "failed with an exception")
_UNGRADED = look.Badge("?", look.WARN, "ungraded")
_MOST_TRIALS, _MOST_MODELS, _LONG_NAME = 20, 300, 44


def _badge(run: Run) -> look.Badge:
    return _UNGRADED if run.is_ungraded else _PASSED if run.passed else _BROKE if run.exception else _FAILED


def run_symbol(run: Run) -> Text:
    return Text().append(*_badge(run)[:2])


def needs_grid(runs: Sequence[Run]) -> bool:
    """Whether the runs say more than one score for each model does."""
    has_trials = len({run.model for run in runs}) < len(runs)
    return has_trials or any(run.transcript or run.exception or run.is_ungraded or run.usd for run in runs)


def tally(runs: Sequence[Run], width: int) -> list[Text]:
    """Counts the runs by how they went, which is also the key to the symbols."""
    counts = Counter(map(_badge, runs))
    parts = [
        Text.assemble(badge[:2], f" {counts[badge]:,} {badge.label}")
        for badge in (_PASSED, _FAILED, _BROKE, _UNGRADED)
        if counts[badge]
    ]
    return flow([Text(f"{counted(len(runs), 'run')}:"), *parts], width)


def run_grid(runs: Sequence[Run], width: int) -> list[Text]:
    """A line for each model, the best overall first, in as many columns as fit."""
    by_model: dict[str, list[Run]] = {}
    for run in runs:
        by_model.setdefault(run.model, []).append(run)
    trials = max(map(len, by_model.values()))
    lead = min(trials, _MOST_TRIALS) + (1 if trials <= _MOST_TRIALS else len(f"… {trials}/{trials} "))
    names = model_names(list(by_model)[:_MOST_MODELS], _LONG_NAME)
    longest = min(max(map(len, names)), _LONG_NAME)
    across = max((width + 2) // (lead + min(longest, 24) + 2), 1) if len(names) > 8 else 1
    room = (width - 2 * (across - 1)) // across
    cells = []
    for name, own in zip(names, by_model.values(), strict=False):
        line = Text().join(map(run_symbol, own[:_MOST_TRIALS]))
        if len(own) > _MOST_TRIALS:
            line.append(f"… {sum(run.passed for run in own)}/{len(own)}", look.DIM)
        size = min(longest, room - lead)
        line.append(" " * (lead - line.cell_len) + fit(abridged(name, size), size))
        cells.append(line.append(f"  {run_facts(own[0])}", look.DIM) if trials == across == 1 else line)
    rows = -(-len(cells) // across)
    columns = [cells[at : at + rows] for at in range(0, len(cells), rows)]
    lines = beside(columns, [room] * len(columns), "  ")
    if more := len(by_model) - len(names):
        lines.append(Text(f"and {more:,} more", look.DIM))
    errors = Counter(one_line(run.exception[:80]) for run in runs if run.exception).most_common(4)
    said = ", ".join(f"{name} {count:,}" for name, count in errors)
    return lines + wrap(f"Exceptions: {said}", width, look.DIM) if errors else lines
