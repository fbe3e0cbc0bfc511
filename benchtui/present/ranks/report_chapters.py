"""The report's evidence on the leaderboard."""

from dataclasses import replace

from benchtui.audit.derived import AuditContext
from benchtui.audit.ranks.board import Leaderboard
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.ranks.tables import table
from benchtui.benchmark.dataset import Rows
from benchtui.present.document import Block, Chart, Fold, Heading, Paragraph, Range, Ranges, Slopes
from benchtui.present.ranks.sections import section, supported
from benchtui.present.ranks.sentences import score_title

MOST_ROWS = 600
CHARTED_MODELS = 25
#: Each fold's anchor, title, gist and tables.
_FOLDS = (
    (
        "leaderboard",
        "Leaderboard",
        "every column, other weights, and the test of each pair",
        ("models", "rules", "frequencies", "tests"),
    ),
    (
        "reversals",
        "Reversals",
        "the pairs that the weights, exclusions or corrections swap",
        ("reversals", "drivers", "exclusion_reversals", "key_reversals"),
    ),
    ("gates", "Gates", "which models are eligible", ("gates",)),
    ("sensitivity", "Sensitivity", "the ranks under other settings", ("stability", "sweep", "flips")),
    (
        "components",
        "Components",
        "the scores by task or family",
        ("components", "correlations", "omissions", "capabilities", "pareto"),
    ),
)
_SAID_WHEN_EMPTY = ("exclusion_reversals", "key_reversals")


def ranking_folds(audit: AuditContext) -> list[Fold]:
    """Gives a fold for each kind of evidence that the data supports."""
    filled, folds = supported(audit), []
    for anchor, title, gist, names in _FOLDS:
        blocks: list[Block] = []
        for name in (name for name in names if name in filled):
            part = section(audit, name, MOST_ROWS)
            if name != names[0] and not part.frame.height and name not in _SAID_WHEN_EMPTY:
                continue
            chart = _CHARTS[name](audit) if name in _CHARTS else None
            blocks += [] if name == names[0] else [Heading(part.title, minor=True)]
            blocks += [Paragraph(part.lead), chart] if chart else [Paragraph(part.lead)]
            most = None if name in ("models", "gates") else MOST_ROWS
            blocks.append(
                replace(part, title="", lead="", most=most, rest_in=f"benchtui ranks --show {name}")
            )
        if blocks:
            folds.append(Fold(anchor, title, blocks, gist))
    return folds


def _top(title: str, ranked: int) -> str:
    return f"{title}, for the top {CHARTED_MODELS} of {ranked:,} models" if ranked > CHARTED_MODELS else title


def _scores(audit: AuditContext) -> Chart | None:
    ranked = table(audit, "models").drop_nulls("weighted")
    board = leaderboard(audit)
    # A win rate and a mean do not share an axis.
    alike = audit.policy.composite.aggregate != "win-rate" and not board.is_plain_mean
    columns = ranked.select("model", "weighted", "weighted_lo", "weighted_hi", "uniform")
    rows = [
        Range(model, score, None if low is None else (low, high), uniform if alike else None)
        for model, score, low, high, uniform in columns.head(CHARTED_MODELS).iter_rows()
    ]
    legend = f"● {score_title(board)}"
    if ranked["weighted_lo"].count():
        legend += ", with its 95% interval"
    if alike:
        legend += "   ○ uniform"
    return Ranges(_top("Score", ranked.height), rows, legend) if rows else None


def slopes(board: Leaderboard, earlier: Rows, ends: tuple[str, str]) -> Slopes | None:
    """Charts the best models' ranks against their `earlier` ones. It is None where none of them moves."""
    now = board.rank_weighted
    ranked = [at for at in board.order if now[at] and earlier[at]]
    rows = [(board.models[at], int(earlier[at]), int(now[at])) for at in ranked[:CHARTED_MODELS]]
    if all(before == after for _, before, after in rows):
        return None
    return Slopes(_top(f"Rank, from {ends[0]} to {ends[1]}", len(ranked)), rows, ends)


def _slopes(audit: AuditContext) -> Chart | None:
    return slopes(board := leaderboard(audit), board.rank_uniform, ("uniform", "weighted"))


def _ranks_seen(audit: AuditContext) -> Chart | None:
    ranked = section(audit, "stability").frame.drop_nulls("rank")
    columns = ranked.select("model", "rank", "best", "worst").head(CHARTED_MODELS)
    rows = [Range(model, rank, (best, worst)) for model, rank, best, worst in columns.iter_rows()]
    legend = "● as stated, with the best and worst rank under any setting tried"
    return Ranges(_top("Rank", ranked.height), rows, legend, whole=True) if rows else None


_CHARTS = {"models": _scores, "reversals": _slopes, "stability": _ranks_seen}
