"""What the findings on the ranked models share."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.audit.findings.ranked_scores import RankedScores, ranked_scores
from benchtui.errors import InputError
from benchtui.present.document import Evidence
from benchtui.present.findings.finding import Finding, lacking
from benchtui.text import counted

SCORES = "models' scores on each item"
NO_SCORES = "There are no scores by item. Add a table with task, item, model and score columns."
MOST_TASKS = 200  # rows of a table by task


def enough_models(audit: AuditContext, fewest: int) -> RankedScores | Finding:
    """The ranked scores, or else the missing finding that says why they will not do."""
    if audit.dataset.scores is None or not audit.dataset.scores.per_item:
        return lacking(SCORES, NO_SCORES)
    try:
        ranked = ranked_scores(audit)
    except InputError as error:
        return lacking("a policy that gives a leaderboard", str(error))
    if len(ranked.models) < fewest:
        why = f"It takes {fewest} ranked models, and the leaderboard ranks {len(ranked.models)}."
        return lacking("more ranked models", why)
    if len(ranked.places) < 2:
        why = f"The ranked models have {counted(len(ranked.places), 'item')} in common, and it takes two."
        return lacking("more items that every ranked model has", why)
    return ranked


def basis(ranked: RankedScores) -> str:
    """Which scores the finding rests on."""
    total = len(ranked.answers.scores.models)
    models = counted(len(ranked.models), "ranked model")
    unranked = f" (of {total:,})" if total > len(ranked.models) else ""
    return (
        f"It rests on {models}{unranked} and the {len(ranked.places):,} ranked items that they all have. "
        "Every item counts the same here, whatever the weights."
    )


def task_items(tasks: pl.DataFrame) -> Sequence[Evidence]:
    """The items behind each row of a frame with `task` and `rows`."""
    return [
        Evidence(task, np.array(rows, np.intp)) for task, rows in tasks.select("task", "rows").iter_rows()
    ]
