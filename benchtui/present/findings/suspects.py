"""Suspects: the items that the models' answers cast doubt on."""

import numpy as np
import polars as pl

from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.items.suspects import ABOUT_SUSPECTS, rests_on, suspect_notices, suspects, why_suspect
from benchtui.present.document import Bar, Bars, Evidence, column
from benchtui.present.findings.finding import Finding, Glance, lacking
from benchtui.present.findings.item_table import already_excluded, item_table
from benchtui.present.findings.ranked_models import NO_SCORES, SCORES
from benchtui.text import counted

WORST = 100  # suspects whose tasks are charted
LISTED = 20
MOST_BARS = 8


@derived
def finding(audit: AuditContext) -> Finding:
    if (found := suspects(audit)) is None:
        return lacking(SCORES, NO_SCORES)
    rows, scored, notices = found.rows, int((~np.isnan(found.suspicion)).sum()), suspect_notices(audit)
    caveats = [*(notice.text for notice in notices), ABOUT_SUSPECTS]
    if not any(rests_on(audit) in caveat for caveat in caveats):
        caveats.append(rests_on(audit))
    figures = {"suspects": len(rows), "items": scored, "warnings": [notice.code for notice in notices]}
    alone = audit.dataset.scores is not None and len(audit.dataset.scores.models) == 1
    gist = "missed by the only model" if alone else "missed by most of the strong models"
    if not len(rows):
        sentence = f"None of the {counted(scored, 'scored item')} is {gist}."
        glance = Glance("0", gist)
        return Finding(sentence, " ".join(caveats), figures=figures, glance=glance)

    who_miss = "The only model misses" if alone else "Most of the strong models miss"
    sentence = f"{who_miss} {len(rows):,} of the {counted(scored, 'scored item')}."
    worst = rows[:WORST]
    tasks = pl.DataFrame({"task": audit.dataset.items["task"].gather(worst), "rows": worst})
    tasks = tasks.group_by("task").agg("rows").sort(-pl.col("rows").list.len().cast(pl.Int64), "task")
    if audit.dataset.items["task"].gather(np.flatnonzero(~np.isnan(found.suspicion))).n_unique() > 1:
        bars = [
            Bar(task, len(each), f"{len(each):,}", Evidence(f"worst suspects in {task}", np.array(each)))
            for task, each in tasks.head(MOST_BARS).iter_rows()
        ]
        chart = Bars(f"The worst {len(worst):,}, by task", bars)
        sentence += f" Of the {len(worst):,} most suspect, {bars[0].label} has the most: {bars[0].text}."
    else:
        bars = [Bar("suspect", len(rows), f"{len(rows):,}", Evidence("suspects", rows))]
        chart = Bars("Items", [*bars, Bar("the rest", scored - len(rows), f"{scored - len(rows):,}")])
    caveats.append("Faults are dense only at the top of the list, so the count is no estimate of them.")
    fields = {
        "suspicion": found.suspicion[rows[:LISTED]].tolist(),
        "evidence": [why_suspect(audit, int(row)) for row in rows[:LISTED]],
    }
    columns = [column("suspicion", "suspicion", ".2f"), column("evidence", "evidence")]
    table = item_table(audit, "worst", "The most suspect items", rows[:LISTED], fields, columns)
    glance = Glance(f"{len(rows):,}", gist, "Read the worst first, in Triage.", "triage")
    if notices:
        glance = glance._replace(step="Add more models, or stronger ones, first.", pane="")
    sentence += already_excluded(audit, rows)
    return Finding(sentence, " ".join(caveats), [chart], [table], Evidence("suspects", rows), figures, glance)
