"""One model, or two side by side, in words and tables: for `benchtui compare` and the Models pane."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from benchtui.analysis.paired import ALPHA, POWER
from benchtui.audit.derived import AuditContext
from benchtui.audit.fingerprint import fingerprint, stamp
from benchtui.audit.models.one_model import ModelResults
from benchtui.audit.models.two_models import ModelPair, leaderboard_gap
from benchtui.audit.weights.rules import rule
from benchtui.errors import InputError, suggest
from benchtui.present.document import Block, Heading, Paragraph, Table, column
from benchtui.text import counted, excerpt, p_value, score, score_decimals

MOST_TASKS, MOST_ITEMS = 15, 10  # rows of a table that was not asked for by name
EXCERPT = 60


def _gap_format(pair: ModelPair, sign: str = "+") -> Callable[[float], str]:
    """Writes a gap to as many decimals as the two scores have."""
    return f"{{:{sign},.{score_decimals(max(map(abs, pair.scores)))}f}}".format


def gap_sentence(pair: ModelPair) -> str:
    """The gap with its interval and test. A and B are the two models, as in the tables."""
    found, signed = pair.paired, _gap_format(pair)
    gap = f"A − B is {signed(found.gap)} on {counted(pair.items, 'item')}"
    if found.test is None:
        return f"{gap}, which is too little for a test."
    p = p_value(found.p)
    return f"{gap} (95% interval {signed(found.gap_lo)} to {signed(found.gap_hi)}; p {p}, {found.test})."


def verdict(pair: ModelPair) -> str:
    """Who is ahead, if the items can say, and on how many each does better."""
    ahead = (
        f"{'A' if pair.paired.gap > 0 else 'B'} is ahead." if pair.paired.p < ALPHA else "Too close to call."
    )
    better = "alone is right" if pair.binary else "does better"
    return f"{ahead} A {better} on {counted(pair.only_first, 'item')}, and B on {pair.only_second:,}."


def power_sentence(pair: ModelPair) -> str:
    """The smallest gap that these items can detect, and the items that this gap needs."""
    found = pair.paired
    if math.isnan(found.detectable_gap):
        return ""
    detects = f"These items can detect a gap of {_gap_format(pair, sign='')(found.detectable_gap)}"
    if found.items_needed is None:
        return f"{detects}; no number of items settles a gap of 0."
    rough = float(f"{found.items_needed:.2g}")
    return f"{detects}; one this size takes about {rough:,.0f}."


def weights_sentence(audit: AuditContext, pair: ModelPair) -> str:
    """That the comparison is unweighted, and what the leaderboard says if that differs."""
    weighted = leaderboard_gap(audit, *pair.models)
    if weighted is None or math.isclose(weighted, pair.paired.gap, abs_tol=1e-9):
        return "Every item counts the same."
    gap = _gap_format(pair)(weighted)
    return f"Every item counts the same. On the leaderboard ({rule(audit).name}), A − B is {gap}."


def pair_tasks(pair: ModelPair) -> Table:
    columns = [column("task", "task"), column("items", "items", ",")]
    columns += [
        column("A", "first", score),
        column("B", "second", score),
        column("A − B", "gap", _gap_format(pair)),
    ]
    columns += [column("A wins", "only_first", ","), column("B wins", "only_second", ",")]
    return Table("tasks", "By task, those that move the gap most first", columns, pair.tasks)


def model_tasks(results: ModelResults) -> Table:
    columns = [column("task", "task"), column("items", "items", ","), column("score", "score", score)]
    columns += [column("all models", "all_models", score), column("wrong", "wrong", ",")]
    return Table("tasks", "By task, its weakest beside other models first", columns, results.tasks)


def pair_figures(audit: AuditContext, pair: ModelPair) -> dict[str, Any]:
    """The comparison's numbers, with None for what is not defined."""
    paired = {
        k: None if isinstance(v, float) and math.isnan(v) else v for k, v in pair.paired._asdict().items()
    }
    return {
        "items": pair.items,
        "only_first": pair.only_first,
        "only_second": pair.only_second,
        **paired,
        "score_first": pair.scores[0],
        "score_second": pair.scores[1],
        "leaderboard_gap": leaderboard_gap(audit, *pair.models),
        "items_excluded": pair.excluded,
        "items_unshared": pair.unshared,
    }


