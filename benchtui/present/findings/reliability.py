"""Reliability: how much of the spread between models would hold on another draw of items."""

import math

from benchtui.analysis.reliability import alpha_at, feldt_interval, length_for
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.findings.reliability import reliability
from benchtui.present.document import Bar, Bars, Table, column
from benchtui.present.findings.finding import Finding, Glance
from benchtui.present.findings.ranked_models import MOST_TASKS, basis, enough_models, task_items
from benchtui.text import counted

TARGET = 0.95


@derived
def finding(audit: AuditContext) -> Finding:
    if isinstance(ranked := enough_models(audit, 3), Finding):
        return ranked
    (alpha, tasks), items, models = reliability(audit, ranked), len(ranked.places), len(ranked.models)
    caveat = (
        "This is Cronbach's alpha. It belongs to these models as much as to the items: a field of closer "
        f"models gives a lower one. The interval takes the models to be unrelated. {basis(ranked)}"
    )
    low, high = feldt_interval(alpha, items, models)
    needed = max(math.ceil(items * length_for(alpha, TARGET)), 2) if alpha > 0 else None
    figures = {
        "alpha": alpha,
        "alpha_lo": low,
        "alpha_hi": high,
        "items": items,
        "models": models,
        "target": TARGET,
        "items_for_target": needed,
    }
    if needed is None:
        sentence = "The models' scores differ by no more than another draw of items would move them."
        glance = Glance(
            "None", "of the spread in scores is beyond chance", "Add items before you trust the ranks."
        )
        return Finding(sentence, caveat, figures=figures, glance=glance)

    sentence = (
        f"The scores' reliability is {_shown(alpha)} (95% interval {_shown(low)} to {_shown(high)}): "
        "that share of the variance between models is theirs, and the rest comes from the draw of items. "
        f"About {counted(needed, 'item')} like these would give {TARGET}."
    )
    bars = [Bar(f"{items:,} (now)", alpha, _shown(alpha))]
    for size in (items // 10, items // 100) if alpha >= TARGET else (items * 2, items * 10):
        if size > 1:
            forecast = alpha_at(alpha, size / items)
            bars.append(Bar(f"{size:,}", forecast, f"~{_shown(forecast)}"))
    chart = Bars("By items (~ is a forecast)", bars, (TARGET, f"{TARGET}"))
    columns = [column("task", "task"), column("items", "items", ","), column("reliability", "alpha", _shown)]
    note = "At 0 or below, a task's score does not tell these models apart."
    if tasks.height > MOST_TASKS:
        note += f" Only the {MOST_TASKS} least reliable tasks are listed."
    tasks = tasks.head(MOST_TASKS)
    table = Table(
        "tasks", "Each task's score on its own", columns, tasks.drop("rows"), note, task_items(tasks)
    )
    step = (
        "For rough ranks, try freeze --size." if needed * 2 <= items else "Keep the benchmark at this size."
    )
    if alpha < TARGET:
        step = f"It takes about {needed:,} items to reach {TARGET}."
    glance = Glance(_shown(alpha), "of the variance between models is real", step)
    return Finding(
        sentence, caveat, [chart], [table] if tasks.height > 1 else [], figures=figures, glance=glance
    )


def _shown(alpha: float) -> str:
    """Three decimals, which never round up to a perfect 1."""
    return f"{alpha:.3f}" if alpha >= 1 - 1e-9 else f"{min(alpha, 0.999):.3f}"
