"""The leaderboard's results as tables at full precision. Files, the report and the screen all start here."""

from collections.abc import Callable, Mapping

import numpy as np
import polars as pl

from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.ranks import components
from benchtui.audit.ranks.gates import standing
from benchtui.audit.ranks.leaderboard import Leaderboard, leaderboard
from benchtui.audit.ranks.names import TABLES
from benchtui.audit.ranks.reversal import explain_reversal, reversal_measures
from benchtui.audit.ranks.sweep import sweep
from benchtui.audit.ranks.uncertainty import paired_tests, uncertainty
from benchtui.dataset import Rows
from benchtui.errors import InputError, suggest

DRIVEN_REVERSALS, DRIVERS_EACH = 20, 5


def _ranks(ranks: Rows) -> pl.Series:
    return pl.Series(ranks, dtype=pl.Int64).replace(0, None)


def _names(board: Leaderboard, models: Rows) -> pl.Series:
    return pl.Series(board.models).gather(models)


def point_scores(audit: AuditContext) -> pl.DataFrame:
    """Gives the table of models without its intervals, which take far longer."""
    board = leaderboard(audit)
    columns = {
        "model": board.models,
        "uniform": board.uniform,
        "weighted": board.weighted,
        "rank_uniform": _ranks(board.rank_uniform),
        "rank_weighted": _ranks(board.rank_weighted),
        "uniform_all": board.uniform if board.uniform_all is None else board.uniform_all,
        "items_scored": board.items_scored,
        "coverage": board.coverage,
        "eligible": standing(audit).eligible,
    }
    return pl.DataFrame(columns)[board.order].fill_nan(None)


def _models(audit: AuditContext) -> pl.DataFrame:
    spread = uncertainty(audit)
    columns = {
        "uniform_lo": spread.uniform[:, 0],
        "uniform_hi": spread.uniform[:, 1],
        "weighted_lo": spread.weighted[:, 0],
        "weighted_hi": spread.weighted[:, 1],
        "rank_uniform_lo": _ranks(spread.rank_uniform[:, 0]),
        "rank_uniform_hi": _ranks(spread.rank_uniform[:, 1]),
        "rank_weighted_lo": _ranks(spread.rank_weighted[:, 0]),
        "rank_weighted_hi": _ranks(spread.rank_weighted[:, 1]),
    }
    return point_scores(audit).hstack(pl.DataFrame(columns)[leaderboard(audit).order].fill_nan(None))


def _reversals(audit: AuditContext) -> pl.DataFrame:
    board, spread, measures = leaderboard(audit), uncertainty(audit), reversal_measures(audit)
    first, second = board.reversals.T
    columns = {
        "ahead_uniform": _names(board, first),
        "ahead_weighted": _names(board, second),
        "probability": spread.probability,
        "verdict": pl.Series(spread.verdicts, dtype=pl.String),
        "gap_uniform": board.uniform[first] - board.uniform[second],
        "gap_weighted": board.weighted[first] - board.weighted[second],
        "p_holm": paired_tests(audit).p_holm[first, second] if len(first) else np.empty(0),
        "tipping_point": measures[:, 0],
        "fragility": measures[:, 1],
    }
    return pl.DataFrame(columns).fill_nan(None)


@derived
def _drivers(audit: AuditContext) -> pl.DataFrame:
    board, aside = leaderboard(audit), audit.varied()  # leaves the explanation on screen in the cache
    names = {"first": "score_ahead_uniform", "second": "score_ahead_weighted"}
    parts = []
    for first, second in board.reversals[:DRIVEN_REVERSALS].tolist() or [[0, 0]]:
        why = explain_reversal(aside, first, second)
        pair = {"ahead_uniform": pl.lit(why.first), "ahead_weighted": pl.lit(why.second)}
        top = why.drivers.head(DRIVERS_EACH).rename(names).with_columns(**pair)
        parts.append(top.select(*pair, pl.exclude(*pair, "row", "component")))
    return pl.concat(parts)


