"""The sections about pairs of models that change order. See sections.py."""

import math
from dataclasses import replace

import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.audit.ranks.effects import effects
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.ranks.reversal import explain_reversal
from benchtui.audit.ranks.tables import DRIVEN_REVERSALS
from benchtui.audit.ranks.uncertainty import FIRM, IMPUTED, NOISE, UNTESTED, uncertainty
from benchtui.benchmark.dataset import KEY
from benchtui.present.document import Table, column
from benchtui.present.ranks.sentences import (
    BEFORE,
    exclusion_sentence,
    key_sentence,
    of_resamples,
    why_unexplained,
)
from benchtui.text import counted

QUESTION_WIDTH = 70


def reversals(audit: AuditContext, frame: pl.DataFrame) -> Table:
    board, tally = leaderboard(audit), uncertainty(audit).tally
    if not (total := len(board.reversals)):
        return Table("reversals", "Reversals", (), frame, lead="The weights swap no pair of models.")
    verdicts = ", ".join(
        f"{tally[each]:,} {each}" for each in (FIRM, IMPUTED, NOISE, UNTESTED) if tally[each]
    )
    lead = f"Against the plain mean, the weights swap {counted(total, 'pair')} of models: {verdicts}."
    columns = [
        column("ahead, weighted", "ahead_weighted"),
        column("ahead, uniform", "ahead_uniform"),
        column("seen again in", "probability", of_resamples),
        column("verdict", "verdict"),
    ]
    note = (
        "A swap is firm if it is seen again in 95% of resamples, and both of its gaps are too large for "
        f"chance among {counted(board.pairs, 'pair')}."
    )
    if frame["tipping_point"].count():
        columns.append(column("swaps at", "tipping_point", ".0%"))
        columns.append(column("fragility", "fragility", lambda c: "∞" if math.isinf(c) else f"×{c:.3f}"))
        note += (
            ' "Swaps at" is how far from uniform to these weights the order changes. To undo it, some '
            "item's weight must change by at least the fragility factor."
        )
    if (unexplained := frame.filter(pl.col("tipping_point").is_null())).height:
        note += f" {why_unexplained(audit, explain_reversal(audit, *unexplained.row(0)[:2]))}"
    return Table("reversals", "Reversals", columns, frame, note, lead=lead, total=total)


def exclusions(audit: AuditContext, frame: pl.DataFrame) -> Table:
    lead = exclusion_sentence(audit) or "No scored item is excluded."
    part = Table("exclusion_reversals", "Effect of the exclusions", (), frame, lead=lead)
    return _with_pairs(audit, part, "all") if frame.height else part


def corrected_keys(audit: AuditContext, frame: pl.DataFrame) -> Table:
    lead = key_sentence(audit) or "No scored item has a corrected key."
    part = Table("key_reversals", "Effect of the corrected keys", (), frame, lead=lead)
    return _with_pairs(audit, part, "uncorrected") if frame.height else part


def _with_pairs(audit: AuditContext, part: Table, effect: str) -> Table:
    columns = (column("ahead now", "ahead_after"), column(f"ahead with {BEFORE[effect]}", "ahead_before"))
    note = "Kendall's tau is 1 where two rankings agree on every pair, and -1 where they agree on none."
    return replace(part, columns=columns, note=note, total=len(effects(audit)[effect].pairs))


def drivers(audit: AuditContext, frame: pl.DataFrame) -> Table:
    pairs = leaderboard(audit).reversals
    lead = "The items that move each reversed pair's gap the most"
    lead += f", for the first {DRIVEN_REVERSALS} reversals." if len(pairs) > DRIVEN_REVERSALS else "."
    if not len(pairs):
        lead = "The weights swap no pair of models."
    elif frame.is_empty():
        lead = why_unexplained(audit, explain_reversal(audit, *pairs[0].tolist()))
    columns = [
        column("ahead, weighted", "ahead_weighted"),
        column("ahead, uniform", "ahead_uniform"),
        column("task", "task"),
        column("item", "item"),
        column("weight", "weight", ".2f"),
        column("moves gap", "driver", "+.2e"),
    ]
    if "text" in (items := audit.dataset.items):
        frame = frame.join(items.select(*KEY, "text"), on=KEY, how="left", maintain_order="left")
        columns.append(column("question", "text", _excerpt, words=True))
    note = "The gap is the uniform leader's score minus the other's. All items' moves sum to its change."
    return Table(
        "drivers", "Items behind the reversals", columns, frame, note if frame.height else "", lead=lead
    )


def _excerpt(text: str) -> str:
    return text if len(text) <= QUESTION_WIDTH else f"{text[: QUESTION_WIDTH - 1]}…"
