"""The leaderboard in words and formatted tables, the same in the terminal, the workbench and the report.

All text is plain and may hold users' names, so front ends must escape it.
"""

import math
from collections.abc import Callable, Mapping, Sequence

import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.audit.ranks.gates import standing
from benchtui.audit.ranks.leaderboard import leaderboard, listed
from benchtui.audit.ranks.reversal import explain_reversal
from benchtui.audit.ranks.sweep import sweep
from benchtui.audit.ranks.tables import DRIVEN_REVERSALS, point_scores, table
from benchtui.audit.ranks.uncertainty import FIRM, IMPUTED, NOISE, UNTESTED, uncertainty
from benchtui.audit.weights.total_noise import total_score_noise
from benchtui.present.document import Column, Record, column
from benchtui.present.ranks import component_sections
from benchtui.present.ranks.sentences import (
    MODEL,
    Section,
    basis,
    imputation,
    percent,
    resampling,
    score,
    span,
    verdict,
    words,
    yes,
)
from benchtui.text import counted, p_value


def section(audit: AuditContext, name: str) -> Section:
    return _BUILDERS[name](audit, table(audit, name))


def standings(audit: AuditContext) -> Section:
    """The leaderboard without its intervals, for following an edit."""
    return Section("models", "Leaderboard", verdict(audit), point_scores(audit), _model_columns(audit, False))


def _model_columns(audit: AuditContext, resampled: bool) -> tuple[Column, ...]:
    board = leaderboard(audit)
    return (
        Column("rank", lambda record: str(record["rank_weighted"] or "–")),
        MODEL,
        Column("weighted", lambda r: "unranked" if r["weighted"] is None else score(r["weighted"])),
        *[span("interval", "weighted_lo", "weighted_hi", score)] * resampled,
        *[span("ranks", "rank_weighted_lo", "rank_weighted_hi", str)] * resampled,
        *[words("eligible", "eligible", yes)] * bool(standing(audit).gates),
        *[column("coverage", "coverage", percent)] * bool((board.items_scored < board.items).any()),
        column("uniform", "uniform", score),
        column("its rank", "rank_uniform", str),
        *[column("all items", "uniform_all", score)] * (board.uniform_all is not None),
    )


def _models(audit: AuditContext, frame: pl.DataFrame) -> Section:
    board, columns = leaderboard(audit), _model_columns(audit, bool(uncertainty(audit).replicates))
    note = f"Uniform is the plain mean over the same items. {resampling(audit)} {imputation(audit)}".strip()
    if board.uniform_all is not None:
        note += ' "All items" is the plain mean with the left-out items back in.'
    if noise := total_score_noise(audit):
        note += (
            f" From one {noise.repeat} to another, the panel's total score has a standard deviation of "
            f"{noise.uniform:.4f} uniform and {noise.weighted:.4f} weighted, which the intervals leave out."
        )
    return Section("models", "Leaderboard", f"{basis(audit)} {verdict(audit)}", frame, columns, note)


def _reversals(audit: AuditContext, frame: pl.DataFrame) -> Section:
    verdicts = uncertainty(audit).verdicts
    tally = [f"{verdicts.count(v):,} {v}" for v in (FIRM, IMPUTED, NOISE, UNTESTED) if v in verdicts]
    lead = f"{counted(frame.height, 'pair')} in the opposite order to uniform: {', '.join(tally)}."
    if frame.is_empty():
        return Section("reversals", "Reversals", "No pair changes order from uniform to weighted.", frame, ())
    defined = frame["tipping_point"].count() > 0
    columns = (
        column("ahead, weighted", "ahead_weighted"),
        column("ahead, uniform", "ahead_uniform"),
        column("recurs", "probability", percent),
        column("verdict", "verdict"),
        *[column("tips at", "tipping_point", ".0%")] * defined,
        *[column("fragility", "fragility", lambda c: "∞" if math.isinf(c) else f"×{c:.3f}")] * defined,
    )
    note = "A reversal is firm when both orders recur in 95% of resamples."
    if defined:
        note += (
            " It tips at that share of the way from uniform to the weights. The weighted order survives any "
            "change of each item's weight by less than the fragility factor."
        )
    if (unexplained := frame.filter(pl.col("tipping_point").is_null())).height:
        note += f" {explain_reversal(audit, *unexplained.row(0)[:2]).undefined}"
    return Section("reversals", "Reversals", lead, frame, columns, note)


def _gates(audit: AuditContext, frame: pl.DataFrame) -> Section:
    gates = standing(audit).gates
    rules = " ".join(f"{gate.name}: {gate.rule}." for gate in gates)
    columns = (
        column("gate", "gate"),
        MODEL,
        column("status", "status"),
        column("value", "value", score),
        column("items", "items_scored", ","),
        *[column("why", "reason")] * bool(frame["reason"].count()),
    )
    if not gates:
        return Section("gates", "Gates", "The policy states no gates.", frame, ())
    note = (
        "A gate takes the plain mean of its slice, outside the average. Only a pass makes a model eligible."
    )
    return Section("gates", "Gates", f"{rules} {verdict(audit)}", frame, columns, note)