def _tests(audit: AuditContext) -> pl.DataFrame:
    board, tests = leaderboard(audit), paired_tests(audit)
    ranked = board.order[board.rank_weighted[board.order] > 0]
    first, second = (ranked[places] for places in np.triu_indices(len(ranked), 1))
    columns = {
        "ahead": _names(board, first),
        "behind": _names(board, second),
        "gap": board.weighted[first] - board.weighted[second],
        "p": tests.p[first, second],
        "p_holm": tests.p_holm[first, second],
    }
    return pl.DataFrame(columns).fill_nan(None)


def _gates(audit: AuditContext) -> pl.DataFrame:
    board = leaderboard(audit)
    rows = [
        (
            gate.name,
            gate.rule,
            board.models[m],
            gate.statuses[m],
            gate.reasons[m] or None,
            gate.values[m],
            gate.items,
            int(gate.scored[m]),
        )
        for gate in standing(audit).gates
        for m in board.order
    ]
    schema = dict.fromkeys(("gate", "rule", "model", "status", "reason"), pl.String)
    numbers = {"value": pl.Float64, "items": pl.Int64, "items_scored": pl.Int64}
    return pl.DataFrame(rows, {**schema, **numbers}, orient="row").fill_nan(None)


def _frequencies(audit: AuditContext) -> pl.DataFrame:
    board = leaderboard(audit)
    shares = uncertainty(audit).rank_frequencies[board.order]
    places, ranks = np.nonzero(shares > 0)
    return pl.DataFrame(
        {"model": _names(board, board.order[places]), "rank": ranks + 1, "share": shares[places, ranks]}
    )


def _coverage(audit: AuditContext) -> pl.DataFrame:
    """A gap is a row with no component, and a component that serves nothing one with no capability."""
    found = components.coverage(audit)
    gaps = pl.Series("capability", found.gaps, pl.String).to_frame().with_columns(items=0, share=0.0)
    unclaimed = pl.Series("component", found.unclaimed, pl.String).to_frame()
    return pl.concat([found.cells, gaps, unclaimed], how="diagonal_relaxed")


def _stability(audit: AuditContext) -> pl.DataFrame:
    board, found = leaderboard(audit), sweep(audit)
    ranks = {"rank": board.rank_weighted, "best": found.best, "worst": found.worst}
    columns = {
        "model": board.models,
        **{name: _ranks(each) for name, each in ranks.items()},
        "holds": found.holds,
    }
    return pl.DataFrame(columns)[board.order].with_columns(pl.when(pl.col("rank") > 0).then("holds"))


def _scenarios(audit: AuditContext) -> pl.DataFrame:
    rows = [
        (each.setting, each.value, None, None, None, None, each.skipped)
        if each.skipped
        else (each.setting, each.value, each.items, each.models, list(each.winners), len(each.flips), None)
        for each in sweep(audit).scenarios
    ]
    counts = dict.fromkeys(("items", "models"), pl.Int64)
    outcome = {"winners": pl.List(pl.String), "flips": pl.Int64(), "skipped": pl.String()}
    return pl.DataFrame(rows, {"setting": pl.String, "value": pl.String, **counts, **outcome}, orient="row")


_BUILDERS: Mapping[str, Callable[[AuditContext], pl.DataFrame]] = {
    "models": _models,
    "reversals": _reversals,
    "gates": _gates,
    "drivers": _drivers,
    "tests": _tests,
    "components": components.component_scores,
    "frequencies": _frequencies,
    "correlations": lambda audit: components.redundancy(audit).correlations,
    "omissions": lambda audit: components.redundancy(audit).left_out,
    "capabilities": _coverage,
    "pareto": components.pareto,
    "stability": _stability,
    "sweep": _scenarios,
    "flips": lambda audit: sweep(audit).flips,
}


def table(audit: AuditContext, name: str) -> pl.DataFrame:
    if name not in TABLES:
        raise InputError(f"There is no table named {name!r}. {suggest(name, TABLES, len(TABLES))}")
    return _BUILDERS[name](audit)
