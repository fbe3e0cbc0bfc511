"""The leaderboard in words and formatted tables, the same in the terminal, the workbench and the report."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from benchtui.analysis.gap_tests import ALPHA
from benchtui.analysis.gates import FAIL, INCONCLUSIVE, PASS
from benchtui.audit.derived import AuditContext
from benchtui.audit.ranks.effects import effects, exclusion_effect, key_effect
from benchtui.audit.ranks.gates import standing
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.ranks.names import TABLES
from benchtui.audit.ranks.reversal import explain_reversal
from benchtui.audit.ranks.sweep import sweep
from benchtui.audit.ranks.tables import DRIVEN_REVERSALS, point_scores, table
from benchtui.audit.ranks.uncertainty import FIRM, IMPUTED, NOISE, UNTESTED, significant_pairs, uncertainty
from benchtui.audit.weights.total_noise import total_score_noise
from benchtui.audit.weights.weights import weights
from benchtui.present.document import Record, Table, TableColumn, Tone, column, span
from benchtui.present.ranks import component_sections
from benchtui.present.ranks.sentences import (
    BEFORE,
    MODEL,
    basis,
    exclusion_sentence,
    imputation,
    key_sentence,
    of_resamples,
    resampling,
    unranked_clause,
    verdict,
    weighting,
    why_unexplained,
    yes_no,
)
from benchtui.text import counted, listed, p_value, percent, score

GATE_TONES: Mapping[str, Tone] = {PASS: "good", FAIL: "bad", INCONCLUSIVE: "warning"}


ABOUT_COMPONENTS = ("components", "correlations", "omissions", "pareto")
OF_ONE_MODEL = ("models", "gates", "components", "capabilities")


def section(audit: AuditContext, name: str, most: int | None = None) -> Table:
    """With `most`, a table that can be very long holds only the rows that matter most, and their total."""
    return _BUILDERS[name](audit, table(audit, name, most))


def supported(audit: AuditContext) -> list[str]:
    """Names the tables that this data, under this policy, can fill."""
    board, composite = leaderboard(audit), audit.policy.composite
    wanted = {
        "gates": bool(composite.gates),
        "capabilities": bool(composite.capabilities),
        "exclusion_reversals": exclusion_effect(audit) is not None,
        "key_reversals": key_effect(audit) is not None,
        **dict.fromkeys(("reversals", "drivers"), not board.is_plain_mean),
        **dict.fromkeys(ABOUT_COMPONENTS, len(board.pipeline.active) > 1),
    }
    several = np.count_nonzero(board.rank_weighted) > 1
    return [name for name in TABLES if wanted.get(name, True) and (several or name in OF_ONE_MODEL)]


def standings(audit: AuditContext) -> Table:
    """Gives the leaderboard without its intervals, for following an edit."""
    return Table(
        "models", "Leaderboard", _model_columns(audit, False), point_scores(audit), lead=verdict(audit)
    )


def _ranks(title: str, low: str, high: str) -> TableColumn:
    def show(record: Record) -> str:
        return "–".join(dict.fromkeys(str(record[end] or "") for end in (low, high)))

    return TableColumn(title, show)


def _model_columns(audit: AuditContext, resampled: bool) -> list[TableColumn]:
    board = leaderboard(audit)
    weighted = TableColumn(
        "weighted", lambda r: "unranked" if r["weighted"] is None else score(r["weighted"])
    )
    rank = TableColumn("rank", lambda record: str(record["rank_weighted"] or "–"))
    columns = [rank, MODEL, weighted.toned("weighted", {None: "warning"})]
    if resampled:
        columns.append(span("interval", "weighted_lo", "weighted_hi", score))
        columns.append(_ranks("ranks", "rank_weighted_lo", "rank_weighted_hi"))
    if standing(audit).gates:
        columns.append(yes_no("eligible", "eligible"))
    if (board.items_scored < board.items).any():
        columns.append(column("coverage", "coverage", percent))
    columns += [column("uniform", "uniform", score), column("its rank", "rank_uniform", str)]
    if board.uniform_all is not None:
        columns.append(column("all items", "uniform_all", score))
    for name in effects(audit):
        columns += [column(BEFORE[name], f"weighted_{name}", score), column("its rank", f"rank_{name}", str)]
    return columns


def _models(audit: AuditContext, frame: pl.DataFrame) -> Table:
    board, columns = leaderboard(audit), _model_columns(audit, bool(uncertainty(audit).replicates))
    note = (
        f"Under the rule {weights(audit).rule}, {weighting(audit)}. Uniform is the plain mean over the same "
        f"items. {resampling(audit)} {imputation(audit)}"
    ).strip()
    if board.uniform_all is not None:
        note += ' "All items" is the plain mean with the left-out items back in.'
    if noise := total_score_noise(audit):
        note += (
            f" From one {noise.repeat} to another, the panel's total score has a standard deviation of "
            f"{noise.uniform:.4f} uniform and {noise.weighted:.4f} weighted, which the intervals leave out."
        )
    return Table("models", "Leaderboard", columns, frame, note, lead=f"{basis(audit)} {verdict(audit)}")


def _reversals(audit: AuditContext, frame: pl.DataFrame) -> Table:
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


def _exclusions(audit: AuditContext, frame: pl.DataFrame) -> Table:
    lead = exclusion_sentence(audit) or "No scored item is excluded."
    return _effect(
        audit, "all", Table("exclusion_reversals", "Effect of the exclusions", (), frame, lead=lead)
    )


def _keys(audit: AuditContext, frame: pl.DataFrame) -> Table:
    lead = key_sentence(audit) or "No scored item has a corrected key."
    return _effect(
        audit, "uncorrected", Table("key_reversals", "Effect of the corrected keys", (), frame, lead=lead)
    )


def _effect(audit: AuditContext, name: str, part: Table) -> Table:
    if part.frame.is_empty():
        return part
    columns = (column("ahead now", "ahead_after"), column(f"ahead with {BEFORE[name]}", "ahead_before"))
    note = "Kendall's tau is 1 where two rankings agree on every pair, and -1 where they agree on none."
    return replace(part, columns=columns, note=note, total=len(effects(audit)[name].pairs))


def _gates(audit: AuditContext, frame: pl.DataFrame) -> Table:
    gates = standing(audit).gates
    rules = " ".join(f"{gate.name}: {gate.rule}." for gate in gates)
    columns = [column("gate", "gate"), MODEL, column("status", "status").toned("status", GATE_TONES)]
    columns += [column("value", "value", score), column("items", "items_scored", ",")]
    if frame["reason"].count():
        columns.append(column("why", "reason"))
    if not gates:
        return Table("gates", "Gates", (), frame, lead="The policy states no gates.")
    note = (
        "A gate takes the plain mean of its slice, outside the average. Only a pass makes a model eligible."
    )
    return Table("gates", "Gates", columns, frame, note, lead=f"{rules} {verdict(audit)}")


def _drivers(audit: AuditContext, frame: pl.DataFrame) -> Table:
    pairs = leaderboard(audit).reversals
    lead = "The items that move each reversed pair's gap the most"
    lead += f", for the first {DRIVEN_REVERSALS} reversals." if len(pairs) > DRIVEN_REVERSALS else "."
    if not len(pairs):
        lead = "The weights swap no pair of models."
    elif frame.is_empty():
        lead = why_unexplained(audit, explain_reversal(audit, *pairs[0].tolist()))
    columns = (
        column("ahead, weighted", "ahead_weighted"),
        column("ahead, uniform", "ahead_uniform"),
        column("task", "task"),
        column("item", "item"),
        column("weight", "weight", ".2f"),
        column("moves gap", "driver", "+.2e"),
    )
    note = "The gap is the uniform leader's score minus the other's. All items' moves sum to its change."
    return Table("drivers", "Drivers", columns, frame, note if frame.height else "", lead=lead)


def _tests(audit: AuditContext, frame: pl.DataFrame) -> Table:
    if not frame["p"].count():
        lead = "There is no pair to test." if frame.is_empty() else resampling(audit)
        return Table("tests", "Paired tests", (), frame.clear(), lead=lead)
    pairs = leaderboard(audit).pairs
    apart = significant_pairs(audit) if frame.height < pairs else (frame["p_holm"] < ALPHA).sum()
    lead = f"The gap is too large for chance in {apart:,} of {counted(pairs, 'pair')} of models."
    if frame.height < pairs:
        lead += f" Those among the best {frame['ahead'].n_unique() + 1:,} models are listed."
    columns = (
        column("ahead", "ahead"),
        column("behind", "behind"),
        column("gap", "gap", score),
        column("p", "p", p_value),
        column("p, corrected", "p_holm", p_value),
    )
    note = (
        "p is how often equally good models would differ this much on a sample of items. The corrected p "
        f"allows for testing every pair (Holm's method), and counts under {ALPHA}."
    )
    return Table("tests", "Paired tests", columns, frame, note, lead=lead, total=pairs)


def _frequencies(audit: AuditContext, frame: pl.DataFrame) -> Table:
    def commonest(record: Record) -> str:
        pairs = sorted(zip(record["share"], record["rank"], strict=True), key=lambda pair: -pair[0])
        shown = ", ".join(f"#{rank} {percent(share)}" for share, rank in pairs[:4])
        return f"{shown} and {len(pairs) - 4} more" if len(pairs) > 4 else shown

    def within(top: int) -> TableColumn:
        def share(record: Record) -> str:
            return percent(
                sum(s for s, rank in zip(record["share"], record["rank"], strict=True) if rank <= top)
            )

        return TableColumn("first" if top == 1 else f"top {top}", share)

    by_model = frame.group_by("model", maintain_order=True).agg("rank", "share")
    columns = (MODEL, within(1), within(3), TableColumn("commonest ranks", commonest, numeric=False))
    lead = (
        "How often each model takes each rank when the items are drawn again."
        if frame.height
        else resampling(audit)
    )
    ranked = int(np.count_nonzero(leaderboard(audit).rank_weighted)) if frame.height else 0
    return Table("frequencies", "Rank frequencies", columns, by_model, lead=lead, total=ranked)


def _stability(audit: AuditContext, frame: pl.DataFrame) -> Table:
    tried, best = sweep(audit).tried, standing(audit).best
    lead = "No other setting applies to this data, so nothing was varied."
    if tried:
        upsets = [each.label for each in tried if each.winners != best]
        lead = (
            f"Over {counted(len(tried), 'other setting')}, {frame['holds'].sum():,} of "
            f"{counted(frame['rank'].count(), 'rank')} hold everywhere. "
        )
        lead += f"The top differs under {listed(upsets, 4)}." if upsets else "The top is the same in all."
        lead = f"{lead} {unranked_clause(leaderboard(audit).unranked)}".strip()
    columns = (
        column("rank", "rank", str),
        MODEL,
        _ranks("ranks seen", "best", "worst"),
        yes_no("holds", "holds"),
    )
    note = "One setting changes at a time. One that ranks another set of models counts only for swaps."
    return Table(
        "stability",
        "Sensitivity",
        columns,
        frame if tried else frame.clear(),
        note if tried else "",
        lead=lead,
    )


def _scenarios(audit: AuditContext, frame: pl.DataFrame) -> Table:
    models = len(leaderboard(audit).models)

    def outcome(record: Record) -> str:
        if record["skipped"]:
            return f"not run: {record['skipped']}"
        unranked = models - record["models"]
        return (
            f"{listed(record['winners'])} ({unranked:,} unranked)" if unranked else listed(record["winners"])
        )

    setting = TableColumn("setting", lambda record: f"{record['setting']}: {record['value']}", numeric=False)
    columns = [setting, column("swaps", "flips", ",")]
    if frame["items"].drop_nulls().n_unique() > 1:
        columns.append(column("items", "items", ","))
    if not all(each.comparable for each in sweep(audit).tried):
        columns.append(column("ranked", "models", ","))
    columns.append(TableColumn("winner", outcome, numeric=False))
    lead = (
        "Each setting that was tried, and how many pairs it puts in the opposite order to the stated policy."
    )
    return Table(
        "sweep",
        "Settings tried",
        columns,
        frame.sort(pl.col("skipped").is_not_null(), maintain_order=True),
        lead=lead,
    )


def _flips(audit: AuditContext, frame: pl.DataFrame) -> Table:
    columns = (
        column("ahead as stated", "ahead"),
        column("of", "behind"),
        column("but not under", "scenarios", "; ".join, words=True),
    )
    total = sweep(audit).flipped
    lead = f"Pairs that swap under at least one setting: {total:,}." if total else "No pair swaps."
    return Table("flips", "Which pairs swap where", columns, frame, lead=lead, total=total)


_BUILDERS: Mapping[str, Callable[[AuditContext, pl.DataFrame], Table]] = {
    "models": _models,
    "reversals": _reversals,
    "gates": _gates,
    "exclusion_reversals": _exclusions,
    "key_reversals": _keys,
    "drivers": _drivers,
    "tests": _tests,
    "components": component_sections.components,
    "frequencies": _frequencies,
    "correlations": component_sections.correlations,
    "omissions": component_sections.omissions,
    "capabilities": component_sections.capabilities,
    "pareto": component_sections.pareto,
    "stability": _stability,
    "sweep": _scenarios,
    "flips": _flips,
}