def comparison_table(audit: AuditContext, pair: ModelPair, name: str = "summary") -> pl.DataFrame:
    """One of "summary" (a single row), "tasks" and "items" (those on which the two differ)."""
    builders = {
        "summary": lambda: pl.DataFrame(
            [dict(zip(("first", "second"), pair.models, strict=True)) | pair_figures(audit, pair)]
        ),
        "tasks": lambda: pair.tasks,
        "items": lambda: _with_text(audit, pair, pair.differing),
    }
    if name not in builders:
        raise InputError(f"A comparison has no table named {name!r}. {suggest(name, builders)}")
    frame = builders[name]()
    return frame.with_columns(simulated=True) if audit.dataset.about.simulated else frame


def _with_text(audit: AuditContext, pair: ModelPair, items: pl.DataFrame) -> pl.DataFrame:
    """The items with both responses and the question, where the data has them."""
    dataset, rows = audit.dataset, items["row"].to_numpy()
    if dataset.scores and (responses := dataset.scores.responses):
        for side, model in zip(("first", "second"), pair.models, strict=True):
            items = items.with_columns(responses.of_model(model, rows)["response"].alias(f"response_{side}"))
    if "text" in dataset.items:
        items = items.with_columns(dataset.items["text"].gather(rows))
    return items.drop("row")


def comparison_summary(audit: AuditContext, pair: ModelPair, tables: Sequence[str] = ()) -> dict[str, Any]:
    """The JSON of `benchtui compare`. The items on which the two differ come only if `tables` has "items"."""
    stamped = stamp(audit)
    provenance = stamped.pop("provenance")
    summary = {**stamped, "models": list(pair.models), **pair_figures(audit, pair)}
    summary |= {"warnings": [notice.text for notice in pair.notices], "tasks": pair.tasks.to_dicts()}
    if "items" in tables:
        summary["differing_items"] = comparison_table(audit, pair, "items").to_dicts()
    return summary | {"provenance": provenance}


def comparison_blocks(audit: AuditContext, pair: ModelPair, tables: Sequence[str] = ()) -> Iterator[Block]:
    """The comparison, with the tables that were asked for by name whole and the others cut short."""
    yield Heading("Two models (simulated data)" if audit.dataset.about.simulated else "Two models")
    sides = [
        {"side": s, "model": m, "score": x} for s, m, x in zip("AB", pair.models, pair.scores, strict=True)
    ]
    yield Table(
        "models", "", [column("", "side"), column("model", "model"), column("score", "score", score)], sides
    )
    yield Paragraph(f"{verdict(pair)} {gap_sentence(pair)}")
    if power := power_sentence(pair):
        yield Paragraph(
            f"{power} Both figures are for a test at {ALPHA:.0%} that finds the gap {POWER:.0%} of the time. "
            "The second takes the gap seen here to be the true one, so it is rough."
        )
    scope = weights_sentence(audit, pair)
    if pair.excluded:
        scope += f" The policy excludes {counted(pair.excluded, 'item')}."
    if corrected := sum(map(len, audit.policy.keys.values())):
        scope += f" The scores follow {counted(corrected, 'corrected key')}."
    yield Paragraph(scope)
    if pair.tasks.height > 1 or "tasks" in tables:
        yield replace(
            pair_tasks(pair), most=None if "tasks" in tables else MOST_TASKS, rest_in="--show tasks"
        )
    if pair.differing.height:
        yield _differing(audit, pair, None if "items" in tables else MOST_ITEMS)
    yield Paragraph(f"Fingerprint {fingerprint(audit)}")


def _differing(audit: AuditContext, pair: ModelPair, most: int | None) -> Table:
    frame = _with_text(audit, pair, pair.differing[:most])
    columns = [
        column("task", "task"),
        column("item", "item"),
        column("A", "first", ".4g"),
        column("B", "second", ".4g"),
    ]
    for title, key, width in (
        ("A said", "response_first", 20),
        ("B said", "response_second", 20),
        ("question", "text", EXCERPT),
    ):
        if key in frame:
            columns.append(column(title, key, partial(excerpt, width=width), words=True))
    title = "Items on which they differ, the leader's wins first"
    return Table("items", title, columns, frame, rest_in="--show items", total=pair.differing.height)