def _drivers(audit: AuditContext, frame: pl.DataFrame) -> Section:
    pairs = leaderboard(audit).reversals
    lead = "The items that move each reversed pair's gap the most"
    lead += f", for the first {DRIVEN_REVERSALS} reversals." if len(pairs) > DRIVEN_REVERSALS else "."
    if frame.is_empty():
        lead = (
            explain_reversal(audit, *pairs[0].tolist()).undefined if len(pairs) else "There are no reversals."
        )
    columns = (
        column("ahead, weighted", "ahead_weighted"),
        column("ahead, uniform", "ahead_uniform"),
        column("task", "task"),
        column("item", "item"),
        column("weight", "weight", ".2f"),
        column("moves gap", "driver", "+.2e"),
    )
    note = "The gap is the uniform leader's score minus the other's. All items' moves sum to its change."
    return Section("drivers", "Drivers", lead, frame, columns, note if frame.height else "")


def _tests(audit: AuditContext, frame: pl.DataFrame) -> Section:
    apart, pairs = (frame["p_holm"] < 0.05).sum(), counted(frame.height, "pair")
    lead = f"After Holm's correction, the gap is significant at 5% for {apart:,} of {pairs}."
    columns = (
        column("ahead", "ahead"),
        column("behind", "behind"),
        column("gap", "gap", score),
        column("p", "p", p_value),
        column("Holm p", "p_holm", p_value),
    )
    if not frame["p"].count():
        return Section(
            "tests",
            "Paired tests",
            "There is no pair to test." if frame.is_empty() else resampling(audit),
            frame.clear(),
            (),
        )
    note = "Two-sided and paired: each weighted gap against its standard error over the resamples."
    return Section("tests", "Paired tests", lead, frame, columns, note)


def _frequencies(audit: AuditContext, frame: pl.DataFrame) -> Section:
    def commonest(record: Record) -> str:
        pairs = sorted(zip(record["share"], record["rank"], strict=True), key=lambda pair: -pair[0])
        shown = ", ".join(f"#{rank} {percent(share)}" for share, rank in pairs[:4])
        return shown + f" and {len(pairs) - 4} more" * (len(pairs) > 4)

    def within(top: int) -> Column:
        def share(record: Record) -> str:
            return percent(
                sum(s for s, rank in zip(record["share"], record["rank"], strict=True) if rank <= top)
            )

        return Column("first" if top == 1 else f"top {top}", share)

    by_model = frame.group_by("model", maintain_order=True).agg("rank", "share")
    columns = (MODEL, within(1), within(3), Column("commonest ranks", commonest, numeric=False))
    lead = "How often each model takes each rank when the whole pipeline is run on a resample."
    return Section(
        "frequencies", "Rank frequencies", lead if frame.height else resampling(audit), by_model, columns
    )


def _stability(audit: AuditContext, frame: pl.DataFrame) -> Section:
    tried, best = sweep(audit).tried, standing(audit).best
    lead = "No other setting applies to this data, so nothing was varied."
    if tried:
        upsets = [each.label for each in tried if each.winners != best]
        lead = (
            f"Over {counted(len(tried), 'other setting')}, {frame['holds'].sum():,} of "
            f"{counted(frame['rank'].count(), 'rank')} hold everywhere. "
        )
        lead += f"The top differs under {listed(upsets, 4)}." if upsets else "The top is the same in all."
    columns = (
        column("rank", "rank", str),
        MODEL,
        span("ranks seen", "best", "worst", str),
        words("holds", "holds", yes),
    )
    note = "One setting changes at a time. One that ranks another set of models counts only for flips."
    return Section(
        "stability", "Sensitivity", lead, frame if tried else frame.clear(), columns, note if tried else ""
    )


def _scenarios(audit: AuditContext, frame: pl.DataFrame) -> Section:
    def outcome(record: Record) -> str:
        return f"not run: {record['skipped']}" if record["skipped"] else listed(record["winners"])

    columns = (
        Column("setting", lambda record: f"{record['setting']}: {record['value']}", numeric=False),
        column("flips", "flips", ","),
        *[column("items", "items", ",")] * (frame["items"].drop_nulls().n_unique() > 1),
        *[column("ranked", "models", ",")] * (not all(each.comparable for each in sweep(audit).tried)),
        Column("winner", outcome, numeric=False),
    )
    lead = (
        "Each setting that was tried, and how many pairs it puts in the opposite order to the stated policy."
    )
    return Section(
        "sweep",
        "Settings tried",
        lead,
        frame.sort(pl.col("skipped").is_not_null(), maintain_order=True),
        columns,
    )


def _flips(audit: AuditContext, frame: pl.DataFrame) -> Section:
    def where(labels: Sequence[str]) -> str:
        return "; ".join(labels)

    columns = (
        column("ahead as stated", "ahead"),
        column("of", "behind"),
        words("but not under", "scenarios", where),
    )
    lead = (
        f"Pairs that flip under at least one setting: {frame.height:,}." if frame.height else "No pair flips."
    )
    return Section("flips", "Which pairs flip where", lead, frame, columns)


_BUILDERS: Mapping[str, Callable[[AuditContext, pl.DataFrame], Section]] = {
    "models": _models,
    "reversals": _reversals,
    "gates": _gates,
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
