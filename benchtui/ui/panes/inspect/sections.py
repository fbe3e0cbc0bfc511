"""The sections of the page, but for cost, and how they are laid out."""

import polars as pl
from rich.text import Text

from benchtui.analysis.welfare import FRAMINGS
from benchtui.audit.items.columns import formatted
from benchtui.text import counted, one_line
from benchtui.ui import look
from benchtui.ui.item.solvers import model_lines
from benchtui.ui.panes.inspect.view import InspectView
from benchtui.ui.widgets.charts import Axis, Plot, histogram
from benchtui.ui.widgets.layout import fit, flow, hanging, heading, wrap
from benchtui.ui.widgets.table import Record

_LINES_UP_TO = 8  # seeds; more are drawn as points
_LABELLED = {"model": "model-labelled", "human": "a person's ranking"}
_ALONE_OR_WITH = {"automation": "an AI alone", "augmentation": "an AI as helper"}


def noise(view: InspectView, rank: str, width: int, height: int) -> list[Text]:
    record = view.record
    if record["sigma"] is None:
        advice = "Not measured. A seed panel (seed, checkpoint, score) or a sigma column gives it."
        return [heading("Noise", width), *wrap(advice, width, look.DIM)]
    z = "" if record["z"] is None else f", z {record['z']:.3f}"
    lines = [heading(f"Noise sigma {formatted('sigma', record['sigma'])}{z}", width)]
    if view.family:
        markers = [(view.reference, "┃", look.WARN)] if view.reference else []
        markers.append((record["sigma"], "▲", look.BOLD))
        count = counted(int(view.family.counts.sum()), "item")
        lines.append(Text(fit(f"{count} of {record['family']}", width), look.DIM))
        lines += histogram(view.family, width, height - 1, look.ACCENT, markers)
        legend = [Text.assemble(("▲", look.BOLD), " this item")]
        if view.reference:
            legend.append(Text.assemble(("┃", look.WARN), f" reference, z {view.floor:.3f}"))
        lines += flow(legend, width)
    if failure := record.get("sigma_filter"):
        lines += wrap(f"⚠ Set aside: {failure}. It counts as missing.", width, look.WARN)
    mean = "" if record.get("mean_score") is None else f"Mean score {record['mean_score']:.3f}."
    return lines + wrap(" ".join(filter(None, (mean, rank))), width, look.DIM)


def seeds(view: InspectView, height: int, width: int) -> list[Text]:
    points = view.seeds
    assert points is not None
    names, checkpoints = points["seed"].n_unique(), points["checkpoint"].unique(maintain_order=True)
    across = points["checkpoint"].to_physical().rank("dense").to_numpy().astype(float)
    scores, repeat = points["score"].to_numpy(), view.repeat or "seed"

    def label(place: float) -> str:
        return (
            one_line(checkpoints[int(place) - 1])[:10]
            if place % 1 == 0 and 0 < place <= len(checkpoints)
            else ""
        )

    plot = Plot(
        width,
        height,
        Axis(0.6, len(checkpoints) + 0.4, "checkpoint", format=label),
        Axis.around(scores, "score"),
        snap=True,
    )
    if names <= _LINES_UP_TO and len(checkpoints) > 1:
        for index, seed in enumerate(points["seed"].unique(maintain_order=True)):
            own = (points["seed"] == seed).to_numpy()
            plot.line(across[own], scores[own], look.series(index).style)
        key = f"One line for each {repeat}."
    else:
        plot.marks(across, scores, "●", look.ACCENT)
        key = f"One point for each {repeat}; equal scores overlap."
    return [heading(f"Spread of {counted(names, repeat)}", width), *plot.lines(), *wrap(key, width, look.DIM)]


def framing(view: InspectView, perspective: str, rank_key: str, width: int) -> list[Text]:
    axis = FRAMINGS[perspective]
    score = view.record[f"welfare_{axis}"]
    title = f"{perspective.title()} {formatted('welfare', score)}".rstrip()
    lines = [heading(title, width, f"· {_ALONE_OR_WITH[perspective]}")]
    ranked = [] if view.rankings is None else view.rankings.filter(perspective=perspective).rows(named=True)
    stated = view.audit.dataset.items.get_column(f"welfare_{axis}", default=pl.Series([], dtype=pl.Float64))
    if len(stated) and stated[view.row] is not None:
        lines += wrap("A source states this score, and that wins over any ranking.", width, look.DIM)
    elif not any(ranking["in_use"] for ranking in ranked):
        advice = f"Not ranked. {rank_key} ranks it yourself; benchtui judge has a model rank many."
        lines += wrap(advice, width, look.DIM)
    for ranking in ranked[:8]:
        lines += _ranking(view, ranking, axis, width) if ranking["in_use"] else _other(view, ranking, width)
    return lines


def _rater(ranking: Record) -> str:
    kind = _LABELLED.get(ranking["labelled_by"])
    return one_line(ranking["rater"]) + (f" ({kind})" if kind else "")


def _ranking(view: InspectView, ranking: Record, axis: str, width: int) -> list[Text]:
    lines, ids = [], ranking["ranked_gwa_ids"][:5]
    names = [view.activities.get(name, {}).get("name") or name for name in ids]
    room = min(max(map(len, names), default=0), width - 10)
    for place, (name, label) in enumerate(zip(ids, names, strict=True), 1):
        activity = view.activities.get(name, {})
        badge = look.QUADRANTS[activity.get("quadrant") or look.UNJUDGED]
        value = "   –" if activity.get(axis) is None else f"{activity[axis]:.2f}"
        counts = look.PLAIN if place <= view.audit.policy.top else look.DIM
        lines.append(
            Text.assemble((f"{place} ", look.DIM), (f"{fit(label, room)}  {value} ", counts), badge[:2])
        )
    said = Text().append(f"By {_rater(ranking)}" + (": " if ranking["rationale"] else "."), look.DIM)
    return lines + wrap(said.append(one_line((ranking["rationale"] or "")[:4000])), width)


def _other(view: InspectView, ranking: Record, width: int) -> list[Text]:
    names = ", ".join(name.replace("_", " ") for name in ranking["ranked_gwa_ids"][:5])
    return hanging(
        Text("· ", look.DIM), Text(one_line(f"Not in use, {_rater(ranking)}: {names}"), look.DIM), width
    )


def models(view: InspectView, width: int) -> list[Text]:
    if view.models and view.models.scores:
        return [heading("Models", width), *model_lines(view.models, width)]
    advice = (
        "No model has a score on this item."
        if view.models
        else "A table of model, item and score gives this."
    )
    return [heading("Models", width), *wrap(advice, width, look.DIM)]
