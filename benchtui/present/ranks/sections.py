"""The leaderboard in words and formatted tables, the same in the terminal, the workbench and the report."""

import math
from collections.abc import Callable, Mapping

import polars as pl

from benchtui.analysis.gates import FAIL, INCONCLUSIVE, PASS
from benchtui.audit.derived import AuditContext
from benchtui.audit.ranks.gates import standing
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.ranks.reversal import explain_reversal
from benchtui.audit.ranks.sweep import sweep
from benchtui.audit.ranks.tables import DRIVEN_REVERSALS, point_scores, table
from benchtui.audit.ranks.uncertainty import FIRM, IMPUTED, NOISE, UNTESTED, uncertainty
from benchtui.audit.weights.total_noise import total_score_noise
from benchtui.present.document import Record, Table, TableColumn, Tone, column, span
from benchtui.present.ranks import component_sections
from benchtui.present.ranks.sentences import MODEL, basis, imputation, resampling, verdict, yes_no
from benchtui.text import counted, listed, p_value, percent, score

GATE_TONES: Mapping[str, Tone] = {PASS: "good", FAIL: "bad", INCONCLUSIVE: "warning"}


def section(audit: AuditContext, name: str) -> Table:
    return _BUILDERS[name](audit, table(audit, name))


def standings(audit: AuditContext) -> Table:
    """The leaderboard without its intervals, for following an edit."""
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
    return columns


def _models(audit: AuditContext, frame: pl.DataFrame) -> Table:
    board, columns = leaderboard(audit), _model_columns(audit, bool(uncertainty(audit).replicates))
    note = f"Uniform is the plain mean over the same items. {resampling(audit)} {imputation(audit)}".strip()
    if board.uniform_all is not None:
        note += ' "All items" is the plain mean with the left-out items back in.'
    if noise := total_score_noise(audit):
        note += (
            f" From one {noise.repeat} to another, the panel's total score has a standard deviation of "
            f"{noise.uniform:.4f} uniform and {noise.weighted:.4f} weighted, which the intervals leave out."
        )
    return Table("models", "Leaderboard", columns, frame, note, lead=f"{basis(audit)} {verdict(audit)}")


def _reversals(audit: AuditContext, frame: pl.DataFrame) -> Table:
    verdicts = uncertainty(audit).verdicts
    tally = [f"{verdicts.count(v):,} {v}" for v in (FIRM, IMPUTED, NOISE, UNTESTED) if v in verdicts]
    lead = f"{counted(frame.height, 'pair')} in the opposite order to uniform: {', '.join(tally)}."
    if frame.is_empty():
        return Table(
            "reversals", "Reversals", (), frame, lead="No pair changes order from uniform to weighted."
        )
    columns = [
        column("ahead, weighted", "ahead_weighted"),
        column("ahead, uniform", "ahead_uniform"),
        column("recurs", "probability", percent),
        column("verdict", "verdict"),
    ]
    note = "A reversal is firm when both orders recur in 95% of resamples."
    if frame["tipping_point"].count():
        columns.append(column("tips at", "tipping_point", ".0%"))
        columns.append(column("fragility", "fragility", lambda c: "∞" if math.isinf(c) else f"×{c:.3f}"))
        note += (
            " It tips at that share of the way from uniform to the weights. The weighted order survives any "
            "change of each item's weight by less than the fragility factor."
        )
    if (unexplained := frame.filter(pl.col("tipping_point").is_null())).height:
        note += f" {explain_reversal(audit, *unexplained.row(0)[:2]).undefined}"
    return Table("reversals", "Reversals", columns, frame, note, lead=lead)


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
    return Table("drivers", "Drivers", columns, frame, note if frame.height else "", lead=lead)


def _tests(audit: AuditContext, frame: pl.DataFrame) -> Table:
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
        return Table(
            "tests",
            "Paired tests",
            (),
            frame.clear(),
            lead="There is no pair to test." if frame.is_empty() else resampling(audit),
        )
    note = "Two-sided and paired: each weighted gap against its standard error over the resamples."
    return Table("tests", "Paired tests", columns, frame, note, lead=lead)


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
    lead = "How often each model takes each rank when the whole pipeline is run on a resample."
    return Table(
        "frequencies", "Rank frequencies", columns, by_model, lead=lead if frame.height else resampling(audit)
    )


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
    columns = (
        column("rank", "rank", str),
        MODEL,
        _ranks("ranks seen", "best", "worst"),
        yes_no("holds", "holds"),
    )
    note = "One setting changes at a time. One that ranks another set of models counts only for flips."
    return Table(
        "stability",
        "Sensitivity",
        columns,
        frame if tried else frame.clear(),
        note if tried else "",
        lead=lead,
    )


def _scenarios(audit: AuditContext, frame: pl.DataFrame) -> Table:
    def outcome(record: Record) -> str:
        return f"not run: {record['skipped']}" if record["skipped"] else listed(record["winners"])

    setting = TableColumn("setting", lambda record: f"{record['setting']}: {record['value']}", numeric=False)
    columns = [setting, column("flips", "flips", ",")]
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
    lead = (
        f"Pairs that flip under at least one setting: {frame.height:,}." if frame.height else "No pair flips."
    )
    return Table("flips", "Which pairs flip where", columns, frame, lead=lead)


_BUILDERS: Mapping[str, Callable[[AuditContext, pl.DataFrame], Table]] = {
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
